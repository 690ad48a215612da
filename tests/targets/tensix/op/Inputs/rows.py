"""Reductions along rows. Usage, with a real ttnn: rows.py CHIP [REGEX]."""

import torch
import torch.nn.functional as F
import ttnn

from harness import (
    IS_CURRENT, Kernel, assert_same, compare_rope, cores, device, get,
    launches, main, gathers, needs, needs_wide_cells, put, random, sharded)


def assert_close(result, expected):
    """To a step of bf16, at the size of a hundredth of the row or more."""
    expected = expected.double()
    scale = expected.abs().maximum(expected.abs().amax(-1, keepdim=True) / 100)
    assert ((get(result) - expected).abs() <= scale / 128).all()


def test_norms():
    rms, layer = Kernel("rms_norm"), Kernel("add_layer_norm")
    # A core takes several rows of tiles of the first.
    for shape, options in (((2, 70, 320), {"cores": cores(2, 1)}),
                           ((3, 45), {}), ((40, 7), {})):
        x, weight = random(*shape), random(shape[-1])
        with launches() as programs:
            y, = rms.compare({"x": x, "weight": weight}, options=options)
            layer.compare({"x": x, "residual": random(*shape),
                           "weight": weight, "bias": random(shape[-1])},
                          options=options)
        assert not gathers(programs)
        assert_close(y, F.rms_norm(x.double(), shape[-1:], weight.double(),
                                   1e-6))


def test_padding_is_no_part_of_a_row():
    kernel, x = Kernel("softmax"), random(40, 70)
    x[0, 1], x[1, 2], x[2, 69] = -torch.inf, torch.nan, 200
    for padding in 1e30, torch.nan:
        given = ttnn.from_torch(x, layout=ttnn.TILE_LAYOUT, pad_value=padding,
                                device=device)
        assert_same(kernel.op(given), kernel.run({"x": x})["y"])


def test_a_row_too_wide_to_stay():
    x = random(2, 8224)
    y, = Kernel("log_softmax").compare({"x": x})
    assert_close(y, x.double().log_softmax(-1))


def test_backward_kernels():
    given = {"x": random(40, 100), "dy": random(40, 100)}
    Kernel("softmax", "backward=true").compare(given)
    Kernel("layer_norm", "backward=true", "no_gradient=weight,bias").compare(
        {**given, "weight": random(100)})


def test_summed_gradients():
    for name, shape in (("layer_norm", (40, 100)), ("layer_norm", (600, 64)),
                        ("rms_norm", (1, 33))):
        given = {"x": random(*shape), "weight": random(shape[1]),
                 "dy": random(*shape)}
        kernel = Kernel(name, "backward=true")
        kernel.compare(given)
    # A sum may go to a tensor of the caller's.
    total = put(random(33))
    assert kernel.compare(
        given, options={"output_tensor": (None, total)})[1] is total
    # This one finds its programs made.
    kernel.compare({key: random(*each.shape) for key, each in given.items()})
    kernel = Kernel("silu_and_mul", "gating=interleaved", "bias=true",
                    "backward=true", "summed=bias")
    x, bias, dy = random(3, 40, 80), random(80), random(3, 40, 40)
    padded = (ttnn.from_torch(each, layout=ttnn.TILE_LAYOUT, device=device,
                              pad_value=7.0) for each in (x, bias, dy))
    bias64 = bias.double().requires_grad_()
    gate, up = (x + bias64).unflatten(-1, (-1, 2)).unbind(-1)
    (F.silu(gate) * up).backward(dy.double())
    assert_close(kernel.op(*padded)[1], bias64.grad)


def test_a_sum_keeps_every_bit_of_f32():
    """One low half in 256 would be flushed, if it were taken for a float."""
    kernel = Kernel("expr", "body=x * w", "per_column=w", "dtype=f32",
                    "backward=true", "summed=w", "no_gradient=x")
    for rows in 1, 40, 600:
        given = {"x": random(rows, 1024), "dy": random(rows, 1024)}
        assert_same(kernel.op(*map(put, given.values())), kernel.run(
            {name: each.float() for name, each in given.items()})["dw"])


