"""From a trained small TrapNet to the slim one, whose widest-running layers have fewer channels."""

import torch
from torch import Tensor

from trapcount.networks.trapnet import TrapNet

NEXT_LAYER = {
    "backbone.stem": "backbone.blocks.0.0",
    "backbone.blocks.2.5.pw_exp": "backbone.blocks.2.5.pw_proj",
    "coarse.0": "coarse.1",
    "head.0": "head.1",
    "head.1": "output",
}


@torch.no_grad()
def slimmed(network: TrapNet, images: Tensor) -> TrapNet:
    """Keep the channels that best predict the others; the next layer reads that prediction."""
    slim, seen = TrapNet(1, "slim"), {}
    hooks = [
        network.get_submodule(name).register_forward_hook(
            lambda _layer, _inputs, output, name=name: seen.update({name: output})
        )
        for name in NEXT_LAYER
    ]
    network.eval()(images)
    for hook in hooks:
        hook.remove()
    tensors = {name: part.clone() for name, part in network.state_dict().items()}
    for name, following in NEXT_LAYER.items():
        reader = "output.weight" if following == "output" else f"{following}.conv.weight"
        values = seen[name].transpose(0, 1).flatten(1).double()
        covariance, mean, weight = values.cov(), values.mean(1), tensors[reader].double()
        width = slim.get_submodule(name).conv.out_channels
        kept = _most_telling(covariance, weight.square().sum((0, 2, 3)), width)
        mix = torch.linalg.lstsq(covariance[kept][:, kept], covariance[kept]).solution
        offset = (weight.sum((2, 3)) @ (mean - mean[kept] @ mix)).float()
        tensors[reader] = torch.einsum("oihw,ki->okhw", weight, mix).float()
        if following == "output":
            tensors["output.bias"] += offset
        else:
            tensors[f"{following}.bn.running_mean"] -= offset
        for key, part in tensors.items():
            if key.startswith(f"{name}.") and part.ndim:
                tensors[key] = part[kept]
    slim.load_state_dict(tensors)
    return slim


def _most_telling(covariance: Tensor, importance: Tensor, count: int) -> list[int]:
    kept = []
    for _ in range(count):
        best = int((importance @ covariance.square() / (covariance.diag() + 1e-9)).argmax())
        covariance = covariance - covariance[best].outer(covariance[best]) / covariance[best, best]
        kept.append(best)
    return kept
