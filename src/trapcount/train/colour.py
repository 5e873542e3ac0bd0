"""Changes of colour, light and camera that leave every insect where it is."""

import cv2
import numpy as np

from trapcount.core.boxes import Floats, Pixels
from trapcount.train.patch import Rng, log_uniform

LUMA = np.array([0.299, 0.587, 0.114])
YELLOW, BLUE, WHITE = (0.95, 0.82, 0.05), (0.12, 0.45, 0.92), (0.95, 0.95, 0.93)
OTHER_CARDS = ((0.35, 0.7, 0.95), (0.3, 0.75, 0.2), (0.95, 0.55, 0.05), (0.85, 0.2, 0.15))


def card_colour(rng: Rng, white: bool = True) -> Floats:
    """RGB in 0-1 of a card that is not yellow: mostly blue or white."""
    colours = [BLUE, BLUE, BLUE, *OTHER_CARDS, *([WHITE] * 4 if white else [])]
    colour = np.array(colours[rng.integers(len(colours))])
    return np.clip(colour + rng.normal(0, 0.02 if colour.min() > 0.9 else 0.06, 3), 0, 1)


def recoloured(pixels: Pixels, colour: Floats) -> Pixels:
    """Turn a yellow card into one of ``colour``, leaving greys (insects, table, glare) grey."""
    yellowness = np.array([0.5, 0.5, -1.0]) / 0.85
    matrix = np.array([[0, 0, 1.0]] * 3) + np.outer(colour, yellowness)
    return cv2.transform(pixels, matrix)


def smooth_noise(rng: Rng, size: int, cells: int, channels: int = 1) -> Floats:
    """Blotches of deviation about 1, ``cells`` across: shape (size, size, channels)."""
    coarse = rng.standard_normal((cells, cells, channels), np.float32)
    field = cv2.resize(coarse, (size, size), interpolation=cv2.INTER_CUBIC)
    return np.asarray(field, np.float32).reshape(size, size, channels)


def shaded(rng: Rng, pixels: Pixels) -> Pixels:
    """Uneven light: a gradient, or shadows with an edge."""
    field = smooth_noise(rng, len(pixels), int(rng.integers(2, 5)))[..., 0]
    light = 1 - rng.uniform(0.1, 0.45) * np.clip(0.5 + field * log_uniform(rng, 0.3, 6), 0, 1)
    return cv2.multiply(pixels, cv2.cvtColor(light, cv2.COLOR_GRAY2RGB), dtype=cv2.CV_8U)


def photographed(rng: Rng, pixels: Pixels, grey: float = 0.04) -> Pixels:
    """Another camera on another day: light, white balance, haze, focus, noise, compression."""
    if rng.random() < 0.15:
        pixels = shaded(rng, pixels)
    saturation = 0 if rng.random() < grey else rng.uniform(0.75, 1.25)
    mix = saturation * np.eye(3) + (1 - saturation) * LUMA
    gains = np.exp(rng.normal(0, 0.05 if saturation else 0, 3)) * log_uniform(rng, 0.75, 1.25)
    if rng.random() < 0.12:
        gains *= rng.uniform(0.45, 0.8)
    pixels = cv2.transform(pixels, gains[:, None] * mix)
    haze = rng.uniform(0, 0.35) if rng.random() < 0.15 else 0
    curve = np.linspace(0, 1, 256) ** log_uniform(rng, 0.8, 1.25) * (1 - haze) + 0.7 * haze
    pixels = cv2.LUT(pixels, (255 * curve).round().astype(np.uint8))
    focus = rng.random()
    if focus < 0.25:
        blurred = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.4, 1.2))
        pixels = blurred if focus < 0.17 else cv2.addWeighted(pixels, 1.7, blurred, -0.7, 0)
    if rng.random() < 0.12:
        noise = rng.standard_normal(pixels.shape, np.float32) * np.float32(rng.uniform(1, 7))
        pixels = cv2.add(pixels, noise, dtype=cv2.CV_8U)
    if rng.random() < 0.15:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(40, 95))]
        encoded = cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), quality)[1]
        pixels = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB))
    return pixels
