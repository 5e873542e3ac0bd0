"""Drawn grounds, and the things on traps that are not insects: print, ink, holes, drops, glare."""

import string
from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from trapcount.core.boxes import Floats, Pixels
from trapcount.train.colour import YELLOW, card_colour, smooth_noise
from trapcount.train.patch import Rng, log_uniform

SYMBOLS = list(string.ascii_letters + string.digits * 4 + ":-./#&%@")
FONT_SIZES = (9, 12, 16, 22, 30, 44, 64, 96)
FONTS = [ImageFont.load_default(size) for size in FONT_SIZES]


def plain_ground(rng: Rng, size: int, colour: Floats | None = None) -> Pixels:
    """A card, tray or sheet with nothing on it."""
    if colour is None:
        grey = rng.uniform(0.55, 1) + rng.normal(0, 0.02, 3)
        colour = (grey, grey, np.array(YELLOW), card_colour(rng))[rng.integers(4)]
    light = 1 + rng.uniform(0, 0.08) * smooth_noise(rng, size, 3)
    light += rng.uniform(0, 0.03) * smooth_noise(rng, size, int(rng.integers(16, size // 2)))
    return cv2.convertScaleAbs(light * (255 * colour).astype(np.float32))


def overlaid(pixels: Pixels, top: Pixels, mask: Pixels, strength: float = 1.0) -> Pixels:
    """Lay ``top`` over the picture as far as the one-channel ``mask`` (0-255) is set."""
    weight = mask.astype(np.float32) * np.float32(strength / 255)
    return cv2.blendLinear(pixels, top, 1 - weight, weight)


def inked(pixels: Pixels, mask: Pixels, colour: Floats, strength: float = 1.0) -> Pixels:
    ink = np.empty_like(pixels)
    cv2.rectangle(ink, (0, 0), pixels.shape[1::-1], np.clip(colour, 0, 255).tolist(), -1)
    return overlaid(pixels, ink, mask, strength)


def _ink(rng: Rng) -> Floats:
    inks = [(20, 20, 20)] * 5 + [(20, 90, 40), (25, 35, 120), (170, 60, 30), (90, 90, 100)]
    return np.array(inks[rng.integers(len(inks))]) + rng.normal(0, 10, 3)


def _turned(rng: Rng, mask: Pixels) -> Pixels:
    size = len(mask)
    angle = rng.uniform(0, 360) if rng.random() < 0.6 else 90 * rng.integers(4) + rng.normal(0, 3)
    return cv2.warpAffine(mask, cv2.getRotationMatrix2D((size / 2,) * 2, angle, 1), (size, size))


def _line(mask: Pixels, points: Floats, thickness: int) -> None:
    cv2.polylines(mask, [(points * 8).astype(np.int32)], False, 255, thickness, cv2.LINE_AA, 3)


def grid(rng: Rng, pixels: Pixels) -> Pixels:
    size, mask = len(pixels), np.zeros(pixels.shape[:2], np.uint8)
    pitch = log_uniform(rng, 9, 130)
    thickness = int(rng.integers(1, 2 + min(3, pitch // 14)))
    angle = rng.uniform(0, np.pi) if rng.random() < 0.6 else rng.normal(0, 0.03)
    for turn in (angle, angle + np.pi / 2 + rng.normal(0, 0.08)):
        along, across = (
            np.array([np.cos(turn), np.sin(turn)]),
            np.array([-np.sin(turn), np.cos(turn)]),
        )
        for offset in np.arange(-0.75 * size + rng.uniform(0, pitch), 0.75 * size, pitch):
            _line(mask, size / 2 + offset * across + np.outer([-size, size], along), thickness)
    return inked(pixels, mask, _ink(rng), rng.uniform(0.3, 1))


def mesh(rng: Rng, pixels: Pixels) -> Pixels:
    """A sieve, net or perforated sheet: holes in even rows."""
    size, pitch = len(pixels), log_uniform(rng, 5, 30)
    y, x = np.mgrid[:size, :size].astype(np.float32) * np.float32(2 * np.pi / pitch)
    angles = rng.uniform(0, np.pi) + np.linspace(0, np.pi, rng.integers(2, 4), endpoint=False)
    waves = np.mean([np.cos(x * np.cos(angle) + y * np.sin(angle)) for angle in angles], 0)
    mask = np.clip((waves - rng.uniform(-0.2, 0.5)) * 900, 0, 255)
    return inked(pixels, mask, np.full(3, rng.choice([20.0, 240.0])), rng.uniform(0.2, 0.8))


def lettering(rng: Rng, pixels: Pixels, fonts: Sequence[ImageFont.FreeTypeFont] = FONTS) -> Pixels:
    page = Image.new("L", pixels.shape[1::-1])
    for _ in range(rng.integers(1, 5)):
        font = fonts[rng.integers(len(fonts))]
        text = (" " * rng.integers(2)).join(rng.choice(SYMBOLS, rng.integers(1, 10)))
        place = tuple(rng.uniform(0, 0.75 * len(pixels), 2))
        bold = int(rng.uniform(0, 0.06) * font.size)
        ImageDraw.Draw(page).text(place, text, 255, font, stroke_width=bold)
    colour = np.full(3, 245.0) if rng.random() < 0.1 else _ink(rng)
    return inked(pixels, _turned(rng, np.asarray(page)), colour, rng.uniform(0.6, 1))


def time_stamp(rng: Rng, pixels: Pixels) -> Pixels:
    """A camera's date in coarse, outlined figures."""
    size, grain = len(pixels), log_uniform(rng, 1, 4)
    page = Image.new("LA", (round(size / grain),) * 2)
    text = "20{}-{}-{}\n{}:{}:{}".format(*rng.integers(10, 60, 6))
    place, (inner, outer) = rng.uniform(-0.1, 0.8, 2) * page.width, rng.permutation([0, 255])
    colours = {"fill": (int(inner), 255), "stroke_fill": (int(outer), 255)}
    ImageDraw.Draw(page).text(
        tuple(place), text, font=FONTS[rng.integers(3)], stroke_width=rng.integers(2), **colours
    )
    stamp = np.asarray(page.resize((size, size), int(rng.choice([0, 2]))).convert("RGBA"))
    return overlaid(pixels, np.ascontiguousarray(stamp[..., :3]), stamp[..., 3])


def rings(rng: Rng, pixels: Pixels) -> Pixels:
    """The nested rims of a dish, cup or pipe."""
    centre = np.int32(rng.uniform(-0.2, 1.2, 2) * len(pixels))
    for radius in np.sort(rng.uniform(0.06, 1, rng.integers(1, 6)))[::-1] * len(pixels):
        mask, rim = np.zeros(pixels.shape[:2], np.uint8), int(rng.choice([-1, -1, 2, 5]))
        cv2.circle(mask, centre.tolist(), int(radius), 255, rim, cv2.LINE_AA)
        colour = rng.uniform(20, 250) + rng.normal(0, 12, 3)
        pixels = inked(pixels, cv2.blur(mask, (3, 3)), colour, rng.uniform(0.3, 0.9))
    return pixels


def handwriting(rng: Rng, pixels: Pixels) -> Pixels:
    """Pen strokes, loops and dots in a row."""
    mask = np.zeros(pixels.shape[:2], np.uint8)
    height = log_uniform(rng, 14, 120)
    thickness = max(1, round(height * rng.uniform(0.05, 0.17)))
    place = rng.uniform(0.05, 0.7, 2) * len(pixels)
    for _ in range(rng.integers(2, 8)):
        for _ in range(rng.integers(1, 3)):
            knots = rng.uniform(0, 1, (rng.integers(2, 7), 2)) * (0.7 * height, height)
            knots *= 0.12 if rng.random() < 0.2 else 1
            curve = cv2.resize(knots, (2, 8 * len(knots)), interpolation=cv2.INTER_CUBIC)
            _line(mask, place + curve, thickness + int(rng.integers(2)))
        place += (height * rng.uniform(0.6, 1.3), height * rng.normal(0, 0.15))
    streaks = 1 - rng.uniform(0, 0.2) * np.abs(smooth_noise(rng, len(pixels), 48)[..., 0])
    strokes = cv2.convertScaleAbs(_turned(rng, mask) * streaks)
    return inked(pixels, strokes, _ink(rng), min(1, rng.uniform(0.4, 1.6)))


def holes(rng: Rng, pixels: Pixels) -> Pixels:
    """Punched holes, pins and printed code squares."""
    mask = np.zeros(pixels.shape[:2], np.uint8)
    radius = int(log_uniform(rng, 5, 36))
    x, y = (int(value) for value in rng.integers(0, len(pixels) - 2 * radius, 2))
    if rng.random() < 0.3:
        code = 255 * rng.integers(0, 2, (int(rng.integers(5, 22)),) * 2, np.uint8)
        square = cv2.resize(code, (2 * radius,) * 2, interpolation=cv2.INTER_NEAREST)
        mask[y : y + 2 * radius, x : x + 2 * radius] = square
    else:
        rim = -1 if rng.random() < 0.75 else 2
        cv2.circle(mask, (x + radius, y + radius), radius, 255, rim, cv2.LINE_AA)
    return inked(pixels, _turned(rng, mask), rng.uniform(0, 240) + rng.normal(0, 12, 3))


def screws(rng: Rng, pixels: Pixels) -> Pixels:
    """Screw heads, rivets and eyelets: round, dark and gleaming."""
    heads, gleams = np.zeros((2, *pixels.shape[:2]), np.uint8)
    radius = log_uniform(rng, 4, 22)
    for centre in rng.uniform(0, len(pixels), (rng.integers(1, 4), 2)):
        cv2.circle(heads, np.int32(centre).tolist(), round(radius), 255, -1, cv2.LINE_AA)
        for _ in range(rng.integers(1, 4)):
            axes, start = [round(radius * rng.uniform(0.1, 0.8))] * 2, rng.uniform(0, 360)
            arc = np.int32(centre).tolist(), axes, 0, start, start + rng.uniform(30, 360)
            cv2.ellipse(gleams, *arc, int(rng.integers(70, 256)), 1 + int(radius / 7), cv2.LINE_AA)
    pixels = inked(pixels, heads, rng.uniform(20, 110) + rng.normal(0, 6, 3))
    return inked(pixels, cv2.blur(gleams, (2, 2)), np.full(3, 250.0))


def drops(rng: Rng, pixels: Pixels) -> Pixels:
    """Water: a dark rim and a bright spot."""
    rims, spots = np.zeros((2, *pixels.shape[:2]), np.uint8)
    typical, light = log_uniform(rng, 3, 16), rng.normal(0, 0.3, 2)
    for centre in rng.integers(0, len(pixels), (rng.integers(2, 30), 2)):
        axes = (typical * np.exp(rng.normal(0, 0.3) + rng.normal(0, 0.12, 2)) + 1).astype(int)
        shape = centre.tolist(), axes.tolist(), rng.uniform(0, 180), 0, 360
        cv2.ellipse(rims, *shape, 60, -1, cv2.LINE_AA)
        cv2.ellipse(rims, *shape, 255, 1 + int(axes[0] > 8), cv2.LINE_AA)
        spot = (centre + light * axes).astype(int).tolist()
        cv2.circle(spots, spot, int(axes[0] / 5), 255, -1, cv2.LINE_AA)
    pixels = inked(pixels, cv2.blur(rims, (3, 3)), np.zeros(3), rng.uniform(0.15, 0.55))
    return inked(pixels, spots, np.full(3, 255.0), rng.uniform(0.4, 1))


def glare(rng: Rng, pixels: Pixels) -> Pixels:
    size = len(pixels)
    sheen = smooth_noise(rng, size, int(rng.integers(3, 7))) - rng.uniform(0.3, 1.3)
    ripple = rng.uniform(0, 0.35) * smooth_noise(rng, size, int(rng.integers(30, size // 2)))
    mask = np.clip((sheen + ripple * (sheen > -0.1))[..., 0] * rng.uniform(150, 600), 0, 255)
    return inked(pixels, mask, np.full(3, 255.0), rng.uniform(0.4, 0.9))


def dust(rng: Rng, pixels: Pixels) -> Pixels:
    mask = np.zeros(pixels.shape[:2], np.uint8)
    middle, spread = rng.uniform(0, len(pixels), 2), log_uniform(rng, 20, 200)
    for speck in rng.normal(middle, spread, (int(log_uniform(rng, 10, 400)), 2)):
        _line(mask, speck + rng.normal(0, 0.7, (2, 2)), 1 + int(rng.random() < 0.15))
    return inked(pixels, mask, np.array([60, 45, 25]) * rng.uniform(0.3, 1.5), rng.uniform(0.5, 1))


def sand(rng: Rng, pixels: Pixels) -> Pixels:
    """A drift of soil or frass, solid in the middle and grainy at its edge."""
    size = len(pixels)
    depth = smooth_noise(rng, size, int(rng.integers(2, 8))) * rng.uniform(1, 3) - rng.uniform(1, 3)
    grains = smooth_noise(rng, size, int(size / rng.uniform(1, 3.5)))
    mask = np.clip((depth + grains)[..., 0] * 400, 0, 255)
    colour = np.float32([70, 50, 32]) * np.float32(rng.uniform(0.3, 1.4))
    soil = cv2.convertScaleAbs((1 + 0.25 * grains[::-1]) * colour)
    return overlaid(pixels, soil, mask)


def sparkles(rng: Rng, pixels: Pixels) -> Pixels:
    """Glints in the glue, scratches and fibres: fainter or thinner than a whitefly."""
    size = len(pixels)
    glints, threads = np.zeros((2, size, size), np.float32), np.zeros((size, size), np.uint8)
    for layer, spread in zip(glints, (0.6, 1.3), strict=True):
        count = int(log_uniform(rng, 3, 120 if spread < 1 else 25))
        places = rng.uniform(0, size, (count, 2))
        for _ in range(rng.integers(3)):  # a scuff: many glints in a streak
            streak = rng.normal(0, 1, (25, 2)) @ rng.normal(0, 4, (2, 2))
            places = np.concatenate(
                [places, rng.uniform(0, size, 2) + streak[: 25 if spread < 1 else 0]]
            )
        rows, columns = np.clip(places, 0, size - 1).astype(int).T
        layer[rows, columns] = rng.uniform(0.1, 1, len(places)) * (400 if spread < 1 else 800)
        layer[:] = cv2.GaussianBlur(layer, (0, 0), spread)
    for _ in range(rng.integers(4)):
        knots = rng.uniform(0, size, 2) + rng.normal(0, log_uniform(rng, 4, 25), (3, 2))
        _line(threads, cv2.resize(knots, (2, 16), interpolation=cv2.INTER_CUBIC), 1)
    mask = np.clip(glints.sum(0) + threads * rng.uniform(0.2, 0.8), 0, 255)
    return inked(pixels, mask, np.array([255, 255, rng.uniform(170, 255)]))


def fittings(rng: Rng, pixels: Pixels) -> Pixels:
    """A dark rim, funnel or clip that reaches into the picture."""
    size, mask = len(pixels), np.zeros(pixels.shape[:2], np.uint8)
    reach = log_uniform(rng, 15, 110)
    centre = rng.choice([0, size, rng.uniform(0, size)], 2)
    if rng.random() < 0.5:
        axes = np.int32(reach * rng.uniform(0.7, 1, 2)).tolist()
        cv2.ellipse(mask, np.int32(centre).tolist(), axes, 0, 0, 360, 255, -1, cv2.LINE_AA)
    else:
        corners = cv2.boxPoints(
            (centre.tolist(), (2 * reach, reach * rng.uniform(0.2, 2)), rng.uniform(0, 180))
        )
        cv2.fillPoly(mask, [np.int32(corners)], 255, cv2.LINE_AA)
    texture = 1 + rng.uniform(0, 0.5) * smooth_noise(rng, size, int(log_uniform(rng, 4, 90)))
    return overlaid(
        pixels,
        cv2.convertScaleAbs(texture * np.float32(rng.uniform(15, 70) + rng.normal(0, 6, 3))),
        mask,
    )


def leaf_scrap(rng: Rng, pixels: Pixels, foliage: Pixels) -> Pixels:
    """A torn piece of leaf, fresh or dried."""
    size, mask = len(pixels), np.zeros(pixels.shape[:2], np.uint8)
    angles = np.linspace(0, 2 * np.pi, 40)[:, None]
    radii = 1 + 0.22 * cv2.resize(rng.normal(0, 1, (int(rng.integers(5, 20)), 1)), (1, 40))
    outline = radii * np.hstack([np.cos(angles), rng.uniform(0.2, 0.8) * np.sin(angles)])
    cv2.fillPoly(
        mask,
        [np.int32(outline * log_uniform(rng, 18, 120) + rng.uniform(0.2, 0.8, 2) * size)],
        255,
        cv2.LINE_AA,
    )
    dried = np.diag([1.25, 1, 0.7]) if rng.random() < 0.4 else np.eye(3)
    return overlaid(pixels, cv2.transform(foliage, dried), _turned(rng, mask))


THIN = (grid, lettering, handwriting, sparkles) * 2 + (drops, glare, dust, time_stamp)
"""The layers that can go over a real photo without hiding its insects."""
ALL = (*THIN, drops, holes, sand, fittings, mesh, screws, rings, holes)


def cluttered(rng: Rng, pixels: Pixels, layers: int, kinds: tuple = ALL) -> Pixels:
    for _ in range(layers):
        pixels = kinds[rng.integers(len(kinds))](rng, pixels)
    return pixels
