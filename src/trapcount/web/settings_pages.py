"""The pages for sites, traps, classes, rules, alerts, phones and imports."""

from collections import Counter
from functools import cache
from urllib.parse import urlencode
from zoneinfo import available_timezones

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from trapcount.intake.imports import COLUMN_ROLES
from trapcount.intake.spreadsheets.grid import MAX_BYTES
from trapcount.season import notify, rulebook
from trapcount.season.rules import Rule, presets, read_rules, rule_of
from trapcount.store import deleting
from trapcount.store.database import Store
from trapcount.store.sites import all_sites, site_named
from trapcount.store.taxa import all_taxa, taxon_named
from trapcount.store.traps import all_traps, trap_named
from trapcount.store.walks import walk_of
from trapcount.web.addresses import reach
from trapcount.web.qr import code_for
from trapcount.web.service import Opened, Shared
from trapcount.web.views import page

router = APIRouter(include_in_schema=False)


@cache
def _zones() -> list[str]:
    return sorted(available_timezones())


def _page(name: str, store: Store, **values: object) -> HTMLResponse:
    """With all that a form may offer to choose from."""
    known = {"sites": all_sites(store), "traps": all_traps(store), "taxa": all_taxa(store)}
    return page(name, **known, **values)


@router.get("/settings")
def sites(store: Opened) -> HTMLResponse:
    return _page("settings_sites", store, sizes=Counter(t.site_id for t in all_traps(store)))


@router.get("/settings/site")
def site(store: Opened, name: str = "") -> HTMLResponse:
    """With no name, the traps that have no site."""
    one = site_named(store, name) if name else None
    walk, loss = walk_of(store, one.id if one else None), one and deleting.warning(store, one)
    return _page("settings_site", store, site=one, walk=walk, loss=loss, zones=_zones())


@router.get("/settings/trap")
def trap(store: Opened, name: str) -> HTMLResponse:
    one = trap_named(store, name)
    return _page(
        "settings_trap", store, trap=one, loss=deleting.warning(store, one), zones=_zones()
    )


@router.get("/settings/classes")
def classes(store: Opened) -> HTMLResponse:
    return _page("settings_classes", store)


@router.get("/settings/class")
def class_(store: Opened, name: str) -> HTMLResponse:
    one = taxon_named(store, name)
    return _page("settings_class", store, taxon=one, loss=deleting.warning(store, one))


@router.get("/settings/rules")
def rules(store: Opened) -> HTMLResponse:
    try:
        written, unreadable = rulebook.written_rules(store), ""
    except rulebook.Unreadable as error:
        written, unreadable = [], str(error)
    return _page(
        "settings_rules",
        store,
        written=written,
        unreadable=unreadable,
        presets={name: rule_of({"preset": name}) for name in presets()},
    )


@router.get("/settings/rule")
def rule(store: Opened, id: str = "", preset: str = "") -> HTMLResponse:
    """A rule of the file, a preset to start from, or else a new one."""
    shown = Rule.model_construct(name="", per="week")
    if id:
        written = rulebook.rule_with(store, id)
        shown = written.rule or shown.model_copy(update={"name": written.name})
    elif preset:
        shown = rule_of({"preset": preset})
    site, chosen = rulebook.places_of(store, shown)
    return _page("settings_rule", store, id=id, rule=shown, site=site, chosen=chosen)


@router.get("/settings/alerts")
def alerts(store: Opened) -> HTMLResponse:
    address = read_rules(store).webhook
    return page("settings_alerts", receiver=address and notify.named(address))


@router.get("/settings/phones")
def phones(service: Shared, request: Request) -> HTMLResponse:
    found, token = reach(request, service.address), request.state.token
    link = f"{found.address}/{'?' + urlencode({'token': token}) if token else ''}"
    return page("settings_phones", phones=found, link=link, code=code_for(link), token=token)


@router.get("/import")
def import_(store: Opened) -> HTMLResponse:
    return _page("import", store, roles=COLUMN_ROLES, largest=MAX_BYTES)
