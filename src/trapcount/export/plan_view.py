"""A site's plan as it is shown: each trap's figure and colour, week by week."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from trapcount.pages import day
from trapcount.season.figures import Group
from trapcount.season.overview import SiteSummary
from trapcount.season.plan import Plan, natural, short_names
from trapcount.season.rates import Rate, amount, start_of
from trapcount.season.urgency import NEAR, Row
from trapcount.store.plans import Spot
from trapcount.store.traps import Trap

SHARES = (0.25, 0.5, NEAR, 1)
"""Of the action level, where each colour after the first begins."""
Cell = tuple[str, str, str]
"""A pin's number, its CSS classes, and the figure in words."""
NO_FIGURE: Cell = ("\N{EN DASH}", "blank", "no figure")
SIGNS = {"*": "not caught in one week", "+": "full, so maybe more", "": "from an earlier check"}


class Pin(NamedTuple):
    trap: Trap
    name: str
    spot: Spot | None
    cells: list[Cell]


class PlanView(NamedTuple):
    plan: Plan
    weeks: list[str]
    pins: list[Pin]
    legend: list[tuple[str, str]]
    """CSS classes and their meanings."""

    @property
    def script(self) -> dict[str, object]:
        """What the slider needs."""
        return {"weeks": self.weeks, "pins": {pin.trap.id: pin.cells for pin in self.pins}}

    @property
    def signs(self) -> list[tuple[str, str]]:
        """Those that any pin has, with their meanings. No sign stands for a dashed outline."""
        shown = "".join({cell[0][-2:] + cell[1][-3:] for pin in self.pins for cell in pin.cells})
        return [(sign, words) for sign, words in SIGNS.items() if (sign or "old") in shown]


def plan_view(
    plan: Plan, site: SiteSummary, group: Group | None, weeks: range, latest: bool = True
) -> PlanView:
    """Colours go by each trap's action level; in traps with none, by the highest figure.

    If these are the ``latest`` weeks, the last shows how each trap stands, also before its check.
    """
    traps = sorted(site.traps, key=lambda trap: natural(trap.trap.name))
    rows = [trap.rows.get(group) if group else None for trap in traps]
    levels = {row.levels[0].weekly for row in rows if row and row.levels}
    free = [
        max(filter(None, row.weekly(weeks)), default=0) for row in rows if row and not row.levels
    ]
    step = _round_step(max(free, default=0) / (len(SHARES) + 1))
    steps = [step * (band + 1) for band in range(len(SHARES))]
    names = short_names([trap.trap for trap in traps])
    pins = [
        Pin(
            trap.trap,
            names[trap.trap.id],
            plan.spots.get(trap.trap.id),
            _cells(row, weeks, steps, latest) if row else [NO_FIGURE] * len(weeks),
        )
        for trap, row in zip(traps, rows, strict=True)
    ]
    legend = []
    if levels:
        edges = [f"{min(levels) * s:.3g}" if len(levels) == 1 else f"{s:.0%}" for s in SHARES]
        legend += _legend(
            "heat", edges, ": action level" if len(levels) == 1 else " of its action level"
        )
    if free:
        legend += _legend("cool", list(map(amount, steps)), " (no action level)" * bool(levels))
    return PlanView(plan, [f"Week of {day(start_of(w, 7))}" for w in weeks], pins, legend)


def _cells(row: Row, weeks: range, steps: Sequence[float], latest: bool) -> list[Cell]:
    ramp = "heat" if row.levels else "cool"
    edges = tuple([row.levels[0].weekly * share for share in SHARES] if row.levels else steps)
    own = [row.figures[0].weeks[week] for week in weeks]
    cells = [
        _cell(w.rate[:3], w.status == "full", ramp, edges) if w.rate else NO_FIGURE for w in own
    ]
    if latest and row.change:
        number, style, words = _cell(row.change.rate[:3], row.change.is_lower_bound, ramp, edges)
        if row.trend == "rising":
            style, words = f"{style} rises", f"{words}, rising"
        if not own[-1].rate:
            style, words = f"{style} old", f"{words}, at an earlier check"
        cells[-1] = number, style, words
    return cells


@lru_cache(2000)
def _cell(
    figure: tuple[float, float, float], full: bool, ramp: str, edges: tuple[float, ...]
) -> Cell:
    """``figure`` is a weekly rate's catch, days and level, which many traps and weeks share."""
    rate = Rate(*figure, error=0, span=7, start=0, end=0)
    band = bisect_right(edges, rate.level)
    over = ", at its action level" * (ramp == "heat" and band == len(SHARES))
    number = rate.number + "+" * full + "*" * (not rate.is_whole)
    return number, f"{ramp}{band}", f"{rate}{' or more' * full}{over}"


def _legend(ramp: str, edges: Sequence[str], note: str) -> list[tuple[str, str]]:
    words = [f"under {edge}" for edge in edges] + [f"{edges[-1]} or more{note}"]
    return [(f"{ramp}{band}", text) for band, text in enumerate(words)]


def _round_step(least: float) -> float:
    """1, 2 or 5, times a power of ten."""
    power = 10 ** math.floor(math.log10(max(1, least)))
    return next(power * times for times in (1, 2, 5, 10) if power * times >= least)
