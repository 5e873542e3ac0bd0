"""The season as one HTML page."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np

from trapcount.charts import COLOURS, time_chart
from trapcount.detect import draw
from trapcount.errors import PhotoError
from trapcount.files import is_unchanged
from trapcount.monitor.alerts import findings
from trapcount.monitor.catches import DAY, Catch, all_catches, photos_of, shot_of
from trapcount.monitor.rules import Rule, read_rules
from trapcount.monitor.series import Series, by_period
from trapcount.monitor.store import Store
from trapcount.monitor.traps import InsectClass, Trap, all_classes, events_of
from trapcount.pages import embedded, write_page
from trapcount.photos import Photo

PICTURE_SIDE = 640


def write_report(store: Store, path: Path) -> Path:
    catches, classes, found = all_catches(store), all_classes(store), findings(store)
    feeds = [(rule, rule.feed(catches, classes)) for rule in read_rules(store).rule if rule.levels]
    traps = []
    for trap, rows in catches.items():
        pests, helpers = (
            [c for c in rows if classes[c.class_].role == role] for role in ("pest", "beneficial")
        )
        last = max((c.time for c in rows if c.new is not None), default=None)
        weekly = [
            Series(part).between(last - 7 * DAY, last).rate(7) if last else None
            for part in (pests, helpers)
        ]
        rules = [(rule, {c.class_ for c in feed.get(trap, ())}) for rule, feed in feeds]
        traps.append(
            {
                "trap": trap,
                "alerts": list(
                    {f.alert.rule: f.alert for f in found if f.current and trap in f.traps}.values()
                ),
                "last": last and trap.clock(last),
                "pests": weekly[0],
                "beneficials": weekly[1],
                "weeks": {week.start: week for week in by_period(trap, pests, "week")},
                "charts": _charts(store, trap, rows, classes, rules),
                "photo": _latest_photo(store, trap),
            }
        )
    return write_page("monitor/report.html", path, made=datetime.now(), **_arranged(traps))


def _arranged(traps: list[dict[str, Any]]) -> dict[str, Any]:
    traps.sort(key=lambda entry: (not entry["alerts"], -(entry["pests"] or 0)))
    weeks = [week for entry in traps for week in entry["weeks"].values()]
    first, last = (
        pick((week.start for week in weeks), default=date.today()) for pick in (min, max)
    )
    return {
        "traps": traps,
        "weeks": [first + timedelta(days) for days in range(0, (last - first).days + 1, 7)],
        "hottest": max([1, *(week.window.rate(7) or 0 for week in weeks)]),
    }


def _charts(
    store: Store,
    trap: Trap,
    catches: Sequence[Catch],
    classes: Mapping[str, InsectClass],
    rules: Sequence[tuple[Rule, set[str]]],
) -> list[tuple[InsectClass, str]]:
    """A chart of the weekly rate for each class that has one, pests first."""
    if not catches:
        return []
    start, end = min(c.since or c.time for c in catches), catches[-1].time
    ticks = [(time, f"{trap.clock(time):%d %b}") for time in np.linspace(start, end, 6).tolist()]
    marks = [
        (time, kind.replace("-", " "))
        for time, kind, _ in events_of(store, trap)
        if start <= time <= end
    ]
    found = store.run("SELECT start FROM cards WHERE trap = ? AND start > ?", trap.key, start)
    marks += [(time, "new card") for (time,) in found if time not in dict(marks)]
    charts = []
    for insect in sorted(classes.values(), key=lambda insect: insect.role != "pest"):
        series = Series([c for c in catches if c.class_ == insect.key])
        rates = [(first, last, series.between(first, last)) for first, last in series.visits(trap)]
        bars = [(last - w.days * DAY, last, w.rate(7) or 0) for _, last, w in rates if w.days]
        levels = [
            (band.at_least * 7 / rule.days, rule.name)
            for rule, fed in rules
            if insect.key in fed
            for band in rule.levels
        ]
        if bars:
            colour = COLOURS[0 if insect.role == "pest" else 2]
            charts.append((insect, time_chart(bars, ticks, levels, sorted(marks), colour)))
    return charts


def _latest_photo(store: Store, trap: Trap) -> dict[str, Any] | None:
    photos = photos_of(store, trap)
    if not photos:
        return None
    shot, path = shot_of(store, trap, photos[-1]), Path(os.fsdecode(photos[-1]["path"]))
    found, picture = shot.found[shot.found.scores >= shot.threshold], ""
    with suppress(PhotoError):
        if is_unchanged(path, photos[-1]["digest"]):
            photo = Photo(path)
            scale = PICTURE_SIDE / max(photo.width, photo.height)
            pixels = photo.view(scale)
            draw.draw_boxes(
                pixels,
                found.boxes * scale,
                [draw.COLOURS[i % len(draw.COLOURS)] for i in found.classes],
            )
            picture = embedded(pixels)
    return {
        "picture": picture,
        "time": trap.clock(shot.time),
        "note": photos[-1]["reason"] or f"{len(found)} insects",
    }
