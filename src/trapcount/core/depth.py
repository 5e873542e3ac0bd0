"""From samples of more than 8 bits to bytes.

Machine cameras and scanners put 10, 12 or 14 bits in the low end of a 16-bit sample, and the file
does not say so. Read as 16 bits, such a photo is nearly black.
"""

import cv2
import numpy as np

from trapcount.core.boxes import Pixels

WHITES = (255, 1023, 4095, 16383)
BLOCK = 4


def as_bytes(samples: np.ndarray) -> Pixels:
    """Grey or colour samples, whole or floating, with their white at 255."""
    if samples.dtype.kind == "f":
        samples = np.nan_to_num(samples, posinf=0)
        white = 1 if np.percentile(samples[::BLOCK, ::BLOCK], 99) <= 2 else _white(samples)
    else:
        white = _white(samples)
    return cv2.convertScaleAbs(samples.clip(0).astype(np.float32), alpha=255 / white)


def _white(samples: np.ndarray) -> int:
    brightest = samples.max()
    white = next((white for white in WHITES if brightest <= white), 65535)
    if white == 65535:
        return white
    # A photo that is really dark must stay so. It was scaled up from bytes, or is all noise.
    sample = samples[::BLOCK, ::BLOCK].astype(np.int64)
    scaled_up = np.gcd.reduce(sample, None) >= 256
    fine = samples.astype(np.float32)
    coarse = cv2.blur(fine, (BLOCK, BLOCK))
    noise = (2 * cv2.meanStdDev(coarse)[1] <= cv2.meanStdDev(fine)[1]).all()
    return 65535 if scaled_up or noise else white
