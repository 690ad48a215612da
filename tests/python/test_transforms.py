"""Each of PyTorch's transforms gives the right derivative, or an error."""

import lanewise
import lanewise.torch
import pytest
import torch
import torch.nn.functional as F
from references import assert_close, rotate, table_of
from torch.autograd import forward_ad, functional

op = lanewise.torch.op
silu = op("silu")


class Module(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def decompose(function, x):
    exported = torch.export.export(Module(function), (x,))
    return exported.run_decompositions().module()


@pytest.mark.parametrize("second", [
    lambda f, x: functional.hessian(f, x),
    lambda f, x: functional.hvp(f, x, x),
    lambda f, x: functional.jvp(f, x, x),
    lambda f, x: (torch.autograd.grad(f(x), x, create_graph=True)[0] + x)
    .sum().backward()], ids=["hessian", "hvp", "jvp", "penalty"])
def test_a_second_derivative_raises(second, device):
    x = torch.zeros(2, device=device, requires_grad=True)
    with pytest.raises(lanewise.Error, match="silu has no second derivative"):
        second(lambda x: silu(x).sum(), x)


def test_a_first_derivative_may_keep_its_graph(device):
    x, w = (torch.randn(shape, device=device, requires_grad=True)
            for shape in [(3, 8), (8,)])
    y = op(lambda x, w: x * w)(x, w)
    dx, dw = torch.autograd.grad(y.sum(), (x, w), create_graph=True)
    assert_close(dx.mul_(2), 2 * w.double().expand(3, 8))
    assert_close(dw, x.double().sum(0))


def test_a_tangent_raises(device):
    x = torch.zeros(1, 4, device=device)
    leaf = x.clone().requires_grad_()
    calls = [silu, decompose(silu, x),
             torch.compile(lambda x: silu(x), backend="eager", fullgraph=True),
             lambda above: torch.autograd.grad(silu(leaf), leaf, above)]
    for call in calls:
        call(x)
        with forward_ad.dual_level():
            call(x)
            with pytest.raises(lanewise.Error, match="has a tangent"):
                call(forward_ad.make_dual(x, torch.ones_like(x)))


@pytest.mark.parametrize("transform", [
    lambda x: torch.vmap(silu)(x.expand(2, 4)),
    lambda x: torch.func.grad(lambda x: silu(x).sum())(x),
    lambda x: torch.func.jvp(silu, (x,), (x,)),
    lambda x: torch.func.functionalize(silu)(x),
    lambda x: functional.jacobian(silu, x, vectorize=True)],
    ids=["vmap", "grad", "jvp", "functionalize", "batched_gradients"])
def test_torch_func_is_refused(transform, device):
    x = torch.zeros(4, device=device)
    silu(x)
    with pytest.raises(lanewise.Error, match="does not run under vmap"):
        transform(x)


def assert_same_gradient(function, reference, x):
    x = x.requires_grad_()
    exact = x.detach().double().requires_grad_()
    y, expected = function(x), reference(exact)
    assert_close(y, expected, rtol=1e-4, atol=1e-4)
    assert_close(*torch.autograd.grad(y.sin().sum(), x),
                 *torch.autograd.grad(expected.sin().sum(), exact),
                 rtol=1e-4, atol=1e-4)


def test_the_gradient_of_a_decomposed_export(device):
    x = torch.randn(3, 2, 8, device=device)
    assert_same_gradient(decompose(lambda x: x + silu(x), x),
                         lambda x: x + F.silu(x), x.clone())
    rope = op("rope", head_dim=8)
    table = table_of(rope, 3, device)

    def in_place(x):
        return x + rope(x * 2, None, table, torch.arange(3, device=device))
    assert_same_gradient(decompose(in_place, x),
                         lambda x: x + rotate(2 * x, table), x.clone())


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_jit_trace(device):
    gated = op("expr", body="silu(x) * gain", scalars="gain")
    traced = torch.jit.trace(lambda x: gated(x, gain=3) + x,
                             torch.ones(2, 4, device=device))
    assert_same_gradient(traced, lambda x: F.silu(x) * 3 + x,
                         torch.randn(5, 3, 8, device=device))
    dropout = op("dropout")
    traced = torch.jit.trace(lambda x: dropout(x, offset=32),
                             torch.ones(8, device=device), check_trace=False)
    ones = torch.ones(256, device=device)
    assert not torch.equal(traced(ones), traced(ones))
