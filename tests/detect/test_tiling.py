import cv2
import numpy as np
import pytest

from trapcount.core.boxes import as_boxes, ious
from trapcount.core.neighbours import TooCrowded
from trapcount.detect.search import search
from trapcount.detect.settings import Merging, ModelSettings, Scaling, Tiling
from trapcount.detect.tiling import tile_pixels, tiles

KINDS = ["windows", "ps", "psb", "ods", "oss"]


def blob_detector(pixels):
    """A perfect detector of white rectangles, so that only tiling and merging are tested."""
    stats = cv2.connectedComponentsWithStats((pixels.min(2) > 200).astype(np.uint8))[2][1:]
    return as_boxes(np.hstack([stats[:, :2], stats[:, :2] + stats[:, 2:4]])), np.full(
        (len(stats), 1), 0.9
    )


def find(boxes, kind, rule, size=(800, 700)):
    pixels = np.zeros((size[1], size[0], 3), np.uint8)
    for left, top, right, bottom in boxes:
        pixels[top:bottom, left:right] = 255
    settings = ModelSettings(
        classes=("blob",),
        min_score=0.4,
        uses_finder=False,
        tiling=Tiling(kind=kind, size=320, overlap=160),
        merging=Merging(rule=rule),
        scaling=Scaling(longest_side=None),
    )
    return search(pixels, blob_detector, settings, 0.4)


@pytest.mark.parametrize(
    ("kind", "spans"),
    [
        ("ps", [(0, 320), (320, 640), (640, 700)]),
        ("psb", [(0, 320), (320, 640), (640, 700)]),
        ("ods", [(0, 320), (160, 480), (320, 640), (480, 700)]),
        ("oss", [(0, 320), (160, 480), (320, 640), (380, 700)]),
    ],
)
def test_the_papers_tilings(kind, spans):
    assert [tile.rect[::2] for tile in tiles(700, 100, Tiling.named(kind))] == spans


def test_psb_pads_edge_tiles_with_its_colour():
    tiling = Tiling.named("psb", "white")
    padded = tile_pixels(np.zeros((100, 700, 3), np.uint8), tiles(700, 100, tiling)[-1], tiling)
    assert padded.shape == (320, 320, 3)
    assert (padded == 0).all(2).sum() == 100 * 60
    assert padded[-1, -1].tolist() == [255, 255, 255]


@pytest.mark.parametrize("kind", KINDS)
def test_tiles_cover_any_picture(kind):
    tiling = Tiling.named(kind)
    for length in np.random.default_rng(0).integers(1, 9000, 200).tolist():
        plan = tiles(length, 1, tiling)
        cores = np.array([tile.core[::2] for tile in plan])
        assert (cores[0, 0], cores[-1, 1]) == (0, length)
        assert (cores[1:, 0] <= cores[:-1, 1]).all()
        assert all(0 < tile.rect[2] - tile.rect[0] <= tiling.size for tile in plan)


@pytest.mark.parametrize("rule", ["nms", "soft-nms", "largest"])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("side", [12, 40, 200, 350])
def test_an_insect_slid_over_a_seam_and_a_corner_is_always_one(kind, rule, side):
    for start in range(max(0, 315 - side), 330, max(3, side // 8)):
        for top in (20, start):
            box = [start, top, start + side, top + side]
            found = find([box], kind, rule)
            assert len(found) == 1, box
            assert ious(found.boxes, as_boxes(box)) > 0.9, box


@pytest.mark.parametrize("rule", ["nms", "soft-nms", "largest"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_crowd_is_counted_exactly(kind, rule):
    boxes = [[x, y, x + 9, y + 9] for x in range(3, 600, 15) for y in range(3, 450, 15)]
    assert len(find(boxes, kind, rule)) == 1200


def test_a_network_that_guesses_everywhere_cannot_fill_memory():
    corners = np.mgrid[:1500:4, :1500:4].reshape(2, -1).T
    boxes, pixels = (
        as_boxes(np.hstack([corners, corners + 200])),
        np.zeros((1500, 1500, 3), np.uint8),
    )
    weak = np.random.default_rng(0).uniform(0.01, 0.1, (len(boxes), 1))
    settings = ModelSettings(
        classes=("a",), min_score=0.5, uses_finder=False, scaling=Scaling(longest_side=None)
    )
    assert 0 < len(search(pixels, lambda _: (boxes, weak), settings, 0.01)) < 1000
    with pytest.raises(TooCrowded):
        search(pixels, lambda _: (boxes, weak + 0.5), settings, 0.01)


def test_overlapping_tiles_do_not_multiply_weak_guesses():
    corners = np.mgrid[:320:4, :320:4].reshape(2, -1).T
    boxes, rng = as_boxes(np.hstack([corners, corners + 2])), np.random.default_rng(0)

    def guesses(kind):
        settings = ModelSettings(
            classes=("a",), min_score=0.5, uses_finder=False, tiling=Tiling.named(kind)
        )
        pixels = np.zeros((1600, 1600, 3), np.uint8)
        return search(
            pixels, lambda _: (boxes, rng.uniform(0.01, 0.1, (len(boxes), 1))), settings, 0.01
        )

    assert len(guesses("oss")) < 1.5 * len(guesses("psb"))


def test_a_crowd_whose_insects_each_get_many_boxes_is_counted():
    corners = np.mgrid[5:780:26, 5:680:26].reshape(2, -1).T
    pixels = np.zeros((700, 800, 3), np.uint8)
    for x, y in corners:
        pixels[y : y + 20, x : x + 20] = 255

    def repeating(tile):
        return [np.repeat(part, 60, 0) for part in blob_detector(tile)]

    settings = ModelSettings(
        classes=("a",), min_score=0.5, uses_finder=False, tiling=Tiling.named("oss")
    )
    assert len(search(pixels, repeating, settings, 0.01)) == len(corners)
