"""Traps. Each has an id that never changes, and a name that is unique within its site."""

from __future__ import annotations

from datetime import datetime
from itertools import chain
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from pydantic import Field, field_validator

from trapcount.core.choices import TrapKind
from trapcount.core.clock import DAY, HOUR, now, seconds_of, time_at
from trapcount.core.errors import Conflict, StoreError
from trapcount.core.settings import Settings, validated
from trapcount.store import alerts, lengths, names, plans
from trapcount.store.database import Store
from trapcount.store.names import key_of

CLOCK_SLACK = HOUR
"""A clock that missed the end of summer time is this far ahead."""


class TrapFacts(Settings):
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


class Trap(TrapFacts):
    id: int
    key: str
    name: str
    label: str
    """Its name; or ``site/name``, if another site has a trap of that name."""
    site: str | None = None
    site_id: int | None = None

    @property
    def full_name(self) -> str:
        """``site/name``, which still finds it once another site has a trap of its name."""
        return f"{self.site}/{self.name}" if self.site else self.name

    def seconds(self, time: datetime) -> int:
        """A time on this trap's wall clock."""
        known = time.tzinfo and self.timezone
        return seconds_of(time.astimezone(ZoneInfo(self.timezone or "")) if known else time)

    def past(self, time: datetime) -> int:
        """The same, but refused if it lies after today."""
        seconds, present = self.seconds(time), self.now()
        ahead = (time - now()).total_seconds() if time.tzinfo else seconds - present
        if seconds // DAY > present // DAY and ahead > CLOCK_SLACK:
            hint = "" if self.timezone else " If it is that late at the trap, set its time zone."
            raise StoreError(f"{time:%Y-%m-%d %H:%M} is in the future.{hint}")
        return seconds

    def clock(self, seconds: float) -> datetime:
        """With an offset only if the trap's zone is known."""
        return time_at(seconds).replace(tzinfo=ZoneInfo(self.timezone) if self.timezone else None)

    def now(self) -> int:
        return self.seconds(now())


_FIELDS = ("id", "key", "name", *TrapFacts.model_fields)
_SELECT = f"""
    SELECT {", ".join(f"t.{name}" for name in _FIELDS)}, sites.name, sites.id,
        iif(t.site IS NOT NULL AND EXISTS (SELECT 1 FROM traps WHERE key = t.key AND id != t.id),
            sites.name || '/' || t.name, t.name)
    FROM traps AS t LEFT JOIN sites ON t.site = sites.id"""


def _traps(store: Store, where: str = "1", *values: object) -> list[Trap]:
    rows = store.run(f"{_SELECT} WHERE {where} ORDER BY t.key, sites.key", *values)
    fields = (*_FIELDS, "site", "site_id", "label")
    return [Trap(**dict(zip(fields, row, strict=True))) for row in rows]


def all_traps(store: Store, site: int | None = None) -> list[Trap]:
    return _traps(store) if site is None else _traps(store, "t.site = ?", site)


def trap_with(store: Store, id_: int) -> Trap:
    if not (found := _traps(store, "t.id = ?", id_)):
        raise names.missing("traps", id_, (trap.label for trap in all_traps(store)))
    return found[0]


def find_trap(store: Store, name: str, site: str | None = None) -> Trap | None:
    """By its name, by ``site/name``, or by a name that it had before."""
    if trap := _now_named(store, name, site):
        return trap
    if site and (former := names.formerly(store, "traps", f"{site}/{name}")):
        return trap_with(store, former)
    if former := names.formerly(store, "traps", name):
        trap = trap_with(store, former)
        return trap if not site or trap.site_id == names.id_named(store, "sites", site) else None
    return None


def _now_named(store: Store, name: str, site: str | None) -> Trap | None:
    """A trap with no site answers to its name at any site that has none of that name.

    The folder ``east/1`` makes a trap of that name, which is also trap ``1`` at ``east``.
    """
    found = _traps(store, "t.key = ?", key_of(name))
    siteless = [trap for trap in found if not trap.site]
    if site:
        own = names.id_named(store, "sites", site)
        foldered = _traps(store, "t.key = ?", key_of(f"{site}/{name}"))
        at_site = (trap for trap in (*found, *foldered) if own and trap.site_id == own)
        return next(chain(at_site, (trap for trap in foldered if not trap.site), siteless), None)
    if len(found) > 1 and not siteless:
        raise Conflict(f"Say which trap {name!r}: {' or '.join(trap.label for trap in found)}.")
    for cut in (place for place, letter in enumerate(name) if letter == "/"):
        own = names.id_named(store, "sites", name[:cut])
        found += _traps(store, "(t.site, t.key) = (?, ?)", own, key_of(name[cut + 1 :]))
    return next(iter(siteless or found), None)


def trap_named(store: Store, name: str, site: str | None = None) -> Trap:
    if trap := find_trap(store, name, site):
        return trap
    known = (trap.label for trap in all_traps(store))
    raise names.missing("traps", name, known, " 'trapcount traps set' adds one.")


