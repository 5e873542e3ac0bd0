"""How well new catches are found, on seasons made from real cards.

    python benchmarks/seasons.py LABELLED_CARDS

Labelled insects are painted out and revealed check by check, under a moving camera and changing
light. Each trap gets three cards in turn. Nothing is logged but the day that the first card of
each season was put out, no side is given, and no question is answered.
"""

import itertools
import tempfile
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import typer
from PIL import Image

from trapcount import Counter, Season
from trapcount.core.photos import Photo
from trapcount.labels.read import read_labels
from trapcount.track.align import align
from trapcount.track.sightings import View, detected

CARDS_PER_TRAP, CHECKS_PER_CARD, SPARSE_INSECTS = 3, 5, 8
WEEK, WINTER = timedelta(7), timedelta(200)


class Habit(NamedTuple):
    """What a trap's scout does beside one photo a check."""

    retakes: bool = False
    close_ups: bool = False
    both_sides: bool = False
    sparse: bool = False
    """The second card catches only a few insects."""
    winter: bool = False
    """The third card is next year's."""


HABITS = {
    "plain": Habit(),
    "retakes": Habit(retakes=True),
    "close-ups": Habit(close_ups=True),
    "both sides": Habit(both_sides=True),
    "a sparse card": Habit(sparse=True),
    "a winter": Habit(winter=True),
    "all of these": Habit(True, True, True, True, True),
}


def states_of(card, arrivals):
    """The card at each check, with the insects that have arrived by then.

    A sparse card, most of whose insects never arrive, has none of a full card's debris either.
    """
    pixels = Photo(card.path).decoded()
    ground = cv2.resize(cv2.medianBlur(pixels[::4, ::4].copy(), 41), card.size)
    for check in range(CHECKS_PER_CARD):
        hidden = np.full(pixels.shape[:2], (arrivals == CHECKS_PER_CARD).any(), np.float32)
        for value, chosen, grow in ((1, arrivals > check, 5), (0, arrivals <= check, 0)):
            for box in card.labels.boxes[chosen].astype(int):
                corners = (box[:2] - grow).tolist(), (box[2:] + grow).tolist()
                cv2.rectangle(hidden, *corners, value, -1)
        hidden = cv2.blur(hidden, (7, 7))
        yield cv2.blendLinear(pixels, ground, 1 - hidden, hidden)


def photographed(pixels, rng, middle=None):
    """The whole card, or a close-up around ``middle``."""
    size = pixels.shape[1::-1]
    zoom = rng.uniform(0.94, 1) if middle is None else rng.uniform(2, 3.5)
    middle = np.divide(size, 2) if middle is None else middle
    camera = cv2.getRotationMatrix2D(middle.tolist(), rng.uniform(-3, 3), zoom)
    camera[:, 2] += np.divide(size, 2) - middle + rng.uniform(-20, 20, 2)
    moved = cv2.warpAffine(pixels, camera, size, borderMode=cv2.BORDER_REPLICATE)
    return cv2.transform(moved, np.diag(rng.uniform(0.7, 1.1) * rng.uniform(0.95, 1.05, 3)))


def photograph_season(cards, habit, folder, rng):
    """Write the photos. Returns the insects caught, and when each season's first card went out."""
    time, caught, starts = datetime(2024, 4, 1, 9), 0, []
    for number in range(CARDS_PER_TRAP):
        if number == 0 or (number == 2 and habit.winter):
            starts.append(time := time + WINTER)
        sides = [next(cards) for _ in range(1 + habit.both_sides)]
        arrivals = [rng.integers(CHECKS_PER_CARD, size=len(side.labels)) for side in sides]
        for own in arrivals if number == 1 and habit.sparse else ():
            own[rng.permutation(len(own))[SPARSE_INSECTS:]] = CHECKS_PER_CARD
        caught += sum((own < CHECKS_PER_CARD).sum() for own in arrivals)
        for states in zip(*map(states_of, sides, arrivals), strict=True):
            time += WEEK
            taken = [photographed(state, rng) for state in states]
            if habit.retakes and rng.random() < 0.5:
                taken.append(photographed(states[0], rng))
            if habit.close_ups and rng.random() < 0.5:
                middle = np.median(sides[0].labels.boxes[:, :2], axis=0) + rng.uniform(-150, 150, 2)
                taken.append(photographed(states[0], rng, middle))
            for minute, pixels in enumerate(taken):
                name = f"{time + timedelta(minutes=minute):%Y%m%d_%H%M}.jpg"
                Image.fromarray(pixels).save(folder / name, quality=92)
    return caught, starts


def confusions(cards) -> tuple[int, int]:
    """How many ordered pairs of different cards are taken for one card, and of how many."""
    counter, patterns = Counter(min_score=0.15), []
    for result in counter.count_each([card.path for card in cards]):
        found, least = result.detections, counter.model.settings.min_score
        rows = detected(found.boxes, found.scores, found.classes, least)
        patterns.append(View("", 0, rows, result.regions[0].astype(float), True).pattern)
    same = [align(*pair) is not None for pair in itertools.permutations(patterns, 2)]
    return sum(same), len(same)


def main(data: Path, traps: int = len(HABITS), seed: int = 0, keep: Path | None = None) -> None:
    dataset, rng = read_labels(data), np.random.default_rng(seed)
    cards = list(dataset.part("valid") or dataset.photos)
    rng.shuffle(cards)
    supply, totals = itertools.cycle(cards), np.zeros(3, int)
    print("| Trap with | Insects | Found | Error | Cards | Unsure checks |\n" + "|---" * 6 + "|")
    with (
        tempfile.TemporaryDirectory() as scratch,
        Season((keep or Path(scratch)) / "store") as season,
    ):
        for number, name in enumerate(itertools.islice(itertools.cycle(HABITS), traps)):
            (folder := Path(scratch, trap := f"trap {number}")).mkdir()
            truth, starts = photograph_season(supply, HABITS[name], folder, rng)
            season.ingest(folder)
            for start in starts:
                season.log_event("card-changed", trap=trap, time=start)
            catches, checks = season.catches(trap), season.checks(trap)
            found = sum(catch.new for catch in catches if catch.days)
            totals += truth, found, sum(catch.on_card or 0 for catch in catches)
            unsure = sum(check.status == "unsure" for check in checks)
            print(
                f"| {name} | {truth} | {found} | {found / truth - 1:+.1%} "
                f"| {checks[-1].card} | {unsure} of {len(checks)} |",
                flush=True,
            )
    truth, found, summed = totals
    print(f"| Total | {truth} | {found} | {found / truth - 1:+.1%} | | |")
    print(f"\nSumming the photos' counts: {summed / truth - 1:+.0%}.")
    print("Pairs of different cards taken for one: {} of {}.".format(*confusions(cards)))


if __name__ == "__main__":
    typer.run(main)
