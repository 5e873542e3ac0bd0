from dataclasses import replace

import numpy as np
import pytest

from trapcount.core.boxes import Detections, areas, as_boxes, ious
from trapcount.core.neighbours import touching_pairs
from trapcount.detect.merge import merge
from trapcount.detect.settings import Merging

RULES = ["nms", "soft-nms", "largest"]


def random_boxes(seed, count=150):
    rng = np.random.default_rng(seed)
    corner = rng.uniform(-50, 300, (count, 2))
    return Detections.of(
        np.hstack([corner, corner + rng.lognormal(3.3, 0.6, (count, 2))]),
        rng.uniform(0.05, 1, count),
    )


def one_by_one(found, rule, floor):
    """The textbook algorithms."""
    scores, left, kept = found.scores.astype(float), set(range(len(found))), []
    weights = areas(found.boxes) if rule == "largest" else np.ones(len(found))
    while left := {index for index in left if scores[index] >= floor}:
        best = max(left, key=lambda index: scores[index] * weights[index])
        left.remove(best)
        kept.append(scores[best])
        overlap = ious(found.boxes[best], found.boxes)
        scores *= np.exp(-(overlap**2) / 0.5) if rule == "soft-nms" else overlap <= 0.4
    return sorted(kept, reverse=True)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("seed", range(8))
def test_matches_the_one_by_one_algorithm(rule, seed):
    found = random_boxes(seed)
    a_tile_each = as_boxes([[-999 - n, -999, 999, 999] for n in range(len(found))])
    for tiles, textbook in ((a_tile_each, rule), (None, "nms" if rule == "largest" else rule)):
        assert merge(found, Merging(rule=rule), 0.1, tiles).scores == pytest.approx(
            one_by_one(found, textbook, 0.1), abs=1e-5
        )


@pytest.mark.parametrize("rule", RULES)
def test_by_class_is_the_textbook_algorithm_on_each_class_alone(rule):
    found = replace(random_boxes(0), classes=np.arange(150) % 3)
    merged = merge(found, Merging(rule=rule, by_class=True), 0.1)
    for class_ in range(3):
        alone = one_by_one(found[found.classes == class_], rule.replace("largest", "nms"), 0.1)
        assert merged.scores[merged.classes == class_] == pytest.approx(alone, abs=1e-5)


def test_by_class_still_counts_once_an_insect_that_two_tiles_name_differently():
    found = Detections.of([[200, 50, 230, 80], [201, 50, 231, 80]], [0.7, 0.8], [0, 1])
    tiles = as_boxes([[0, 0, 320, 320], [160, 0, 480, 320]])
    assert merge(found, Merging(by_class=True), 0.3, tiles).classes.tolist() == [1]


@pytest.mark.parametrize("rule", RULES)
def test_without_joining_an_insect_on_a_seam_counts_twice_as_in_the_paper(rule):
    halves = Detections.of([[300, 50, 320, 80], [320, 50, 345, 80]], [0.7, 0.8])
    tiles = as_boxes([[0, 0, 320, 320], [320, 0, 640, 320]])
    assert merge(halves, Merging(rule=rule), 0.3, tiles).boxes.tolist() == [[300, 50, 345, 80]]
    assert len(merge(halves, Merging(rule=rule, join_seams=False), 0.3, tiles)) == 2


@pytest.mark.parametrize("seed", range(8))
def test_touching_pairs_are_all_found_once(seed):
    boxes = random_boxes(seed).boxes.round()
    touch = ((boxes[:, None, :2] <= boxes[:, 2:]) & (boxes[:, :2] <= boxes[:, None, 2:])).all(2)
    assert (
        sorted(np.sort(touching_pairs(boxes), axis=0).T.tolist())
        == np.argwhere(np.triu(touch, 1)).tolist()
    )


@pytest.mark.parametrize("rule", RULES)
def test_a_small_insect_inside_a_large_box_is_a_second_insect(rule):
    found = Detections.of([[100, 100, 180, 180], [110, 110, 122, 122]], [0.9, 0.6])
    tiles = as_boxes([[0, 0, 320, 320], [110, 0, 430, 320]])
    assert len(merge(found, Merging(rule=rule), 0.4)) == 2
    assert len(merge(found.moved(shift=(20, 0)), Merging(rule=rule), 0.4, tiles)) == 2


@pytest.mark.parametrize("rule", RULES)
def test_one_insect_that_two_classes_claim_is_one(rule):
    found = Detections.of([[0, 0, 30, 30], [1, 0, 31, 30]], [0.7, 0.8], [0, 1])
    assert merge(found, Merging(rule=rule), 0.3).classes.tolist() == [1]


@pytest.mark.parametrize("rule", RULES)
def test_there_is_no_cap(rule):
    corners = np.mgrid[:4000:20, :2000:20].reshape(2, -1).T
    boxes = np.hstack([corners, corners + 15])
    found = Detections.of(np.vstack([boxes, boxes + 0.5]), np.repeat([0.9, 0.8], len(boxes)))
    assert len(merge(found, Merging(rule=rule), 0.4)) == 20_000
