"""A model's figures on every kind of trap, with its default settings.

python benchmarks/accuracy.py DATA [--model MODEL]
"""

from pathlib import Path

import cv2
import typer

from trapcount import Counter, find_photos
from trapcount.core.photos import Photo
from trapcount.evaluate.run import evaluate

SETS = ("spohf", "stickypi", "light-tray", "glue-board", "funnel", "unseen/liner")
FIGURES = ("map50", "spot_precision", "spot_recall", "spot_f1", "count_error", "count_bias")
ENLARGEMENT = 3


def quarters(pixels, outline):
    """The card in four close-ups."""
    (left, top), (right, bottom) = outline.min(0).astype(int), outline.max(0).astype(int)
    across, down = (left + right) // 2, (top + bottom) // 2
    return [
        cv2.resize(pixels[rows, columns], None, None, ENLARGEMENT, ENLARGEMENT, cv2.INTER_CUBIC)
        for rows in (slice(top, down), slice(down, bottom))
        for columns in (slice(left, across), slice(across, right))
    ]


def main(data: Path, model: str = "insect") -> None:
    print("| Set | Photos, insects |", " | ".join(FIGURES), "|")
    for name in SETS:
        figures = evaluate(data / name, model).figures()
        row = " | ".join(f"{figures[figure]:.3f}" for figure in FIGURES)
        print(f"| `{name}` | {figures['photos']}, {figures['boxes']:,} | {row} |")

    counter = Counter(model)
    empty = counter.count_each(find_photos([data / "unseen" / "empty-cards"]))
    print("Boxes on the empty cards:", *(result.count for result in empty))
    whole = parts = 0
    for card in counter.count_each(find_photos([data / "spohf" / "valid"])):
        close_ups = counter.count_each(quarters(Photo(card.photo).decoded(), card.regions[0]))
        whole, parts = whole + card.count, parts + sum(part.count or 0 for part in close_ups)
    print(f"The cards' quarters, enlarged, against the whole: {parts / whole - 1:+.1%}")


if __name__ == "__main__":
    typer.run(main)
