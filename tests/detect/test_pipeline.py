"""The bundled model on drawn scenes."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from support import bare_card

from trapcount import Counter, Tiling
from trapcount.core.boxes import centres
from trapcount.sample import draw_insect, drawn_card


def test_1200_insects_are_all_counted(counter):
    rng, pixels = np.random.default_rng(0), bare_card(2400, 1900)
    crowd = np.mgrid[40:720:34, 40:720:34].reshape(2, -1).T
    others = np.mgrid[780:2380:50, 60:1860:72].reshape(2, -1).T
    for place in [*crowd, *others]:
        draw_insect(pixels, place, 28, rng)
    assert len(crowd) == 400
    assert counter.count_photo(pixels).count == pytest.approx(len(crowd) + len(others), rel=0.01)


@pytest.mark.parametrize("tiling", [Tiling(size=384, overlap=192), "oss", "ods"])
@pytest.mark.parametrize("length", [36, 260])
def test_an_insect_slid_over_seams_is_one(tiling, length):
    counter = Counter(tiling=tiling)
    for offset in range(250, 420, 34):
        pixels = bare_card(1100, 1050)
        draw_insect(pixels, np.array([offset, offset]), length, np.random.default_rng(1))
        for x in range(700, 1050, 70):
            draw_insect(pixels, np.array([x, 900]), 26, np.random.default_rng(x))
        assert counter.count_photo(pixels).count == 1 + 5, offset


def test_one_worker_or_many_give_the_same_boxes():
    photos = [drawn_card(10 + seed, seed)[0] for seed in range(4)]
    alone, together = (list(Counter(workers=workers).count_each(photos)) for workers in (1, 4))
    for first, second in zip(alone, together, strict=True):
        np.testing.assert_allclose(first.detections.boxes, second.detections.boxes, atol=0.01)


def test_a_lower_least_score_only_adds_boxes(counter, card):
    usual, low = (
        counter.count_photo(card[0]).detections,
        Counter(min_score=0.01).count_photo(card[0]).detections,
    )
    assert len(low) > len(usual)
    np.testing.assert_array_equal(low.boxes[: len(usual)], usual.boxes)


def test_flies_on_the_table_are_not_counted(counter, card):
    pixels, rng = card[0].copy(), np.random.default_rng(0)
    for y in range(200, 1900, 200):
        draw_insect(pixels, np.array([200, y]), 40, rng)
    assert counter.count_photo(pixels).count == 40
    assert Counter(finder=False).count_photo(pixels).count > 45


def test_two_tilted_cards_of_other_colours_are_both_searched(counter):
    rng, pixels = np.random.default_rng(0), bare_card(2600, 1800, (70, 60, 50))
    for x, angle, colour in ((700, 20, (40, 120, 225)), (1900, -12, (240, 240, 235))):
        cv2.fillPoly(pixels, [cv2.boxPoints(((x, 900), (650, 1250), angle)).astype(int)], colour)
        for y in range(500, 1400, 100):
            draw_insect(pixels, np.array([x + rng.uniform(-90, 90), y]), 42, rng)
    result = counter.count_photo(pixels)
    assert (len(result.regions), result.count) == (2, 18)


def test_a_close_up_is_searched_whole(counter, card):
    pixels, truth = card
    inside = ((centres(truth) > (350, 640)) & (centres(truth) < (1150, 1240))).all(1)
    result = counter.count_photo(cv2.resize(pixels[640:1240, 350:1150], (4000, 3000)))
    assert result.count == inside.sum()
    assert result.regions[0].max(0).tolist() == [4000, 3000]


def test_an_empty_card_is_a_count_of_zero(counter):
    assert counter.count_photo(drawn_card(0)[0]).count == 0
    assert counter.count_photo(bare_card(900, 700)).count == 0


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (np.zeros_like, "black"),
        (lambda pixels: np.full_like(pixels, 255), "white"),
        (lambda pixels: cv2.GaussianBlur(pixels, (0, 0), 6), "blurred"),
        (lambda pixels: cv2.GaussianBlur(pixels, (0, 0), 25), "blurred"),
        (lambda pixels: cv2.blur(pixels, (1, 45)), "blurred"),
        (lambda pixels: pixels[500:503, 500:502], "too small"),
    ],
)
def test_an_unusable_photo_has_a_reason_and_no_count(counter, card, spoil, reason):
    result = counter.count_photo(spoil(card[0]))
    assert (result.status, result.count) == ("unusable", None)
    assert reason in result.reason


@pytest.mark.parametrize("colour", [(240, 240, 238), (232, 200, 22)])
def test_gnats_and_an_insect_a_third_of_the_frame_wide_are_each_one(counter, colour):
    pixels, gnats = bare_card(1600, 1200, colour), [(80, 100), (130, 700)]
    giant = draw_insect(pixels, np.array([950, 600]), 530, np.random.default_rng(0))
    for place in gnats:
        cv2.ellipse(pixels, place, (3, 1), 40, 0, 360, (30, 25, 20), -1, cv2.LINE_AA)
    middles = centres(counter.count_photo(pixels).detections.boxes)
    middles = middles[middles[:, 0].argsort()]
    assert middles[:2] == pytest.approx(np.array(gnats), abs=4)
    assert middles[2:] == pytest.approx(centres(giant)[None], abs=40)


@pytest.mark.parametrize("model", ["insect", "fast"])
@pytest.mark.parametrize(
    "colour", [(205, 203, 196), (130, 180, 235), (210, 150, 130), (140, 100, 60)], ids=str
)
def test_a_wall_sky_thumb_or_bench_is_no_trap_unless_insects_lie_on_it(model, colour):
    rng, counter = np.random.default_rng(0), Counter(model)
    light = np.linspace(-12, 12, 900)[:, None, None] + rng.normal(0, 3, (900, 1200, 1))
    pixels = cv2.convertScaleAbs(colour + light)
    result = counter.count_photo(pixels)
    assert (result.status, result.count, result.reason) == ("unusable", None, "no trap in view")
    for x in (300, 600, 900):
        draw_insect(pixels, np.array([x, 450]), 50, rng)
    assert counter.count_photo(pixels).count == 3


def test_a_model_that_has_not_learned_says_so_with_each_count(counter, card):
    settings = counter.model.settings.model_copy(update={"count_error": 3.2})
    result = Counter(replace(counter.model, settings=settings)).count_photo(card[0])
    assert "off by 320%" in result.warning
