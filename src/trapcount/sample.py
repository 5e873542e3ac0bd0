"""A sticky card drawn by the program, for trying trapcount without a photo."""

from dataclasses import dataclass

import cv2
import numpy as np

from trapcount.core.boxes import Floats, Pixels, as_boxes

CARD_YELLOW = (232, 200, 22)
TABLE_GREY = (208, 208, 212)
OVERSAMPLING = 4


@dataclass(frozen=True)
class Species:
    """How a drawn insect looks."""

    body: tuple[int, int, int] = (38, 28, 18)
    wing: tuple[int, int, int] = (95, 75, 40)
    wing_opacity: float = 0.5
    wing_spread: float = 32.0
    """Degrees between a wing and the body."""
    stoutness: float = 1.0


FLY = Species()


def draw_insect(
    pixels: Pixels, centre: Floats, length: float, rng: np.random.Generator, species: Species = FLY
) -> Floats:
    """Draw an insect about ``length`` pixels long at a random angle, in place. Returns its box."""
    reach = int(0.75 * length) + 2
    x, y = (int(value) for value in centre)
    place = pixels[y - reach : y + reach, x - reach : x + reach]
    canvas = cv2.resize(place, None, fx=OVERSAMPLING, fy=OVERSAMPLING)
    before = canvas.copy()
    unit, heading = length * OVERSAMPLING, rng.uniform(0, 360)

    def point(start: Floats, degrees: float, distance: float) -> Floats:
        angle = np.radians(heading + degrees)
        return start + distance * unit * np.array([np.cos(angle), np.sin(angle)])

    def oval(
        middle: Floats, degrees: float, long: float, wide: float, colour: tuple[int, ...]
    ) -> None:
        axes = round(long * unit), round(wide * unit)
        cv2.ellipse(
            canvas, middle.astype(int).tolist(), axes, heading + degrees, 0, 360, colour, -1
        )

    thorax = point(np.full(2, len(canvas) / 2), 0, 0.12)
    for side in (-1, 1):
        angle = 180 + side * (species.wing_spread + rng.normal(0, 6))
        oval(point(thorax, angle, 0.32), angle, 0.3, 0.11, species.wing)
    cv2.addWeighted(canvas, species.wing_opacity, before, 1 - species.wing_opacity, 0, canvas)
    for angle in np.array([-125, -85, -45, 45, 85, 125]) + rng.normal(0, 10, 6):
        knee = point(thorax, angle, 0.24)
        leg = np.array([thorax, knee, point(knee, angle + rng.normal(0, 35), 0.17)], np.int32)
        cv2.polylines(canvas, [leg], False, species.body, max(1, round(0.022 * unit)))
    oval(point(thorax, 180, 0.27), 0, 0.22, 0.095 * species.stoutness, species.body)
    oval(thorax, 0, 0.14, 0.11 * species.stoutness, species.body)
    oval(point(thorax, 0, 0.19), 0, 0.065, 0.08, species.body)
    left, top, width, height = cv2.boundingRect(cv2.absdiff(canvas, before).max(2))
    place[:] = cv2.resize(canvas, place.shape[1::-1], interpolation=cv2.INTER_AREA)
    box = np.array([left, top, left + width, top + height]) / OVERSAMPLING
    return box + np.tile([x - reach, y - reach], 2)


def drawn_card(insects: int = 40, seed: int = 0) -> tuple[Pixels, Floats]:
    """A gridded yellow card on a table, and the boxes of its flies (at most 160)."""
    rng = np.random.default_rng(seed)
    pixels = np.full((2000, 1500, 3), TABLE_GREY, np.uint8)
    left, top, right, bottom, pitch = 350, 150, 1150, 1850, 100
    pixels[top:bottom, left:right] = CARD_YELLOW
    pixels[top + 300 : bottom : 400, left:right] = (120, 110, 20)
    pixels[top:bottom, left + 400] = (120, 110, 20)
    cv2.circle(pixels, (left + 400, top + 45), 20, TABLE_GREY, -1, cv2.LINE_AA)
    places = np.mgrid[left + 40 : right : 80, top + 140 : bottom : pitch].reshape(2, -1).T
    boxes = [
        draw_insect(pixels, place + rng.uniform(-12, 12, 2), rng.uniform(26, 52), rng)
        for place in rng.permutation(places)[:insects]
    ]
    light = np.linspace(1.03, 0.9, len(pixels), dtype=np.float32)[:, None, None]
    grain = 2 * rng.standard_normal((*pixels.shape[:2], 1), np.float32)
    return cv2.convertScaleAbs(cv2.GaussianBlur(pixels, (0, 0), 0.7) * light + grain), as_boxes(
        boxes
    )
