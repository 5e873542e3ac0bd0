"""The weekly report: one page for each site, in a file that needs nothing else."""

import base64
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple
from urllib.parse import urlencode

from trapcount.export.chart import SeasonChart
from trapcount.export.plan_view import PlanView, plan_view
from trapcount.export.selection import Selection
from trapcount.export.timeline import chart_of, shown_weeks, spark_of
from trapcount.pages import rendered
from trapcount.season.figures import Group
from trapcount.season.overview import SiteSummary, TrapSummary, listed
from trapcount.season.plan import plan_of
from trapcount.season.treatments import Treatment, treatments_of
from trapcount.season.urgency import Row, State
from trapcount.store.alerts import Alert
from trapcount.store.database import Store
from trapcount.store.plans import picture_of_drawing

WEEKS = 26
UNSURE = "An unsure check waits for an answer"


class Action(NamedTuple):
    state: State
    what: str
    traps: list[TrapSummary]
    """None for the site as a whole."""
    message: str = ""


class SitePage(NamedTuple):
    site: SiteSummary
    rows: list[Row]
    """The plan and the chart are of the first."""
    actions: list[Action]
    changes: list[tuple[TrapSummary, Row]]
    """The largest first."""
    plan: PlanView
    drawing: str | None
    """As the address that an ``<img>`` takes."""
    chart: SeasonChart | None
    treatments: list[Treatment]
    has_levels: bool
    """Without an action level, nobody can say that all is well."""


class Report(NamedTuple):
    pages: list[SitePage]
    selection: Selection
    group: Group | None
    problems: list[str]
    """Why a rule is not applied, which the pages say too."""

    @property
    def query(self) -> str:
        return urlencode({name: value or "" for name, value in self.selection._asdict().items()})

    def html(self, in_app: bool = False) -> bytes:
        return rendered(
            "export/report.html", report=self, made=date.today(), in_app=in_app, spark_of=spark_of
        )


def report_of(store: Store, selection: Selection) -> Report:
    with store.reading():
        overview, group = selection.read(store)
        sites = [site for site in overview.sites if site.traps or selection.site]
        pages = [_page(store, site, group, selection) for site in sites]
    return Report(pages, selection, group, overview.problems)


def _page(store: Store, site: SiteSummary, group: Group | None, selection: Selection) -> SitePage:
    known = site.weeks
    weeks = selection.within(known) if selection.since else shown_weeks(known, WEEKS)
    helpers = [
        r for r in site.rows.values() if r.group.role == "beneficial" and r not in site.pests
    ]
    rows = (
        [row for row in site.rows.values() if row.group == group] if group else site.pests + helpers
    )
    plan = plan_of(store, site.id, [trap.trap for trap in site.traps])
    view = plan_view(plan, site, rows[0].group if rows else None, range(known.stop - 1, known.stop))
    picture = picture_of_drawing(store, site.id or 0)
    drawing = picture and f"data:image/webp;base64,{base64.b64encode(picture).decode()}"
    treatments = treatments_of(store, site.traps, weeks)
    chart = chart_of(rows[0], site.levels(rows[0].group), weeks, treatments) if rows else None
    pests = [row.group for row in rows if group or row.group.role == "pest"]
    actions, changes = _actions(site, pests, bool(group)), _changes(site, pests)
    own = [*rows, *(trap.rows[group] for trap in site.traps if group and group in trap.rows)]
    ruled = any(row.levels for row in own) if group else any(trap.feeds for trap in site.traps)
    return SitePage(site, rows, actions, changes, view, drawing or None, chart, treatments, ruled)


def _actions(site: SiteSummary, pests: list[Group], only: bool) -> list[Action]:
    """A line for each rule or reason, with its traps. ``only`` leaves out other classes' rules."""
    means = [site.rows[pest].alerts for pest in pests] if only else [site.alerts]
    actions = [Action("act", a.rule, [], a.message) for alerts in means for a in alerts]
    passed, warned = list[tuple[TrapSummary, Alert]](), list[tuple[TrapSummary, Alert]]()
    for trap in site.traps:
        wanted = [a for pest in pests if pest in trap.rows for a in trap.rows[pest].alerts]
        passed += [(trap, a) for a in (wanted if only else trap.passed(trap.feeds, "trap"))]
        warned += [(trap, alert) for alert in trap.warnings]
    actions += _by_rule("act", passed)
    for pest in pests:
        if rising := [t for t, row in listed(site.traps, pest) if row and row.state == "rising"]:
            actions.append(Action("rising", pest.title, rising))
    unsure = [trap for trap in site.traps if trap.unsure]
    actions += _by_rule("look", warned)
    return actions + [Action("look", UNSURE, unsure)] * bool(unsure)


def _by_rule(state: State, alerts: list[tuple[TrapSummary, Alert]]) -> Iterator[Action]:
    """Each has the message of its first trap."""
    for rule in dict.fromkeys(alert.rule for _, alert in alerts):
        (first, alert), *others = [pair for pair in alerts if pair[1].rule == rule]
        message = f"{first.trap.name}: {alert.message}" if others else alert.message
        yield Action(state, rule, [first, *(trap for trap, _ in others)], message)


def _changes(site: SiteSummary, pests: list[Group]) -> list[tuple[TrapSummary, Row]]:
    """Of the traps checked in the latest week. Those that chance does not explain come first."""
    sizes = [
        ((bool(row.trend), abs(row.change.difference)), trap, row)
        for trap in site.traps
        for row in trap.rows.values()
        if row.group in pests and row.change and row.change.difference and row.rates(site.weeks[-1])
    ]
    return [pair[1:] for pair in sorted(sizes, key=lambda one: one[0], reverse=True)]
