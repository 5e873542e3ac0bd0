"""From trained networks to a model folder."""

import copy
import logging
import warnings
from pathlib import Path
from typing import Any

import onnx
import torch
from safetensors.torch import save_file
from torch import Tensor, nn

from trapcount.detect import finder as trap_finder
from trapcount.detect.model import DETECTOR_FILE, FINDER_FILE, SETTINGS_FILE, WEIGHTS_FILE
from trapcount.detect.settings import ALIGNMENT, ModelSettings
from trapcount.files import replacing


class _Deployed(nn.Module):
    """A network behind the interface that counting uses: bytes in, decoded values out."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: Tensor) -> Any:
        return self.network.decode(self.network(pixels.permute(0, 3, 1, 2).float()))


def export_detector(network: nn.Module, folder: Path) -> None:
    """Write the network for counting, and its weights for training on."""
    rows, columns = torch.export.Dim("rows", max=256), torch.export.Dim("columns", max=256)
    shape = {1: ALIGNMENT * rows, 2: ALIGNMENT * columns}
    _export(network, folder / DETECTOR_FILE, ["boxes", "scores"], (256, 320), shape)
    with replacing(folder / WEIGHTS_FILE) as draft:
        save_file({name: part.contiguous() for name, part in network.state_dict().items()}, draft)


def export_finder(network: nn.Module, folder: Path) -> None:
    _export(network, folder / FINDER_FILE, ["cards", "open"], (trap_finder.SIZE,) * 2, None)


def write_settings(settings: ModelSettings, folder: Path) -> None:
    with replacing(folder / SETTINGS_FILE) as draft:
        draft.write_text(settings.model_dump_json(indent=2) + "\n", "utf-8")


def _export(
    network: nn.Module,
    path: Path,
    outputs: list[str],
    size: tuple[int, int],
    free_sides: dict[int, Any] | None,
) -> None:
    deployed = _Deployed(copy.deepcopy(network)).cpu().eval()
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            deployed,
            (torch.zeros(1, *size, 3, dtype=torch.uint8),),
            input_names=["pixels"],
            output_names=outputs,
            dynamic_shapes={"pixels": free_sides},
            opset_version=18,
            verbose=False,
        )
    assert program is not None
    proto = program.model_proto
    # The exporter notes the source file of every node, which would leak the trainer's folders.
    graph = proto.graph
    for part in (graph, *graph.node, *graph.value_info, *graph.initializer, *graph.input, *graph.output):
        del part.metadata_props[:]
    with replacing(path) as draft:
        onnx.save(proto, draft)
