"""Which boxes touch which, in time near linear in their number."""

import numpy as np

from trapcount.core.boxes import Floats, Ints, sides
from trapcount.core.errors import TrapcountError

MOST_PAIRS = 40_000_000
"""Ten thousand insects on one card need under a tenth of this."""


class TooCrowded(TrapcountError):
    """So many boxes overlap, as from a broken detector, that pairing them would fill memory."""


def _counting(lengths: Ints) -> tuple[Ints, Ints]:
    """For lengths [2, 3]: the owners [0, 0, 1, 1, 1] and their counters [0, 1, 0, 1, 2]."""
    owners = np.repeat(np.arange(len(lengths)), lengths)
    return owners, np.arange(len(owners)) - (np.cumsum(lengths) - lengths)[owners]


def touching_pairs(boxes: Floats) -> tuple[Ints, Ints]:
    """The indices of every pair of boxes that overlap or touch, each pair once."""
    if len(boxes) < 2:
        return np.zeros(0, int), np.zeros(0, int)
    # Each box is filed under the squares of a grid that it covers; only boxes of one square meet.
    pitch = max(1e-6, 1.5 * float(np.sqrt(np.mean(sides(boxes) ** 2))))
    squares = ((boxes - boxes.min()) / pitch).astype(np.int64)
    first_column, first_row = squares[:, 0], squares[:, 1]
    columns, rows = squares[:, 2] - first_column + 1, squares[:, 3] - first_row + 1
    box, counter = _counting(columns * rows)
    down, across = np.divmod(counter, columns[box])
    key = (first_row[box] + down) * (squares.max() + 1) + first_column[box] + across
    order = np.argsort(key, kind="stable")
    box, key, down, across = box[order], key[order], down[order], across[order]
    companions = np.searchsorted(key, key, "right") - np.arange(len(key)) - 1
    if companions.sum() > MOST_PAIRS:
        raise TooCrowded(f"{len(boxes)} boxes lie too thickly on one another to be told apart")
    entry, later = _counting(companions)
    other = entry + later + 1
    # A pair may share several squares; it is reported in the top left one.
    once = ((down[entry] == 0) | (down[other] == 0)) & ((across[entry] == 0) | (across[other] == 0))
    first, second = box[entry[once]], box[other[once]]
    left, top, right, bottom = boxes.T
    touch = (left[first] <= right[second]) & (left[second] <= right[first])
    touch &= (top[first] <= bottom[second]) & (top[second] <= bottom[first])
    return first[touch], second[touch]
