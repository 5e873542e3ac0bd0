"""Traps, classes and events: what users say about their monitoring."""

from __future__ import annotations

from datetime import UTC, datetime, tzinfo
from textwrap import shorten
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from pydantic import Field, field_validator

from trapcount.core.choices import EventKind, Role, TrapKind
from trapcount.core.errors import Missing, StoreError
from trapcount.core.settings import Settings, validated
from trapcount.labels.dataset import class_name
from trapcount.monitor.store import Store

LONGEST_NAME = 200


def key_of(name: str) -> str:
    """One key for every way of typing a name."""
    return class_name(name).casefold()


class Trap(Settings):
    key: str = Field(min_length=1, max_length=LONGEST_NAME)
    name: str
    site: str | None = None
    latitude: float | None = Field(default=None, ge=-90, le=90)
    longitude: float | None = Field(default=None, ge=-180, le=180)
    timezone: str | None = None
    card_width: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    card_height: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    kind: TrapKind = "sticky"
    lure: str | None = None
    """The species that the trap's lure attracts."""
    threshold: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    """The pests per week at which it raises an alert."""

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        if name is None:
            return None
        try:
            return ZoneInfo(name).key
        except (KeyError, ValueError, OSError):
            for zone in available_timezones():
                if key_of(zone) == key_of(name).replace(" ", "_"):
                    return zone
            raise ValueError("not a time zone such as Europe/Amsterdam") from None

    @property
    def zone(self) -> tzinfo:
        return ZoneInfo(self.timezone) if self.timezone else UTC

    def seconds(self, time: str | datetime) -> float:
        """A stored time as seconds since 1970. Without a zone, only the wall clock counts."""
        time = datetime.fromisoformat(time) if isinstance(time, str) else time
        return (
            time if time.tzinfo and self.timezone else time.replace(tzinfo=self.zone)
        ).timestamp()

    def clock(self, seconds: float) -> datetime:
        """With an offset only if the trap's zone is known."""
        time = datetime.fromtimestamp(round(seconds), self.zone)
        return time if self.timezone else time.replace(tzinfo=None)

    def now(self) -> float:
        return self.seconds(datetime.now().astimezone())


class InsectClass(Settings):
    key: str = Field(min_length=1, max_length=LONGEST_NAME)
    name: str
    scientific_name: str | None = None
    role: Role = "pest"


def all_traps(store: Store) -> list[Trap]:
    rows = store.run(f"SELECT {', '.join(Trap.model_fields)} FROM traps ORDER BY key")
    return [Trap(**row) for row in rows]


def trap_named(store: Store, name: str) -> Trap:
    rows = store.run(
        f"SELECT {', '.join(Trap.model_fields)} FROM traps WHERE key = ?", key_of(name)
    )
    if not rows:
        known = shorten(", ".join(trap.name for trap in all_traps(store)), 200) or "none"
        raise Missing(f"No trap {name!r}; the store has: {known}. 'trapcount traps set' adds one.")
    return Trap(**rows[0])


def set_trap(store: Store, name: str, **fields: Any) -> Trap:
    """Add a trap, or change the given fields of one."""
    if not key_of(name):
        raise StoreError("A trap needs a name.")
    with store.writing():
        known = store.run("SELECT 1 FROM traps WHERE key = ?", key_of(name))
        old = (
            trap_named(store, name).model_dump()
            if known
            else {"key": key_of(name), "name": class_name(name)}
        )
        if site := fields.get("site"):
            fields["site"] = site_named(store, site)
        trap = validated(
            Trap, old | {k: v or None if isinstance(v, str) else v for k, v in fields.items()}
        )
        store.put("traps", trap.model_dump())
        mark_stale(store, trap.key)
    return trap


def site_named(store: Store, name: str) -> str:
    """The site's name as first typed; a new site is added."""
    known = {key_of(row["name"]): row["name"] for row in store.run("SELECT name FROM sites")}
    site = known.get(key_of(name), class_name(name))
    store.put("sites", {"name": site}, keep=True)
    return str(site)


def all_classes(store: Store) -> dict[str, InsectClass]:
    return {
        row["key"]: InsectClass(**row) for row in store.run("SELECT * FROM classes ORDER BY key")
    }


def set_class(store: Store, name: str, **fields: Any) -> InsectClass:
    """Add a class, or change the given fields of one."""
    if not key_of(name):
        raise StoreError("A class needs a name.")
    with store.writing():
        old = store.run("SELECT * FROM classes WHERE key = ?", key_of(name))
        new = {"key": key_of(name), "name": class_name(name)}
        insect = validated(InsectClass, {**(old[0] if old else new), **fields})
        store.put("classes", insect.model_dump())
    return insect


def log_event(store: Store, trap: str, kind: EventKind, time: datetime, note: str = "") -> None:
    with store.writing():
        key = trap_named(store, trap).key
        store.put("events", {"trap": key, "time": time.isoformat(), "kind": kind, "note": note})
        mark_stale(store, key)


def forget_event(store: Store, trap: str, kind: EventKind, time: datetime) -> None:
    with store.writing():
        known = trap_named(store, trap)
        logged = store.run(
            "SELECT rowid, time FROM events WHERE (trap, kind) = (?, ?)", known.key, kind
        )
        rows = [(row,) for row, at in logged if known.seconds(at) == known.seconds(time)]
        if not rows:
            raise Missing(f"{trap} has no {kind} event at {time.isoformat()}.")
        store.run_each("DELETE FROM events WHERE rowid = ?", rows)
        mark_stale(store, known.key)


def events_of(store: Store, trap: Trap) -> list[tuple[float, EventKind, str]]:
    rows = store.run("SELECT time, kind, note FROM events WHERE trap = ?", trap.key)
    return sorted((trap.seconds(time), kind, note) for time, kind, note in rows)


def mark_stale(store: Store, key: str) -> None:
    """With a new mark each time, so that work begun before this change does not clear it."""
    store.run("UPDATE traps SET stale = random() | 1 WHERE key = ?", key)
