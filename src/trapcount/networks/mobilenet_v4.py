"""The first stages of MobileNetV4-Conv-Small (Qin et al. 2024), able to load timm's weights."""

from typing import NamedTuple

from torch import Tensor, nn

from trapcount.networks.blocks import ConvBlock, ImageNetScale
from trapcount.networks.weights import imagenet_weights

IMAGENET_WEIGHTS = "timm/mobilenetv4_conv_small.e2400_r224_in1k"


class Shape(NamedTuple):
    inputs: int
    hidden: int
    outputs: int
    first_kernel: int
    middle_kernel: int
    stride: int = 1


STRIDE_16 = (Shape(64, 192, 96, 5, 5, 2), *[Shape(96, 192, 96, 0, 3)] * 4, Shape(96, 384, 96, 3, 0))
STRIDE_32 = (
    Shape(96, 576, 128, 3, 3, 2),
    Shape(128, 512, 128, 5, 5),
    Shape(128, 512, 128, 0, 5),
    Shape(128, 384, 128, 0, 5),
    *[Shape(128, 512, 128, 0, 3)] * 2,
)


class InvertedBottleneck(nn.Module):
    """Widen, then narrow, with a depthwise filter before and between; a kernel of 0 omits it."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        inputs, hidden, outputs, first, middle, stride = shape
        self.dw_start = (
            ConvBlock(inputs, inputs, first, depthwise=True, activation=nn.Identity)
            if first
            else nn.Identity()
        )
        self.pw_exp = ConvBlock(inputs, hidden)
        self.dw_mid = (
            ConvBlock(hidden, hidden, middle, stride, depthwise=True) if middle else nn.Identity()
        )
        self.pw_proj = ConvBlock(hidden, outputs, activation=nn.Identity)
        self.residual = stride == 1 and inputs == outputs

    def forward(self, features: Tensor) -> Tensor:
        change = self.pw_proj(self.dw_mid(self.pw_exp(self.dw_start(features))))
        return features + change if self.residual else change


class MobileNetV4(nn.Module):
    """RGB in 0-255 to maps at strides 8 and 16 (64 and 96 channels).

    With ``deep_blocks`` (up to 6), also at stride 32 (128 channels). A ``slim`` one has two
    narrower layers, so ImageNet's weights do not fit it.
    """

    def __init__(self, deep_blocks: int = 0, slim: bool = False) -> None:
        super().__init__()
        self.scale = ImageNetScale()
        stem = 16 if slim else 32
        self.stem = ConvBlock(3, stem, 3, 2)
        middle = (*STRIDE_16[:-1], STRIDE_16[-1]._replace(hidden=256)) if slim else STRIDE_16
        stages = (middle, STRIDE_32[:deep_blocks]) if deep_blocks else (middle,)
        self.blocks = nn.ModuleList(
            [
                nn.Sequential(ConvBlock(stem, 32, 3, 2), ConvBlock(32, 32)),
                nn.Sequential(ConvBlock(32, 96, 3, 2), ConvBlock(96, 64)),
                *[nn.Sequential(*map(InvertedBottleneck, stage)) for stage in stages],
            ]
        )

    def forward(self, images: Tensor) -> list[Tensor]:
        maps = [self.stem(self.scale(images))]
        for stage in self.blocks:
            maps.append(stage(maps[-1]))
        return maps[2:]

    def load_imagenet(self) -> None:
        """Download the ImageNet weights (15 MB, cached) and load the layers that are kept here."""
        weights = imagenet_weights(IMAGENET_WEIGHTS)
        renamed = {
            name.replace("conv_stem", "stem.conv")
            .replace(".bn1", ".bn")
            .replace("bn1", "stem.bn"): value
            for name, value in weights.items()
        }
        self.load_state_dict({name: renamed[name] for name in self.state_dict()})
