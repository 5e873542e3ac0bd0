"""MobileNetV3-Large (Howard et al. 2019) as a backbone, able to load timm's weights."""

import re
from typing import NamedTuple

from torch import Tensor, nn
from torch.nn import functional

from trapcount.networks.blocks import ConvBlock, ImageNetScale, relu
from trapcount.networks.weights import imagenet_weights

IMAGENET_WEIGHTS = "timm/mobilenetv3_large_100.ra_in1k"


class Shape(NamedTuple):
    kernel: int
    hidden: int
    outputs: int
    squeezed: int
    """The width inside squeeze-and-excite; 0 omits it."""
    stride: int = 1


STAGES = (
    (Shape(3, 16, 16, 0),),
    (Shape(3, 64, 24, 0, 2), Shape(3, 72, 24, 0)),
    (Shape(5, 72, 40, 24, 2), *[Shape(5, 120, 40, 32)] * 2),
    (Shape(3, 240, 80, 0, 2), Shape(3, 200, 80, 0), *[Shape(3, 184, 80, 0)] * 2),
    (Shape(3, 480, 112, 120), Shape(3, 672, 112, 168)),
    (Shape(5, 672, 160, 168, 2), *[Shape(5, 960, 160, 240)] * 2),
)


class SqueezeExcite(nn.Module):
    def __init__(self, width: int, squeezed: int) -> None:
        super().__init__()
        self.conv_reduce, self.conv_expand = (
            nn.Conv2d(width, squeezed, 1),
            nn.Conv2d(squeezed, width, 1),
        )

    def forward(self, features: Tensor) -> Tensor:
        summary = self.conv_reduce(features.mean((2, 3), keepdim=True)).relu()
        return features * functional.hardsigmoid(self.conv_expand(summary))


class InvertedResidual(nn.Module):
    def __init__(self, inputs: int, shape: Shape, swish: bool) -> None:
        super().__init__()
        kernel, hidden, outputs, squeezed, stride = shape
        activation = nn.Hardswish if swish else relu
        self.widen = (
            ConvBlock(inputs, hidden, activation=activation) if hidden != inputs else nn.Identity()
        )
        self.filter = ConvBlock(
            hidden, hidden, kernel, stride, depthwise=True, activation=activation
        )
        self.se = SqueezeExcite(hidden, squeezed) if squeezed else nn.Identity()
        self.narrow = ConvBlock(hidden, outputs, activation=nn.Identity)
        self.residual = stride == 1 and inputs == outputs

    def forward(self, features: Tensor) -> Tensor:
        change = self.narrow(self.se(self.filter(self.widen(features))))
        return features + change if self.residual else change


class MobileNetV3(nn.Module):
    """RGB in 0-255 to maps at strides 8, 16 and 32."""

    widths = (40, 112, 960)

    def __init__(self) -> None:
        super().__init__()
        self.scale = ImageNetScale()
        self.stem = ConvBlock(3, 16, 3, 2, activation=nn.Hardswish)
        self.blocks = nn.ModuleList()
        width = 16
        for number, shapes in enumerate(STAGES):
            stage = nn.Sequential()
            for shape in shapes:
                stage.append(InvertedResidual(width, shape, swish=number >= 3))
                width = shape.outputs
            self.blocks.append(stage)
        self.blocks.append(nn.Sequential(ConvBlock(width, 960, activation=nn.Hardswish)))

    def forward(self, images: Tensor) -> list[Tensor]:
        maps = [self.stem(self.scale(images))]
        for stage in self.blocks:
            maps.append(stage(maps[-1]))
        return [maps[3], maps[5], maps[7]]

    def load_imagenet(self) -> None:
        weights = {
            _own_name(name): value for name, value in imagenet_weights(IMAGENET_WEIGHTS).items()
        }
        self.load_state_dict({name: weights[name] for name in self.state_dict()})


def _own_name(name: str) -> str:
    if not name.startswith("blocks"):
        words = {"conv_stem": "stem.conv", "bn1": "stem.bn"}
    elif name.startswith("blocks.6."):
        words = {"bn1": "bn"}
    elif name.startswith("blocks.0."):
        words = {
            "conv_dw": "filter.conv",
            "bn1": "filter.bn",
            "conv_pw": "narrow.conv",
            "bn2": "narrow.bn",
        }
    else:
        words = {
            "conv_pw": "widen.conv",
            "bn1": "widen.bn",
            "conv_dw": "filter.conv",
            "bn2": "filter.bn",
        }
        words |= {"conv_pwl": "narrow.conv", "bn3": "narrow.bn"}
    return re.sub(r"\w+", lambda word: words.get(word[0], word[0]), name)
