"""Autograd, opcheck and torch.compile, beside plain PyTorch."""

import lanewise
import lanewise.torch
import pytest
import torch
import torch.nn.functional as F
from references import assert_close, rms_norm, rotate, swiglu, table_of, turn

op = lanewise.torch.op


def modulate(x, scale, shift):
    return F.layer_norm(x, (16,)) * (1 + scale) + shift


def residual_norm(x, residual, weight):
    total = x + residual
    return total, rms_norm(total, weight)


def normed_rope(q, k, q_weight, k_weight, cos, sin):
    return tuple(turn(rms_norm(x, weight), cos[:, None], sin[:, None])
                 for x, weight in [(q, q_weight), (k, k_weight)])


def both(function):
    return op(function), function


NORMED_ROPE = op("rope", head_dim=16, qk_norm="rms", in_place=False,
                 cos_sin="tensors")
CASES = {
    "swiglu": (op("silu_and_mul"), swiglu, [(2, 3, 16)]),
    "bias": (op("gelu_and_mul", bias=True),
             lambda x, b: F.gelu((x + b)[..., :8]) * (x + b)[..., 8:],
             [(2, 3, 16), (16,)]),
    "modulate": (*both(modulate), [(2, 3, 16), (2, 1, 16), (16,)]),
    "two_outputs": (*both(residual_norm), [(5, 16), (5, 16), (16,)]),
    "per_row": (*both(lambda x, g: x.tanh() * g), [(2, 3, 16), (2, 3, 1)]),
    "declared": (op("expr", body="x * w * g", per_column="w", per_row="g"),
                 lambda x, w, g: x * w * g[..., None], [(3, 16), (16,), (3,)]),
    "outer_sum": (*both(lambda a, b: (a * b).sum(-1, keepdim=True)),
                  [(16,), (2, 3, 1)]),
    "constant": (*both(lambda x: x.floor()), [(3, 16)]),
    "unused": (*both(lambda x, z: x * 2), [(3, 16), (3, 16)]),
    "rope": (NORMED_ROPE, normed_rope,
             [(5, 4, 16), (5, 2, 16), (16,), (16,), (5, 16), (5, 16)]),
    "batched_rope": (op(NORMED_ROPE.kernel, batched=True), normed_rope,
                     [(2, 4, 5, 16), (2, 2, 5, 16), (16,), (16,), (1, 5, 16),
                      (1, 5, 16)]),
}


def make_inputs(shapes, device):
    return [torch.randn(shape, device=device, requires_grad=True)
            for shape in shapes]


def results_and_gradients(function, inputs):
    results = function(*inputs)
    results = results if isinstance(results, tuple) else (results,)
    loss = sum(y.sin().sum() for y in results)
    wanted = [x for x in inputs if x.requires_grad]
    return *results, *torch.autograd.grad(loss, wanted, materialize_grads=True)


