"""op(function) and op(module), beside eager PyTorch."""

import copy
import inspect
import pickle
import random
import subprocess
import sys

import lanewise
import lanewise.torch
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from eager import assert_agree, assert_as_eager, list_work
from lanewise.torch import _plan
from lanewise.torch._graph import site
from torch._dynamo.testing import CompileCounterWithBackend
from transformers.models.llama import modeling_llama as llama
from transformers.models.llama4 import modeling_llama4 as llama4

op = lanewise.torch.op
BF16 = torch.bfloat16


def rand(*shape, dtype=torch.float32, device="cpu"):
    return torch.randn(shape, device=device).to(dtype).requires_grad_()


def aliased_power(x):
    a = x + 1
    b = a
    b **= 2
    return a


def assigns_to_a_slice(x):
    y = x * 2
    y[..., :4] += x[..., 4:].exp()
    return y


def chunked(x, gate):
    a, b = (x + 1).chunk(2, -1)
    return F.silu(a) * b * gate


def interleaved(x, cos):
    even, odd = x.unflatten(-1, (-1, 2)).unbind(-1)
    return x * cos + torch.stack([-odd, even], -1).flatten(-2)


def fills_an_empty_tensor(x):
    y = torch.empty_like(x)
    y[..., 0::2], y[..., 1::2] = x[..., 1::2] * 2, x[..., 0::2].exp()
    return y


def adaptive_norm(x, modulation):
    scale, shift = modulation[:, None].chunk(2, -1)
    return F.layer_norm(x, x.shape[-1:]) * (1 + scale) + shift


def residual_norm(x, residual, weight):
    total = x + residual
    return total, F.rms_norm(total, (8,), weight, 1e-6)


ROWS = (2, 3, 8)
ONE_KERNEL = [
    (aliased_power, [ROWS]),
    (assigns_to_a_slice, [ROWS]),
    (chunked, [ROWS, (3, 1)]),
    (interleaved, [ROWS, (3, 8)]),
    (fills_an_empty_tensor, [ROWS]),
    (adaptive_norm, [ROWS, (2, 16)]),
    (residual_norm, [ROWS, ROWS, (8,)]),
    (lambda x: ((x > 0) + (x > 1)) * x, [ROWS]),
    (lambda x: (x > 0, x.where(x > 0, 0.5 * x)), [ROWS]),
    (lambda x: x + (x.round() - x).detach(), [ROWS]),
    (lambda x: (x.exp(), x.detach() * 2), [ROWS]),
    (lambda x, r: x.float() + r.float(), [ROWS, ROWS]),
    (lambda x, g: x * g.sum(-1, keepdim=True), [ROWS, (3, 1)]),
    (lambda x, w: x * w.unsqueeze(-1) / x.shape[-1], [ROWS, (2, 3)]),
    (lambda x: (x - x.mean(-1, True)) / x.var(-1, keepdim=True), [ROWS]),
    (lambda x: x / x.norm(dim=-1, keepdim=True), [ROWS]),
    (lambda x: x.std(-1), [ROWS]),
    (lambda x: x * (x > 1).any(-1, True) + (x > -1).all(-1, True), [ROWS]),
    (lambda x: F.softmax(x * 2, -1, dtype=torch.float32).type_as(x), [ROWS]),
    (lambda x: x - x.logsumexp(-1, keepdim=True), [ROWS]),
    (lambda x: torch.cat([x.sin(), x.cos()], -1), [ROWS]),
    (lambda x: x[:, 1:, 2:7] * x[:, :-1, 1:6], [ROWS]),
    (lambda x: F.normalize(x.view(2, 3, 2, 4), dim=-1).flatten(2), [ROWS]),
    (lambda x, y: (x * 2).transpose(0, 1) + y, [ROWS, (3, 2, 8)]),
]


@pytest.mark.parametrize("dtype", [
    torch.float32, pytest.param(BF16, marks=pytest.mark.long)])
@pytest.mark.parametrize("function, shapes", ONE_KERNEL)
def test_a_function_is_one_kernel(function, shapes, dtype, device):
    inputs = [rand(*shape, dtype=dtype, device=device) for shape in shapes]
    assert_as_eager(op(function), function, *inputs)
    assert list_work(lambda: op(function)(*inputs)) == ["lanewise"]
    with torch.no_grad():
        assert_as_eager(op(function), function, *inputs)


