"""Matching across photos, on made-up detections."""

import numpy as np
import pytest

from trapcount.core.boxes import Detections
from trapcount.detect.finder import Region
from trapcount.monitor.cards import spells
from trapcount.monitor.surface import Shot

DAY, FRAME = 86_400, Region.of((0, 0, 1000, 1000)).outline.astype(float)


def insects(seed, count):
    rng = np.random.default_rng(seed)
    angle, radius = rng.uniform(0, 7, 400), 430 * np.sqrt(rng.random(400))
    return np.column_stack(
        [500 + radius * np.cos(angle), 500 + radius * np.sin(angle), rng.lognormal(3, 0.35, 400)]
    )[:count]


def shot(day, seen, shift=0, degrees=0, scores=0.8, side=None):
    points = ((seen[:, 0] - 500) + 1j * (seen[:, 1] - 500)) * np.exp(1j * np.radians(degrees)) + (
        500 + shift
    ) * (1 + 1j)
    middle = np.column_stack([points.real, points.imag]) + np.random.default_rng(int(day)).normal(
        0, 1, (len(seen), 2)
    )
    boxes = np.hstack([middle - seen[:, 2:] / 2, middle + seen[:, 2:] / 2])
    found = Detections.of(boxes, np.broadcast_to(scores, len(seen)))
    return Shot(str(day), day * DAY, side, found, ("insect",), 0.45, FRAME)


def history(shots, events=()):
    """Each photo's card, side and new insects."""
    rows = [
        (one.time, spell.card, spell.side_of(surface), len(new))
        for spell in spells(shots, events)
        for surface in spell.surfaces
        for one, new in zip(surface.shots, surface.new_by_shot(), strict=True)
    ]
    return [row[1:] for row in sorted(rows)]


def catches(shots, events=()):
    return [row[2] for row in history(shots, events)]


def test_one_insect_missed_once_on_a_shifted_card_is_a_catch_of_one():
    one = insects(0, 1)
    shots = [shot(1, one), shot(2, one), shot(3, one[:0]), shot(4, one, 10), shot(5, one, 10)]
    assert catches(shots, [(0, "card-changed")]) == [1, 0, 0, 0, 0]


def test_totals_that_dip_and_a_new_card():
    old = insects(1, 15)
    shots = [
        shot(1, old[:4]),
        shot(2, old[:9]),
        shot(3, old[1:9]),
        shot(5, old),
        shot(6, insects(2, 3)),
    ]
    assert history(shots) == [(1, None, 4), (1, None, 5), (1, None, 0), (1, None, 6), (2, None, 3)]


@pytest.mark.parametrize("degrees", [0, 4, 37, 90, 180])
@pytest.mark.parametrize("count", [12, 60, 250])
def test_a_turned_and_shifted_card_adds_only_what_is_new(degrees, count):
    card = insects(degrees, count + 5)
    assert history([shot(1, card[:count]), shot(2, card, 30, degrees)])[1] == (1, None, 5)


@pytest.mark.parametrize("counts", [(3, 3), (5, 60), (12, 12), (40, 100), (150, 150)])
def test_different_cards_are_told_apart(counts):
    cards = [
        history([shot(1, insects(seed, counts[0])), shot(2, insects(seed + 50, counts[1]))])[1][0]
        for seed in range(12)
    ]
    assert cards == [2] * 12


def test_flicker_and_passing_glints_add_nothing():
    card, rng = insects(3, 31), np.random.default_rng(0)
    scores = [np.r_[[0.8] * 15, rng.uniform(0.35, 0.55, 15)] for _ in range(6)]
    shots = [shot(day, card[:30], scores=scores[day]) for day in range(6)]
    shots[2] = shot(2, card, scores=np.r_[scores[2], 0.5])
    assert catches(shots)[1:] == [0] * 5


@pytest.mark.parametrize("gap", [0.001, 0.5])
@pytest.mark.parametrize("sides", [(None, None), ("front", "back")])
def test_front_and_back_in_turn_are_one_card(gap, sides):
    faces = insects(4, 30), insects(5, 30)
    shots = [
        shot(day + gap * i, faces[i][: 20 + 2 * day], side=sides[i])
        for day in range(3)
        for i in (0, 1)
    ]
    assert history(shots) == [(1, side, new) for new in (20, 2, 2) for side in ("front", "back")]


def test_a_logged_event_overrides_what_the_photos_show():
    same, other = [shot(day, insects(6, 20)) for day in (1, 2)], shot(2, insects(7, 20))
    assert history(same, [(1.5 * DAY, "card-changed")])[1] == (2, None, 20)
    assert history(same, [(1.5 * DAY, "insects-removed")])[1] == (1, None, 20)
    [_, second] = spells([same[0], other], [(1.5 * DAY, "same-card")])
    assert (second.card, second.start) == (1, None)
