"""How much memory a training takes, told before the first step can exhaust it."""

import copy

import torch
from torch import Tensor, nn

from trapcount.train.settings import Recipe

TRIAL_SIDE = 128
OTHER_GB = 2
"""About what PyTorch itself, the weights and the decoded photos take."""
AMPLE_GB = 4
"""What a laptop with 8 GB can spare."""


def memory_note(network: nn.Module, recipe: Recipe) -> str:
    """For a CPU. Empty if the run fits a small laptop."""
    each = _gb_per_pixel(network) * recipe.crop**2
    needed, fewer = OTHER_GB + recipe.batch * each, recipe.batch // 4
    if needed <= AMPLE_GB:
        return ""
    note = f"This takes about {needed:.0f} GB of memory."
    if fewer:
        note += f" A new run with --set batch={fewer} takes about {OTHER_GB + fewer * each:.0f} GB."
    return note


def _gb_per_pixel(network: nn.Module) -> float:
    """What the network keeps of a picture for the backward pass, in 32 bits."""
    network = copy.deepcopy(network).cpu().train()
    kept: dict[int, torch.UntypedStorage] = {}

    def keep(tensor: Tensor) -> Tensor:
        storage = tensor.untyped_storage()
        kept[storage.data_ptr()] = storage
        return tensor.detach()

    with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
        network(torch.zeros(1, 3, TRIAL_SIDE, TRIAL_SIDE))
    for weight in network.state_dict().values():
        kept.pop(weight.untyped_storage().data_ptr(), None)
    return sum(storage.nbytes() for storage in kept.values()) / TRIAL_SIDE**2 / 1e9
