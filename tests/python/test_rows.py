"""The kernels that reduce rows, beside PyTorch in float64."""

import lanewise
import lanewise.torch
import pytest
import torch
import torch.nn.functional as F

op = lanewise.torch.op
ROWS, WIDTH = (3, 13), 203
FULL, ROW = (*ROWS, WIDTH), (WIDTH,)
NAMES = {torch.float32: "f32", torch.bfloat16: "bf16", torch.float16: "f16"}


def rms_norm(x, weight=None):
    return F.rms_norm(x, ROW, weight, 1e-6)


def layer_norm(x, weight=None, bias=None):
    return F.layer_norm(x, ROW, weight, bias)


def after_sum(norm):
    return lambda x, residual, *rest: (norm(x + residual, *rest), x + residual)


def capped(x):
    return 5 * torch.tanh(x / 5)


CASES = {
    "rms_norm": ("rms_norm", {}, rms_norm, [FULL, ROW]),
    "gemma": ("rms_norm", {"weight": "plus_one"},
              lambda x, w: rms_norm(x, 1 + w), [FULL, ROW]),
    "layer_norm": ("layer_norm", {}, layer_norm, [FULL, ROW, ROW]),
    "no_weight": ("layer_norm", {"weight": "none"}, layer_norm, [FULL]),
    "add_rms_norm": ("add_rms_norm", {}, after_sum(rms_norm),
                     [FULL, FULL, ROW]),
    "add_layer_norm": ("add_layer_norm", {}, after_sum(layer_norm),
                       [FULL, FULL, ROW, ROW]),
    "softmax": ("softmax", {}, lambda x: x.softmax(-1), [FULL]),
    "log_softmax": ("log_softmax", {"softcap": 5},
                    lambda x: capped(x).log_softmax(-1), [FULL]),
    "spelled": ("expr", {"body": "e = exp(x - row_max(x)); e / sum(e)"},
                lambda x: x.softmax(-1), [FULL]),
    "statistics": (
        "expr", {"body": "x * var(x) + logsumexp(x) - detach(row_min(x))"},
        lambda x: x * x.var(-1, correction=0, keepdim=True)
        + x.logsumexp(-1, True) - x.amin(-1, True).detach(), [FULL]),
    "remainders": ("expr", {"body": "fmod(x, a) + 2 * remainder(x, a)"},
                   lambda x, a: x.fmod(a) + 2 * x.remainder(a), [FULL, FULL]),
}


def assert_near(got, wanted):
    """Within a unit in the last place, of the value or of a typical one."""
    tolerance = max(torch.finfo(got.dtype).eps, 2e-6)
    torch.testing.assert_close(
        got.double(), wanted, rtol=tolerance,
        atol=tolerance * wanted.square().mean().sqrt().item())


def assert_alike(ours, theirs, inputs):
    exact = [x.detach().double().requires_grad_() for x in inputs]
    got, wanted = ours(*inputs), theirs(*exact)
    if isinstance(got, torch.Tensor):
        got, wanted = [got], [wanted]
    weights = [torch.randn_like(y) for y in got]
    got = [*got, *torch.autograd.grad(got, inputs, weights)]
    wanted = [*wanted, *torch.autograd.grad(
        wanted, exact, [weight.double() for weight in weights])]
    for pair in zip(got, wanted, strict=True):
        assert_near(*pair)


def sample(shape, dtype, device):
    return (2 * torch.randn(shape, device=device)).to(dtype).requires_grad_()


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
@pytest.mark.parametrize("case", CASES)
def test_results_and_gradients(case, dtype, device):
    name, keys, reference, shapes = CASES[case]
    assert_alike(op(name, dtype=NAMES[dtype], **keys), reference,
                 [sample(shape, dtype, device) for shape in shapes])


def test_a_weight_may_have_another_type(device):
    inputs = [sample(FULL, torch.bfloat16, device),
              sample(ROW, torch.float32, device)]
    assert_alike(op("rms_norm", weight_dtype="f32"), rms_norm, inputs)


@pytest.mark.parametrize("dtype, keys", [
    (torch.float32, {}),
    (torch.bfloat16, {"label_smoothing": 0.1, "ignore_index": 7}),
    (torch.float16, {"softcap": 5}),
])
def test_cross_entropy(dtype, keys, device):
    ignored = keys.get("ignore_index", -100)
    labels = torch.randint(WIDTH, (39,), device=device)
    labels[::5] = ignored
    loss = op("cross_entropy", dtype=NAMES[dtype], **keys)
    assert_alike(
        lambda x: loss(x, labels),
        lambda x: F.cross_entropy(
            capped(x) if "softcap" in keys else x, labels, reduction="none",
            ignore_index=ignored,
            label_smoothing=keys.get("label_smoothing", 0.0)),
        [sample((39, WIDTH), dtype, device)])


def test_a_masked_logit_gets_no_share_and_no_gradient(device):
    x = sample(FULL, torch.bfloat16, device)
    is_masked = torch.arange(WIDTH, device=device) % 3 > 0
    assert_alike(
        lambda x: op("softmax")(x.masked_fill(is_masked, -torch.inf)),
        lambda x: x.masked_fill(is_masked, -torch.inf).softmax(-1), [x])


@pytest.mark.parametrize("norm", [
    lambda: op("rms_norm", dtype="f16"),
    lambda: op(lambda x, w: F.rms_norm(x, (256,), w, 1e-6), per_column="w"),
], ids=["library", "traced"])
def test_a_weights_gradient_is_rounded_once(norm, device):
    # The terms of dw pass the range of f16. Their sum, 16 * 2048, does not.
    x, dy = torch.zeros(2, 2, 256, dtype=torch.float16, device=device)
    x[:, 0] = 100
    dy[:, 0] = torch.tensor([8192, -6144])
    w = torch.ones(256, dtype=torch.float16, device=device, requires_grad=True)
    norm()(x, w).backward(dy)
    assert w.grad[0] == 32768
