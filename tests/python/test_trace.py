"""Python functions as kernels. The reference is PyTorch, in float64."""

import inspect
import math

import lanewise
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from transformers.activations import ACT2FN

STATELESS = [name for name in ACT2FN if not ACT2FN[name].state_dict()]


def assert_computes(function, *shapes, **keys):
    inputs = [3 * torch.randn(shape) for shape in shapes]
    k = lanewise.trace(function, dtype="f32", **keys)
    [result] = k.run("cpu", *inputs).values()
    expected = function(*(x.double() for x in inputs))
    torch.testing.assert_close(torch.from_numpy(result).double(),
                               expected.double(), rtol=2e-5, atol=2e-6)


@pytest.mark.parametrize("name", STATELESS)
def test_activations_of_transformers(name):
    assert_computes(ACT2FN[name], (8, 256))
    for target in ("gfx942", "wormhole", "blackhole"):
        report = lanewise.trace(ACT2FN[name]).check(target)
        assert report.passed, str(report)


@pytest.mark.parametrize("function", [
    torch.sigmoid, F.gelu, F.hardsigmoid, F.logsigmoid, F.softsign, F.selu,
    F.tanhshrink, torch.nn.CELU(2), torch.nn.ELU(0.5), torch.nn.Softplus(2, 3),
    torch.nn.Threshold(0.5, -2), torch.nn.Hardtanh(-2, 3), torch.nn.GLU(),
    torch.nn.LayerNorm(64, elementwise_affine=False), torch.special.expit,
    lambda x: 2 ** x - x ** 2 + x.abs() ** 0.5 + 1 / (1 + x.square()),
    lambda x: torch.where((x > 0) & ~(x > 2) | (x == 5), x.sin(), 0.25),
    lambda x: x.clamp(min=-1) + torch.clamp(x, max=2) + x.clip(0, 1),
    lambda x: (x > 0).float() * x.to(x.dtype) + x.masked_fill(x < 1, 3),
    lambda x: x.ceil() + x.sign() + (1 + x.abs()).log2(),
    lambda x: torch.tensor(2.0) * x + np.float32(3) * x - torch.tensor(1.) / x,
    lambda x: torch.sub(x, x.exp(), alpha=2).add(1).relu_().lerp(x, 0.25),
    lambda x: x / x.abs().amax(-1, keepdim=True) - x.mean(-1, keepdim=True),
    lambda x: F.rms_norm(x, (64,), eps=1e-3),
    lambda x: F.softmax(x, -1) + x.abs().sub_(1).amax(-1, True),
    lambda x: x.var(-1, correction=0, keepdim=True) * x.where(x > 0, x % 2),
    lambda x: ((x > 0) + (x > 1)) * x.round(),
    lambda x, scale=2: x * scale])
def test_torch_functions(function):
    assert_computes(function, (8, 64))


def test_a_change_in_place_reaches_other_names():
    def function(x):
        y = z = x * 2
        y += 1
        y **= 3
        F.relu(y, inplace=True)
        return z
    assert_computes(function, (4, 16))


def test_inputs_may_have_the_names_of_temporaries():
    assert_computes(lambda t0, t1, y: (t0 + 1) * t1 - y, *[(4, 8)] * 3)


def test_lanewise_and_numpy_functions_give_the_same_kernel():
    assert (lanewise.trace(lambda x: lanewise.where(x > 0, lanewise.exp(x), 1))
            == lanewise.trace(lambda x: np.where(x > 0, np.exp(x), 1))
            == lanewise.kernel("expr", body="x > 0 ? exp(x) : 1"))


def test_a_split_input_gives_the_librarys_kernel():
    def swiglu(hidden):
        gate, up = hidden.chunk(2, dim=-1)
        return F.silu(gate) * up
    assert (lanewise.trace(swiglu, name="silu_and_mul")
            == lanewise.kernel("silu_and_mul"))


def test_a_scalar_goes_where_pytorch_takes_a_number():
    def function(x, slope: float):
        return F.leaky_relu(x, slope).clamp(max=slope)
    x = torch.randn(2, 8)
    y = lanewise.trace(function, dtype="f32").run("cpu", x, slope=0.25)["y"]
    assert torch.equal(torch.from_numpy(y), function(x, 0.25))


def test_scalars_and_several_outputs():
    def function(x, gain: float, shift=1.5):
        return {"scaled": x * gain, "shifted": x + shift}
    k = lanewise.trace(function, scalars="shift", dtype="f32")
    results = k.run("cpu", np.ones((1, 2), np.float32), gain=3)
    assert {name: y.tolist() for name, y in results.items()} == {
        "scaled": [[3, 3]], "shifted": [[2.5, 2.5]]}


@pytest.mark.parametrize("function, message", [
    (lambda x: x if x > 0 else -x, "cannot branch on a value"),
    (lambda x: max(x, 0), "cannot branch on a value"),
    (lambda x: torch.cumsum(x, 0), "cumsum cannot be compiled"),
    (lambda x: F.softmax(x, 0), "dim=-1"),
    (lambda x: x if x.dtype == torch.half else -x, "cannot ask for its own"),
    (lambda x: x.var(-1, keepdim=True), "with a size"),
    (lambda x: x.shape[0], "shape cannot be compiled"),
    (lambda x: math.exp(x), "no Python number"),
    (lambda x: x[0], "cannot index"),
    (lambda x: x @ x, "no matrix product"),
    (lambda x: x.sum(0, keepdim=True), "dim=-1"),
    (lambda x: x.mean(-1), "keepdim=True"),
    (lambda x: x - x.max(-1), "no kernel has max"),
    (lambda x: x.to(torch.int8), "out_dtype"),
    (lambda x: torch.div(x, 2, rounding_mode="floor"), "div with these"),
    (lambda x: x * torch.ones(3), "make it an argument"),
    (lambda x: torch.nn.PReLU()(x), "learned state"),
    (lambda x: x + "1; y", "cannot compute with")])
def test_an_error_names_the_line(function, message):
    line = inspect.getsourcelines(function)[1]
    with pytest.raises(lanewise.Error,
                       match=f"test_trace.py:{line}: .*{message}"):
        lanewise.trace(function)
