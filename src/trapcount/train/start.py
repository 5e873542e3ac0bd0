"""The weights that training starts from."""

from pathlib import Path

import torch
from torch import Tensor

from trapcount.core.errors import ModelError
from trapcount.detect.model import WEIGHTS_FILE, bundled_models, model_folder, read_settings
from trapcount.networks.build import DetectorNetwork
from trapcount.networks.mobilenet_v3 import MobileNetV3
from trapcount.networks.mobilenet_v4 import MobileNetV4
from trapcount.networks.trapnet import TrapNet
from trapcount.networks.weights import load_what_fits, read_tensors
from trapcount.networks.yolov5 import own_name
from trapcount.train.settings import IMAGENET, SCRATCH


def initialise(network: DetectorNetwork, start: str, classes: tuple[str, ...]) -> str:
    """Load what fits of ``start``. Returns a sentence on what was loaded and what was not."""
    if start == IMAGENET and isinstance(network.backbone, MobileNetV3 | MobileNetV4):
        network.backbone.load_imagenet()
        return "The backbone starts from ImageNet weights."
    if start in (IMAGENET, SCRATCH):
        return "The network starts from random weights."
    if (
        start.lower() not in bundled_models()
        and Path(start).is_file()
        and Path(start).suffix not in (".json", ".onnx")
    ):
        tensors = {own_name(name): part for name, part in read_tensors(Path(start)).items()}
    else:
        folder = model_folder(start)
        tensors = read_tensors(folder / WEIGHTS_FILE)
        if isinstance(network, TrapNet) and "output.bias" in tensors:
            _carry_classes(tensors, read_settings(folder).classes, classes)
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
