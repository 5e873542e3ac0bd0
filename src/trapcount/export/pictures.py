"""Pictures for pages: a stored photo, and a trap's charts."""

import numpy as np

from trapcount.charts import COLOURS, time_chart
from trapcount.core.boxes import Pixels
from trapcount.core.clock import DAY
from trapcount.core.errors import PhotoError
from trapcount.core.files import is_unchanged
from trapcount.core.photos import Photo
from trapcount.season.overview import TrapSummary
from trapcount.season.rates import by_period
from trapcount.store.database import Store
from trapcount.store.entries import events_of
from trapcount.store.photos import StoredPhoto, path_of
from trapcount.store.taxa import Taxon

CHART_SIZES = {"wide": (590, 6), "narrow": (280, 3)}
"""The width of a chart and its number of dates, for a desk and for a phone."""
MOST_CARD_MARKS = 12
"""More labels than this cover each other, and a weekly change is no news."""
WEEK = 7 * DAY


def picture_of(store: Store, photo: StoredPhoto, longest: int) -> tuple[Pixels, float]:
    """The photo at no more than ``longest`` pixels, and its scale."""
    path = path_of(store, photo)
    if not is_unchanged(path, photo.digest):
        raise PhotoError(f"{path} has been moved or changed since it was counted.")
    opened = Photo(path)
    scale = min(1.0, longest / max(opened.width, opened.height))
    return opened.view(scale), scale


def charts_of(store: Store, summary: TrapSummary) -> list[tuple[Taxon, dict[str, str]]]:
    """A chart of the weekly figure, in each size, for each taxon that has one; pests first."""
    trap, catches = summary.trap, summary.catches
    if not catches:
        return []
    start, end = min(c.since or c.time for c in catches), catches[-1].time
    marks = {float(c.since): "new card" for c in catches if c.inferred and c.since}
    marks = marks if len(marks) <= MOST_CARD_MARKS else {}
    for event in events_of(store, trap):
        if start <= event.time <= end + WEEK:
            marks[event.time] = event.product or event.kind.replace("-", " ")
    end, charts = int(max([end, *marks])), []
    for taxon in sorted(summary.known.taxa.values(), key=lambda taxon: taxon.role != "pest"):
        weeks = by_period([catch for catch in catches if catch.taxon == taxon.id], "week")
        bars = [(w.rate.end - w.days * DAY, w.rate.end, w.rate.caught) for w in weeks if w.rate]
        levels = [
            (band.at_least * 7 / feed.rule.days, feed.rule.name)
            for feed in summary.thresholds
            if any(catch.taxon == taxon.id for catch in feed.catches[trap])
            for band in feed.rule.levels
        ]
        colour, drawn = COLOURS[0 if taxon.role == "pest" else 2], {}
        for size, (width, dates) in CHART_SIZES.items() if bars else ():
            times = np.linspace(start, end, dates).tolist()
            ticks = [(time, f"{trap.clock(time):%d %b}") for time in times]
            drawn[size] = time_chart(bars, ticks, levels, sorted(marks.items()), colour, width)
        charts += [(taxon, drawn)] if bars else []
    return charts
