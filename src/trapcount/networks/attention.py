"""AgriPest-YOLO's coordination and local attention (CLA; Zhang et al. 2022, eq. 2-8)."""

import math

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
GATE_BIAS = 1.0
MAKE_UP = (1 + math.exp(-GATE_BIAS)) ** 2
"""What undoes the two gates while they are at their starting value."""
FAINT = 0.01


def _nearly_constant(inputs: int, outputs: int, value: float) -> nn.Conv2d:
    """A 1x1 that starts close to ``value``. Weights of zero would pass no gradient back."""
    layer = nn.Conv2d(inputs, outputs, 1)
    assert layer.bias is not None
    layer.weight.detach().mul_(FAINT)
    nn.init.constant_(layer.bias, value)
    return layer


def _input_giving(output: float, activation: Activation) -> float:
    """The activations here have a slope near 1 there, so each round gains a digit."""
    guess = output
    for _ in range(8):
        guess += output - activation()(torch.tensor(guess, device="cpu")).item()
    return guess


class CoordinateAttention(nn.Module):
    """Weights each row and each column; with ``local``, each place as well, which makes it CLA.

    It starts by changing nothing, so that the weights of a plain YOLOv5 still work around it. The
    local branch starts at `MAKE_UP`, and without it that constant stands in its place.
    """

    def __init__(self, width: int, activation: Activation, local: bool) -> None:
        super().__init__()
        narrow = width // REDUCTION
        self.shared = ConvBlock(width, narrow, activation=activation)
        self.rows, self.columns = (_nearly_constant(narrow, width, GATE_BIAS) for _ in range(2))
        self.local = None
        if local:
            widen = _nearly_constant(narrow, width, _input_giving(MAKE_UP, activation))
            self.local = nn.Sequential(
                nn.Conv2d(width, narrow, 1), activation(), widen, activation()
            )

    def forward(self, features: Tensor) -> Tensor:
        height = features.shape[2]
        profiles = [features.mean(3, keepdim=True), features.mean(2, keepdim=True).transpose(2, 3)]
        mixed = self.shared(torch.cat(profiles, 2))
        rows = self.rows(mixed[:, :, :height]).sigmoid()
        columns = self.columns(mixed[:, :, height:]).sigmoid().transpose(2, 3)
        return features * rows * columns * (MAKE_UP if self.local is None else self.local(features))
