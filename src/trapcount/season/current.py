"""The alerts that hold at some sites, found quickly enough for a page."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import islice

from trapcount.core.clock import DAY
from trapcount.season.catches import Catch
from trapcount.season.feeds import Feed, Feeds
from trapcount.season.findings import Finding, findings_of
from trapcount.season.rates import STANDS, last_check
from trapcount.season.rules import Rule
from trapcount.store.traps import Trap

REMEMBERED_PLACES = 8000
"""A place is a trap or a site, under one rule."""
_Recent = tuple[Trap, tuple[Catch, ...], tuple[Catch, ...]]
"""A trap, a catch of its last check if it has one, and the recent catches that a rule counts."""


def findings_at(feeds: Feeds, sites: Collection[int | None], end: float) -> list[Finding]:
    """As `findings_of` would give at the time ``end``, after which ``feeds`` has no catches."""
    latest = {t.id: _last(own) for t, own in feeds.catches.items() if t.site_id in sites}
    found = []
    for feed in feeds.feeds:
        own = {t: catches for t, catches in feed.catches.items() if t.id in latest}
        if not feed.rule.levels:  # these depend on the clock, or on a card's whole life
            found += findings_of(feeds._replace(feeds=[feed._replace(catches=own)]))
            continue
        reach = 3 * STANDS + 2 * feed.rule.in_a_row * max(7, feed.rule.days) * DAY
        places: dict[int | None, list[_Recent]] = {}
        for trap, catches in own.items():
            last = latest[trap.id]
            start = last[0].time - reach if last else 0
            first = bisect_left(catches, start, key=lambda catch: catch.time)
            id_ = trap.site_id if feed.rule.scope == "site" else trap.id
            places.setdefault(id_, []).append((trap, last, tuple(catches[first:])))
        for place in places.values():
            about = feed.rule, tuple(feed.about), feed.doubted
            found += _passed(*about, tuple(place), feeds.unnamed)
    return sorted((one for one in found if one.time <= end), key=lambda one: one.alert.time)


def _last(catches: Sequence[Catch]) -> tuple[Catch, ...]:
    time = last_check(catches)
    return tuple(islice((c for c in reversed(catches) if c.time == time and c.new is not None), 1))


@lru_cache(REMEMBERED_PLACES)
def _passed(
    rule: Rule,
    about: tuple[int | str, ...],
    doubted: bool,
    place: tuple[_Recent, ...],
    unnamed: int | None,
) -> list[Finding]:
    feed = Feed(rule, list(about), {trap: catches for trap, _, catches in place}, doubted)
    return findings_of(Feeds({trap: last for trap, last, _ in place}, {}, unnamed, [feed], []))
