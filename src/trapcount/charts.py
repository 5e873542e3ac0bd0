"""Small line charts as SVG, for pages that must work with nothing loaded from elsewhere."""

from collections.abc import Mapping, Sequence
from html import escape

import numpy as np

from trapcount.core.boxes import Floats

WIDTH, HEIGHT, LEFT, TOP, PLOT_WIDTH, PLOT_HEIGHT = 400, 320, 44, 34, 340, 240
COLOURS = ("#0b6bcb", "#d9480f", "#2b8a3e")
MOST_POINTS = 300


def unit_chart(
    lines: Mapping[str, tuple[Floats, Floats]], across: str, mark: float | None = None
) -> str:
    """Named lines over axes from 0 to 1, with a dashed line at ``mark``."""
    parts = []
    for tick in np.linspace(0, 1, 6):
        x, y = LEFT + tick * PLOT_WIDTH, TOP + (1 - tick) * PLOT_HEIGHT
        parts += [
            f'<path d="M{x} {TOP}v{PLOT_HEIGHT}M{LEFT} {y}h{PLOT_WIDTH}" stroke="#e3e3e3"/>',
            f'<text x="{x}" y="{TOP + PLOT_HEIGHT + 16}" text-anchor="middle">{tick:.1f}</text>',
            f'<text x="{LEFT - 6}" y="{y + 4}" text-anchor="end">{tick:.1f}</text>',
        ]
    parts.append(
        f'<text x="{LEFT + PLOT_WIDTH / 2}" y="{HEIGHT - 8}" '
        f'text-anchor="middle">{escape(across)}</text>'
    )
    if mark is not None:
        place = f"M{LEFT + mark * PLOT_WIDTH:.1f} {TOP}v{PLOT_HEIGHT}"
        parts.append(f'<path d="{place}" stroke="#555" stroke-dasharray="4"/>')
    for number, (name, (xs, ys)) in enumerate(lines.items()):
        colour = COLOURS[number % len(COLOURS)]
        kept = np.unique(np.geomspace(1, len(xs), MOST_POINTS).astype(int)) - 1 if len(xs) else []
        points = " ".join(
            f"{LEFT + xs[i] * PLOT_WIDTH:.1f},{TOP + (1 - ys[i]) * PLOT_HEIGHT:.1f}" for i in kept
        )
        parts += [
            f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>',
            f'<text x="{LEFT + 90 * number}" y="22" fill="{colour}" '
            f'font-weight="bold">{escape(name)}</text>',
        ]
    return _svg(parts, WIDTH, HEIGHT)


def time_chart(
    bars: Sequence[tuple[float, float, float]],
    ticks: Sequence[tuple[float, str]],
    levels: Sequence[tuple[float, str]],
    marks: Sequence[tuple[float, str]],
    colour: str,
    width: int,
) -> str:
    """Bars from one time to another with their height, level lines, and marked moments.

    The first and last of ``ticks`` are the ends of the axis.
    """
    start, span = ticks[0][0], max(1.0, ticks[-1][0] - ticks[0][0])
    height = 130
    most = max([bar[2] for bar in bars] + [level for level, _ in levels] + [1.0])
    unit = 10 ** np.floor(np.log10(most))
    most = float(np.ceil(1.05 * most / unit) * unit)

    def x(time: float) -> float:
        return round(LEFT + width * min(1, max(0, (time - start) / span)), 1)

    def y(value: float) -> float:
        return round(TOP + height * (1 - value / most), 1)

    def text(left: float, top: float, words: str, anchor: str, fill: str = "#555") -> str:
        return (
            f'<text x="{left}" y="{top}" text-anchor="{anchor}" fill="{fill}">'
            f"{escape(words)}</text>"
        )

    parts = []
    for value in (0, most / 2, most):
        parts += [
            f'<path d="M{LEFT} {y(value)}h{width}" stroke="#e3e3e3"/>',
            text(LEFT - 6, y(value) + 4, f"{value:g}", "end"),
        ]
    parts += [text(x(time), y(0) + 18, label, "middle") for time, label in ticks]
    for first, last, value in bars:
        top = min(y(value), y(0) - 2)  # a catch of zero still shows, unlike a gap
        parts.append(
            f'<path d="M{x(first)} {y(0)}V{top}H{x(last)}V{y(0)}z" '
            f'fill="{colour}" stroke="#fff" stroke-width=".4"/>'
        )
    for value, label in levels:
        parts += [
            f'<path d="M{LEFT} {y(value)}h{width}" stroke="#c92a2a" stroke-dasharray="6 3"/>',
            text(LEFT + 4, y(value) - 4, label, "start", "#c92a2a"),
        ]
    for number, (time, label) in enumerate(marks):
        top = 12 + 14 * (number % 2)
        parts += [
            f'<path d="M{x(time)} {top + 3}V{y(0)}" stroke="#555" stroke-dasharray="2"/>',
            text(x(time), top, label, "middle"),
        ]
    return _svg(parts, LEFT + width + 44, TOP + height + 26)


def _svg(parts: Sequence[str], width: int, height: int) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" role="img" '
        f'font-family="sans-serif" font-size="13">{"".join(parts)}</svg>'
    )
