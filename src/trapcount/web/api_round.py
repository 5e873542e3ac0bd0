"""The API for a round: its order, what is done, and what a scout notes at a trap."""

from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import Field

from trapcount.core.clock import time_at
from trapcount.intake.typed import typed_time_or_now
from trapcount.season import rounds
from trapcount.store import latest, walks
from trapcount.store.database import Store
from trapcount.store.sites import site_named
from trapcount.store.taxa import all_taxa
from trapcount.store.traps import trap_named
from trapcount.web import tickets
from trapcount.web.service import Opened
from trapcount.web.shapes import Sent

DAYS_SHOWN = 8
"""Back to Monday, in any time zone."""
router = APIRouter(prefix="/api")


class Walk(Sent):
    site: str = Field("", description="Empty for the traps with no site.")
    traps: list[int] = Field(description="Their ids. Those left out come last.")


class Noted(Sent):
    """Fields that are left out stay as they are."""

    trap: str = ""
    ticket: str = Field("", description="In place of trap: as /api/round gives it.")
    time: str | None = Field(None, description="Default: now.")
    replaced: bool | None = Field(None, description="Whether the card was replaced after it.")
    counts: dict[str, Annotated[int, Field(ge=0, lt=10**9)] | None] = Field(
        {}, max_length=200, description="By class. Null takes that day's count back."
    )
    on_card: bool = Field(False, description="The counts are of all on the card.")


def site_id(store: Store, name: str) -> int | None:
    return site_named(store, name).id if name else None


@router.get("/round")
def get_round(store: Opened, site: str = "") -> dict[str, Any]:
    """A site's traps in walking order, each with the last week's photos, counts and new cards."""
    with store.reading():
        found = rounds.round_of(store, walks.walk_of(store, site_id(store, site)), DAYS_SHOWN)
        shown = latest.insects_shown(store, [p for stop in found.stops for p in stop.photos])
        taxa = all_taxa(store)

    def described(stop: rounds.Stop) -> dict[str, Any]:
        photos = [
            {"id": p.id, "time": _text(p.time), "side": p.side, "count": shown[p.id]}
            | {"lower_bound": bool(p.lower_bound), "warning": p.reason or p.warning}
            for p in stop.photos
        ]
        counts = [
            {"time": _text(c.time), "class": taxa[c.taxon].name, "count": c.count}
            | {"on_card": bool(c.on_card)}
            for c in stop.counts
        ]
        return stop.trap.model_dump(include={"id", "name", "label", "kind"}) | {
            "ticket": tickets.ticket_of(store, stop.trap),
            "last": _text(stop.last) if stop.last else None,
            "photos": photos,
            "counts": counts,
            "replaced": list(map(_text, stop.replaced)),
        }

    return found._asdict() | {"stops": list(map(described, found.stops))}


def _text(seconds: int) -> str:
    return time_at(seconds).isoformat()


@router.put("/round/order", status_code=204)
def set_order(store: Opened, sent: Walk) -> None:
    """Set the order in which a site's traps are walked."""
    walks.set_walk(store, site_id(store, sent.site), sent.traps)


@router.put("/round/check", status_code=204)
def note_check(store: Opened, sent: Noted) -> None:
    """Note a trap's counts by eye and its new card for one day. Sending it again adds nothing."""
    time = typed_time_or_now(sent.time)
    with store.writing():
        trap = tickets.trap_of(store, sent.ticket) if sent.ticket else trap_named(store, sent.trap)
        rounds.note_counts(store, trap, time, sent.counts, sent.on_card)
        if sent.replaced is not None:
            rounds.note_replaced(store, trap, time, sent.replaced)
