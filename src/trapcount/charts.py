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


def _svg(parts: Sequence[str], width: int, height: int) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" role="img" '
        f'font-family="sans-serif" font-size="13">{"".join(parts)}</svg>'
    )
