"""Drawn solid things: larvae, which are insects, and lures, clips, twigs, seeds and leaves."""

from collections.abc import Sequence

import cv2
import numpy as np

from recipes.insect.cutouts import Cutout
from trapcount.core.boxes import Floats, Pixels
from trapcount.train.colour import smooth_noise
from trapcount.train.patch import Rng, log_uniform

SIDE = 160
MIDDLE = SIDE // 2
RUBBERS = ((150, 45, 35), (170, 70, 50), (95, 100, 105), (50, 60, 62), (30, 30, 32), (60, 90, 100),
           (225, 225, 220), (230, 90, 140), (200, 170, 90))  # fmt: skip
DRIED = ((120, 90, 55), (75, 55, 35), (175, 150, 100), (90, 105, 45), (45, 38, 30), (150, 130, 120))
SKINS = (
    (200, 160, 85),
    (170, 120, 55),
    (225, 215, 180),
    (110, 150, 60),
    (95, 75, 50),
    (55, 45, 35),
)


def _colour(rng: Rng, colours: Sequence[tuple[int, int, int]]) -> Floats:
    return np.array(colours[rng.integers(len(colours))]) * np.exp(rng.normal(0, 0.07, 3))


def _lit(rng: Rng, mask: Pixels, albedo: Floats, gloss: float, relief: float = 1.0) -> Cutout:
    """The shape as a rounded body under one lamp."""
    depth = cv2.distanceTransform(np.uint8(mask > 127), cv2.DIST_L2, 5)
    height = relief * np.sqrt(np.maximum(0, depth * (2 * depth.max() - depth)))
    slope_y, slope_x = np.gradient(cv2.GaussianBlur(height, (0, 0), 1.5))
    normals = np.dstack([-slope_x, -slope_y, np.ones_like(height)])
    lamp = np.append(rng.normal(0, 0.4, 2), 1)
    facing = np.maximum(0, normals @ lamp / np.linalg.norm(normals, axis=2) / np.linalg.norm(lamp))
    gleam = gloss * 255 * facing ** log_uniform(rng, 15, 90)
    colour = np.clip((0.4 + 0.7 * facing)[..., None] * albedo + gleam[..., None], 0, 255)
    opacity = mask[..., None] / 255
    return Cutout.of(cv2.GaussianBlur(np.dstack([colour * opacity, opacity]), (0, 0), 0.6))


def _polygon(points: Floats) -> Pixels:
    return cv2.fillPoly(np.zeros((SIDE, SIDE), np.uint8), [np.int32(points)], 255, cv2.LINE_AA)


def _turned_part(along: Floats, radii: Floats) -> Pixels:
    """The outline of a thing made on a lathe."""
    return _polygon(MIDDLE + np.column_stack([[*along, *along[::-1]], [*radii, *-radii[::-1]]]))


def _grain(rng: Rng, textures: Sequence[Pixels], colours: Sequence[tuple[int, int, int]]) -> Floats:
    """A real surface's pattern in a colour of our own."""
    texture = textures[rng.integers(len(textures))]
    top, left = rng.integers(np.array(texture.shape[:2]) - SIDE + 1)
    part = texture[top : top + SIDE, left : left + SIDE] + 10.0
    return part / part.mean((0, 1)) * _colour(rng, colours)


def _curve(rng: Rng, bend: float, wobble: float, points: int) -> Floats:
    """A line of equal steps that fills the picture."""
    drift = cv2.resize(rng.normal(0, wobble, (5, 1)), (1, points), interpolation=cv2.INTER_CUBIC)
    angles = drift[:, 0] + np.linspace(-bend, bend, points)
    line = np.cumsum(np.column_stack([np.cos(angles), np.sin(angles)]), 0)
    line -= (line.min(0) + line.max(0)) / 2
    return MIDDLE + line * 0.38 * SIDE / np.abs(line).max()


def larva(rng: Rng) -> Cutout:
    """A mealworm, maggot or caterpillar: ringed, tapering and often curled."""
    spine = _curve(rng, abs(rng.normal(0, 0.7)), 0.2, 96)
    girth, rings = rng.uniform(6, 16), int(rng.choice([7, 8, 9]))
    band, head, legs = rng.uniform(0.5, 0.9), rng.uniform(0.25, 0.9), rng.random() < 0.4
    mask, tone = np.zeros((SIDE, SIDE), np.uint8), np.ones((SIDE, SIDE), np.float32)
    for index, point in enumerate(spine):
        joint = index % rings < 2
        radius = girth * (1 - 0.5 * abs(index / 48 - 1) ** 4) * (0.93 if joint else 1)
        centre = np.int32(8 * point).tolist()
        cv2.circle(mask, centre, int(8 * radius), 255, -1, cv2.LINE_AA, 3)
        shade = head if index > 92 else band if joint else 1
        cv2.circle(tone, centre, int(8 * radius) + 12, shade, -1, cv2.LINE_8, 3)
        if legs and index > 60 and index % rings == 4:
            foot = point + (radius + 5) * np.array([0, 1]) + rng.normal(0, 2, 2)
            cv2.line(mask, np.int32(point).tolist(), np.int32(foot).tolist(), 255, 1, cv2.LINE_AA)
    albedo = tone[..., None] * (1 + 0.06 * smooth_noise(rng, SIDE, 25)) * _colour(rng, SKINS)
    return _lit(rng, mask, albedo, rng.uniform(0, 0.4))