def add_trap(store: Store, name: str, site: str | None = None) -> Trap:
    with store.writing():
        row = names.named("traps", name)
        site_id = names.id_or_new(store, "sites", site) if site else None
        _claim(store, name, site_id, None)
        statement = "INSERT INTO traps (key, name, site) VALUES (?, ?, ?) RETURNING id"
        return trap_with(store, store.run(statement, *row.values(), site_id)[0][0])


def set_trap(store: Store, name: str, **fields: Any) -> Trap:
    """Add a trap, or change the given fields of one. ``site/name`` adds it to a known site."""
    with store.writing():
        site = fields.get("site")
        head, _, tail = name.partition("/")
        if not (trap := _now_named(store, name, site) or _now_named(store, name, None)):
            known = key_of(head) == key_of(site) if site else names.id_named(store, "sites", head)
            trap = add_trap(store, tail, head) if tail and known else add_trap(store, name, site)
        return change_trap(store, trap, **fields)


def change_trap(store: Store, trap: Trap, **fields: Any) -> Trap:
    """``fields`` are ``name``, ``site`` and those of `TrapFacts`; empty text clears one."""
    fields = {k: v or None if isinstance(v, str) and k != "name" else v for k, v in fields.items()}
    with store.writing():
        name, site = fields.pop("name", trap.name), fields.pop("site", trap.site)
        site_id = names.id_or_new(store, "sites", site) if site else None
        facts = validated(TrapFacts, trap.model_dump(include=set(TrapFacts.model_fields)) | fields)
        _claim(store, name, site_id, trap.id)
        columns = facts.model_dump() | names.named("traps", name) | {"site": site_id}
        store.update("traps", trap.id, columns)
        if (key_of(name), site_id) != (trap.key, trap.site_id):
            _remember(store, trap, trap.id)
        if (facts.card_width, facts.card_height) != (trap.card_width, trap.card_height):
            lengths.measure_traps(store, trap.id)
        touch(store, trap.id, photos=facts.kind != trap.kind)
        return trap_with(store, trap.id)


def merge_traps(store: Store, source: Trap, target: Trap) -> None:
    """Move everything of ``source`` to ``target``, which also answers to its name from now on.

    A threshold, position or other fact that only ``source`` has is kept.
    """
    with store.writing():
        clashes = store.run(
            "SELECT a.time FROM counts AS a JOIN counts AS b USING (time, taxon) "
            "WHERE (a.trap, b.trap) = (?, ?) AND a.count != b.count",
            *(source.id, target.id),
        )
        if clashes:
            raise Conflict(
                f"The two traps have different counts at {time_at(clashes[0][0]):%Y-%m-%d %H:%M}: "
                "correct or remove one first."
            )
        for table in ("photos", "counts", "events", "insects"):
            store.run(f"UPDATE OR IGNORE {table} SET trap = ? WHERE trap = ?", target.id, source.id)
        if target.site_id:
            spots = plans.spots_of(store, target.site_id)
            plans.put_spots(
                store, target.site_id, {target.id: spots.get(target.id) or spots.get(source.id)}
            )
        alerts.hand_over(store, "trap", source.id, target.id)
        names.hand_over(store, "traps", source.id, source.name, target.id)
        _remember(store, source, target.id)
        theirs, own = (
            trap.model_dump(include=set(TrapFacts.model_fields), exclude_defaults=True)
            for trap in (source, target)
        )
        store.update("traps", target.id, theirs | own | {"kind": target.kind})
        lengths.measure_traps(store, target.id)
        forget_checkpoints(store, target.id)


def touch(store: Store, id_: int | None, photos: bool = True) -> None:
    """Note that a trap's catches have changed; with ``photos``, that these must be followed again.

    The marks are new each time, so that work begun before this change does not clear them.
    """
    if id_ is not None:
        stale = ", stale = random() | 1" * photos
        store.run(f"UPDATE traps SET revision = random(){stale} WHERE id = ?", id_)
        store.touched |= {id_} if photos else set()


def forget_checkpoints(store: Store, id_: int) -> None:
    """Have all of a trap's photos followed again."""
    store.run("DELETE FROM checkpoints WHERE trap = ?", id_)
    touch(store, id_)


def marks(store: Store, id_: int) -> tuple[int, int]:
    """The trap's stale mark, which is 0 if its photos have been followed, and its revision."""
    rows = store.run("SELECT stale, revision FROM traps WHERE id = ?", id_)
    return rows[0] if rows else (0, 0)


def stale_traps(store: Store) -> list[Trap]:
    return _traps(store, "t.stale")


def _claim(store: Store, name: str, site: int | None, id_: int | None) -> None:
    query = "SELECT 1 FROM traps WHERE key = ? AND site IS ? AND id IS NOT ?"
    if store.run(query, key_of(name), site, id_):
        raise names.taken("traps", name)


def _remember(store: Store, trap: Trap, target: int) -> None:
    for name in (trap.name, f"{trap.site}/{trap.name}") if trap.site else (trap.name,):
        names.remember(store, "traps", name, target)
