"""Applying the rules, and firing each alert once."""

from __future__ import annotations

import json
import time
import urllib.request
from collections.abc import Callable, Iterator, Mapping, Sequence
from http.client import HTTPException
from statistics import fmean
from typing import NamedTuple

from trapcount.core.errors import StoreError
from trapcount.monitor.catches import all_catches
from trapcount.monitor.new_catch import DAY, Catch
from trapcount.monitor.rules import Rule, read_rules, rules_with_feeds
from trapcount.monitor.series import Series
from trapcount.monitor.store import Store
from trapcount.monitor.traps import Trap, all_classes

LEAST_COVER = 0.4
"""Less of a day or week than this is not scaled up to a rate."""
POST_SECONDS = 15
Feed = Mapping[Trap, Sequence[Catch]]


class Alert(NamedTuple):
    key: str
    """The same for as long as it is the same alert."""
    time: str
    rule: str
    place: str
    message: str


COLUMNS = ", ".join(Alert._fields)


class Finding(NamedTuple):
    alert: Alert
    traps: Sequence[Trap]
    current: bool
    """Whether it still holds at the latest check."""


def findings(store: Store) -> list[Finding]:
    """Every alert that the rules give on what is stored, fired or not, oldest first."""
    return findings_of(rules_with_feeds(store, all_catches(store), all_classes(store)))


def findings_of(feeds: Sequence[tuple[Rule, Feed]]) -> list[Finding]:
    found: list[Finding] = []
    for rule, feed in feeds:
        check = _thresholds if rule.levels else _full_cards if rule.full_card else _silences
        found += check(rule, feed)
    return sorted(found, key=lambda finding: (finding.alert.time, finding.alert.key))


def fire(store: Store, show: Callable[[Alert], None], webhook: str | None = None) -> list[Alert]:
    """Show and post the alerts that are new. A failed post is tried again next time."""
    webhook = webhook or read_rules(store).webhook
    _record(store, webhook)
    with store.writing():
        rows = store.run(f"SELECT {COLUMNS} FROM alerts WHERE NOT shown ORDER BY time, key")
        new = [Alert(*row) for row in rows]
        for alert in new:
            show(alert)
        store.run("UPDATE alerts SET shown = 1")
    if webhook:
        _post_owed(store, webhook)
    return new


def post_new(store: Store) -> None:
    """Only the webhook, if the rules name one: `fire` will still show these alerts."""
    if webhook := read_rules(store).webhook:
        _record(store, webhook)
        _post_owed(store, webhook)


def fired(store: Store) -> list[Alert]:
    return [Alert(*row) for row in store.run(f"SELECT {COLUMNS} FROM alerts ORDER BY time, key")]


def _record(store: Store, webhook: str | None) -> None:
    if webhook and not webhook.startswith(("http://", "https://")):
        raise StoreError("The webhook must start with http:// or https://.")
    rows = [finding.alert._asdict() | {"unsent": bool(webhook)} for finding in findings(store)]
    with store.writing():
        store.put("alerts", *rows, keep=True)


def _post_owed(store: Store, webhook: str) -> None:
    """Each alert is claimed for a while, so that no other program posts it and none must wait."""
    while owed := store.run(
        "UPDATE alerts SET unsent = ? WHERE key = (SELECT key FROM alerts "
        f"WHERE unsent BETWEEN 1 AND ? ORDER BY time, key LIMIT 1) RETURNING {COLUMNS}",
        *(int(time.time()) + 4 * POST_SECONDS, time.time()),
    ):
        alert, unsent = Alert(*owed[0]), 1
        try:
            _post(webhook, alert)
            unsent = 0
        finally:
            store.run("UPDATE alerts SET unsent = ? WHERE key = ?", unsent, alert.key)


def _post(webhook: str, alert: Alert) -> None:
    body = json.dumps(alert._asdict() | {"text": f"{alert.place}: {alert.rule}: {alert.message}"})
    try:
        request = urllib.request.Request(
            webhook, body.encode(), {"Content-Type": "application/json"}
        )
        urllib.request.urlopen(request, timeout=POST_SECONDS).close()
    except (OSError, ValueError, HTTPException) as error:
        raise StoreError(f"The webhook failed ({error}); the next run will try again.") from None


