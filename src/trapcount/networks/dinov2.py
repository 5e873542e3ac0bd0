"""DINOv2-S (Oquab et al. 2023), the frozen backbone, able to load timm's weights."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from trapcount.detect.backbone import PATCH
from trapcount.networks.blocks import ImageNetScale
from trapcount.networks.weights import imagenet_weights

PRETRAINED = "timm/vit_small_patch14_dinov2.lvd142m"
WIDTH, HEADS, DEPTH = 384, 6, 12
TAPS = (4, 8, 12)
"""The blocks whose output is handed on: early ones know edges and places, late ones meanings."""
TRAINED_GRID = 37


class Block(nn.Module):
    """Self-attention and a two-layer perceptron, each added to its input."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm1, self.norm2 = nn.LayerNorm(width, 1e-6), nn.LayerNorm(width, 1e-6)
        self.qkv, self.proj = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.fc1, self.fc2 = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)

    def forward(self, tokens: Tensor) -> Tensor:
        parts = self.qkv(self.norm1(tokens)).unflatten(2, (3 * self.heads, -1)).transpose(1, 2)
        mixed = functional.scaled_dot_product_attention(*parts.chunk(3, 1))
        tokens = tokens + self.proj(mixed.transpose(1, 2).flatten(2))
        return tokens + self.fc2(functional.gelu(self.fc1(self.norm2(tokens))))


class DinoV2(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.scale = ImageNetScale()
        self.patches = nn.Linear(3 * PATCH**2, WIDTH)
        self.summary = nn.Parameter(torch.zeros(1, 1, WIDTH))
        self.places = nn.Parameter(torch.zeros(1, WIDTH, TRAINED_GRID, TRAINED_GRID))
        self.blocks = nn.ModuleList(Block(WIDTH, HEADS) for _ in range(DEPTH))
        self.norm = nn.LayerNorm(WIDTH, 1e-6)

    def forward(self, images: Tensor) -> Tensor:
        """Square (batch, 3, side, side) RGB in 0-255 to (batch, 1 + patches, 3 x `WIDTH`).

        The first token sums the picture up, and the patches follow row by row.
        """
        batch, grid = images.shape[0], images.shape[2] // PATCH
        squares = self.scale(images).reshape(batch, 3, grid, PATCH, grid, PATCH)
        tokens = self.patches(squares.permute(0, 2, 4, 1, 3, 5).reshape(batch, grid * grid, -1))
        places = functional.interpolate(self.places, (grid, grid), mode="bicubic")
        tokens = tokens + places.flatten(2).transpose(1, 2)
        tokens = torch.cat([self.summary.expand(batch, -1, -1), tokens], 1)
        taps = []
        for depth, block in enumerate(self.blocks, 1):
            tokens = block(tokens)
            if depth in TAPS:
                taps.append(self.norm(tokens))
        return torch.cat(taps, 2)

    def decode(self, features: Tensor) -> Tensor:
        return features

    @classmethod
    def pretrained(cls) -> "DinoV2":
        """Download the weights (88 MB, cached), with each layer's scale folded into it."""
        given = {
            name.replace("attn.", "").replace("mlp.", ""): value.float()
            for name, value in imagenet_weights(PRETRAINED).items()
        }
        for block in range(DEPTH):
            for layer, scale in (("proj", "ls1"), ("fc2", "ls2")):
                gain = given[f"blocks.{block}.{scale}.gamma"]
                given[f"blocks.{block}.{layer}.weight"] *= gain[:, None]
                given[f"blocks.{block}.{layer}.bias"] *= gain
        places = given["pos_embed"]
        given |= {
            "patches.weight": given["patch_embed.proj.weight"].flatten(1),
            "patches.bias": given["patch_embed.proj.bias"],
            "summary": given["cls_token"] + places[:, :1],
            "places": places[:, 1:].transpose(1, 2).unflatten(2, (TRAINED_GRID, -1)),
        }
        network = cls()
        network.load_state_dict({name: given[name] for name in network.state_dict()})
        return network.eval().requires_grad_(False)
