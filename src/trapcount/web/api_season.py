"""The API for what the traps caught."""

from typing import Any

from fastapi import APIRouter

from trapcount.core.choices import Period
from trapcount.export.tables import catch_table, check_table, period_table
from trapcount.intake.typed import typed_time
from trapcount.season.feeds import feeds_of
from trapcount.season.findings import findings_of
from trapcount.season.history import answer_check
from trapcount.store.traps import trap_named
from trapcount.web import shapes
from trapcount.web.service import Opened

router = APIRouter(prefix="/api")


@router.get("/catches")
def catches(
    store: Opened, trap: str | None = None, by: Period | None = None
) -> list[dict[str, Any]]:
    """The rows of 'trapcount catches': per photo or typed count, or by day or week."""
    traps = [trap_named(store, trap)] if trap else None
    table = period_table(store, by, traps) if by else catch_table(store, traps, naming=None)
    return table.records()


@router.get("/checks")
def checks(store: Opened, trap: str | None = None, unsure: bool = False) -> list[dict[str, Any]]:
    """The rows of 'trapcount checks', with each question and the answers that fit it."""
    rows = check_table(store, [trap_named(store, trap)] if trap else None, unsure).records()
    return [row | {"answers": (row["answers"] or "").split()} for row in rows]


@router.post("/checks/{id}/answer", status_code=204)
def answer(store: Opened, id: str, sent: shapes.CheckAnswer) -> None:
    """Say what an unsure check shows, or since when a baseline's card was out."""
    answer_check(store, id, sent.answer, typed_time(sent.since) if sent.since else None)


@router.get("/alerts")
def alerts(store: Opened) -> list[shapes.AlertOut]:
    """Every alert that the rules give, oldest first. Reading them marks none as fired."""
    found = findings_of(feeds_of(store), history=True)
    return [shapes.AlertOut(**f.alert._asdict(), current=f.current) for f in found]
