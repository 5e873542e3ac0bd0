"""The weights that training starts from."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor

from trapcount.core.choices import DEFAULT_ARCH
from trapcount.core.errors import ModelError
from trapcount.detect import packed
from trapcount.detect.model import (
    BUNDLED,
    WEIGHTS_FILE,
    bundled_models,
    model_folder,
    networks_folder,
    read_settings,
)
from trapcount.detect.settings import ModelSettings
from trapcount.networks.build import DetectorNetwork
from trapcount.networks.mobilenet_v3 import MobileNetV3
from trapcount.networks.mobilenet_v4 import MobileNetV4
from trapcount.networks.specs import TrapNetSpec
from trapcount.networks.trapnet import TrapNet, size_of
from trapcount.networks.weights import load_what_fits, read_tensors
from trapcount.networks.yolov5 import own_name
from trapcount.train.settings import IMAGENET, SCRATCH, Recipe, arch_name, recipe_named

MODEL_SUFFIXES = (".json", ".onnx", *packed.SUFFIXES)


class StartModel(NamedTuple):
    networks: Path
    """The folder of its weights and its judge."""
    settings: ModelSettings


def start_model(start: str) -> StartModel | None:
    """The model that ``start`` names; None for a file of weights, ImageNet or scratch."""
    path = Path(start)
    is_file = start.lower() not in bundled_models() and path.is_file()
    if start in (IMAGENET, SCRATCH) or (is_file and path.suffix.lower() not in MODEL_SUFFIXES):
        return None
    folder = model_folder(start)
    settings = read_settings(folder)
    return StartModel(networks_folder(folder, settings), settings)


def _tensors(start: str) -> dict[str, Tensor]:
    if model := start_model(start):
        if not (model.networks / WEIGHTS_FILE).exists():
            raise ModelError(
                f"{start} can count, but has no {WEIGHTS_FILE} to train on from. "
                "A packed model has it only if it was packed with --weights."
            )
        return read_tensors(model.networks / WEIGHTS_FILE)
    return {own_name(name): part for name, part in read_tensors(Path(start)).items()}


def start_name(start: str) -> str:
    """For a model's record, which holds no paths."""
    public = (IMAGENET, SCRATCH, *bundled_models())
    return start.lower() if start.lower() in public else "its maker's own weights"


def chosen_recipe(arch: str | None, changes: Mapping[str, Any]) -> tuple[str, Recipe]:
    """The network's name and recipe. Unless another is asked for, it is the one started from."""
    start = str(changes.get("start", recipe_named(arch or DEFAULT_ARCH).start))
    model = start_model(start)
    # How a bundled model was made is no recipe for fine-tuning it.
    origin = (
        model.settings.origin if model and not arch and model.networks.parent != BUNDLED else {}
    )
    name = arch_name(arch or str(origin.get("network", DEFAULT_ARCH)))
    recipe = recipe_named(name)
    if "layout" in origin:
        recipe = recipe.changed({"network": origin["layout"]})
    size = None if start in (IMAGENET, SCRATCH) else size_of(_tensors(start))
    if not (size and isinstance(recipe.network, TrapNetSpec)):
        return name, recipe.changed(changes)
    usual = name == DEFAULT_ARCH or not arch
    recipe = recipe.changed({"network.size": size} if usual else {}).changed(changes)
    if recipe.network != TrapNetSpec(size=size):
        raise ModelError(
            f"{start} is a {size} trapnet, which would leave half of the one asked for random. "
            "Leave out --arch and network.size, or pass --from imagenet."
        )
    return name, recipe


def initialise(network: DetectorNetwork, start: str, classes: tuple[str, ...]) -> str:
    """Load what fits of ``start``. Returns a sentence on what was loaded and what was not."""
    if start == IMAGENET and isinstance(network.backbone, MobileNetV3 | MobileNetV4):
        network.backbone.load_imagenet()
        return "The backbone starts from ImageNet weights."
    if start in (IMAGENET, SCRATCH):
        return "The network starts from random weights."
    tensors, model = _tensors(start), start_model(start)
    if model and isinstance(network, TrapNet) and "output.bias" in tensors:
        _carry_classes(tensors, model.settings.detector_classes, classes)
    missed = load_what_fits(network, tensors)
    total = len(list(network.parameters()))
    if len(missed) > 0.9 * total:
        raise ModelError(
            f"{start} is another kind of network: almost none of its layers fit this one."
        )
    layers = list(dict.fromkeys(".".join(name.split(".")[:-1][:5]) for name in missed))
    rest = f" Not loaded: {', '.join(layers)}." if missed else ""
    return f"Loaded {total - len(missed)} of {total} tensors from {start}.{rest}"


def _carry_classes(tensors: dict[str, Tensor], old: tuple[str, ...], new: tuple[str, ...]) -> None:
    """Give known classes their own output row, and new ones the old rows' mean."""
    if old != new:
        tensors.pop("species_output.weight", None)
    for name in ("output.weight", "output.bias"):
        boxes, scores = tensors[name][:4].float(), tensors[name][4:].float()
        rows = [scores[old.index(class_)] if class_ in old else scores.mean(0) for class_ in new]
        tensors[name] = torch.cat([boxes, torch.stack(rows)])
