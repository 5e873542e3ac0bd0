"""The API for counts by eye, card events and treatments."""

from typing import Any

from fastapi import APIRouter, Response

from trapcount.export.tables import count_table, event_table
from trapcount.intake.typed import END_OF_DAY, typed_time, typed_time_or_now
from trapcount.store import entries
from trapcount.store.traps import trap_named
from trapcount.web import shapes
from trapcount.web.service import Opened

router = APIRouter(prefix="/api")


@router.get("/tallies")
def list_tallies(store: Opened, trap: str | None = None) -> list[dict[str, Any]]:
    """The counts made by eye, with their ids."""
    return count_table(store, [trap_named(store, trap)] if trap else None).records()


@router.post("/tallies", status_code=204)
def add_tally(store: Opened, tally: shapes.Tally, response: Response) -> None:
    """Store a count made by eye. The header Location gives its address."""
    trap, time = trap_named(store, tally.trap), typed_time_or_now(tally.time)
    id_ = entries.add_count(store, trap, time, tally.class_, tally.count, tally.days, tally.on_card)
    response.headers["Location"] = f"/api/tallies/{id_}"


@router.patch("/tallies/{id}", status_code=204)
def change_tally(store: Opened, id: int, tally: shapes.TallyChange) -> None:
    """Correct a count, or move it to another trap or time."""
    fields = tally.model_dump(include={"count", "days", "on_card"}, exclude_unset=True)
    fields |= {"taxon": tally.class_} if "class_" in tally.model_fields_set else {}
    fields |= {"trap": trap_named(store, tally.trap)} if tally.trap else {}
    fields |= {"time": typed_time(tally.time)} if tally.time else {}
    entries.change_count(store, id, **fields)


@router.delete("/tallies/{id}", status_code=204)
def remove_tally(store: Opened, id: int) -> None:
    """Remove a count."""
    entries.remove_count(store, id)


@router.get("/events")
def list_events(store: Opened, trap: str | None = None) -> list[dict[str, Any]]:
    """Card events and treatments, with their ids. A trap's include those of its whole site."""
    return event_table(store, trap_named(store, trap) if trap else None).records()


@router.get("/treatments")
def list_treatments(store: Opened, trap: str | None = None) -> list[dict[str, Any]]:
    """Only the sprays, releases and lure changes."""
    return event_table(store, trap_named(store, trap) if trap else None, True).records()


@router.post("/treatments", status_code=204)
@router.post("/events", status_code=204)
def log_event(store: Opened, event: shapes.Event, response: Response) -> None:
    """Log what was done. A day without a clock time means after that day's photos."""
    place = entries.place_named(store, event.trap, event.site)
    time = typed_time_or_now(event.time, END_OF_DAY)
    id_ = entries.log_event(store, place, event.kind, time, event.note, event.product)
    response.headers["Location"] = f"/api/events/{id_}"


@router.patch("/treatments/{id}", status_code=204)
@router.patch("/events/{id}", status_code=204)
def change_event(store: Opened, id: int, event: shapes.EventChange) -> None:
    """Correct one, or move it to another trap, site or time."""
    place = entries.place_named(store, event.trap, event.site) if event.trap or event.site else None
    time = typed_time(event.time, END_OF_DAY) if event.time else None
    fields = event.model_dump(include={"kind", "product", "note"}, exclude_unset=True)
    entries.change_event(store, id, place, time, **fields)


@router.delete("/treatments/{id}", status_code=204)
@router.delete("/events/{id}", status_code=204)
def remove_event(store: Opened, id: int) -> None:
    """Remove one."""
    entries.remove_event(store, id)


@router.delete("/events", status_code=204)
def remove_event_at(store: Opened, event: shapes.Event) -> None:
    """Take back a trap's event of this kind and time."""
    time = typed_time_or_now(event.time, END_OF_DAY)
    entries.remove_event_at(store, trap_named(store, event.trap or ""), event.kind, time)
