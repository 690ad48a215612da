"""Ops on tensors of any layout. The references are PyTorch's, in float64."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import lanewise
import lanewise.torch
import pytest
import torch
import torch.nn.functional as F
from references import assert_close, rotate, swiglu, table_of

op = lanewise.torch.op


@pytest.mark.parametrize("dtype",
                         [torch.float32, torch.bfloat16, torch.float16])
@pytest.mark.parametrize(
    "shape", [(6,), (3, 6), (2, 3, 5, 130), (0, 8), (4, 0)]
)
def test_type_and_leading_dimensions_follow_the_tensor(dtype, shape, device):
    x = torch.randn(shape, dtype=dtype, device=device)
    for _ in range(2):
        y = op("silu_and_mul")(x)
        assert (y.dtype, y.device) == (dtype, x.device)
        assert_close(y, swiglu(x.double()))
        x = torch.randn_like(x)


@pytest.mark.parametrize("view", [
    lambda x: x[:, :, 3:19], lambda x: x[..., ::2], lambda x: x[:, 1:4],
    lambda x: x.transpose(0, 1), lambda x: x.transpose(1, 2),
    lambda x: x[:1, :1].expand(5, 3, -1), lambda x: x[..., :1].expand(4, 6, 8),
    lambda x: x[:, :1].expand(4, 3, -1), lambda x: x[::2, 2]])
def test_strided_and_expanded_inputs(view, device):
    for _ in range(2):
        x = view(torch.randn(4, 6, 32, device=device))
        assert_close(op("silu_and_mul")(x), swiglu(x.double()))


def test_a_tensor_of_no_dimensions(device):
    x = torch.tensor(0.5, device=device)
    assert_close(op("tanh")(x), x.double().tanh())


def test_arguments_in_order_or_by_name(device):
    gated = op("silu_and_mul", gating="tensors")
    for _ in range(2):
        a, b = torch.randn(2, 4, 8, device=device)
        for y in (gated(a, b), gated(a, up=b), gated(up=b, gate=a)):
            assert_close(y, F.silu(a.double()) * b)


def test_scalars_may_change_from_call_to_call(device):
    def scaled(x, gain: float):
        return x * gain
    x = torch.randn(4, 8, device=device)
    for gain in (2, 0.5, 2):
        assert torch.equal(op(scaled)(x, gain=gain), x * gain)
    held = torch.zeros((), device=device)
    for gain in (3, 4):
        y = op(scaled, device_scalars="gain")(x, gain=held.fill_(gain))
        assert torch.equal(y, x * gain)


def test_a_quantised_result_and_its_scale(device):
    x = torch.randn(2, 5, 512, dtype=torch.bfloat16, device=device)
    y, scale = op("silu_and_mul", quant="group", out_dtype="e4m3fn")(x)
    assert (y.dtype, scale.shape) == (torch.float8_e4m3fn, (2, 5, 2))
    exact = swiglu(x.double()).unflatten(-1, (2, 128))
    assert_close(scale, exact.abs().amax(-1) / 448, rtol=2**-11)
    assert_close(y.float().view_as(exact) * scale[..., None], exact,
                 rtol=2**-3, atol=1e-4)


@pytest.mark.parametrize("shapes", [
    [(2, 5, 8), (8,)], [(2, 5, 8), (2, 1, 8)], [(2, 5, 8), (2, 5, 1)],
    [(5, 1), (8,)], [(), (3, 8)]])
def test_a_functions_inputs_broadcast(shapes, device):
    def function(a, b):
        return torch.tanh(a) * b
    for _ in range(2):
        a, b = (torch.randn(shape, device=device) for shape in shapes)
        assert_close(op(function)(a, b), function(a.double(), b.double()))


def test_autocast_takes_the_wider_type(device):
    x = torch.randn(4, 8, device=device)
    bias, biased = torch.randn(8, device=device), op("relu", bias=True)
    with torch.autocast(device.type, torch.bfloat16):
        h = F.linear(x, torch.eye(8, device=device))
        assert op("relu")(h).dtype == torch.bfloat16
        assert torch.equal(biased(h, bias), F.relu(h + bias))
        assert op("relu", dtype="bf16")(x).dtype == torch.bfloat16
    with pytest.raises(lanewise.Error, match="'bias' has type f32"):
        biased(h, bias)


def two_views(rope, qkv, table, positions):
    rope(qkv[:, 0:4].view(3, 1, 4), qkv[:, 4:8], table, positions)
    return qkv + 0


def test_rope_in_place_on_two_views_of_one_tensor(device):
    rope = op("rope", head_dim=4)
    table = table_of(rope, 4, device)
    positions = torch.tensor([1, 2, 3], device=device)
    row = torch.tensor([1., 2, 3, 4], device=device)
    turned = rotate(row.expand(3, 1, 4), table[positions])[:, 0]
    results = [
        call(rope, row.repeat(3, 3), table, positions)
        for call in (two_views, torch.compile(two_views, fullgraph=True))
    ]
    assert_close(results[0], torch.cat([turned, turned, row.expand(3, 4)], 1))
    assert torch.equal(*results)


def test_in_place_on_strided_channels_and_without_k(device):
    rope = op("rope", head_dim=8)
    table = table_of(rope, 9, device)
    positions = torch.tensor([8, 0, 3], dtype=torch.int32, device=device)
    wide = torch.randn(3, 2, 16, device=device)
    before, q = wide.clone(), wide[..., ::2]
    assert rope(q, table=table, positions=positions) is q
    assert_close(q, rotate(before[..., ::2], table[positions]))
    assert torch.equal(wide[..., 1::2], before[..., 1::2])


@pytest.mark.parametrize("in_place", [True, False])
def test_a_position_past_the_table_gives_nan(in_place, device):
    rope = op("rope", head_dim=2, in_place=in_place)
    q = rope(torch.ones(3, 1, 2, device=device), None,
             table_of(rope, 4, device),
             torch.tensor([-1, 4, 3], device=device))
    assert (q[0] == 1).all() and q[1].isnan().all() and q[2].isfinite().all()


def test_the_layer_norm_of_a_constant_row_is_zero(device):
    x = torch.full((1, 4096), 1234.567, device=device)
    assert_close(op(lambda x: F.layer_norm(x, (4096,)))(x),
                 torch.zeros_like(x), atol=0.05)


def test_a_change_in_place_is_seen_by_autograd(device):
    rope = op("rope", head_dim=8)
    arguments = table_of(rope, 2, device), torch.arange(2, device=device)
    for _ in range(2):
        q = torch.randn(2, 1, 8, device=device)
        loss = (torch.ones_like(q, requires_grad=True) * q).sum()
        rope(q, None, *arguments)
        with pytest.raises(RuntimeError, match="modified by an inplace"):
            loss.backward()


def test_a_cache_write(device):
    rope = op("rope", head_dim=8, kv_cache="paged")
    q, k, v = torch.randn(3, 3, 2, 8, device=device)
    caches = torch.zeros(2, 2, 4, 2, 8, device=device)
    table = table_of(rope, 3, device)
    turned = rotate(k, table)
    rope(q, k, table, torch.arange(3, device=device), v, *caches,
         torch.tensor([5, -1, 0], device=device))
    expected = torch.zeros(2, 8, 2, 8, dtype=torch.float64, device=device)
    expected[:, [5, 0]] = torch.stack([turned, v])[:, [0, 2]]
    assert_close(caches.flatten(1, 2), expected)


def rope_with_cache():
    rope = op("rope", kv_cache="paged")
    q, k, v = torch.randn(3, 601, 8, 128)
    return rope(q, k, table_of(rope, 700, "cpu"), torch.randperm(601), v,
                *torch.zeros(2, 40, 16, 8, 128), torch.randperm(590))


def dropout_of_experts():
    counts = torch.randint(200, (9,), dtype=torch.int32)
    y = op("dropout", experts=True)(torch.randn(9, 200, 256), counts)
    return [rows[:count] for rows, count in zip(y, counts)]


@pytest.mark.parametrize("launch", [
    lambda: op("gelu", dropout=True, bias=True)(
        torch.randn(1001, 512), torch.randn(512), offset=5),
    lambda: op("silu", quant="mx", out_dtype="e2m1")(torch.randn(999, 512)),
    rope_with_cache, dropout_of_experts])
def test_threads_give_the_bits_of_one(launch):
    before, results = torch.get_num_threads(), []
    for threads in (1, 3):
        torch.set_num_threads(threads)
        torch.manual_seed(1)
        results.append(launch())
    torch.set_num_threads(before)
    torch.testing.assert_close(*results, rtol=0, atol=0)


def test_python_threads_share_an_op(device):
    inputs = [torch.randn(n % 5 + 1, 64, device=device) for n in range(64)]
    with ThreadPoolExecutor(4) as pool:
        for x, y in zip(inputs, pool.map(op("mish"), inputs)):
            assert_close(y, F.mish(x.double()))


def test_an_expression_over_two_tensors_of_heads(device):
    keys = dict(body="q * w / sum(q * q)", heads="q:k,y:z", width=8)
    q, k = (torch.randn(5, heads, 8, device=device) for heads in (3, 1))
    w = torch.randn(5, 8, device=device)
    for y, x in zip(op("expr", **keys)(q, k, w), (q.double(), k.double())):
        assert_close(y, x * w[:, None] / x.square().sum(-1, keepdim=True))
    for wrong, message in [({"width": None}, "heads needs a width"),
                           ({"heads": "q"}, "names of two tensors"),
                           ({"heads": "q:k,q:v"}, "in heads twice")]:
        with pytest.raises(lanewise.Error, match=message):
            op("expr", **keys | wrong)


def test_an_op_can_be_copied_and_pickled():
    made = op("expr", body="x * 3")
    assert made is copy.deepcopy(made) is pickle.loads(pickle.dumps(made))
    tripled = pickle.loads(pickle.dumps(op(lambda x: x * 3)))
    assert tripled(torch.ones(2)).tolist() == [3, 3]


X, BIAS = torch.ones(2, 4), torch.ones(4)


@pytest.mark.parametrize("arguments, named, message", [
    ((X.double(), BIAS), {}, "'x' has type torch.float64"),
    ((X.int(), BIAS), {}, "'x' has type torch.int32"),
    ((X, BIAS.half()), {}, "'bias' has type f16.*the key dtype"),
    ((X, BIAS[:3]), {}, r"'bias' has shape \[3\]"),
    ((X, BIAS.to("meta")), {}, "'bias' is on meta"),
    ((X.to_sparse(), BIAS), {}, "'x' must be strided"),
    ((X,), {}, "'bias' is missing"),
    ((X, [1, 2]), {}, "'bias' must be a tensor"),
    ((X, BIAS, 0.5), {}, "scalars go by name"),
    ((X, BIAS), {"x": X}, "'x' is given twice"),
    ((X, BIAS), {"q": 1}, "takes no 'q'"),
    ((X, BIAS), {"p": 1.5}, "invalid value '1.5' for p"),
    ((X, BIAS), {"p": X}, "'p' must be a Python float"),
    ((X, BIAS), {"column_offset": 3}, "column_offset.*multiple of 32")])
def test_an_error_names_the_argument(arguments, named, message):
    before = torch.get_rng_state()
    with pytest.raises(lanewise.Error, match=message):
        op("dropout", bias=True)(*arguments, **named)
    assert torch.equal(before, torch.get_rng_state())


def test_a_refused_launch_changes_nothing(device):
    rope = op("rope", head_dim=8)
    q, k = torch.ones(2, 3, 1, 8, device=device)
    table, positions = (
        table_of(rope, 4, device),
        torch.arange(3, device=device),
    )
    for wrong, message in [
        ((q, k[:2]), "'k' has shape"),
        ((q, k[:1].expand(3, 1, 8)), "'k' .* overlaps itself"),
    ]:
        with pytest.raises(lanewise.Error, match=message):
            rope(*wrong, table, positions)
    assert (q == 1).all() and (k == 1).all()


def test_a_promise_of_alignment_is_checked_on_each_call(device):
    aligned = op("relu", aligned=True)
    memory = torch.ones(65, device=device)
    aligned(memory[:64])
    with pytest.raises(lanewise.Error, match="data_x must be a multiple"):
        aligned(memory[1:])
