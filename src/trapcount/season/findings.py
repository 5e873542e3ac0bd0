"""Applying the rules."""

from __future__ import annotations

import json
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from trapcount.core.clock import DAY
from trapcount.season.catches import WEEKLY, Catch
from trapcount.season.feeds import Feed, Feeds
from trapcount.season.rates import SLACK, Rate, Series, last_check, period_of
from trapcount.season.rules import Band, Rule
from trapcount.season.trends import mean_rate
from trapcount.store.alerts import Alert
from trapcount.store.traps import Trap

NO_SITE = "(no site)"
DOUBTED = "This name is not yet reliable: check its insects on the Teach page"


class Finding(NamedTuple):
    alert: Alert
    traps: Sequence[Trap]
    current: bool
    """Whether it holds at the latest check."""
    time: float
    days: float = 0
    """How long the day, week or span is in which it fires once."""


def findings_of(feeds: Feeds, history: bool = False) -> list[Finding]:
    """Those that hold now, oldest first; with ``history``, also those that once held."""
    found: list[Finding] = []
    for feed in feeds.feeds:
        if feed.rule.levels:
            found += _thresholds(feed, feeds, history)
        else:
            found += _full_cards(feed) if feed.rule.full_card else _silences(feed)
    wanted = (finding for finding in found if history or finding.current)
    return sorted(wanted, key=lambda finding: (finding.alert.time, finding.alert.key))


def _alert(feed: Feed, trap: Trap, time: float, occasion: object, message: str) -> Alert:
    """The key says what the rule does and where, and holds no name."""
    rule = feed.rule
    by_site = rule.scope == "site" and bool(rule.levels)
    place = ["site", trap.site_id] if by_site else ["trap", trap.id]
    lengths = [rule.min_length_mm, rule.max_length_mm] if rule.lengths else []
    counting = [feed.about, rule.days, rule.in_a_row, *lengths]
    test = counting if rule.levels else rule.silent_days or "full"
    key = json.dumps([*place, test, occasion], ensure_ascii=False)
    name = trap.site or NO_SITE if by_site else trap.label
    return Alert(key, trap.clock(time).isoformat(timespec="minutes"), rule.name, name, message)


def _silences(feed: Feed) -> Iterator[Finding]:
    limit = (feed.rule.silent_days or 0) * DAY
    for trap, catches in feed.catches.items():
        last = last_check(catches) or (catches[0].time if catches else None)
        if last is not None and trap.now() - last > limit:
            message = f"no usable photo or count since {trap.clock(last):%Y-%m-%d}"
            alert = _alert(feed, trap, last + limit, last // DAY, message)
            yield Finding(alert, [trap], True, last + limit)


def _full_cards(feed: Feed) -> Iterator[Finding]:
    for trap, catches in feed.catches.items():
        firsts = {catch.card: catch for catch in reversed(catches) if catch.status == "full"}
        latest = next((catch.card for catch in reversed(catches) if catch.card), None)
        for card, catch in firsts.items():
            message = "the card is too full to trust: change it"
            alert = _alert(feed, trap, catch.time, catch.time // DAY, message)
            yield Finding(alert, [trap], card == latest, catch.time)


def series_for(feed: Feed, trap: Trap) -> Series:
    return Series(feed.catches[trap], feed.rule.per or "day", feed.rule.sum_over_days)


def _thresholds(feed: Feed, feeds: Feeds, history: bool) -> Iterator[Finding]:
    rule, places = feed.rule, dict[object, list[Trap]]()
    for trap in feed.catches:
        places.setdefault(trap.site_id if rule.scope == "site" else trap.id, []).append(trap)
    for traps in places.values():
        series = [series_for(feed, trap) for trap in traps]
        unit, found = series[0].unit, dict[str, Finding]()
        checks = sorted(time for one in series for time in one.last_checks()) if history else ()
        pictured = any(share.catch.photo for one in series for share in one.shares[-1:])
        sundays = {day for trap in traps for day in _sundays(feed.catches[trap])}
        occasions = [
            ([one.rate(end) for one in series], False)
            for end in {_period(time, unit, sundays): time for time in checks}.values()
        ]
        latest = [last_check(feeds.catches[trap]) for trap in traps]
        today = [one.current(end, feeds.unnamed) for one, end in zip(series, latest, strict=True)]
        for rates, current in (*occasions, (today, True)):
            if passed := _passed(rule, series, rates):
                rate, band = passed
                period = _period(rate.end, max(1, round(rule.days)), sundays)
                message = _message(rule, rate, band, feed.doubted and pictured)
                alert = _alert(feed, traps[0], rate.end, [period, band.at_least], message)
                found[alert.key] = Finding(alert, traps, current, rate.end, rule.days)
        yield from found.values()


def _sundays(catches: Sequence[Catch]) -> Iterator[int]:
    """The days of weekly checks that share their calendar week with the check before."""
    for catch in catches:
        since, day = catch.since or 0, catch.time // DAY
        if day - since // DAY in WEEKLY and period_of(since, 7) == period_of(catch.time, 7):
            yield day


def _period(time: float, days: int, sundays: Container[int]) -> float:
    """In which an alert fires once. Each of the ``sundays`` is a week of its own.

    `Catch.shift` would not do: later checks change it, and a week that has fired would come again.
    """
    period = period_of(time, days)
    return period + 0.5 if days == 7 and int(time // DAY) in sundays else period


def _passed(
    rule: Rule, series: Sequence[Series], rates: Sequence[Rate | None]
) -> tuple[Rate, Band] | None:
    """The place's figure and the highest threshold that it has reached often enough running."""
    means: list[Rate] = []
    while len(means) < rule.in_a_row:
        end = max((rate.end for rate in rates if rate), default=0)
        # A site's traps are checked one after another; one that was left out is no zero.
        recent = [r for r in rates if r and end - r.end <= rule.days * (1 + SLACK) * DAY]
        if not recent or (means and means[-1].start - end > rule.days * DAY / 2):
            return None
        mean = mean_rate(recent)
        means.append(mean._replace(end=end))
        margin = SLACK * DAY
        rates = [r and one.rate(r.start + margin) for one, r in zip(series, rates, strict=True)]
        if mean.level < rule.levels[0].at_least:
            return None
    lowest = min(mean.level for mean in means)
    return means[0], [band for band in rule.levels if lowest >= band.at_least][-1]


def _message(rule: Rule, rate: Rate, band: Band, doubted: bool = False) -> str:
    span = f"per {rule.per}" if rule.per else f"in {rule.days:g} days"
    limits = ("from", rule.min_length_mm), ("up to", rule.max_length_mm)
    kind = (rule.class_ or "pests") + "".join(f" {word} {mm:g} mm" for word, mm in limits if mm)
    caught = f"{rate.number} {kind}{' per trap' * (rule.scope == 'site')}"
    limit = f"the action level is {band.at_least:g}{'' if rate.is_whole else f' {span}'}"
    runs = f", {rule.in_a_row} times in a row" if rule.in_a_row > 1 else ""
    close = rate.level - rate.error < band.at_least
    doubt = f" (expected error {rate.error:.2g}: check the photo)" * close
    advice = band.advice[:1].upper() + band.advice[1:]
    notes = advice, rule.conditions.rstrip("."), rule.source and f"Source: {rule.source}"
    head = f"{caught} {span if rate.is_whole else rate.exposure}; {limit}{runs}{doubt}"
    return ". ".join(filter(None, [head, DOUBTED * doubted, *notes]))
