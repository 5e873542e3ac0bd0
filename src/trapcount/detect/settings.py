"""The settings that travel with a model, as stored in its ``model.json``."""

from typing import Annotated, Final, Literal, Self

from pydantic import Field, JsonValue, model_validator

from trapcount.core.choices import MergeRule, Padding, TilingKind
from trapcount.core.settings import Settings

FORMAT_VERSION: Final = 1
ALIGNMENT = 32
"""Networks take inputs whose sides are multiples of this."""

Share = Annotated[float, Field(gt=0, le=1)]


class Tiling(Settings):
    kind: TilingKind = "windows"
    size: int = Field(default=1536, ge=64, le=4096, multiple_of=ALIGNMENT)
    overlap: int = Field(default=192, ge=0)
    """Not used by ``ps`` and ``psb``."""
    padding: Padding = "black"
    """What ``psb`` fills its edge tiles with."""

    @model_validator(mode="after")
    def _tiles_advance(self) -> Self:
        if self.overlap > self.size - ALIGNMENT:
            raise ValueError(f"the overlap must be at least {ALIGNMENT} less than the tile size")
        return self

    @classmethod
    def named(cls, kind: TilingKind, padding: Padding = "black") -> Self:
        """Large windows, or one of the sticky-trap paper's tilings at the paper's sizes."""
        if kind == "windows":
            return cls()
        return cls(kind=kind, size=320, overlap=160, padding=padding)


class Merging(Settings):
    rule: MergeRule = "nms"
    overlap: Share = 0.4
    """Boxes that overlap more than this are one insect. Soft-NMS does not use it."""


class Scaling(Settings):
    """How large the trap is when the network sees it. See `trapcount.detect.scale`."""

    pixels: int = Field(default=1_050_000, ge=4096, le=50_000_000)
    """The trap's area in the first look."""
    small_insect: tuple[float, float] | None = (14, 30)
    """Look again unless the smaller insects found are of this size. None never looks again."""
    longest_side: float | None = Field(default=128, gt=0)
    """Longer insects are searched for in a smaller copy. None makes no such search."""


class ModelSettings(Settings):
    format_version: Literal[1] = FORMAT_VERSION
    classes: tuple[str, ...] = Field(min_length=1)
    min_score: Share
    count_error: float | None = Field(default=None, ge=0)
    """On the validation photos, as a share of their insects."""
    uses_finder: bool
    finder_kind: Literal["map", "boxes"] = "map"
    """What the finder gives: a map of the cards, or boxes as in the sticky-trap paper."""
    int8: bool = False
    """Whether a CPU counts with the 8-bit copy of the detector."""
    scaling: Scaling = Scaling()
    tiling: Tiling = Tiling()
    merging: Merging = Merging()
    left_out: tuple[str, ...] = ()
    """Classes of the training labels that the model was taught to pass over."""
    origin: dict[str, JsonValue] = Field(default_factory=dict)
    """How the model was made. Counting does not read it."""
