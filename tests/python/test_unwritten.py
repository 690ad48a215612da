"""No result or gradient holds memory that a kernel did not write."""

import dataclasses

import lanewise
import lanewise.torch
import pytest
import torch
from lanewise.torch import _devices
from references import assert_close

op = lanewise.torch.op


@pytest.fixture(autouse=True)
def used_memory(monkeypatch):
    """Fills each new output with the bits of NaN."""
    find = _devices.find

    def find_used(device):
        found = find(device)

        def allocate_used(*layout):
            tensor = found.allocate(*layout)
            tensor.untyped_storage().fill_(255)
            return tensor
        return dataclasses.replace(found, allocate=allocate_used)
    monkeypatch.setattr(_devices, "find", find_used)


def scaled(x, w, g):
    return x.tanh() * w * g


@pytest.mark.parametrize("backend", [None, "aot_eager"])
@pytest.mark.parametrize("made, reference, shapes", [
    (op(scaled, experts=True, per_column="w", per_row="g"), scaled,
     [(2, 5, 16), (16,), (2, 5, 1)]),
    (op("relu", experts=True, bias=True), lambda x, bias: (x + bias).relu(),
     [(2, 5, 16), (16,)])], ids=["weight", "bias"])
def test_the_padding_of_experts_is_zero(made, reference, shapes, backend,
                                        device):
    counts = torch.tensor([1, 3], dtype=torch.int32, device=device)
    is_counted = (torch.arange(5, device=device) < counts[:, None])[..., None]
    names = [name for name in made.kernel.inputs if name != "counts"]

    def call(*inputs):
        return made(**dict(zip(names, inputs)), counts=counts)
    if backend:
        call = torch.compile(call, backend=backend, fullgraph=True)
    inputs = [torch.randn(shape, device=device, requires_grad=True)
              for shape in shapes]
    exact = [x.detach().double().requires_grad_() for x in inputs]
    y, expected = call(*inputs), reference(*exact) * is_counted
    above = torch.randn_like(y)
    for pair in zip([y, *torch.autograd.grad(y, inputs, above)],
                    [expected, *torch.autograd.grad(expected, exact, above)]):
        assert_close(*pair, rtol=1e-4, atol=1e-4)
    with torch.no_grad():
        for _ in range(2):
            assert torch.equal(call(*inputs), y)


def test_the_padding_of_scales_is_zero(device):
    counts = torch.tensor([0, 2], dtype=torch.int32, device=device)
    for result in op("silu", experts=True, quant="row")(
            torch.ones(2, 3, 8, device=device), counts):
        is_set = (result.float() != 0).any(-1)
        assert is_set.tolist() == [[False] * 3, [True, True, False]]


def test_channels_that_a_kernel_leaves_out_are_zero(device):
    text = lanewise.kernel("rope", head_dim=8, rotary_dim=4, dtype="f32",
                           in_place=False, cos_sin="tensors").ir
    partial = op(lanewise.Kernel.parse(text.replace(" whole", "")))
    q = torch.ones(3, 2, 8, device=device, requires_grad=True)
    y = partial(q, None, *torch.ones(2, 3, 4, device=device))
    y.sum().backward()
    assert not y[..., 4:].any() and not q.grad[..., 4:].any()


def test_rows_with_no_columns(device):
    x = torch.ones(3, 0, device=device)
    for made in (op("silu", quant="row"),
                 op("expr", body="sum(x) + 1")):
        with pytest.raises(lanewise.Error, match="for rows with no columns"):
            made(x)
    assert op("silu", quant="group")(x)[1].shape == (3, 0)
