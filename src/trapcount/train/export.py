"""From trained networks to a model folder."""

import copy
import io
import logging
import warnings
from pathlib import Path
from typing import Any

import onnx
import torch
from onnxscript import optimizer
from torch import Tensor, nn
from torch.utils.flop_counter import FlopCounterMode

from trapcount.core.files import replacing
from trapcount.detect import finder, model
from trapcount.detect.settings import ALIGNMENT, ModelSettings
from trapcount.networks.weights import write_tensors


class Deployed(nn.Module):
    """A network behind the interface that counting uses: bytes in, decoded values out."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: Tensor) -> Any:
        return self.network.decode(self.network(pixels.permute(0, 3, 1, 2).float()))


def export_detector(network: nn.Module, folder: Path, crop: int = 256, quick: bool = False) -> None:
    """Write the network for counting, and its weights for training on. See `_quickly_traced`."""
    export_boxes(network, folder / model.DETECTOR_FILE, crop, quick)
    _write_weights(network, folder / model.WEIGHTS_FILE)


def export_boxes(network: nn.Module, path: Path, crop: int, quick: bool = False) -> None:
    rows, columns = torch.export.Dim("rows", max=256), torch.export.Dim("columns", max=256)
    free_sides = {0: torch.export.Dim("batch"), 1: ALIGNMENT * rows, 2: ALIGNMENT * columns}
    _export(network, path, model.OUTPUTS["boxes"], (crop, crop + ALIGNMENT), free_sides, quick)


def export_finder(network: nn.Module, folder: Path, quick: bool = False) -> None:
    _export(
        network, folder / model.FINDER_FILE, model.OUTPUTS["map"], (finder.SIZE,) * 2, None, quick
    )
    _write_weights(network, folder / model.FINDER_WEIGHTS_FILE)


def write_settings(settings: ModelSettings, folder: Path) -> None:
    with replacing(folder / model.SETTINGS_FILE) as draft:
        draft.write_text(settings.model_dump_json(indent=2) + "\n", "utf-8")


def _write_weights(network: nn.Module, path: Path) -> None:
    """Filters at half precision: ample as a starting point, at half the size."""
    tensors = network.state_dict()
    write_tensors(
        {name: part.half() if part.ndim > 1 else part for name, part in tensors.items()}, path
    )


def gflops(network: nn.Module, size: int = 640) -> float:
    """Billions of operations on a square picture, a multiply-add counting as two."""
    with FlopCounterMode(display=False) as counter:
        copy.deepcopy(network).to("meta").eval()(torch.empty(1, 3, size, size, device="meta"))
    return counter.get_total_flops() / 1e9


def _export(
    network: nn.Module,
    path: Path,
    outputs: list[str],
    size: tuple[int, int],
    free_sides: dict[int, Any] | None,
    quick: bool,
) -> None:
    pixels = torch.zeros(2 if free_sides else 1, *size, 3, dtype=torch.uint8)
    deployed = Deployed(network)
    proto = _quickly_traced(deployed, pixels, bool(free_sides), outputs) if quick else None
    proto = proto or traced(deployed, {"pixels": (pixels, free_sides)}, outputs)
    parameters = sum(part.numel() for part in network.parameters())
    onnx.helper.set_model_props(
        proto, {"parameters": str(parameters), "gflops_640": f"{gflops(network):.2f}"}
    )
    with replacing(path) as draft:
        onnx.save(proto, draft)


def _quickly_traced(
    network: nn.Module, pixels: Tensor, free: bool, outputs: list[str]
) -> onnx.ModelProto | None:
    """By PyTorch's older exporter, which needs a second where `traced` needs half a minute.

    None if this PyTorch no longer has it.
    """
    network, stream = copy.deepcopy(network).cpu().eval(), io.BytesIO()
    axes = {name: {0: "batch", 1: "candidates"} for name in outputs}
    try:
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                network,
                (pixels,),
                stream,  # type: ignore[arg-type]
                input_names=["pixels"],
                output_names=outputs,
                dynamic_axes=axes | {"pixels": {0: "batch", 1: "y", 2: "x"}} if free else None,
                opset_version=18,
                dynamo=False,
            )
    except (TypeError, RuntimeError):
        return None
    proto: onnx.ModelProto = optimizer.optimize(onnx.load_from_string(stream.getvalue()))
    # Counting checks the number of classes, which this exporter may leave open.
    for output, example in zip(proto.graph.output, network(pixels), strict=True):
        output.type.tensor_type.shape.dim[-1].dim_value = example.shape[-1]
    return proto


def traced(
    network: nn.Module, inputs: dict[str, tuple[Tensor, dict[int, Any] | None]], outputs: list[str]
) -> onnx.ModelProto:
    """``inputs`` gives for each name an example, and the axes whose length is free."""
    examples, free_axes = zip(*inputs.values(), strict=True)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            copy.deepcopy(network).cpu().eval(),
            examples,
            input_names=list(inputs),
            output_names=outputs,
            dynamic_shapes=free_axes,
            opset_version=18,
            verbose=False,
        )
    assert program is not None
    proto: onnx.ModelProto = program.model_proto
    # The exporter notes the source file of every node, which would leak the trainer's folders.
    graph = proto.graph
    for part in (
        graph,
        *graph.node,
        *graph.value_info,
        *graph.initializer,
        *graph.input,
        *graph.output,
    ):
        del part.metadata_props[:]
    return proto
