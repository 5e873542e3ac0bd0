import cv2
import numpy as np
import pytest

from trapcount import Scale, TrapcountError
from trapcount.core.boxes import sides
from trapcount.identify.lengths import lengths_mm, scale_from

CARD = Scale(card_cm=(17, 8))
"""The drawn card, at 10 pixels a millimetre."""


def test_a_card_gives_the_scale(counter, card):
    result = counter.count_photo(card[0], scale=CARD)
    assert result.lengths_mm == pytest.approx(sides(result.detections.boxes).max(1) / 10, rel=0.04)


def test_a_tilt_is_undone():
    flat = np.float32([[0, 0], [80, 0], [80, 170], [0, 170]])
    outline = np.float32([[500, 200], [1100, 200], [1250, 1700], [350, 1700]])
    to_photo = cv2.getPerspectiveTransform(flat, outline)
    squares = np.float32([[[38, 10], [42, 13]], [[38, 155], [42, 158]]])
    boxes = cv2.perspectiveTransform(squares, to_photo).reshape(-1, 4)
    assert lengths_mm(boxes, [outline], (1600, 1900), CARD) == pytest.approx([4, 4], rel=0.06)


@pytest.mark.parametrize(
    ("corners", "scale"),
    [
        ((100, 0, 900, 1700), CARD),  # It runs out of the photo.
        ((100, 100, 900, 1000), CARD),  # Its shape is another card's.
        ((100, 100, 900, 1800), None),
    ],
)
def test_no_length_is_invented(corners, scale):
    outline = np.float32(corners)[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2)
    boxes = np.float32([[400, 400, 430, 420]])
    assert np.isnan(lengths_mm(boxes, [outline], (1000, 1900), scale)).all()
    assert lengths_mm(boxes, [outline], (1000, 1900), Scale(pixels_per_mm=15)) == [2]


def test_a_card_size_as_people_type_it():
    for typed in ("25.4x12.7", "25,4 \u00d7 12,7 cm", "254X127mm", "10x5in", "10in x 5in"):
        assert scale_from(typed, None).card_cm == pytest.approx((25.4, 12.7))
    for typed in ("25", "0x10", "axb", ""):
        with pytest.raises(TrapcountError):
            scale_from(typed, None)
