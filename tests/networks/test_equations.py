"""AgriPest-YOLO's modules against its equations, worked out in NumPy."""

import numpy as np
import pytest

torch = pytest.importorskip("torch")
from trapcount.networks.attention import ACTIVATIONS, CoordinateAttention
from trapcount.networks.pooling import GroupedSppf


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


PLAIN = {
    "leaky-relu": lambda x: np.maximum(x, 0.1 * x),
    "relu6": lambda x: np.clip(x, 0, 6),
    "mish": lambda x: x * np.tanh(np.log1p(np.exp(x))),
    "silu": lambda x: x * sigmoid(x),
}


def at_random(module):
    """The module with no weight at its starting value, and those weights by name."""
    torch.manual_seed(0)
    for name, part in module.double().eval().state_dict().items():
        if part.is_floating_point():
            part.uniform_(0.5, 1.5) if name.endswith("running_var") else part.normal_(0, 0.5)
    return module, {name: part.numpy() for name, part in module.state_dict().items()}


def conv(weights, name, x):
    """A 1x1 convolution of an array that has its channels last."""
    return x @ weights[f"{name}.weight"][:, :, 0, 0].T + weights.get(f"{name}.bias", 0)


def block(weights, name, x, activation):
    mean, variance, gain, bias = (
        weights[f"{name}.bn.{part}"] for part in ("running_mean", "running_var", "weight", "bias")
    )
    normal = (conv(weights, f"{name}.conv", x) - mean) / np.sqrt(variance + 1e-5)
    return activation(gain * normal + bias)


def answer(module, x):
    with torch.no_grad():
        return module(torch.tensor(x).permute(2, 0, 1)[None])[0].permute(1, 2, 0).numpy()


@pytest.mark.parametrize("name", PLAIN)
def test_cla_follows_equations_2_to_8(name):
    module, weights = at_random(CoordinateAttention(6, ACTIVATIONS[name], local=True))
    x, delta = np.random.default_rng(0).normal(size=(5, 7, 6)), PLAIN[name]
    f = block(weights, "shared", np.concatenate([x.mean(1), x.mean(0)]), delta)
    g_h, g_w = sigmoid(conv(weights, "rows", f[:5])), sigmoid(conv(weights, "columns", f[5:]))
    local = delta(conv(weights, "local.2", delta(conv(weights, "local.0", x))))
    expected = [[x[i, j] * g_h[i] * g_w[j] * local[i, j] for j in range(7)] for i in range(5)]
    np.testing.assert_allclose(answer(module, x), expected, atol=1e-9)


@pytest.mark.parametrize("local", [True, False])
@pytest.mark.parametrize("name", PLAIN)
def test_attention_starts_by_changing_nothing_and_all_its_layers_learn(name, local):
    torch.manual_seed(0)
    module, x = CoordinateAttention(32, ACTIVATIONS[name], local), torch.randn(2, 32, 5, 7)
    y = module(x)
    torch.testing.assert_close(y, x, rtol=0.02, atol=0)
    y.square().sum().backward()
    assert [name for name, part in module.named_parameters() if not part.grad.any()] == []


def test_gsppf_follows_equations_9_and_10():
    module, weights = at_random(GroupedSppf(16))
    x, silu = np.random.default_rng(0).normal(size=(15, 17, 16)), PLAIN["silu"]

    def pooled(x, size):
        padded = np.pad(x, [(size // 2,) * 2] * 2 + [(0, 0)], constant_values=-np.inf)
        return np.lib.stride_tricks.sliding_window_view(padded, (size, size), (0, 1)).max((3, 4))

    def sppf(number, x):
        x = block(weights, f"pools.{number}.narrow", x, silu)
        pools = np.dstack([pooled(x, size) for size in (1, 5, 9, 13)])
        return block(weights, f"pools.{number}.merge", pools, silu)

    x1, x2, x3, x4 = np.dsplit(block(weights, "spread", x, silu), 4)
    y2 = sppf(0, x2)
    y3 = sppf(1, x3 + y2)
    y4 = sppf(2, x4 + y3)
    expected = block(weights, "merge", np.dstack([x1, y2, y3, y4]), silu)
    np.testing.assert_allclose(answer(module, x), expected, atol=1e-9)
