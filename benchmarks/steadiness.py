"""How much a count changes when the photo does, and what is counted on empty cards.

python benchmarks/steadiness.py PHOTOS [--model MODEL]
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import typer

from trapcount import Counter, find_photos
from trapcount.core.photos import Photo
from trapcount.sample import drawn_card

sys.path.insert(0, str(Path(__file__).parents[1]))
from recipes.insect import clutter

STOP_DARKER = np.uint8(np.arange(256) * 0.5 ** (1 / 2.2) + 0.5)
CHANGES = {
    "Turned by 90°": lambda pixels: cv2.rotate(pixels, cv2.ROTATE_90_CLOCKWISE),
    "Flipped": lambda pixels: cv2.flip(pixels, 1),
    "Halved": lambda pixels: cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
    "Doubled": lambda pixels: cv2.resize(pixels, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC),
    "A stop darker": lambda pixels: cv2.LUT(pixels, STOP_DARKER),
}
MARKS = {
    "print": clutter.lettering,
    "grid": clutter.grid,
    "glare": clutter.glare,
    "water drops": clutter.drops,
}
EMPTY_CARDS = 10


def empty_card(mark, seed: int):
    """The drawn sample card with no flies, and a mark on each half."""
    pixels, rng = drawn_card(0, seed)[0], np.random.default_rng(10_000 + seed)
    for top in (200, 1000):
        pixels[top : top + 800, 350:1150] = mark(rng, pixels[top : top + 800, 350:1150].copy())
    return pixels


def main(photos: Path, model: str = "insect") -> None:
    counter, counts = Counter(model), []
    for path in find_photos([photos]):
        pixels = Photo(path).decoded()
        versions = [pixels, *(change(pixels) for change in CHANGES.values())]
        counts.append([result.count or 0 for result in counter.count_each(versions)])
    plain, *changed = np.array(counts).T
    print("| Photo | Total | Mean change per photo | Photos within 5% |\n|---|---|---|---|")
    for name, other in zip(CHANGES, changed, strict=True):
        apart = np.abs(other - plain)
        print(
            f"| {name} | {other.sum() / plain.sum() - 1:+.1%} | {apart.sum() / plain.sum():.1%} "
            f"| {(apart <= 0.05 * plain).sum()} of {len(plain)} |"
        )
    for name, mark in MARKS.items():
        cards = [empty_card(mark, seed) for seed in range(EMPTY_CARDS)]
        print(f"Empty cards with {name}:", *(r.count for r in counter.count_each(cards)))


if __name__ == "__main__":
    typer.run(main)