def lure(rng: Rng) -> Cutout:
    """A rubber septum, a vial or a plug."""
    cup, step = rng.uniform(24, 40), rng.uniform(-25, 15)
    stem = cup * (rng.uniform(0.45, 0.7) if rng.random() < 0.75 else rng.uniform(0.85, 1))
    along = np.array([-70, -66, step, step + rng.uniform(1, 12), 68, 70])
    radii = np.array([0.75 * stem, stem * rng.uniform(0.8, 1), stem, cup, cup, 0.9 * cup])
    mask = _turned_part(along, radii * (1 if rng.random() < 0.8 else 0.5))
    tone = np.ones((SIDE, SIDE), np.float32)
    if rng.random() < 0.4:  # the cup's mouth
        cv2.ellipse(tone, (MIDDLE + 61, MIDDLE), (7, int(0.7 * cup)), 0, 0, 360, 0.4, -1)
    albedo = tone[..., None] * (1 + 0.03 * smooth_noise(rng, SIDE, 8)) * _colour(rng, RUBBERS)
    return _lit(rng, mask, albedo, rng.uniform(0, 0.15), rng.uniform(0, 0.7))


def clip(rng: Rng) -> Cutout:
    """A paper clip, staple or bent wire."""
    mask, wire = np.zeros((SIDE, SIDE), np.uint8), int(rng.integers(2, 6))
    for inset in range(rng.integers(1, 3)):
        half, long = rng.uniform(16, 24) - 8 * inset, 50 - 14 * inset
        arc = np.linspace(-np.pi / 2, np.pi / 2, rng.choice([2, 12]))
        end = np.column_stack([long + half * np.cos(arc), half * np.sin(arc)])
        path = np.vstack([end, -end]) if rng.random() < 0.6 else [(-60, -half), *end, (-40, half)]
        cv2.polylines(mask, [np.int32(MIDDLE + np.array(path))], False, 255, wire, cv2.LINE_AA)
    return _lit(rng, mask, np.full(3, rng.uniform(30, 200)), rng.uniform(0, 0.6))


def twig(rng: Rng, textures: Sequence[Pixels]) -> Cutout:
    """A twig, stalk or blade of grass: rough, broken off, and sometimes forked."""
    stalk, girth = _curve(rng, abs(rng.normal(0, 0.35)), 0.15, 14), log_uniform(rng, 2, 9)
    across = np.array([0, 1]) * girth * np.linspace(1, rng.uniform(0.3, 1), len(stalk))[:, None]
    sides = [stalk + sign * across * rng.uniform(0.6, 1.3, (len(stalk), 1)) for sign in (1, -1)]
    mask = _polygon(np.vstack([sides[0], sides[1][::-1]]))
    for _ in range(rng.integers(3)):
        fork = stalk[rng.integers(2, 11)]
        branch = np.int32([fork, fork + rng.normal((18, 0), (8, 16))])
        cv2.polylines(mask, [branch], False, 255, 1 + int(girth * rng.random()), cv2.LINE_AA)
    fibres = 1 + rng.uniform(0, 0.8) * cv2.blur(smooth_noise(rng, SIDE, 70), (21, 1))[..., None]
    return _lit(rng, mask, fibres * _grain(rng, textures, DRIED), 0)


def seed(rng: Rng, textures: Sequence[Pixels]) -> Cutout:
    """A seed, husk or whole leaf: pointed, with at most a midrib."""
    share = np.linspace(0, 1, 30)
    radii = np.sin(np.pi * share ** rng.uniform(0.6, 1)).clip(0) ** rng.uniform(0.6, 1.3)
    radii *= rng.uniform(14, 50) * (1 + rng.choice([0, 0.06]) * rng.normal(size=len(share)))
    mask, albedo = _turned_part(120 * share - 55, radii), _grain(rng, textures, DRIED)
    if leafy := rng.random() < 0.5:
        cv2.line(mask, (3, MIDDLE + int(rng.normal(0, 6))), (40, MIDDLE), 255, 2, cv2.LINE_AA)
        cv2.line(albedo, (0, MIDDLE), (SIDE, MIDDLE), (1.3 * albedo.mean((0, 1))).tolist(), 2)
    return _lit(rng, mask, albedo, 0, 0.2 if leafy else 0.8)


def crumb(rng: Rng, textures: Sequence[Pixels]) -> Cutout:
    """A stone, a crumb of soil, or a flake of bark or leaf."""
    corners = int(rng.integers(6, 30))
    angles = 2 * np.pi / corners * (np.arange(corners) + rng.random(corners))[:, None]
    radii = 55 * np.exp(rng.normal(0, rng.uniform(0.03, 0.2), angles.shape))
    outline = radii * np.hstack([np.cos(angles), rng.uniform(0.4, 1) * np.sin(angles)])
    mask = _polygon(MIDDLE + outline)
    return _lit(rng, mask, _grain(rng, textures, DRIED), 0, rng.uniform(0.1, 0.8))


def glint(rng: Rng) -> Cutout:
    """A lamp's reflection in wrinkled glue: a ragged streak, or a cluster of them."""
    streak, line = np.zeros((SIDE, SIDE), np.float32), _curve(rng, rng.normal(0, 0.5), 0.3, 12)
    cv2.polylines(streak, [np.int32(line)], False, 1, int(log_uniform(rng, 5, 55)))
    streak = cv2.GaussianBlur(streak, (0, 0), rng.uniform(1.5, 7))
    ripples = cv2.blur(
        smooth_noise(rng, SIDE, int(rng.integers(8, 50))), tuple(rng.integers(1, 9, 2))
    )
    height = streak / streak.max() * (1 + rng.uniform(0.15, 0.7) * ripples)
    opacity = np.clip((height - rng.uniform(0.3, 0.7)) * rng.uniform(1.5, 6), 0, 1)[..., None]
    opacity *= rng.uniform(0.4, 0.95)
    return Cutout.of(np.dstack([opacity * (255, 250, rng.uniform(200, 255)), opacity]))
