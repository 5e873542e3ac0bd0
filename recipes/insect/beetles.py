"""Drawn glossy beetles. Light traps catch them by the hundred, and the labelled sets hold few."""

import cv2
import numpy as np

from recipes.insect.cutouts import Cutout
from trapcount.train.colour import smooth_noise
from trapcount.train.patch import Rng, log_uniform

SIDE = 96
SHELLS = ((45, 45, 52), (40, 32, 30), (95, 55, 30), (160, 120, 60), (150, 130, 85), (55, 85, 35))


def drawn_beetle(rng: Rng, shell: tuple[int, int, int]) -> Cutout:
    """Three domes (wing cases, thorax, head) with legs, from above or from below."""
    y, x = np.mgrid[:SIDE, :SIDE].astype(np.float32) - SIDE / 2
    width, belly_up = rng.uniform(13, 23), rng.random() < 0.4
    parts = ((-8, 29, width), (20, 12, width * rng.uniform(0.7, 0.9)), (33, 7, width * 0.45))
    domes = [
        wide * np.sqrt(np.maximum(0, 1 - np.abs((x - at) / long) ** 2.4 - (y / wide) ** 2))
        for at, long, wide in parts
    ]
    height = np.max(domes, 0)
    marks, legs = np.zeros((2, SIDE, SIDE), np.uint8)
    if belly_up:
        for at in range(16, 52, int(rng.integers(5, 9))):
            cv2.ellipse(marks, (at + 8, 48), (8, int(width)), 0, 90, 270, 150, 1, cv2.LINE_AA)
    else:
        cv2.line(marks, (10, 48), (58, 48), int(rng.integers(60, 220)), 1, cv2.LINE_AA)
    for side in (-1, 1):
        for at, lean in ((44, -12), (54, -4), (66, 7)):
            knee = np.array([at + lean, 48 + side * width * rng.uniform(0.7, 1.3)]) + rng.normal(
                0, 3, 2
            )
            foot = knee + np.array([lean, side * 3]) + rng.normal(0, 5, 2)
            leg = [np.int32([(at, 48 + 3 * side), knee, foot])]
            cv2.polylines(legs, leg, False, 255, 2, cv2.LINE_AA)
            cv2.polylines(marks, leg, False, 170 * belly_up, 2, cv2.LINE_AA)
    bumps = rng.uniform(0.05, 0.5) * (1 + 2 * belly_up) * smooth_noise(rng, SIDE, 20)[..., 0]
    slope_y, slope_x = np.gradient(cv2.GaussianBlur(height + bumps, (0, 0), 1))
    normals = np.dstack([-slope_x, -slope_y, np.ones_like(height)])
    normals /= np.linalg.norm(normals, axis=2, keepdims=True)
    lamps = np.append(rng.normal(0, 0.45, (2, 2)), np.ones((2, 1)), 1)
    facing = np.maximum(0, normals @ (lamps / np.linalg.norm(lamps, axis=1, keepdims=True)).T)
    mottle = 1 + rng.uniform(0.03, 0.25) * smooth_noise(rng, SIDE, int(rng.integers(6, 24)))
    shade = (
        (0.15 + facing.mean(2) ** 2) * (1 - marks / 255) * np.where(x > 14, rng.uniform(0.5, 1), 1)
    )
    gleam = (facing ** log_uniform(rng, 25, 150)).max(2) * rng.uniform(40, 190)
    colour = shade[..., None] * mottle * shell * rng.uniform(1.1, 1.7) + gleam[..., None]
    body = height > 0
    colour = np.where(body[..., None], colour, 0.4 * np.array(shell)).clip(0, 255)
    opacity = np.maximum(body, legs / 255)[..., None]
    pixels = cv2.GaussianBlur(np.float32(np.dstack([colour * opacity, opacity])), (0, 0), 0.6)
    return Cutout(pixels, cv2.convexHull(cv2.findNonZero(np.uint8(body))).reshape(-1, 2) + 0.0)


def beetle_swarms(rng: Rng, each: int = 60) -> list[list[Cutout]]:
    return [[drawn_beetle(rng, shell) for _ in range(each)] for shell in SHELLS]
