"""How the two bundled detectors count. These were chosen on the validation photos."""

from trapcount.detect.settings import Judging, Merging, ModelSettings, Scaling
from trapcount.networks.dinov2 import PRETRAINED
from trapcount.networks.mobilenet_v4 import IMAGENET_WEIGHTS

_SHARED = {
    "classes": ("insect",),
    "uses_finder": True,
    "int8": True,
    "merging": Merging(overlap=0.45),
}
_ORIGIN = {"network": "trapnet", "recipe": "python -m recipes.insect DATA"}
SETTINGS = {
    "insect": ModelSettings(
        **_SHARED,
        min_score=0.41,
        scaling=Scaling(pixels=1_500_000, step=2, tiny=11, comfortable=18, widest_edge=2.35),
        both_ways=True,
        judging=Judging(),
        origin=_ORIGIN | {"started_from": [IMAGENET_WEIGHTS, PRETRAINED]},
    ),
    "fast": ModelSettings(
        **_SHARED,
        min_score=0.4,
        scaling=Scaling(tiny=10),
        origin=_ORIGIN | {"started_from": [IMAGENET_WEIGHTS]},
    ),
}
