"""Every function's values and gradients, beside PyTorch's in float64."""

import math
import os
import signal
import subprocess
import sys

import lanewise
import lanewise.torch
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from lanewise import _core

ORDINARY = [0, 1, -1, 2, -2, 0.5, -0.5, 3, -3]


def cast(dtype):
    """Rounds, with the slope of 1 that PyTorch gives a cast."""
    return lambda x: x + (x.to(dtype).to(x.dtype) - x).detach()


def over_rows(reduce):
    return lambda x: reduce(x, -1, keepdim=True)


UNARY = {
    **{name: getattr(torch, name) for name in """abs cos erf erfc exp exp2
       expm1 floor log log1p neg relu round rsqrt sigmoid sin sqrt
       tanh""".split()},
    **{name: getattr(F, name) for name in """elu gelu hardswish leaky_relu mish
       silu softplus""".split()},
    "amax": over_rows(lambda x, *dim, **keys: x.abs().amax(*dim, **keys)),
    "gelu_tanh": lambda x: F.gelu(x, approximate="tanh"),
    "log_softmax": lambda x: x.log_softmax(-1),
    "logsumexp": over_rows(torch.logsumexp),
    "mean": over_rows(torch.mean),
    "quick_gelu": lambda x: x * torch.sigmoid(1.702 * x),
    "rcp": torch.reciprocal,
    "relu2": lambda x: torch.relu(x) ** 2,
    "round_to_bf16": cast(torch.bfloat16),
    "round_to_f16": cast(torch.float16),
    "row_max": over_rows(torch.amax),
    "row_min": over_rows(torch.amin),
    "sigmoid_via_exp2": torch.sigmoid,
    "softcap": lambda x: 50 * torch.tanh(x / 50),
    "softmax": lambda x: x.softmax(-1),
    "sum": over_rows(torch.sum),
    "tanh_via_exp2": torch.tanh,
    "var": lambda x: x.var(-1, correction=0, keepdim=True),
}
# At a tie, max and min follow relu and clamp, which give one side everything.
CASES = {
    **{f"{name}(x)": function for name, function in UNARY.items()},
    "clamp(x, -1, 2)": lambda x: x.clamp(-1, 2),
    "column() * x": lambda x: torch.arange(x.shape[-1]) * x,
    "detach(x) * x": lambda x: x.detach() * x,
    "fmod(x, 0.75)": lambda x: x.fmod(0.75),
    "remainder(x, -0.75)": lambda x: x.remainder(-0.75),
    "copysign(x, z)": torch.copysign,
    "div(x, z)": torch.div,
    "fma(x, z, x)": lambda x, z: x * z + x,
    "max(x, z)": lambda x, z: torch.where(x > z, x, z),
    "maxnum(x, z)": lambda x, z: torch.where(x > z, x, z),
    "min(x, z)": lambda x, z: torch.where(x <= z, x, z),
    "minnum(x, z)": lambda x, z: torch.where(x <= z, x, z),
    "mul(x, z)": torch.mul,
    "select(x < z, x * x, z)": lambda x, z: torch.where(x < z, x * x, z),
    "pow(x, z)": torch.pow,
    "pow(2, x)": lambda x: 2 ** x,
    "pow(0, x)": lambda x: torch.zeros_like(x) ** x,
    **{f"pow(x, {y})": lambda x, y=y: x ** y
       for y in (0, 1, 2, 3, -1, -2, 0.5, -0.5, 1.5, 0.3, -16, 21)},
}


def sample(count):
    """All pairs of the ordinary values, and seeded ones, in rows of 9."""
    grid = torch.cartesian_prod(*[torch.tensor(ORDINARY)] * 2).T
    pairs = torch.cat([grid, 2 * torch.randn(2, 16 * 9)], 1)
    return list(pairs.reshape(2, -1, 9).flip(0)[:count].contiguous())


def assert_close(got, wanted):
    torch.testing.assert_close(torch.as_tensor(got), wanted.float(),
                               rtol=4e-6, atol=1e-6, equal_nan=True)


def assert_matches(kernel, function, names):
    inputs = dict(zip(names, sample(len(names))))
    exact = [x.double().requires_grad_() for x in inputs.values()]
    y = function(*exact)
    dy = torch.rand(y.shape) + 0.5
    gradients = torch.autograd.grad(y, exact, dy.double())
    assert_close(kernel.run("cpu", **inputs)["y"], y.detach())
    backward = kernel.with_keys(backward=True)
    given = {**inputs, "dy": dy}
    results = backward.run("cpu", *[given[name] for name in backward.inputs])
    for name, gradient in zip(names, gradients):
        assert_close(results["d" + name], gradient)


def test_every_function_has_a_case():
    called = {body.split("(")[0] for body in CASES}
    assert set(_core.functions()) - called == {"dropout"}


@pytest.mark.parametrize("body", CASES)
def test_gradient_is_pytorchs(body):
    names = ["x", "z"] if ", z" in body else ["x"]
    kernel = lanewise.kernel("expr", body=body, dtype="f32")
    assert_matches(kernel, CASES[body], names)


