"""The search over scales, with a perfect detector of sizes 4 to 150 px in the network's place."""

import cv2
import numpy as np
import pytest

from trapcount import Counter
from trapcount.core.boxes import Detections, as_boxes, ious, sides
from trapcount.detect.model import Model
from trapcount.detect.nesting import nested_resolved
from trapcount.detect.settings import ModelSettings, Scaling
from trapcount.detect.views import View, square_crop
from trapcount.sample import drawn_card


def blobs(pixels, threads=1):
    stats = cv2.connectedComponentsWithStats((pixels[..., 0] < 100).astype(np.uint8))[2][1:]
    boxes = as_boxes(np.hstack([stats[:, :2], stats[:, :2] + stats[:, 2:4]]))
    boxes = boxes[(sides(boxes).max(1) >= 4) & (sides(boxes).max(1) <= 150)]
    return boxes, np.full((len(boxes), 1), 0.9)


def found_in(boxes, size, **scaling):
    pixels = np.full((size[1], size[0], 3), 200, np.uint8)
    for left, top, right, bottom in boxes:
        pixels[top:bottom, left:right] = 0
    scaling["widest_edge"] = 99  # focus is not under test
    settings = ModelSettings(
        classes=("a",), min_score=0.4, uses_finder=False, scaling=Scaling(**scaling)
    )
    return Counter(Model(None, settings, blobs, None)).count_photo(pixels).detections.boxes


@pytest.mark.parametrize("step", [2, 3, 4])
@pytest.mark.parametrize("size", [(1200, 900), (4000, 3000), (352, 288), (2400, 700)])
def test_an_insect_of_any_length_is_found_once(step, size):
    for length in np.geomspace(size[0] / 150, 0.7 * size[1], 9).round().astype(int).clip(4):
        box = [40, 30, 40 + length, 30 + length]
        found = found_in([box], size, step=step)
        assert len(found) == 1, length
        assert ious(found, as_boxes(box)) > 0.5, length


def test_tiny_insects_call_for_a_finer_view():
    gnats = [[100 * n, 100, 100 * n + 5 + 3 * n, 105 + 3 * n] for n in range(1, 9)]
    gnats += [[100 * n, 300, 100 * n + 9, 309] for n in range(1, 9)]
    assert len(found_in(gnats, (4000, 3000))) < 8
    assert len(found_in(gnats, (4000, 3000), tiny=8)) == 16


@pytest.mark.parametrize(("zoom", "hollow"), [(1, False), (2, True), (4, True)])
def test_an_enlarged_view_is_hollow(zoom, hollow):
    pixels = cv2.resize(drawn_card(40, 0)[0][400:800, 400:800], None, None, zoom, zoom)
    assert View(pixels, (0, 0, 400, 400)).is_hollow == hollow


@pytest.mark.parametrize(
    ("scores", "counted"),
    [
        ([0.8, 0.6, 0.6, 0.5], [0]),  # a moth, its two wings and a foot
        ([0.5, 0.8, 0.8, 0.5], [1, 2, 3]),  # two moths side by side, and a gnat
        ([0.6, 0.5, 0.5, 0.8], [0, 3]),  # a moth, and a plain gnat in a corner of its box
    ],
)
def test_a_box_in_a_box_is_a_part_or_a_member(scores, counted):
    boxes = [[0, 0, 200, 100], [0, 0, 90, 90], [110, 0, 200, 90], [190, 92, 198, 100]]
    resolved = nested_resolved(Detections.of(boxes, scores), 0.45)
    assert np.flatnonzero(resolved.scores >= 0.45).tolist() == counted


def test_a_box_over_many_insects_is_a_group_however_small_each_is():
    insects = [[x, y, x + 25, y + 25] for x in range(10, 200, 50) for y in range(10, 200, 50)]
    found = Detections.of([[0, 0, 200, 200], *insects], [0.5] + [0.6] * 16)
    assert (nested_resolved(found, 0.45).scores >= 0.45).tolist() == [False] + [True] * 16


@pytest.mark.parametrize("span", [20, 56, 300])
def test_a_crop_is_centred_whichever_view_it_comes_from(span):
    pixels = np.zeros((600, 800, 3), np.uint8)
    pixels[300:, 400:] = 200
    fine = View(pixels, (100, 50, 900, 650))
    crop = square_crop([fine, fine.shrunk(2), fine.shrunk(4)], np.array([500, 350]), span, 56)
    assert crop.mean() == pytest.approx(50, abs=1)
    assert (crop[:26].max(), crop[:, :26].max(), crop[30:, 30:].min()) == (0, 0, 200)
