"""Gradients that a kernel sums, saved reductions, and each tensor's type."""

import lanewise
import lanewise.torch
import pytest
import torch
import torch.nn.functional as F
from references import assert_close
from test_gradients import assert_same_gradients, make_inputs
from torch.utils._python_dispatch import TorchDispatchMode

op = lanewise.torch.op


def rms_norm(x, weight):
    return F.rms_norm(x, weight.shape, weight, 1e-6)


def layer_norm(x, weight, bias):
    return F.layer_norm(x, weight.shape, weight, bias)


def after_adding(norm):
    return lambda x, residual, *rest: (norm(x + residual, *rest), x + residual)


ROWS, COLUMNS = (3, 5, 24), (24,)
LIBRARY = {
    "rms_norm": (rms_norm, [ROWS, COLUMNS]),
    "layer_norm": (layer_norm, [ROWS, COLUMNS, COLUMNS]),
    "add_rms_norm": (after_adding(rms_norm), [ROWS, ROWS, COLUMNS]),
    "add_layer_norm": (after_adding(layer_norm),
                       [ROWS, COLUMNS, COLUMNS, COLUMNS]),
    "softmax": (lambda x: x.softmax(-1), [ROWS]),
    "log_softmax": (lambda x: x.log_softmax(-1), [ROWS]),
}


@pytest.mark.parametrize("name", LIBRARY)
def test_the_first_call_and_later_ones_give_gradients(name, device):
    """The first goes through Python, and the others through C++."""
    reference, shapes = LIBRARY[name]
    for constant in None, None, len(shapes) - 1, None:
        inputs = make_inputs(shapes, device)
        if constant:
            inputs[constant].requires_grad_(False)
        assert_same_gradients(op(name), reference, inputs)


def test_one_op_serves_every_broadcast(device):
    made = op("expr", body="x * w + gain * b", scalars="gain", inputs="x,w,b")
    for shape in ROWS, COLUMNS, (3, 1, 24), (5, 1), (3, 1, 1), (), (1, 5, 24):
        assert_same_gradients(
            lambda *inputs: made(*inputs, gain=len(shape)),
            lambda x, w, b: x * w + len(shape) * b,
            make_inputs([ROWS, shape, shape], device))


class OpsSeen(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, function, types, arguments=(), named=None):
        if not function.is_view:
            self.calls.append((function.name(), arguments))
        return function(*arguments, **(named or {}))


def test_a_backward_pass_is_one_launch_on_saved_values(device):
    inputs = make_inputs([ROWS, ROWS, COLUMNS], device)
    results = op("add_rms_norm")(*inputs)
    given = [torch.randn_like(each) for each in results]
    with OpsSeen() as seen:
        dx, dresidual, dweight = torch.autograd.grad(results, inputs, given)
    [(name, arguments)] = seen.calls
    assert name == "lanewise::compute"
    assert set(arguments[1].split(";")[0].split()) == {
        "sum", "saved0", "weight", "dy", "dsum"}
    assert dx.data_ptr() == dresidual.data_ptr() and dweight.shape == COLUMNS


def test_a_result_may_go_unused(device):
    for used in 0, 1:
        assert_same_gradients(
            lambda *inputs: op("add_rms_norm")(*inputs)[used],
            lambda *inputs: after_adding(rms_norm)(*inputs)[used],
            make_inputs([ROWS, ROWS, COLUMNS], device))


def test_terms_are_not_rounded_before_they_are_summed(device):
    """In f16, the first two terms would overflow and the others vanish."""
    x = torch.tensor([[300.0], [-300]] + [[1e-4]] * 4096, device=device)
    x = x.half().expand(-1, 8)
    w = torch.ones(8, dtype=torch.half, device=device, requires_grad=True)
    y = op("expr", body="x * w")(x, w)
    for rows, expected in (slice(2), 0), (slice(2, None), 4096 * 1e-8):
        given = torch.zeros_like(x)
        given[rows] = x[rows].abs()
        [dw] = torch.autograd.grad(y, w, given, retain_graph=True)
        assert dw.tolist() == pytest.approx([expected] * 8, rel=0.01)


@pytest.mark.parametrize("shape", [(0, 24), (3, 0)])
def test_a_sum_of_nothing_is_zero(shape, device):
    for _ in range(2):
        x, weight = make_inputs([shape, shape[1:]], device)
        op("rms_norm")(x, weight).sum().backward()
        assert x.grad.shape == shape
        assert torch.equal(weight.grad, torch.zeros_like(weight))


def test_a_second_derivative_is_refused_through_a_saved_reduction(device):
    x, w = make_inputs([(3, 8), (3, 8)], device)
    y = op("expr", body="w * mean(x)")(w, x)
    [dw] = torch.autograd.grad(y.sum(), w, create_graph=True)
    with pytest.raises(lanewise.Error, match="no second derivative"):
        torch.autograd.grad(dw.sum(), x)


def test_weights_and_labels_keep_their_types(device):
    x = torch.randn(ROWS, device=device).bfloat16().requires_grad_()
    [weight] = make_inputs([COLUMNS], device)
    y = op("rms_norm")(x, weight)
    y.sum().backward()
    assert (y.dtype, x.grad.dtype) == (torch.bfloat16, torch.bfloat16)
    exact = weight.detach().double().requires_grad_()
    rms_norm(x.detach().double(), exact).sum().backward()
    assert_close(weight.grad, exact.grad, rtol=1e-4, atol=1e-4)
    for dtype in torch.int32, torch.int64:
        labels = torch.tensor([3, -100, 23], dtype=dtype, device=device)
        assert_same_gradients(
            lambda x: op("cross_entropy")(x, labels),
            lambda x: F.cross_entropy(x, labels.long(), reduction="none"),
            make_inputs([(3, 24)], device))


def test_an_expressions_inputs_keep_their_types(device):
    made = op("expr", body="mask * x * w")
    mask = torch.rand(ROWS, device=device) < 0.5
    x = torch.randn(ROWS, device=device).half()
    assert made(mask, x, x).dtype == torch.half
    assert_same_gradients(lambda w: made(mask, x, w),
                          lambda w: torch.where(mask, x * w, 0),
                          make_inputs([COLUMNS], device))