def assert_same_gradients(function, reference, inputs):
    exact = [
        x.detach().double().requires_grad_(x.requires_grad) for x in inputs
    ]
    for pair in zip(results_and_gradients(function, inputs),
                    results_and_gradients(reference, exact), strict=True):
        assert_close(*pair, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("case", CASES)
def test_gradients(case, device):
    function, reference, shapes = CASES[case]
    assert_same_gradients(function, reference, make_inputs(shapes, device))


@pytest.mark.parametrize("case", ["bias", "modulate", "rope", "outer_sum"])
def test_each_input_alone_may_need_a_gradient(case, device):
    function, reference, shapes = CASES[case]
    for wanted in range(len(shapes)):
        inputs = [x.requires_grad_(index == wanted)
                  for index, x in enumerate(make_inputs(shapes, device))]
        assert_same_gradients(function, reference, inputs)


def test_gradients_of_a_kernel_from_linalg(inputs_folder, device):
    assert_same_gradients(op(inputs_folder / "modulate.mlir"),
                          lambda x, scale: x * scale[:, None],
                          make_inputs([(2, 3, 8), (2, 8)], device))


def test_gradients_through_rope_in_place(device):
    rope = op("rope", head_dim=8)
    table, positions = (
        table_of(rope, 3, device),
        torch.arange(3, device=device),
    )

    def packed(qk):
        qk = qk * 2
        rope(qk[:, :2], qk[:, 2:], table, positions)
        return qk
    for function in (packed, torch.compile(packed, fullgraph=True)):
        assert_same_gradients(function, lambda qk: rotate(2 * qk, table),
                              make_inputs([(3, 3, 8)], device))


def test_no_gradient_is_dropped_in_silence(device):
    [x] = make_inputs([(3, 1, 128)], device)
    y, scale = op("silu", quant="row")(x)
    with pytest.raises(lanewise.Error, match="silu has no gradient: .*e4m3fn"):
        scale.sum().backward()
    rope = op("rope", in_place=False)
    table = table_of(rope, 3, device).requires_grad_()
    y = rope(x, None, table, torch.arange(3, device=device))
    with pytest.raises(lanewise.Error, match="'table' requires a gradient"):
        y.sum().backward()
    cached = op("rope", kv_cache="paged")
    q, k = (torch.ones_like(x) for _ in range(2))
    keys, values = (x.new_zeros(1, 3, 1, 128) for _ in range(2))
    places = torch.arange(3, device=device)
    cached(q, k, table.detach(), places, x, keys, values, places)
    assert torch.equal(values[0], x)
    with pytest.raises(lanewise.Error, match="rope has no gradient"):
        (values.sum() + x.sum()).backward()


@pytest.mark.parametrize("case", ["swiglu", "bias", "modulate", "two_outputs",
                                  "per_row", "rope"])
def test_opcheck(case, device):
    function, _, shapes = CASES[case]
    torch.library.opcheck(function, make_inputs(shapes, device))


def test_opcheck_of_other_kinds(device):
    x = torch.randn(3, 2, 256, device=device)
    torch.library.opcheck(
        op("silu_and_mul", quant="row", out_dtype="int8"), [x]
    )
    torch.library.opcheck(op("silu_and_mul", quant="group"), [x])
    for scalars in ({"p": 0.25}, {"seed": 3, "offset": 64}):
        torch.library.opcheck(op("dropout"), make_inputs([(3, 64)], device),
                              scalars)
    rope = op("rope", head_dim=256)
    torch.library.opcheck(rope, [x, x.clone(), table_of(rope, 3, device),
                                 torch.arange(3, device=device)])


def compile_counting(function):
    graphs = []

    def backend(graph, inputs):
        graphs.append(graph)
        return torch._inductor.compile(graph, inputs)
    return torch.compile(function, backend=backend, fullgraph=True,
                         dynamic=True), graphs


def test_one_graph_serves_all_shapes(device):
    fused = op("silu_and_mul", quant="group", out_dtype="int8")
    compiled, graphs = compile_counting(lambda x: fused(x * 2))
    for shape in [(2, 3, 512), (5, 7, 1000), (4, 2, 260)]:
        x = torch.randn(shape, device=device)
        torch.testing.assert_close(compiled(x), fused(x * 2), rtol=0, atol=0)
    assert len(graphs) == 1


@pytest.mark.parametrize("case", ["bias", "modulate", "rope"])
def test_compiled_gradients(case, device):
    function, reference, shapes = CASES[case]
    compiled = torch.compile(lambda *inputs: function(*inputs), fullgraph=True,
                             dynamic=True)
    assert_same_gradients(compiled, reference, make_inputs(shapes, device))


def test_an_exported_graph_runs(device):
    class Block(torch.nn.Module):
        def forward(self, x):
            return CASES["swiglu"][0](x)
    x = torch.randn(3, 8, device=device)
    exported = torch.export.export(Block(), (x,)).module()
    assert_close(exported(x + 1), swiglu(x.double() + 1))
