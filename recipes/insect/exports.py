"""The judge and its backbone as ONNX files."""

import logging
from pathlib import Path

import onnx
import torch
from onnxruntime import quantization
from torch import Tensor
from torch.export import Dim

from trapcount.core.boxes import Pixels
from trapcount.core.files import replacing
from trapcount.networks.dinov2 import PATCH, TAPS, TRAINED_GRID, WIDTH, DinoV2
from trapcount.networks.judgenet import JudgeNet
from trapcount.train.export import Deployed, traced


def export_judge(judge: JudgeNet, path: Path) -> None:
    batch = Dim("batch")
    inputs = {
        "features": (torch.zeros(2, 17, len(TAPS) * WIDTH), {0: batch, 1: Dim("tokens")}),
        "sides": (torch.ones(2, 2), {0: batch}),
    }
    with replacing(path) as draft:
        onnx.save(traced(judge, inputs, ["boxes", "logits"]), draft)


def export_backbone(crops: Pixels, path: Path) -> None:
    """With 8-bit matrix products: a quarter of the size, and over twice as fast."""
    network, side = DinoV2.pretrained(), PATCH * Dim("grid", min=2, max=TRAINED_GRID)
    _even_out(network, torch.from_numpy(crops).permute(0, 3, 1, 2).float())
    inputs = {"pixels": (torch.from_numpy(crops[:2]), {0: Dim("batch"), 1: side, 2: side})}
    proto = traced(Deployed(network), inputs, ["features"])
    del proto.graph.value_info[:]
    logging.disable(logging.WARNING)
    with replacing(path) as draft:
        # 7-bit weights: processors without VNNI overflow on 8, and would count otherwise.
        quantization.quantize_dynamic(proto, draft, ["MatMul"], per_channel=True, reduce_range=True)
    logging.disable(logging.NOTSET)


def _even_out(network: DinoV2, images: Tensor) -> None:
    """Move part of each channel's range into the weights that read it (Xiao et al. 2023).

    The result is the same, but a few loud channels no longer take all of the 8 bits.
    """
    loudest = {}

    def note(layer, inputs) -> None:
        loudest[layer] = inputs[0].abs().amax((0, 1))

    readers = [layer for block in network.blocks for layer in (block.qkv, block.fc1)]
    hooks = [layer.register_forward_pre_hook(note) for layer in readers]
    network(images)
    for hook in hooks:
        hook.remove()
    norms = [norm for block in network.blocks for norm in (block.norm1, block.norm2)]
    for norm, layer in zip(norms, readers, strict=True):
        gain = (loudest[layer] / layer.weight.abs().amax(0)).sqrt().clamp(min=1e-3)
        norm.weight /= gain
        norm.bias /= gain
        layer.weight *= gain
