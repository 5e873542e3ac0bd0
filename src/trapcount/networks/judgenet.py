"""JudgeNet: from the backbone's view of a candidate's crop, whether it is one whole insect."""

from torch import Tensor, nn

from trapcount.networks.blocks import corners
from trapcount.networks.dinov2 import TAPS, WIDTH, Block


class JudgeNet(nn.Module):
    def __init__(self, width: int = 128, depth: int = 2) -> None:
        super().__init__()
        self.narrow = nn.Linear(len(TAPS) * WIDTH, width)
        self.question = nn.Sequential(nn.Linear(2, width), nn.GELU(), nn.Linear(width, width))
        self.blocks = nn.Sequential(*(Block(width, 4) for _ in range(depth)))
        self.norm, self.output = nn.LayerNorm(width), nn.Linear(width, 5)
        nn.init.zeros_(self.output.weight)

    def forward(self, features: Tensor, sides: Tensor) -> tuple[Tensor, Tensor]:
        """The insect's box (batch, 4) and the logit that there is one (batch,).

        ``sides`` are the candidate's width and height. They and the box are in units of the crop's
        side, from its middle.
        """
        tokens = self.narrow(features) + self.question(sides.log())[:, None]
        raw = self.output(self.norm(self.blocks(tokens)[:, 0])).float()
        return corners(0.1 * raw[:, :2], sides * (0.2 * raw[:, 2:4]).exp()), raw[:, 4]