def _alert(
    rule: Rule, place: str, trap: Trap, time: float, occasion: object, message: str
) -> Alert:
    key = json.dumps([rule.name, place, occasion], ensure_ascii=False)
    return Alert(key, trap.clock(time).isoformat(timespec="minutes"), rule.name, place, message)


def _silences(rule: Rule, feed: Feed) -> Iterator[Finding]:
    for trap, catches in feed.items():
        counted = [catch.time for catch in catches if catch.new is not None]
        last = max(counted, default=catches[0].time if catches else None)
        limit = (rule.silent_days or 0) * DAY
        if last is not None and trap.now() - last > limit:
            message = f"no usable photo or count since {trap.clock(last):%Y-%m-%d}"
            yield Finding(_alert(rule, trap.name, trap, last + limit, last, message), [trap], True)


def _full_cards(rule: Rule, feed: Feed) -> Iterator[Finding]:
    for trap, catches in feed.items():
        firsts = {c.card or c.photo: c for c in reversed(catches) if c.status == "full"}
        latest = next((c.card or c.photo for c in reversed(catches) if c.new is not None), None)
        for card, catch in firsts.items():
            message = "the card is too full to trust: change it"
            yield Finding(
                _alert(rule, trap.name, trap, catch.time, catch.photo, message),
                [trap],
                card == latest,
            )


def _level(rule: Rule, series: Sequence[Series], end: float) -> tuple[float, float] | None:
    """The mean catch per trap, and its error, in the rule's window up to ``end``."""
    windows = [w for one in series if (w := one.between(end - rule.days * DAY, end)).days > 0]
    if not windows:
        return None
    gains = [
        rule.days / w.days if rule.per and w.days >= LEAST_COVER * rule.days else 1 for w in windows
    ]
    pairs = list(zip(windows, gains, strict=True))
    return round(fmean(w.caught * g for w, g in pairs), 6), fmean(w.error * g for w, g in pairs)


def _thresholds(rule: Rule, feed: Feed) -> Iterator[Finding]:
    """Windows end at each check, so a week's count is never halved by a calendar week's end."""
    places: dict[str, list[Trap]] = {}
    for trap in feed:
        places.setdefault(
            trap.site or "(no site)" if rule.scope == "site" else trap.name, []
        ).append(trap)
    for place, traps in places.items():
        series = [Series(feed[trap]) for trap in traps]
        # The two sides of a card, and a site's traps, are checked one after another.
        times = sorted({check for one in series for check in one.checks})
        pause = DAY / 2 if len(traps) > 1 else 600
        checks = [
            t
            for t, later in zip(times, [*times[1:], float("inf")], strict=False)
            if later - t > pause or later // DAY > t // DAY
        ]
        found: dict[str, Finding] = {}
        for end in checks:
            levels = [
                _level(rule, series, end - back * rule.days * DAY) for back in range(rule.in_a_row)
            ]
            lowest = min(level[0] if level else 0 for level in levels)
            if levels[0] and (passed := [band for band in rule.levels if lowest >= band.at_least]):
                period = (traps[0].clock(end).toordinal() - 1) // max(1, round(rule.days))
                message = _message(rule, *levels[0], passed[-1].at_least, passed[-1].advice)
                alert = _alert(rule, place, traps[0], end, [period, passed[-1].at_least], message)
                first = found.get(alert.key)
                found[alert.key] = Finding(
                    first.alert if first else alert, traps, end == checks[-1]
                )
        yield from found.values()


def _message(rule: Rule, value: float, error: float, threshold: float, advice: str) -> str:
    amount = f"{round(value, 2 if value < 10 else 0):g}"
    close = f" (expected error {error:.2g}: check the photo)" * (value - error < threshold)
    span = f"per {rule.per}" if rule.per else f"in {rule.days:g} days"
    runs = f", {rule.in_a_row} times in a row" if rule.in_a_row > 1 else ""
    limit = f"the threshold is {threshold:g}{runs}"
    mean = " per trap" if rule.scope == "site" else ""
    notes = "".join(
        f". {note}"
        for note in (advice.capitalize(), rule.source and f"Source: {rule.source}")
        if note
    )
    return f"{amount} {rule.class_ or 'pests'}{mean} {span}; {limit}{close}{notes}"