class Scaled(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x.sign()

    @staticmethod
    def backward(ctx, above):
        return 3 * above


def straight_through(x):
    with torch.no_grad():
        step = torch.floor(x) - x
    return x + step


def clamps_unseen(x):
    y = x * 2
    with torch.no_grad():
        y.clamp_(-1, 1)
    return y + 1


def hooked(x):
    y = x.exp()
    y.register_hook(lambda above: -above)
    return y * 2


def assigns_to_a_row(x):
    y = x * 2
    y[:, 1] = y[:, 2]
    return y


def frozen_batch_norm(x):
    statistic = x[0, :, 0].detach()
    return F.batch_norm(x, statistic, statistic.abs() + 1)


@pytest.mark.parametrize("function", [
    lambda x: Scaled.apply(x * 2) + x, straight_through, clamps_unseen, hooked,
    lambda x: x.data * x, lambda x: x.softmax(0), lambda x: x.cumsum(-1) * x,
    lambda x: (x @ x.mT).relu(), assigns_to_a_row, frozen_batch_norm,
    lambda x: torch.cat([x[..., :2] * 2, x[..., 2:]], -1), lambda x: x.sum(),
    lambda x: x * torch.arange(8) + torch.tensor(2.0), lambda x: x,
    lambda x: x.double().exp(), lambda x: (x * 9).long() * 2**40 + 1])
def test_what_no_kernel_has_is_still_eagers(function):
    assert_as_eager(op(function), function, rand(*ROWS))


def test_an_argument_changes_in_place():
    def function(x, y):
        x.mul_(2)
        return x + y
    assert_as_eager(op(function), function, torch.randn(3, 8), rand(3, 8))


@pytest.mark.parametrize("function, x", [
    (lambda x: torch.maximum(x, torch.zeros_like(x)), [0., 1., -1.]),
    (lambda x: torch.minimum(x, x.flip(-1)), [2., 1., 2.]),
    (lambda x: x.amax(-1) + x.amin(-1), [2., 2., -1.]),
    (lambda x: x.norm(dim=-1) + x.std(-1), [0., 0., 0.]),
    (lambda x: F.hardtanh(x) + x.clamp(-1, 1) + x.abs(), [1., 0., -1.]),
    (torch.round, [0.5, 1.5, 2.5, -2.5])])
def test_ties_and_corners(function, x):
    assert_as_eager(op(function), function, torch.tensor([x]).requires_grad_())


def test_types_are_eagers():
    def clipped(x, y):
        x = x + y
        return x.clip(-65504, 65504) if x.dtype == torch.float16 else x
    for dtype in (torch.float16, torch.float32):
        large = torch.full((2,), 4e4, dtype=dtype)
        assert torch.equal(op(clipped)(large, large), clipped(large, large))
    x, one = torch.tensor([256., 0.1]).to(BF16), torch.ones(2, dtype=BF16)
    for exact in (lambda x, r: x.float() + r, lambda x, r: (x + r).float() * 2,
                  lambda x, r: (x + r > 256) | (x == 0.1),
                  lambda x, r: x * (r > 0).long() * torch.tensor(2).double()):
        torch.testing.assert_close(op(exact)(x, one), exact(x, one), rtol=0,
                                   atol=0)


def test_a_cast_to_fp8_ends_a_kernel():
    def quantise(x):
        return (x * 2).to(torch.float8_e4m3fn)
    x = torch.tensor([0.3, -100, 224, 232, 233, -1e9, torch.inf, torch.nan])
    assert_agree(op(quantise)(x).float(), quantise(x).float(), tolerance=1e-9)


@pytest.mark.parametrize("smoothing", [0, 0.2])
def test_cross_entropy_is_the_librarys(smoothing):
    def loss(x, labels):
        return F.cross_entropy(x.float().view(-1, 8), labels, reduction="none",
                               label_smoothing=smoothing)
    given = rand(*ROWS, dtype=BF16), torch.tensor([0, 7, -100, 2, 2, 5])
    assert_as_eager(op(loss), loss, *given)
    assert list_work(lambda: op(loss)(*given)) == ["lanewise"]


@pytest.mark.parametrize("function, work", [
    (lambda x: F.dropout(x * 2, 0.25), ["randint", "lanewise"]),
    (lambda x: F.dropout(x * 2, 0.25, inplace=True), ["randint", "lanewise"]),
    (lambda x: (y := F.dropout(x, 0.25)) + y, ["randint", "lanewise"]),
    # A kernel on halves would draw the mask in two places.
    (lambda x: torch.cat(F.dropout(x * 2, 0.25).chunk(2, -1), -1) * 1,
     ["lanewise", "empty_like", "bernoulli", "lanewise"])])
def test_dropout_is_fused(function, work, device):
    x = torch.ones(64, 64, device=device, requires_grad=True)
    y = op(function)(x)
    assert_agree(y.unique(), torch.tensor([0, 2 / 0.75], device=device))
    assert abs((y == 0).float().mean() - 0.25) < 0.03
    assert_agree(torch.autograd.grad(y.sum(), x), [y])
    assert list_work(lambda: op(function)(x)) == work
    with torch.no_grad():
        assert not torch.equal(op(function)(x), op(function)(x))


def test_autocast_is_part_of_the_function():
    module = torch.nn.Sequential(torch.nn.Linear(8, 8), torch.nn.GELU())
    made = op(module)
    for is_on in (False, True):
        with torch.autocast("cpu", BF16, enabled=is_on):
            assert_as_eager(made, module, rand(*ROWS))


def test_the_norm_and_rope_of_transformers(device):
    norm = llama.LlamaRMSNorm(16).to(device, BF16)
    torch.nn.init.normal_(norm.weight)
    q, k = (rand(2, 5, heads, 16, dtype=BF16, device=device).transpose(1, 2)
            for heads in (4, 2))
    cos, sin = torch.randn(2, 1, 5, 16, dtype=BF16, device=device)
    turns = torch.randn(1, 5, 8, dtype=torch.complex64, device=device)
    for function, inputs in [
            (norm, [q]), (llama.apply_rotary_pos_emb, [q, k, cos, sin]),
            (llama.apply_rotary_pos_emb,
             [q.contiguous(), k.contiguous(), cos, sin]),
            (llama.apply_rotary_pos_emb,
             [q[:, :, :1], k[:, :, :1], cos[:, :1], sin[:, :1]]),
            (llama4.apply_rotary_emb,
             [q.transpose(1, 2), k.transpose(1, 2), turns])]:
        assert_as_eager(op(function), function, *inputs)
        assert list_work(lambda: op(function)(*inputs)) == ["lanewise"]


@pytest.fixture
def traces(monkeypatch):
    """Gets an entry for each plan that is made."""
    found, make = [], _plan.Planner.make
    monkeypatch.setattr(_plan.Planner, "make", lambda *given, **named: (
        found.append(given), make(*given, **named))[1])
    return found


def test_sizes_and_numbers_change_without_a_trace(traces):
    def function(x, gain, shift=1):
        a, b = x.chunk(2, -1)
        return a * b * gain / x.shape[-1] + shift
    made = op(function)
    for step in range(6):
        assert_as_eager(made, function, rand(3 + step, 20 + 2 * step),
                        step + 0.5, named={"shift": 100 + step})
    assert len(traces) == 2


def test_a_repeated_call_replays_its_launch(monkeypatch, device):
    def function(x, weight, gain):
        a, b = x.chunk(2, -1)
        return torch.cat([a.softmax(-1) * weight, b[:, 1:] * gain], -1)
    made, slow, run = op(function), [], site.run
    monkeypatch.setattr(site, "run", lambda *given: slow.append(run(*given)))

    def count_slow_launches(x, gain):
        before, weight = len(slow), torch.randn(x.shape[1] // 2, device=device)
        assert_agree(made(x, weight, gain), function(x, weight, gain))
        return len(slow) - before
    data = torch.randn(9, 64, device=device)
    for cut in [lambda x: x[:3, :32], lambda x: x[:4, :32],
                lambda x: x[:4, :16], lambda x: x[:8:2, :32:2]]:
        assert count_slow_launches(cut(data), 0.5)
        # Neither the address, even a misaligned one, nor a scalar is recorded.
        assert not count_slow_launches(cut(data[1:, 1:]), -3.0)
        assert count_slow_launches(cut(data)._neg_view(), 0.5)
    assert list_work(lambda: made(data[:3, :32], data[0, :16], 0.5))


def test_a_number_too_large_for_f32():
    def function(x, gain):
        return torch.sigmoid(x * gain)
    assert_as_eager(op(function), function, torch.randn(4, 8), 1e300)


def test_a_norm_keeps_the_sum_and_not_its_terms():
    def function(x, residual):
        total = x + residual
        return F.rms_norm(total, total.shape[-1:]), total
    inputs, kept = [rand(4, 8), rand(4, 8)], []
    for given in inputs, [rand(2, 1, 8), rand(2, 3, 8).detach()]:
        assert_as_eager(op(function), function, *given)
    with torch.autograd.graph.saved_tensors_hooks(kept.append, print):
        total = op(function)(*inputs)[1]
    assert [each.data_ptr() for each in kept if each.numel() > 4] == [
        total.data_ptr()]


def test_a_branch_on_a_size_or_a_number_is_followed():
    def function(x, gain):
        return (x * 2 if x.shape[0] > 4 else x + 1) * (gain if gain > 1 else 3)
    made = op(function)
    for rows, gain in [(2, 2.), (3, .5), (9, 4.), (1, 5.), (4, 0.), (6, .5)]:
        assert_as_eager(made, function, rand(rows, 8), gain)


def test_an_op_follows_its_module():
    module = torch.nn.Sequential(torch.nn.LayerNorm(8), torch.nn.LeakyReLU(),
                                 torch.nn.AlphaDropout())
    made = op(module)
    for change in [
            module.train, module.eval, lambda: module[0].bias.data.add_(1),
            lambda: setattr(module[0], "weight", torch.nn.Parameter(rand(8))),
            lambda: setattr(module[1], "negative_slope", 0.5),
            lambda: module.append(torch.nn.Tanh()),
            lambda: module[1].register_forward_hook(lambda _, x, y: y + 1)]:
        change()
        assert_as_eager(made, module, rand(*ROWS))


def test_an_op_follows_its_closure():
    scale, table = 2, {"shift": torch.ones(8)}

    def function(x):
        return x * scale + table["shift"]
    made = op(function)
    for scale in (2, 3):
        table["shift"] = torch.randn(8)
        assert_as_eager(made, function, rand(*ROWS))


def test_a_module_may_change_its_state():
    class Running(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.calls, self.total = 0, torch.nn.Buffer(torch.zeros(8))

        def forward(self, x):
            self.calls += 1
            self.total += x.sum(0)
            return x * self.calls + self.total
    ours, theirs, x = Running(), Running(), torch.randn(3, 8)
    made = op(ours)
    for _ in range(3):
        assert_agree((made(x), ours.total), (theirs(x), theirs.total))


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_jit_trace():
    made = op(chunked)
    traced = torch.jit.trace(lambda x, gate: made(x, gate),
                             (torch.ones(2, 8), torch.ones(4)))
    assert_as_eager(traced, chunked, rand(5, 8), rand(4))


def test_copies_and_pickles():
    module, x = torch.nn.LayerNorm(8), rand(*ROWS)
    expected = module(x)
    copies = copy.deepcopy(op(module)), pickle.loads(pickle.dumps(op(module)))
    module.weight.data.zero_()
    for copied in copies:
        assert_agree(copied(x), expected)


def test_functions_of_lanewise_and_numpy_and_keys():
    x = torch.randn(3, 8)
    assert_agree(op(lambda x: lanewise.silu(x) * x.cos())(x),
                 F.silu(x) * x.cos())
    assert_agree(op(lambda x: np.tanh(x))(x), x.tanh())
    assert_agree(op(torch.exp, residual=True)(x, x), x.exp() + x)
    dropped = op(lambda x: F.dropout(x, 0.5))
    assert torch.equal(dropped(x, seed=3), op("dropout")(x, seed=3))


@pytest.mark.parametrize("function, message", [
    (lambda x: x if x.sum() > 0 else -x, "cannot branch on a value"),
    (lambda x: x * x.max().item(), "cannot branch on a value"),
    (lambda x: x[x > 0], "cannot branch on a value"),
    (lambda x: x + x[:, :3], "broadcast")])
def test_an_error_names_the_line(function, message):
    line = inspect.getsourcelines(function)[1]
    with pytest.raises(lanewise.Error,
                       match=f"test_function_ops.py:{line}: .*{message}"):
        op(function)(rand(3, 8))


@pytest.mark.parametrize("made", [
    op(lambda x, gain: x * gain, scalars="gain"),
    op("expr", body="x * gain", scalars="gain")], ids=["function", "library"])
def test_a_changing_scalar_compiles_no_graph(made):
    counter = CompileCounterWithBackend("aot_eager")
    step = torch.compile(lambda x, gain: made(x, gain=gain), backend=counter,
                         fullgraph=True)
    for gain in (0.5, 1.5, 2.5, 3.5):
        assert_as_eager(step, lambda x, gain: x * gain, rand(2, 4), gain)
    assert counter.frame_count == 2


def test_an_export_loads_in_another_process(tmp_path):
    silu, scaled = op("silu"), op(lambda x, gain: x.tanh() * gain)

    class Model(torch.nn.Module):
        def forward(self, x):
            return scaled(silu(x), 2.0)
    for strict in (False, True):
        exported = torch.export.export(Model(), (torch.zeros(2, 4),),
                                       strict=strict)
        assert "lanewise" in str(exported.graph)
        torch.export.save(exported, tmp_path / f"{strict}.pt2")
    subprocess.run([sys.executable, "-c", """if True:
        import lanewise.torch, torch
        x = torch.randn(2, 4)
        for name in ("False.pt2", "True.pt2"):
            torch.testing.assert_close(torch.export.load(name).module()(x),
                                       2 * torch.nn.functional.silu(x).tanh())
        """], check=True, cwd=tmp_path)


def random_function(seed):
    """Steps that keep the shape [2, 4, 8], each on any earlier values."""
    def in_place(a, b):
        a = a.clone()
        a[:, 1:3].mul_(b[:, :2])
        return a
    steps = [
        torch.add, torch.mul, torch.maximum, in_place,
        lambda a, b: torch.where(a > b, a.tanh(), b),
        lambda a, b: F.silu(a) * b[0], lambda a, b: a - b[..., 2:3],
        lambda a, b: a.softmax(-1) + b, lambda a, b: a.softmax(1) * b,
        lambda a, b: F.layer_norm(a, (8,), b[0, 0]),
        lambda a, b: a * b.mean(1, keepdim=True),
        lambda a, b: a + b.sum((0, 1)), lambda a, b: a.detach() * b,
        lambda a, b: torch.cat([-a[..., 4:], b[..., :4]], -1),
        lambda a, b: torch.cat([a[..., :2], b[..., 2:]], -1),
        lambda a, b: torch.cat([a[:, 1:], b[:, :1]], 1),
        lambda a, b: torch.stack([a[..., 1::2], b[..., ::2]], -1).flatten(-2),
        lambda a, b: a.reshape(4, 2, 8).transpose(0, 1) + b,
        lambda a, b: a.reshape(2, 8, 4).mT * b,
        lambda a, b: F.normalize(a.reshape(2, 8, 4), dim=-1).reshape_as(b),
        lambda a, b: a * b[..., :4].repeat_interleave(2, -1),
        lambda a, b: a @ b.mT @ a / 8, lambda a, b: a.cumsum(1) - b]
    rng = random.Random(seed)
    program = [(rng.choice(steps), rng.randrange(place), rng.randrange(place))
               for place in range(2, 9)]

    def function(*values):
        for step, first, second in program:
            values += (
                step(values[max(first, len(values) - 2)], values[second]),
            )
        return values[-1], values[-2]
    return function


@pytest.mark.parametrize("seed", [
    pytest.param(seed, marks=[pytest.mark.long] * (seed > 1))
    for seed in range(40)])
def test_random_functions(seed, device):
    function = random_function(seed)
    inputs = [rand(2, 4, 8, device=device) for _ in range(2)]
    for ours in (op(function), torch.compile(function, backend="lanewise")):
        assert_as_eager(ours, function, *inputs, tolerance=1e-3)