def test_values_of_a_row_and_the_column():
    Kernel("expr", "body=y = column() < n ? x - row_min(x) : 0; top = "
           "row_max(x) * s;", "outputs=y,top", "per_row=n,top", "scalars=s"
           ).compare({"x": random(70, 100), "n": random(70, 1).abs() * 20},
                     s=3)


def test_cross_entropy():
    needs_wide_cells()
    x, labels = random(40, 100), torch.randint(0, 100, (40, 1))
    labels[:3, 0] = torch.tensor([-100, 99, 100])
    forward, backward = (Kernel("cross_entropy", f"backward={each}")
                         for each in ("false", "true"))
    given = put(x), put(labels.int(), ttnn.int32)
    tensors = {"x": x, "labels": labels[:, 0]}
    loss = forward.op(*given)
    assert_same(loss, forward.run(tensors)["loss"])
    assert get(loss)[2].isnan()
    assert torch.allclose(get(loss)[3:, 0], F.cross_entropy(
        x[3:].float(), labels[3:, 0], reduction="none"), 1e-5)
    dloss = random(40, 1, dtype=torch.float32)
    assert_same(backward.op(*given, put(dloss)),
                backward.run({**tensors, "dloss": dloss[:, 0]})["dx"])


def test_few_rows_are_shared_out_in_parts():
    """The bits are those of one core, whose last part and tile are short."""
    kernels = Kernel("add_layer_norm"), Kernel("softmax")
    for shape, grid in ((40, 1000), None), ((160, 2100), cores(8, 2)):
        x, (weight, bias) = random(*shape), random(2, shape[1])
        x[1, 900], x[2, 5] = torch.nan, -torch.inf
        given = {"x": x, "residual": random(*shape), "weight": weight,
                 "bias": bias}
        for each in cores(1, 1), grid if IS_CURRENT else None:
            with launches() as programs:
                kernels[0].compare(given, options={"cores": each})
                kernels[1].compare({"x": x}, options={"cores": each})
        assert all(bool(each.semaphores) == IS_CURRENT for each in programs)


def test_a_row_across_cores():
    needs(IS_CURRENT, "a current ttnn")
    norm, softmax = Kernel("layer_norm"), Kernel("softmax")
    # The first has a tree of three levels, and its last shard is short.
    for shape, memory in (
            ((40, 1430), sharded("WIDTH_SHARDED", (64, 64), (8, 3))),
            ((128, 192), sharded("BLOCK_SHARDED", (64, 64), (3, 2)))):
        for _ in range(2):
            x, (weight, bias) = random(*shape), random(2, shape[1])
            y = norm.op(put(x, memory=memory), put(weight), put(bias))
            assert y.memory_config() == memory
            assert_close(y, F.layer_norm(x.double(), shape[1:],
                                         weight.double(), bias.double()))
        assert_close(softmax.op(put(x, memory=memory)), x.double().softmax(-1))


def test_f32_rows_across_cores():
    needs_wide_cells()
    x = random(40, 256, dtype=torch.float32)
    y = Kernel("softmax", "dtype=f32").op(
        put(x, memory=sharded("WIDTH_SHARDED", (64, 64))))
    assert torch.allclose(get(y).double(), x.double().softmax(-1), 1e-5, 0)


def test_heads_of_256():
    for keys in [], ["pairing=adjacent"]:
        assert not gathers(compare_rope(
            "qk_norm=rms", *keys, head_dim=256, weights=True,
            decode=bool(keys)))
    compare_rope("qk_norm=rms", "rotary_dim=64", head_dim=256, weights=True)
    compare_rope("qk_norm=rms", head_dim=208, weights=True)


main(globals())
