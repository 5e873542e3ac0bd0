"""The frozen, pretrained backbone that the bundled models share."""

from __future__ import annotations

from functools import cache
from pathlib import Path

from trapcount.core.boxes import Floats, Pixels
from trapcount.detect.engine import OnnxFile
from trapcount.detect.settings import BackboneName

FOLDER = Path(__file__).parents[1] / "models" / "backbones"
PATCH = 14
"""A crop's side is a multiple of this."""
BATCH_PATCHES = 512
"""Enough to keep the matrix products efficient, and few enough to stay in the processor's cache."""


class Backbone:
    """From square crops (n, side, side, 3) to features (n, 1 + patches, 1152).

    The first row of a crop sums it up, and its patches follow. A row joins the outputs of three
    depths; the last 384 values are the deepest.
    """

    def __init__(self, path: Path) -> None:
        self._file = OnnxFile(path, ["pixels"], ["features"])

    @staticmethod
    @cache
    def named(name: BackboneName) -> Backbone:
        return Backbone(FOLDER / f"{name}.onnx")

    def __call__(self, crops: Pixels, threads: int = 1) -> Floats:
        return self._file.run({"pixels": crops}, threads)[0]


def batches(count: int, patches: int) -> list[range]:
    """The crops to run together, where each has ``patches`` along its side."""
    size = max(1, BATCH_PATCHES // patches**2)
    return [range(start, min(start + size, count)) for start in range(0, count, size)]
