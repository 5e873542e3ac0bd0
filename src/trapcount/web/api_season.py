"""The API for traps, what was done at them, and what they caught."""

from typing import Any

from fastapi import APIRouter

from trapcount.core.choices import Period
from trapcount.monitor import traps
from trapcount.monitor.alerts import findings
from trapcount.monitor.imports import add_count
from trapcount.monitor.tables import END_OF_DAY, typed_time_or_now
from trapcount.monitor.tidy import catch_table, period_table
from trapcount.web import shapes
from trapcount.web.api_photos import PhotoFile
from trapcount.web.qr import trap_on_label
from trapcount.web.service import Opened, Shared

router = APIRouter(prefix="/api")


@router.get("/traps")
def list_traps(store: Opened) -> list[traps.Trap]:
    """Every trap."""
    return traps.all_traps(store)


@router.post("/traps")
def set_trap(store: Opened, trap: shapes.TrapChange) -> traps.Trap:
    """Add a trap, or change one."""
    return traps.set_trap(store, **trap.model_dump(exclude_unset=True))


@router.post("/label")
async def read_label(service: Shared, photo: PhotoFile) -> dict[str, str]:
    """The trap whose printed QR label is in a photo."""
    return {"trap": await service.in_turn(lambda _: trap_on_label(photo.file.read()))}


@router.post("/events", status_code=204)
def log_event(store: Opened, event: shapes.Event) -> None:
    """Log what was done at a trap. A day without a clock time means after that day's photos."""
    time = typed_time_or_now(event.time, END_OF_DAY)
    traps.log_event(store, event.trap, event.kind, time, event.note)


@router.delete("/events", status_code=204)
def forget_event(store: Opened, event: shapes.Event) -> None:
    """Take an event back."""
    time = typed_time_or_now(event.time, END_OF_DAY)
    traps.forget_event(store, event.trap, event.kind, time)


@router.post("/tallies", status_code=204)
def add_tally(store: Opened, tally: shapes.Tally) -> None:
    """Store a count made by eye."""
    time = typed_time_or_now(tally.time)
    add_count(store, tally.trap, time, tally.class_, tally.count, tally.days)


@router.get("/catches")
def catches(
    store: Opened, trap: str | None = None, by: Period | None = None
) -> list[dict[str, Any]]:
    """The rows of 'trapcount catches': per photo or typed count, or by day or week."""
    wanted = trap and traps.trap_named(store, trap).name
    header, rows = period_table(store, by) if by else catch_table(store, with_paths=False)
    return [dict(zip(header, row, strict=True)) for row in rows if wanted in (None, row[0])]


@router.get("/alerts")
def alerts(store: Opened) -> list[shapes.AlertOut]:
    """Every alert that the rules give, oldest first. Reading them marks none as fired."""
    return [shapes.AlertOut(**f.alert._asdict(), current=f.current) for f in findings(store)]
