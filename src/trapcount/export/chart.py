"""A season's chart as SVG, which prints and can be sent since it needs no script.

Leather lays out the axes and draws the lines. Time runs in ordinal days.
"""

from __future__ import annotations

import math
import xml.etree.ElementTree as ET
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from itertools import pairwise
from typing import Any, NamedTuple

import leather

from trapcount.pages import day

SIZES = {"wide": (760, 300), "narrow": (400, 240)}
INK, FAINT, ALARM, WARM = "#17663f", "#84918a", "#b3261e", "#b4690e"
LANE, DEGREES_HEIGHT, TICK_ROOM, LABEL_LETTERS = 34, 120, 100, 4
"""In pixels, but for the last."""
LONGEST_LABEL = 38
SIGNS = {
    "sprayed": "M-5-4h10l-5 9z",
    "released": "M-4-4h8v8h-8z",
    "lure-changed": "M0-5l5 5-5 5-5-5z",
}


class Point(NamedTuple):
    day: date
    value: float | None
    """None leaves a gap."""
    words: str = ""
    is_rough: bool = False
    """Drawn hollow: it is not a plain week's count."""


class Mark(NamedTuple):
    day: date
    kind: str
    words: str


class SeasonChart(NamedTuple):
    title: str
    points: Sequence[Point]
    """One for every week."""
    last_year: Sequence[Point]
    highest: Sequence[Point]
    """Of the traps whose mean the points are. Empty for a single trap."""
    levels: Sequence[tuple[float, str]]
    """The lowest first."""
    lanes: Mapping[str, Sequence[Mark]]
    """Treatments. Each product has a lane below the plot, so that no label covers another."""
    degree_days: Sequence[Point]

    @property
    def has_last_year(self) -> bool:
        return any(point.value is not None for point in self.last_year)

    def svg(self, size: str) -> str:
        width, height = SIZES[size]
        days = _Days(self.points[0].day - timedelta(3), self.points[-1].day + timedelta(7), width)
        values = [point.value or 0 for point in (*self.points, *self.last_year, *self.highest)]
        # A far higher level than the first would flatten the catches.
        most = max(4, *values, *(level for level, _ in self.levels[:1]))
        levels = [(level, words) for level, words in self.levels if level <= 2 * most]
        most = max([most, *(level for level, _ in levels)])
        chart = days.chart(1.08 * most)
        if self.lanes:
            chart.add_series(leather.Series([(days.first, 0)]), _Lanes(self.lanes))
        if self.has_last_year:
            chart.add_series(_series(self.last_year), _Line(FAINT, 1.5, "2 3"))
        if self.highest:
            chart.add_series(_series(self.highest), _Line("#c98a2b", 1.3))
        for (level, words), (above, _) in pairwise([*levels, (math.inf, "")]):
            name = words if above - level > most / 10 else ""  # or the two would overlap
            ends = leather.Series([(days.first, level), (days.last, level)], name=name)
            chart.add_series(ends, _Level(ALARM, 1.5, "7 4"))
        chart.add_series(_series(self.points), _Line(INK, 2.5))
        chart.add_series(_series(self.points), _Dots(INK, min(4, 0.3 * width / len(self.points))))
        panels = [(chart, height, LANE * len(self.lanes))]
        if self.degree_days:
            below = days.chart(max(4, *(point.value or 0 for point in self.degree_days)), ticks=4)
            below.add_series(_series(self.degree_days, "Degree-days"), _Level(WARM, 2))
            panels.append((below, DEGREES_HEIGHT, 0))
        return _stacked(panels, width, self.title)


def _stacked(panels: Sequence[tuple[Any, int, int]], width: int, title: str) -> str:
    """Charts with their heights and the room to leave below each, without Leather's margins."""
    margin, top = round(width * leather.theme.margin), 0
    root = ET.Element("svg", {"role": "img", "aria-label": title})
    for chart, height, room in panels:
        group = chart.to_svg_group(width, height + 2 * margin)
        group.remove(group.find("rect"))
        group.set("transform", f"translate({-margin} {top - margin})")
        root.append(group)
        top += height + room + 24
    root.set("viewBox", f"0 0 {width - 2 * margin + 4} {top - 12}")
    return ET.tostring(root, "unicode")


def _series(points: Sequence[Point], name: str | None = None) -> Any:
    return leather.Series(points, x=lambda point, _: point.day.toordinal(), y=1, name=name)