IMPORTED = {
    **{f"%y = math.{name} %x : !t": getattr(torch, name)
       for name in ("floor", "ceil", "trunc", "log2", "log10")},
    "%y = math.roundeven %x : !t": torch.round,
    "%y = math.round %x : !t": lambda x: (x.abs() + 0.5).floor() * x.sign(),
    "%c = arith.constant dense<-1.0> : !t %d = arith.constant dense<2.0> : !t "
    "%y = math.clampf %x to [%c, %d] : !t": lambda x: x.clamp(-1, 2),
    "%c = arith.constant dense<1.5> : !t %y = math.powf %x, %c : !t":
        lambda x: x ** 1.5,
    "%h = arith.truncf %x : !t to tensor<25x9xf16> "
    "%y = arith.extf %h : tensor<25x9xf16> to !t": cast(torch.float16),
}


@pytest.mark.parametrize("ops", IMPORTED)
def test_imported_gradient_is_pytorchs(ops):
    kernel = lanewise.Kernel.parse(
        "!t = tensor<25x9xf32> "
        f"func.func @f(%x: !t) -> !t {{ {ops} return %y : !t }}")
    assert_matches(kernel, IMPORTED[ops], ["x"])


def test_power_has_its_slope_at_one():
    x = torch.tensor([[1., -1., 4.]], requires_grad=True)
    lanewise.torch.op(lambda x: x.abs() ** 1.5)(x).sum().backward()
    torch.testing.assert_close(x.grad, torch.tensor([[1.5, -1.5, 3.]]))


def test_learned_exponent_gets_nothing_from_a_base_of_zero():
    p = torch.tensor([3.], requires_grad=True)
    x = torch.tensor([[-1., 0., 2.]])
    lanewise.torch.op(lambda x, p: torch.relu(x) ** p)(x, p).sum().backward()
    torch.testing.assert_close(p.grad, torch.tensor([8 * math.log(2)]))


@pytest.mark.parametrize("function", [
    lambda x, w: x.mean(-1, keepdim=True),
    lambda x, w: (x + w).sum(-1, keepdim=True),
    lambda x, w: (x * w).sum(-1, keepdim=True),
    lambda x, w: x.floor() + w.floor()])
def test_gradient_that_reads_no_row_has_a_shape(function):
    x, w = torch.randn(3, 8, requires_grad=True), torch.randn(8)
    got, = torch.autograd.grad(lanewise.torch.op(function)(x, w).sum(), x)
    wanted, = torch.autograd.grad(function(x, w).sum(), x)
    torch.testing.assert_close(got, wanted)


@pytest.mark.parametrize("target", ["cpu", "gfx942", "sm_90", "wormhole"])
@pytest.mark.parametrize("name", ["sin", "cos"])
def test_wave_is_right_far_out_or_nan(name, target):
    # The last is the f32 that lies closest to a zero of the cosine.
    x = np.array([[1, 16384, 16384.002, 3e7, -1e6, 0.3, 1e30, -3.4e38,
                   float.fromhex("0x1.f37c8ap+95")]], np.float32)
    kernel = lanewise.kernel("expr", body=f"{name}(x)", dtype="f32")
    wanted = getattr(np, name)(x.astype(float))
    if target == "wormhole":
        wanted[abs(x) > 16384] = np.nan
    np.testing.assert_allclose(kernel.run(target, x=x)["y"], wanted,
                               rtol=1e-6, atol=2**-40)


def test_a_pass_rests_on_measured_results():
    report = lanewise.kernel("expr", body="pow(x, 1.5)").check("cpu")
    assert report.passed and report.max_ulp > 0.4
    assert not lanewise.kernel("expr", body="sqrt(-1 - x * x)").check(
        "cpu").passed


def test_flushing_subnormals_changes_no_byte():
    def outputs():
        kernel = lanewise.kernel("leaky_relu", slope=1e-40, dtype="f32")
        return kernel.ir, kernel.emit("asm", "gfx942"), kernel.run(
            "cpu", x=-np.ones((1, 4), np.float32))["y"].tobytes()

    usual = outputs()
    assert torch.set_flush_denormal(True)
    try:
        assert outputs() == usual
    finally:
        torch.set_flush_denormal(False)


@pytest.mark.parametrize("arguments", [
    ["-m", "lanewise", "check", "exp", "dtype=f32", "--target", "cpu",
     "--exhaustive"],
    ["-c", "import lanewise; lanewise.kernel('exp', dtype='f32')"
           ".check('cpu', exhaustive=True)"]], ids=["command", "python"])
def test_exhaustive_check_shows_progress_and_stops_at_ctrl_c(arguments):
    with subprocess.Popen(
            [sys.executable, *arguments], stderr=subprocess.PIPE,
            # A shell starts its background jobs with SIGINT ignored.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert b"0%, launch 1 of" in os.read(process.stderr.fileno(), 999)
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=30) == -signal.SIGINT
        finally:
            process.kill()
