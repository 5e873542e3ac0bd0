"""Everything that decides how a model is trained, and each paper's own recipe."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal

import yaml
from pydantic import Field

from trapcount.core.choices import DEFAULT_MODEL, Padding, TilingKind
from trapcount.core.errors import TrapcountError
from trapcount.core.settings import Settings, validated
from trapcount.detect.settings import ALIGNMENT, Merging
from trapcount.networks.specs import NetworkSpec, TrapNetSpec, YoloPestSpec, Yolov5Spec

IMAGENET, SCRATCH = "imagenet", "scratch"


class Augment(Settings):
    hsv: bool = False
    flip: bool = False
    translate: bool = False
    scale: bool = False
    mosaic: bool = False
    mosaic_from: Literal["all", "batch"] = "all"
    """Where a mosaic's other three pictures come from. The batch spares decoding photos."""
    camera: bool = False
    """Light, white balance, focus, noise and compression."""


class Optimiser(Settings):
    kind: Literal["adamw", "sgd"] = "adamw"
    learning_rate: float = Field(default=2e-3, gt=0)
    weight_decay: float = Field(default=0.03, ge=0)
    momentum: float = Field(default=0.9, gt=0, lt=1)


class Recipe(Settings):
    network: NetworkSpec
    start: str
    """``imagenet``, ``scratch``, a model's name or folder, or a safetensors file."""
    optimiser: Optimiser = Optimiser()
    epochs: int = Field(ge=1)
    patience: int = Field(default=100, ge=1)
    """Stop after this many epochs without a better model."""
    batch: int = Field(default=16, ge=1)
    crop: int = Field(ge=128, le=2048, multiple_of=ALIGNMENT)
    """The side of a training picture, and of a tile unless the tiling is ``windows``."""
    augment: Augment
    view: Literal["insects", "fit", "native"] = "insects"
    """How photos are resized: to suit the labelled insects, to fit one ``crop``, or not at all."""
    scale: float | None = Field(default=None, gt=0, le=4)
    """How much a typical photo is resized, in place of what ``view`` would choose."""
    sampling: Literal["insects", "uniform"] = "insects"
    """Pictures are placed over insects, more often over rare ones; or every tile is as likely."""
    tiling: TilingKind
    padding: Padding = "black"
    merging: Merging = Merging()
    finder: Literal["auto", "none", "yolov5s"] = "auto"
    test_share: float = Field(default=0, ge=0, lt=0.5)
    valid_share: float = Field(default=0.2, gt=0, lt=0.5)

    def changed(self, changes: Mapping[str, Any]) -> Recipe:
        """A copy with settings changed, named like ``network.attention``."""
        data = self.model_dump()
        for name, value in changes.items():
            *groups, key = setting_name(name).split(".")
            place = data.get(groups[0]) if groups else data
            if len(groups) > 1 or not isinstance(place, dict) or key not in place:
                raise TrapcountError(f"No setting {name!r}. There are: {', '.join(self.flat())}.")
            place[key] = value
        recipe = validated(Recipe, data)
        if recipe.start == IMAGENET and recipe.network == TrapNetSpec(size="slim"):
            # ImageNet's weights do not fit pruned layers.
            return recipe.changed({"network.size": "small"})
        return recipe

    def flat(self) -> dict[str, Any]:
        flat: dict[str, Any] = {}
        for name, value in self.model_dump(mode="json").items():
            inner = isinstance(value, dict)
            flat |= (
                {f"{name}.{key}": part for key, part in value.items()} if inner else {name: value}
            )
        return flat


def setting_name(typed: str) -> str:
    return typed.strip().lower().replace("-", "_")


def parse_changes(assignments: list[str]) -> dict[str, Any]:
    """``["augment.mosaic=off"]`` as ``{"augment.mosaic": "off"}``; values stay text."""
    changes = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        try:
            changes[name] = yaml.load(value, yaml.BaseLoader)
        except yaml.YAMLError:
            equals = ""
        if not equals:
            raise TrapcountError(f"Write a setting as NAME=VALUE, not {assignment!r}.")
    return changes


_OURS = Recipe(
    network=TrapNetSpec(),
    start=DEFAULT_MODEL,
    epochs=100,
    patience=30,
    crop=256,
    augment=Augment(flip=True, scale=True, camera=True),
    tiling="windows",
)
_YOLOV5 = Recipe(
    network=Yolov5Spec(),
    start=SCRATCH,
    optimiser=Optimiser(kind="sgd", learning_rate=0.01, weight_decay=0.0005, momentum=0.937),
    epochs=300,
    crop=640,
    augment=Augment(hsv=True, flip=True, translate=True, scale=True, mosaic=True),
    view="fit",
    sampling="uniform",
    tiling="oss",
    merging=Merging(overlap=0.45, by_class=True),
    finder="none",
)
RECIPES: dict[str, Recipe] = {
    "trapnet": _OURS,
    "trapnet-large": _OURS.changed(
        {"network.size": "large", "start": IMAGENET, "crop": 384, "epochs": 200}
    ),
    **{f"yolov5{size}": _YOLOV5.changed({"network.size": size}) for size in "nsmlx"},
    "agripest-yolo": _YOLOV5.changed(
        {
            "network.attention": "cla",
            "network.pyramid": "gsppf",
            "network.box_loss": "giou",
            "merging.rule": "soft-nms",
        }
    ),
    "yolo-pest": _YOLOV5.changed(
        {
            "network": YoloPestSpec(),
            "start": IMAGENET,
            "optimiser": Optimiser(learning_rate=0.001, weight_decay=0.0005),
            "epochs": 100,
            "merging.overlap": 0.5,
        }
    ),
    "sticky-trap": _YOLOV5.changed(
        {
            "crop": 320,
            "view": "native",
            "merging.rule": "largest",
            "merging.join_seams": False,
            "finder": "yolov5s",
            "valid_share": 0.1,
            "test_share": 0.1,
        }
    ),
}


def arch_name(typed: str) -> str:
    return typed.strip().lower().replace("_", "-")


def recipe_named(name: str) -> Recipe:
    try:
        return RECIPES[arch_name(name)]
    except KeyError:
        raise TrapcountError(f"No network {name!r}. There are: {', '.join(RECIPES)}.") from None