class _Days(leather.Scale):
    """Leather's own scale of dates would widen a season to whole years."""

    def __init__(self, first: date, last: date, width: int) -> None:
        self.first, self.last = first.toordinal(), last.toordinal()
        days = [first + timedelta(n) for n in range((last - first).days - 3)]
        months = [one for one in days if one.day == 1]
        marked = months if len(months) > 3 else [one for one in days if one.weekday() == 0]
        step = math.ceil(len(marked) * TICK_ROOM / width)
        self._labels, year = {}, 0
        for one in marked[::step]:
            words = f"{one:%b}" if marked is months else f"{one.day} {one:%b}"
            self._labels[one.toordinal()] = words if one.year == year else f"{words} {one.year}"
            year = one.year

    def contains(self, value: float) -> bool:
        return self.first <= value <= self.last

    def project(self, value: float, start: float, end: float) -> float:
        return round(start + (end - start) * (value - self.first) / (self.last - self.first), 1)

    def chart(self, most: float, ticks: int = 10) -> Any:
        chart, scale = leather.Chart(), leather.Linear(0, most)
        chart.set_x_scale(self)
        chart.set_y_scale(scale)
        chart.add_x_axis(list(self._labels), lambda value, *_: self._labels[value])
        # Labels of one length keep the charts' left edges in line.
        chart.add_y_axis(
            scale.ticks()[:: math.ceil(len(scale.ticks()) / ticks)],
            lambda value, *_: f"{float(value):g}".rjust(LABEL_LETTERS),
        )
        return chart


class _Unlisted(leather.Shape):
    """The legend is HTML, which wraps on a phone."""

    def legend_to_svg(self, *_: Any) -> list[Any]:
        return []


class _Line(_Unlisted, leather.Line):
    pass


class _Level(_Line):
    """A line with its name on it."""

    def to_svg(self, width: Any, height: Any, across: Any, up: Any, series: Any, *more: Any) -> Any:
        group = super().to_svg(width, height, across, up, series, *more)
        y = float(up.project(series.max(1), height, 0))
        _text(group, 6, y - 6, series.name, self._stroke_color)
        return group


class _Dots(_Unlisted, leather.Dots):
    """Each tells its figure when pointed at."""

    def to_svg(self, width: Any, height: Any, across: Any, up: Any, series: Any, *more: Any) -> Any:
        group = super().to_svg(width, height, across, up, series, *more)
        points = [datum.row for datum in series.data() if datum.y is not None]
        for dot, point in zip(group, points, strict=True):
            dot.set("class", "rough" if point.is_rough else "plain")
            ET.SubElement(dot, "title").text = point.words
        return group


class _Lanes(_Unlisted):
    def __init__(self, lanes: Mapping[str, Sequence[Mark]]) -> None:
        self._lanes = lanes

    def validate_series(self, _: Any) -> None:
        pass

    def to_svg(self, width: Any, height: Any, across: Any, *_: Any) -> Any:
        group = ET.Element("g", {"class": "lanes"})
        for number, (name, marks) in enumerate(self._lanes.items()):
            y = height + 56 + LANE * number
            ET.SubElement(group, "path", {"class": "lane", "d": f"M0 {y}H{width}"})
            _text(group, 0, y - 10, name, "#56635c")
            for mark in marks:
                x = across.project(mark.day.toordinal(), 0, width)
                if mark.kind == "sprayed":
                    ET.SubElement(group, "path", {"class": "moment", "d": f"M{x} 0V{height}"})
                place = {"class": "sign", "transform": f"translate({x} {y})", "d": SIGNS[mark.kind]}
                sign = ET.SubElement(group, "path", place)
                ET.SubElement(sign, "title").text = f"{day(mark.day)}: {mark.words}"
        return group


def _text(group: ET.Element, x: float, y: float, words: str, colour: str) -> None:
    place = {"class": "said", "x": str(x), "y": f"{y:.1f}", "fill": colour}
    ET.SubElement(group, "text", place).text = (
        words if len(words) <= LONGEST_LABEL else f"{words[:LONGEST_LABEL]}…"
    )


def spark(values: Sequence[float | None], level: float | None) -> tuple[str, float | None]:
    """A small trend's path in a box of 84 by 26, and the height of the level if it is in reach.

    Each has a scale of its own, or a doubling trap would look flat beside a busy one.
    """
    most = max(8, *(value or 0 for value in values))
    if level and level <= 1.5 * most:
        most = max(most, level)
    steps, gap = [], True
    for index, value in enumerate(values):
        if value is not None:
            place = f"{2 + 80 * index / (len(values) - 1):.0f} {24 - 22 * value / most:.1f}"
            steps.append(f"M{place}h0" if gap else f"L{place}")
        gap = value is None
    return "".join(steps), round(24 - 22 * level / most, 1) if level and level <= most else None
