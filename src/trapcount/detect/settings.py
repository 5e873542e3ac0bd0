"""The settings that travel with a model, as stored in its ``model.json``."""

from typing import Annotated, Final, Literal, Self

from pydantic import Field, JsonValue, model_validator

from trapcount.core.choices import MergeRule, Padding, Role, TilingKind
from trapcount.core.settings import Settings

FORMAT_VERSION: Final = 3
"""The newest. Only a model with `Naming` needs it."""
ALIGNMENT = 32
"""Networks take inputs whose sides are multiples of this."""

Share = Annotated[float, Field(gt=0, le=1)]
Weight = Annotated[float, Field(ge=0, le=1)]
Patches = Annotated[int, Field(ge=2, le=16)]
BackboneName = Literal["dinov2-small"]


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

    def as_kind(self, kind: TilingKind) -> Self:
        """A model that was trained on tiles keeps their size under another tiling."""
        if kind != self.kind and "windows" in (kind, self.kind):
            return self.named(kind)
        return self.model_validate({**dict(self), "kind": kind})


class Merging(Settings):
    rule: MergeRule = "nms"
    overlap: Share = 0.4
    """Boxes that overlap more than this are one insect. Soft-NMS does not use it."""
    by_class: bool = False
    """Within a tile, a box suppresses only those of its own class, as in YOLO."""
    join_seams: bool = True
    """Grow a box that a tile's edge has cut over the rest of its insect."""

    def as_nms(self) -> Self:
        """For boxes that were merged before: Soft-NMS would lower their scores again."""
        return self.model_copy(update={"rule": "nms"})


class Scaling(Settings):
    """The scales at which a trap is searched. See `trapcount.detect.scales`.

    Sizes are in the pixels that the network sees.
    """

    pixels: int = Field(default=1_050_000, ge=4096, le=50_000_000)
    """The trap's area in the usual view."""
    most_enlargement: float = Field(default=2, ge=1, le=4)
    longest_side: float | None = Field(default=128, ge=32)
    """Longer insects are left to a coarser view. None searches the usual view alone."""
    step: float = Field(default=4, ge=1.5, le=8)
    """How much smaller each coarser view is."""
    tiny: float | None = Field(default=None, gt=0)
    """Insects under this size, or as closely packed, call for a finer view. None takes none."""
    comfortable: float | None = Field(default=None, gt=0)
    """A view with no fine detail leaves small insects to the next, if they have this size there."""
    widest_edge: float = Field(default=2, gt=0)
    """The most blur that can be counted, as a Gaussian's deviation in the usual view."""


class Judging(Settings):
    """How candidates get a second opinion. See `trapcount.detect.judge`."""

    backbone: BackboneName = "dinov2-small"
    shortest: float = Field(default=36, ge=0)
    """Shorter candidates, in the finest view, show too little to be known by their looks."""
    large: float = Field(default=72, gt=0)
    """From this length on. The pairs below are for a lesser and for a large candidate."""
    least_scores: tuple[Share, Share] = (0.14, 0.12)
    """Fainter candidates are not shown to the judge."""
    sure_scores: tuple[Share, Share] = (0.5, 1)
    """Nor are surer ones."""
    patches: tuple[Patches, Patches] = (4, 6)
    """Along the side of a crop."""
    weights: tuple[Weight, Weight] = (0.25, 0.5)
    """The judge's share in the score, as log odds."""
    ceiling: Share = 0.52
    """The judge raises no score past this: among likely insects the detector ranks better."""
    box_weight: Weight = 0.7


class About(Settings):
    """What a model knows of one of its classes. A store takes it over with the class."""

    name: str | None = Field(default=None, min_length=1, max_length=200)
    """The readable name, where the class is a code."""
    scientific_name: str | None = None
    role: Role = "pest"


class Naming(Settings):
    """Insects are named in a second step. See `trapcount.identify`."""

    detector_classes: tuple[str, ...] = Field(min_length=1)
    """What the detector itself tells apart. Naming takes no notice of it."""
    detector_of: str | None = Field(default=None, pattern="^[a-z]+$")
    """The bundled model whose networks stand in for those that the folder lacks."""
    about: dict[str, About] = Field(default_factory=dict)


class ModelSettings(Settings):
    format_version: Literal[2, 3] = 2
    classes: tuple[str, ...] = Field(min_length=1)
    """What insects are counted as."""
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
    both_ways: bool = False
    """Also search each tile upside down. The network must give one box per cell, row by row."""
    judging: Judging | None = None
    naming: Naming | None = None
    left_out: tuple[str, ...] = ()
    """Classes of the training labels that the model was taught to pass over."""
    origin: dict[str, JsonValue] = Field(default_factory=dict)
    """How the model was made. Counting does not read it."""

    @property
    def detector_classes(self) -> tuple[str, ...]:
        return self.naming.detector_classes if self.naming else self.classes

    @property
    def titles(self) -> tuple[str, ...]:
        """The classes as people read them, such as ``whitefly (WF)``."""
        names = {c: facts.name for c, facts in self.naming.about.items()} if self.naming else {}
        return tuple(f"{names[c]} ({c})" if names.get(c) else c for c in self.classes)

    @property
    def hint_score(self) -> float:
        """From here on a box hints at insects too small or too heaped to see."""
        return self.min_score / 2
