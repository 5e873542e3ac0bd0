"""The pages that list what was entered, to answer, correct and remove it."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

from fastapi import APIRouter, Depends, Query
from fastapi.responses import HTMLResponse

from trapcount.core.clock import time_at
from trapcount.season.catches import UNSURE
from trapcount.season.history import Check, checks_of
from trapcount.store import latest
from trapcount.store.database import Store
from trapcount.store.photos import photos_of
from trapcount.store.sites import all_sites, site_named
from trapcount.store.taxa import all_taxa
from trapcount.store.traps import Trap, all_traps, trap_named
from trapcount.web.service import Opened
from trapcount.web.views import page

PER_PAGE = 20
router = APIRouter(include_in_schema=False, prefix="/checks")


class Listing(NamedTuple):
    """Whose entries are listed, and which page of them."""

    site: str
    trap: str
    traps: Sequence[Trap]
    skip: int

    @property
    def page(self) -> latest.Page:
        """One more than is shown, to tell whether there are older ones."""
        return latest.Page(PER_PAGE + 1, self.skip)


def _listing(
    store: Opened, site: str = "", trap: str = "", skip: Annotated[int, Query(ge=0, lt=10**9)] = 0
) -> Listing:
    if trap:
        one = trap_named(store, trap)
        return Listing("", one.label, [one], skip)
    at = site_named(store, site) if site else None
    return Listing(at.name if at else "", "", all_traps(store, at.id if at else None), skip)


Listed = Annotated[Listing, Depends(_listing)]


def _page(
    name: str, store: Store, listed: Listing, found: Sequence[object], **values: object
) -> HTMLResponse:
    return page(
        f"entries_{name}",
        listed=listed,
        entries=found[:PER_PAGE],
        newer=max(listed.skip - PER_PAGE, 0) if listed.skip else None,
        older=listed.skip + PER_PAGE if len(found) > PER_PAGE else None,
        traps={trap.id: trap for trap in all_traps(store)},
        sites=dict(all_sites(store)),
        time_at=time_at,
        **values,
    )


def _checks(store: Store, listed: Listing, days: list[tuple[int, int]]) -> list[Check]:
    """Those of these traps and days, the latest first."""
    found = [
        check
        for trap in listed.traps
        if (own := {day for id_, day in days[:PER_PAGE] if id_ == trap.id})
        for check in checks_of(store, trap, own)
    ]
    return sorted(found, key=lambda check: check.trap.seconds(check.time), reverse=True)


@router.get("")
def checks(store: Opened, listed: Listed, unsure: bool | None = None) -> HTMLResponse:
    """The unsure ones, if there are any and nothing else is asked for."""
    with store.reading():
        asking = latest.days_asking(store, listed.traps, UNSURE)
        if unsure := bool(asking) if unsure is None else unsure:
            listed = listed if listed.skip < len(asking) else listed._replace(skip=0)
            days = asking[listed.skip :]
        else:
            days = latest.days_checked(store, listed.traps, listed.page)
        found = [c for c in _checks(store, listed, days) if c.status == "unsure" or not unsure]
        before = {
            check.id: latest.photo_before(store, check.trap, check.id)
            for check in found
            if check.status == "unsure"
        }
        about = {"checks": found, "before": before, "unsure": unsure, "asking": len(asking)}
        return _page("checks", store, listed, days, **about)


@router.get("/photos")
def photos(store: Opened, listed: Listed) -> HTMLResponse:
    with store.reading():
        found = latest.photos(store, listed.traps, listed.page)
        insects, unsorted = latest.insects_shown(store, found), len(photos_of(store, None))
        return _page("photos", store, listed, found, insects=insects, unsorted=unsorted)


@router.get("/counts")
def counts(store: Opened, listed: Listed) -> HTMLResponse:
    with store.reading():
        found = latest.counts(store, listed.traps, listed.page)
        return _page("counts", store, listed, found, taxa=all_taxa(store))


@router.get("/events")
def events(store: Opened, listed: Listed) -> HTMLResponse:
    with store.reading():
        sites = {trap.site_id for trap in listed.traps}
        sites |= {
            id_ for id_, name in all_sites(store) if not listed.trap and listed.site in ("", name)
        }
        found = latest.events(store, listed.traps, listed.page, sites)
        return _page("events", store, listed, found)
