"""How well new catches are found, on seasons made from real cards.

    python benchmarks/seasons.py LABELLED_CARDS

Labelled insects are painted out and revealed day by day, under a moving camera and changing light.
Each trap gets three cards in turn, with no event logged for the swaps.
"""

import itertools
import tempfile
from datetime import datetime
from pathlib import Path

import cv2
import numpy as np
import typer
from PIL import Image
from trapcount.monitor.align import align
from trapcount.monitor.catches import all_catches
from trapcount.monitor.ingest import Ingester
from trapcount.monitor.store import Store
from trapcount.monitor.surface import Shot

from trapcount import Counter
from trapcount.core.photos import Photo
from trapcount.labels.read import read_labels

CARDS_PER_TRAP, DAYS_PER_CARD = 3, 5


def days_of(card, rng):
    """The card's photos, with its insects arriving on random days."""
    pixels = Photo(card.path).decoded()
    ground = cv2.resize(cv2.medianBlur(pixels[::4, ::4].copy(), 41), card.size)
    arrivals = rng.integers(DAYS_PER_CARD, size=len(card.labels))
    for day in range(DAYS_PER_CARD):
        hidden = np.zeros(pixels.shape[:2], np.float32)
        for value, chosen, grow in ((1, arrivals > day, 5), (0, arrivals <= day, 0)):
            for box in card.labels.boxes[chosen].astype(int):
                cv2.rectangle(
                    hidden, (box[:2] - grow).tolist(), (box[2:] + grow).tolist(), value, -1
                )
        hidden = cv2.blur(hidden, (7, 7))
        shown = cv2.blendLinear(pixels, ground, 1 - hidden, hidden)
        camera = cv2.getRotationMatrix2D(
            np.divide(card.size, 2), rng.uniform(-3, 3), rng.uniform(0.94, 1)
        )
        camera[:, 2] += rng.uniform(-20, 20, 2)
        moved = cv2.warpAffine(
            shown, camera, card.size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
        )
        yield cv2.transform(moved, np.diag(rng.uniform(0.7, 1.1) * rng.uniform(0.95, 1.05, 3)))


def confusions(cards) -> tuple[int, int]:
    """How many ordered pairs of different cards are taken for one card, and of how many."""
    counter = Counter(min_score=0.15)
    threshold = counter.model.settings.min_score
    patterns = [
        Shot(
            "",
            0,
            None,
            result.detections,
            result.classes,
            threshold,
            result.regions[0].astype(float),
        ).pattern
        for result in counter.count_each([card.path for card in cards])
    ]
    same = [
        align(first, second) is not None for first, second in itertools.permutations(patterns, 2)
    ]
    return sum(same), len(same)


def main(data: Path, traps: int = 10, seed: int = 0) -> None:
    dataset, rng = read_labels(data), np.random.default_rng(seed)
    cards = list(dataset.part("valid") or dataset.photos)
    rng.shuffle(cards)
    rows = []
    for trap in range(min(traps, len(cards) // CARDS_PER_TRAP)):
        own = cards[trap * CARDS_PER_TRAP :][:CARDS_PER_TRAP]
        with tempfile.TemporaryDirectory() as name, Store(Path(name, "store")) as store:
            for day, pixels in enumerate(p for card in own for p in days_of(card, rng)):
                Image.fromarray(pixels).save(
                    Path(name, f"{datetime(2026, 6, day + 1):%Y%m%d}.jpg"), quality=92
                )
            list(Ingester(store, trap="trap").ingest([name]))
            [catches] = all_catches(store).values()
        counts = np.array([catch.on_card for catch in catches if catch.on_card is not None])
        differences = np.maximum(0, np.diff(counts, prepend=0)).sum()
        found, swaps = sum(catch.new or 0 for catch in catches), catches[-1].card
        rows.append(
            (sum(len(card.labels) for card in own), found, counts.sum(), differences, swaps)
        )
    truth, *methods, seen = np.array(rows).T
    print(
        f"{len(rows)} traps, {truth.sum()} insects; "
        f"{CARDS_PER_TRAP} cards recognised in {(seen == CARDS_PER_TRAP).sum()}.\n"
    )
    print("| Method | Total | Error of the total | Mean error per trap |\n|---|---|---|---|")
    for name, totals in zip(
        ("trapcount", "Summing the photos", "Differencing the counts"), methods, strict=True
    ):
        print(
            f"| {name} | {totals.sum()} | {totals.sum() / truth.sum() - 1:+.0%} "
            f"| {np.abs(totals / truth - 1).mean():.0%} |"
        )
    print("\nPairs of different cards taken for one: {} of {}.".format(*confusions(cards)))


if __name__ == "__main__":
    typer.run(main)
