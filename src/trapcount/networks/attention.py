"""AgriPest-YOLO's coordination and local attention (CLA; Zhang et al. 2022, eq. 2-8)."""

import torch
from torch import Tensor, nn

from trapcount.networks.blocks import Activation, ConvBlock, leaky_relu

ACTIVATIONS: dict[str, Activation] = {
    "leaky-relu": leaky_relu,
    "relu6": nn.ReLU6,
    "mish": nn.Mish,
    "silu": nn.SiLU,
}
REDUCTION = 2


def _neutral(inputs: int, outputs: int) -> nn.Conv2d:
    """A 1x1 that starts as the constant 1, so that attention starts by changing nothing.

    Eq. 7 has no sigmoid: from random weights the local branch scrambles the block, and starting
    weights from a plain YOLOv5 would be of no use.
    """
    layer = nn.Conv2d(inputs, outputs, 1)
    assert layer.bias is not None
    nn.init.zeros_(layer.weight)
    nn.init.ones_(layer.bias)
    return layer


class CoordinateAttention(nn.Module):
    """Weights each row and each column; with ``local``, each place as well, which makes it CLA."""

    def __init__(self, width: int, activation: Activation, local: bool) -> None:
        super().__init__()
        narrow = width // REDUCTION
        self.shared = ConvBlock(width, narrow, activation=activation)
        self.rows, self.columns = _neutral(narrow, width), _neutral(narrow, width)
        self.local = None
        if local:
            widen = _neutral(narrow, width)
            self.local = nn.Sequential(
                nn.Conv2d(width, narrow, 1), activation(), widen, activation()
            )

    def forward(self, features: Tensor) -> Tensor:
        height = features.shape[2]
        profiles = [features.mean(3, keepdim=True), features.mean(2, keepdim=True).transpose(2, 3)]
        mixed = self.shared(torch.cat(profiles, 2))
        rows = self.rows(mixed[:, :, :height]).sigmoid()
        columns = self.columns(mixed[:, :, height:]).sigmoid().transpose(2, 3)
        weighted = features * rows * columns
        return weighted if self.local is None else weighted * self.local(features)
