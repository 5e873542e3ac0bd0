"""Reading and writing weights. Only safetensors: a pickle can run code."""

from collections.abc import Mapping
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor, nn

from trapcount.core.errors import ModelError
from trapcount.core.files import replacing


def read_tensors(path: Path) -> dict[str, Tensor]:
    try:
        return load(path.read_bytes())
    except SafetensorError:
        raise ModelError(
            f"{path} is not a whole safetensors file. Pickles (.pt, .pth, .pkl) are never loaded: "
            "they can run code."
        ) from None


def write_tensors(tensors: Mapping[str, Tensor], path: Path) -> None:
    with replacing(path) as draft:
        draft.write_bytes(save({name: part.cpu().contiguous() for name, part in tensors.items()}))


def imagenet_weights(repository: str) -> dict[str, Tensor]:
    """A timm model's weights from the Hugging Face hub; downloaded once, then cached."""
    from huggingface_hub import constants, hf_hub_download

    constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        return read_tensors(Path(hf_hub_download(repository, "model.safetensors")))
    except OSError as error:
        raise ModelError(
            f"Cannot download the ImageNet weights {repository} ({type(error).__name__}). "
            "Connect once, or pass --from scratch."
        ) from error


def load_what_fits(network: nn.Module, tensors: Mapping[str, Tensor]) -> list[str]:
    """Load the tensors whose name and shape fit. Returns the parameters that got none."""
    own = network.state_dict()
    fitting = {k: v for k, v in tensors.items() if k in own and own[k].shape == v.shape}
    network.load_state_dict(fitting, strict=False)
    return [name for name, _ in network.named_parameters() if name not in fitting]
