"""Drawn moths, pale to dark. The labelled sets hold only a few hundred, all from one trap."""

import cv2
import numpy as np

from recipes.insect.cutouts import Cutout
from trapcount.train.colour import smooth_noise
from trapcount.train.patch import Rng, log_uniform

SIDE = 160
SCALES = ((150, 125, 95), (110, 85, 60), (125, 120, 115), (70, 62, 58), (215, 205, 185))


def drawn_moth(rng: Rng) -> Cutout:
    """Head to the right, with the wings anywhere from rolled up to spread; or lying on its side."""
    y, x = np.mgrid[:SIDE, :SIDE].astype(np.float32) - SIDE / 2
    shoulder, colour = np.array([112, 80]), np.array(SCALES[rng.integers(len(SCALES))], np.float32)
    spread, breadth = log_uniform(rng, 6, 80), rng.uniform(10, 26)
    length = min(rng.uniform(75, 100), 72 / np.sin(np.radians(min(90, spread + breadth))))
    light, opacity = np.zeros((2, SIDE, SIDE), np.float32)

    def lay(mask, tone) -> None:
        cover = mask / np.float32(255)
        light[:] = light * (1 - cover) + tone * cover
        opacity[:] = np.maximum(opacity, cover)

    limbs, body = np.zeros((2, SIDE, SIDE), np.uint8)
    for _ in range(rng.integers(7)):
        knee = shoulder + rng.normal((6, 0), 13)
        limb = np.int32([shoulder, knee, knee + rng.normal(0, 9, 2)])
        cv2.polylines(limbs, [limb], False, 255, 1, cv2.LINE_AA)
    lay(limbs, 0.5)
    girth = int(rng.uniform(5, 12))
    cv2.ellipse(body, (88, 80), (int(0.4 * length), girth), 0, 0, 360, 255, -1, cv2.LINE_AA)
    lay(body, rng.uniform(0.5, 1))
    away, around = np.hypot(x - 32, y), np.arctan2(np.abs(y), 32 - x)
    blotches = smooth_noise(rng, SIDE, int(rng.integers(6, 30)))[..., 0]
    pattern = (
        1
        + rng.uniform(0.03, 0.2) * np.where(y < 0, blotches, blotches[::-1])
        + rng.uniform(0, 0.22) * np.sin(away / rng.uniform(2.5, 10) + blotches)
        + rng.uniform(0, 0.1) * np.sin(around * rng.uniform(25, 60))
    )
    for side in (1, -1)[: 1 + (rng.random() < 0.8)]:
        for angle, reach in ((0.55 * spread, 0.8 * length), (spread, length)):
            angles = np.radians(angle + rng.normal(0, 4) + breadth * np.linspace(-1, 1, 9))
            radii = reach * (1 - rng.uniform(0.05, 0.3) * np.linspace(-1.2, 0.8, 9) ** 2)
            rim = (
                shoulder
                + np.column_stack([-np.cos(angles), side * np.sin(angles)]) * radii[:, None]
            )
            wing = np.zeros_like(body)
            outline = np.int32([shoulder + np.array([5, side * girth]), *rim[::-1], shoulder])
            cv2.fillPoly(wing, [outline], 255, cv2.LINE_AA)
            lay(wing, pattern * rng.uniform(0.8, 1.15))
    body[:] = 0
    cv2.ellipse(body, (112, 80), (girth + 5, girth), 0, 0, 360, 255, -1, cv2.LINE_AA)
    cv2.circle(body, (116 + girth, 80), int(0.6 * girth), 255, -1, cv2.LINE_AA)
    lay(body, rng.uniform(0.45, 1))
    dusted = light[..., None] * (1 + 0.07 * smooth_noise(rng, SIDE, 70)) * colour
    pixels = np.dstack([np.minimum(dusted, 255 * opacity[..., None]), opacity])
    solid = cv2.morphologyEx(np.uint8(opacity > 0.5), cv2.MORPH_OPEN, np.ones((3, 3)))
    outline = cv2.convexHull(cv2.findNonZero(solid)).reshape(-1, 2) + 0.0
    return Cutout(cv2.GaussianBlur(pixels, (0, 0), 0.7), outline)
