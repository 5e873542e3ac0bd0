"""The noise that the AgriPest-YOLO paper tests with."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from trapcount.core.boxes import Pixels

Noise = Callable[[Pixels, np.random.Generator], Pixels]


def salt_and_pepper(pixels: Pixels, rng: np.random.Generator, share: float) -> Pixels:
    noisy = pixels.reshape(-1, 3).copy()
    struck = rng.choice(len(noisy), round(share * len(noisy)), replace=False, shuffle=False)
    noisy[struck] = 255 * rng.integers(0, 2, (len(struck), 1))
    return noisy.reshape(pixels.shape)


def gaussian(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """Mean 0.1 and deviation 0.05 of the full range."""
    noise = 255 * (0.1 + 0.05 * rng.standard_normal(pixels.shape, np.float32))
    return cv2.add(pixels, noise, dtype=cv2.CV_8U)


SWEEP: dict[str, Noise] = {
    **{
        f"salt and pepper {n / 200:.3f}": partial(salt_and_pepper, share=n / 200)
        for n in range(1, 11)
    },
    "gaussian": gaussian,
}
