"""The pages that bring photos in: the round, adding photos, sorting a dump, and labels."""

from collections import Counter
from datetime import date

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from trapcount.core.clock import date_at, time_at
from trapcount.core.errors import Conflict
from trapcount.intake.sorting import unsorted_photos
from trapcount.store.database import Store
from trapcount.store.sites import all_sites, site_named
from trapcount.store.taxa import all_taxa
from trapcount.store.traps import Trap, all_traps, find_trap
from trapcount.store.walks import walk_of
from trapcount.web import qr
from trapcount.web.addresses import reach
from trapcount.web.guard import LARGEST_PHOTO
from trapcount.web.service import Opened, Shared
from trapcount.web.tickets import ticket_of
from trapcount.web.views import page

SORTED_AT_ONCE = 500
router = APIRouter(include_in_schema=False)


def walks(store: Store) -> dict[str, list[Trap]]:
    """By the name of each site that has traps. The name is empty for the traps with no site."""
    sites = [*all_sites(store), (None, "")]
    return {name: walk for id_, name in sites if (walk := walk_of(store, id_))}


@router.get("/round")
def round_(store: Opened, site: str | None = None) -> HTMLResponse:
    sites = walks(store)
    if site is None and len(sites) == 1:
        [site] = sites
    site = site and site_named(store, site).name
    if site not in sites:
        return page("round_sites", sites=sites)
    classes = [taxon.name for taxon in all_taxa(store).values()]
    return page("round", site=site, others=len(sites) > 1, classes=classes, largest=LARGEST_PHOTO)


@router.get("/upload")
def upload(store: Opened, trap: str = "") -> HTMLResponse:
    problem = ""
    try:
        chosen = find_trap(store, trap) if trap else None
    except Conflict as error:  # a label from before another site got a trap of this name
        chosen, trap, problem = None, "", str(error)
    return page(
        "upload",
        traps=[(one.label, ticket_of(store, one)) for one in all_traps(store)],
        chosen=chosen.label if chosen else trap,
        problem=problem,
        unsorted=len(unsorted_photos(store)),
        largest=LARGEST_PHOTO,
    )


@router.get("/sort")
def sort(store: Opened, day: date | None = None) -> HTMLResponse:
    """A day at a time, since a walk begins anew each day."""
    waiting = unsorted_photos(store)
    days = Counter(date_at(photo.time) for photo in waiting)
    day = day if day in days else min(days, default=None)
    shown = [(photo, time_at(photo.time)) for photo in waiting if date_at(photo.time) == day]
    return page("sort", days=days, shown=day, photos=shown[:SORTED_AT_ONCE], walks=walks(store))


@router.get("/labels")
def labels(store: Opened, service: Shared, request: Request, site: str = "") -> HTMLResponse:
    sites, phones = walks(store), reach(request, service.address)
    site = site_named(store, site).name if site else ""
    if site not in sites:
        site = next(iter(sites), "")
    codes = [(t, qr.code_for(qr.label_text(phones.address, t))) for t in sites.get(site, ())]
    return page("labels", sites=sites, site=site, labels=codes, phones=phones)
