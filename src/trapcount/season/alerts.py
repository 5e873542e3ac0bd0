"""Firing each alert once."""

from __future__ import annotations

from collections.abc import Callable, Collection
from datetime import datetime
from typing import NamedTuple

from trapcount.core.clock import DAY, seconds_of
from trapcount.core.errors import StoreError
from trapcount.season import notify
from trapcount.season.feeds import feeds_of
from trapcount.season.findings import findings_of
from trapcount.season.following import keep_up
from trapcount.season.rates import period_of
from trapcount.season.rules import read_rules
from trapcount.store import alerts
from trapcount.store.alerts import Alert
from trapcount.store.database import Store

NEWS = 14 * DAY
"""An imported count is history if it is older than this: a weekly sheet may come a week late."""


class Fired(NamedTuple):
    new: list[Alert]
    problems: list[str]
    """Why a rule is not applied."""


def fire(store: Store, show: Callable[[Alert], None], address: str | None = None) -> Fired:
    """Show and post the alerts that hold now and are new. A failed post is tried again later."""
    keep_up(store)
    address = address or read_rules(store).webhook
    problems = _record(store, address)
    new = alerts.show_new(store, show)
    if address:
        _post_owed(store, address)
    return Fired(new, problems)


def post_new(store: Store) -> None:
    """Only the webhook, if the rules name one: `fire` will still show these alerts."""
    keep_up(store)
    if address := read_rules(store).webhook:
        _record(store, address)
        _post_owed(store, address)


def _record(store: Store, address: str | None) -> list[str]:
    feeds = feeds_of(store)
    alerts.record(store, (finding.alert for finding in findings_of(feeds)), bool(address))
    return feeds.problems


def _post_owed(store: Store, address: str) -> None:
    def post(alert: Alert) -> None:
        try:
            notify.send(address, f"{alert.place}: {alert.rule}", alert.message, alert._asdict())
        except notify.NotSent as error:
            raise StoreError(f"{error}; the next run will try again.") from None

    notify.check(address)
    alerts.post_owed(store, post, notify.LONGEST_SECONDS)


def current_keys(store: Store) -> set[str]:
    return {finding.alert.key for finding in findings_of(feeds_of(store))}


def mute_history(store: Store, before: Collection[str]) -> None:
    """After an import: the old alerts that it brought, beside those with the keys ``before``."""
    brought = (f for f in findings_of(feeds_of(store)) if f.alert.key not in before)
    old = (f.alert for f in brought if not f.days or f.traps[0].now() - f.time > NEWS)
    alerts.mute(store, old)


def recognise_fired(store: Store) -> None:
    """After an upgrade: what has fired under a key of format 1 does not fire again."""
    times: dict[tuple[str, str], list[int]] = {}
    for alert in alerts.fired(store):
        time = seconds_of(datetime.fromisoformat(alert.time))
        times.setdefault((alert.rule, alert.place), []).append(time)
    for finding in findings_of(feeds_of(store)):
        days = max(1, round(finding.days))
        periods = {period_of(t, days) for t in times.get(finding.alert[2:4], ())}
        if period_of(finding.time, days) in periods:
            alerts.mute(store, [finding.alert])
