"""The pages that show the season: the first page, a site, a trap, and reports."""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, BeforeValidator, Field

from trapcount.export.plan_view import plan_view
from trapcount.export.report import report_of
from trapcount.export.timeline import YEAR, chart_of, shown_weeks, spark_of, warmth_in
from trapcount.season.figures import all_groups, group_named
from trapcount.season.history import checks_of
from trapcount.season.overview import Overview, TrapSummary, listed, weeks_of
from trapcount.season.plan import by_coordinates, natural, plan_of, short_names
from trapcount.season.rates import start_of, week_of
from trapcount.season.treatments import treatments_of
from trapcount.season.urgency import Level, Row
from trapcount.store.database import Store
from trapcount.store.photos import photos_of
from trapcount.store.sites import all_sites, site_named
from trapcount.store.traps import all_traps, trap_named
from trapcount.web.api_photos import summaries
from trapcount.web.api_reports import Selected, attachment
from trapcount.web.service import Opened
from trapcount.web.views import page

LATEST = 6
"""The checks and photos on a trap's page."""
SPANS = {13: "3 months", 26: "6 months", YEAR: "1 year"}
Blank = BeforeValidator(lambda value: value or None)
router = APIRouter(include_in_schema=False)


class Asked(BaseModel):
    """What a site's or a trap's page shows."""

    name: str
    pest: str | None = None
    """Empty for all pests, and None for the most urgent."""
    weeks: int = Field(default=26, ge=4, le=YEAR)
    until: Annotated[date | None, Blank] = None
    biofix: Annotated[date | None, Blank] = None
    base: Annotated[Annotated[float, Field(ge=-50, le=150)] | None, Blank] = None

    def link(self, **changes: object) -> str:
        values = self.model_dump(exclude_defaults=True) | changes
        return "?" + urlencode({name: value for name, value in values.items() if value is not None})


@router.get("/")
def overview(store: Opened, pest: str = "") -> HTMLResponse:
    with store.reading():
        whole, group = Overview.of(store), group_named(store, pest) if pest else None
        unsorted = len(photos_of(store, None))
    traps = [(trap, row) for trap, row in listed(whole.traps, group) if row or not group]
    totals = Counter(trap.state_by(row) if group else trap.state for trap, row in traps)
    totals["look"] = sum(trap.needs_look for trap, _ in traps)
    return page(
        "overview",
        totals=totals,
        overview=whole,
        group=group,
        traps=traps,
        weeks={site.id: site.weeks for site in whole.sites},
        spark_of=spark_of,
        unsorted=unsorted,
    )


@router.get("/site")
def site(store: Opened, asked: Annotated[Asked, Query()]) -> HTMLResponse:
    with store.reading():
        whole = Overview.of(store, site=asked.name)
        [own] = whole.sites
        row = _chosen(store, asked, list(own.rows.values()), next(iter(own.pests), None))
        group = row.group if row else None
        season = _season(store, asked, own.traps, row, own.levels(group) if group else [])
        plan = plan_of(store, own.id, [trap.trap for trap in own.traps])
    return page(
        "site",
        site=own,
        problems=whole.problems,
        traps=listed(own.traps, group),
        view=plan_view(plan, own, group, season["weeks"] or range(1), not season["later"]),
        **season,
    )


@router.get("/trap")
def trap(store: Opened, asked: Annotated[Asked, Query()]) -> HTMLResponse:
    with store.reading():
        wanted = trap_named(store, asked.name)
        whole, checks = Overview.of(store, wanted), checks_of(store, wanted)[::-1]
        [own] = whole.traps
        row = _chosen(store, asked, list(own.rows.values()), own.lead)
        season = _season(store, asked, [own], row, row.levels if row else [])
        photos = summaries(store, photos_of(store, wanted.id)[::-1][:LATEST])
    return page(
        "trap",
        summary=own,
        problems=whole.problems,
        unsure=[check for check in checks if check.status == "unsure"],
        checks=checks[:LATEST],
        photos=photos,
        **season,
    )


def _chosen(store: Store, asked: Asked, rows: Sequence[Row], urgent: Row | None) -> Row | None:
    group = None if asked.pest is None else group_named(store, asked.pest)
    return next((row for row in rows if row.group == group), urgent or next(iter(rows), None))


def _season(
    store: Store,
    asked: Asked,
    traps: Sequence[TrapSummary],
    row: Row | None,
    levels: Sequence[Level],
) -> dict[str, Any]:
    """The values for the template season.html."""
    known = weeks_of(traps)
    weeks = shown_weeks(known, asked.weeks, week_of(asked.until) if asked.until else None)
    treatments = treatments_of(store, traps, weeks)
    warmth = warmth_in(store, traps[0].trap.site, weeks, asked.biofix, asked.base) if row else None
    later = weeks.stop - 1 + asked.weeks
    return {
        "asked": asked,
        "row": row,
        "levels": levels,
        "known": known,
        "weeks": weeks,
        "spans": SPANS,
        "spark_of": spark_of,
        "chart": chart_of(row, levels, weeks, treatments, warmth) if row else None,
        "treatments": treatments,
        "warmth": warmth,
        "earlier": weeks.start > known.start and asked.link(until=start_of(weeks.start - 1, 7)),
        "later": weeks.stop < known.stop
        and asked.link(until=start_of(later, 7) if later < known.stop - 1 else None),
    }


@router.get("/site/plan")
def plan(store: Opened, name: str) -> HTMLResponse:
    with store.reading():
        own = site_named(store, name)
        traps = sorted(all_traps(store, own.id), key=lambda trap: natural(trap.name))
        laid = plan_of(store, own.id, traps)
    return page(
        "plan",
        site=own,
        names=short_names(traps),
        traps=traps,
        plan=laid,
        located=by_coordinates(traps, laid.aspect),
    )


@router.get("/reports")
def reports(store: Opened, selection: Selected) -> HTMLResponse:
    with store.reading():
        groups = all_groups(store)
        return page("reports", sites=all_sites(store), groups=groups[1:], selection=selection)


@router.get("/report")
def report(store: Opened, selection: Selected, download: bool = False) -> HTMLResponse:
    made = report_of(store, selection)
    headers = attachment(selection, "report", "html") if download else None
    return HTMLResponse(made.html(in_app=not download), headers=headers)
