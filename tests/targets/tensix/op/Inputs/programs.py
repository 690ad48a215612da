"""Whole programs. Usage, with a real ttnn: programs.py CHIP [REGEX]."""

import os
import re
import runpy
from pathlib import Path

import torch
import ttnn

from harness import Kernel, assert_same, lanewise, main, put, random

EXAMPLES = Path(__file__).parents[5] / "examples/tt-metal"


def cores(x, y):
    return ttnn.CoreRangeSet(
        [ttnn.CoreRange(ttnn.CoreCoord(0, 0), ttnn.CoreCoord(x - 1, y - 1))])


def sharded(layout, shape):
    return ttnn.MemoryConfig(
        getattr(ttnn.TensorMemoryLayout, layout), ttnn.BufferType.L1,
        ttnn.ShardSpec(cores(2, 2), shape, ttnn.ShardOrientation.ROW_MAJOR))


def test_every_activation():
    listed = re.findall(r"(?m)^  (\w+)", lanewise("list").split("\n\n")[0])
    names = [
        name for name in listed if name not in ("expr", "rope", "dropout")
    ]
    assert len(names) > 15
    for name in names:
        Kernel(name).compare({"x": random(2, 40, 128)})


def test_shapes():
    kernel = Kernel("silu")
    for shape in (5,), (1, 1), (33, 70), (2, 3, 2, 5, 40):
        y, = kernel.compare({"x": random(*shape)})
        assert tuple(y.shape) == shape


def test_swiglu_and_its_backward():
    for keys, width in ([], 64), ([], 50), (["gating=interleaved"], 48):
        x, dy = random(70, 2 * width), random(70, width)
        Kernel("silu_and_mul", *keys).compare({"x": x})
        Kernel("silu_and_mul", "backward=true", *keys).compare(
            {"x": x, "dy": dy})


def test_bias_scalars_and_several_outputs():
    Kernel("gelu_tanh_and_mul", "bias=true").compare(
        {"x": random(3, 64, 192), "bias": random(192)})
    Kernel("expr", "body=a = x * g + s; b = tanh(x) * w;", "outputs=a,b",
           "per_row=g", "per_column=w", "scalars=s").compare(
        {"x": random(40, 70), "g": random(40, 1), "w": random(70)}, s=0.25)


def test_reductions():
    for group, width in (64, 128), (48, 96):
        Kernel("expr", f"body=x * rsqrt(mean(x * x, {group}) + 1e-6)").compare(
            {"x": random(40, width)})


def test_fp32_dst():
    Kernel("silu_and_mul", "dst_mode=fp32").compare({"x": random(64, 128)})


def test_traced_function():
    Kernel("traced.mlir").compare({"a": random(64, 96), "b": random(64, 96)})


def test_llama_mlp_with_an_epilogue():
    # With so few bits, the products and their sums are exact in bf16.
    x, gate, up = (torch.randint(-1, 2, shape).bfloat16() / 2
                   for shape in ((64, 96), (96, 128), (96, 128)))
    example = runpy.run_path(EXAMPLES / "llama_mlp.py")
    for keys in [], ["replay_slots=32"]:
        kernel = Kernel("silu_and_mul", "name=swiglu", *keys)
        header = lanewise("emit", *kernel.words, "--emit", "header")
        expected = kernel.run({"x": torch.cat([x @ gate, x @ up], 1)})["y"]
        tensors = put(x), put(gate), put(up)
        assert_same(example["gated_projection"](header, *tensors), expected)
    identity = put(torch.eye(128).bfloat16())
    assert_same(example["mlp"](header, *tensors, identity), expected)


def test_memories():
    kernel = Kernel("gelu")
    for memory in (ttnn.L1_MEMORY_CONFIG, sharded("HEIGHT_SHARDED", (32, 128)),
                   sharded("WIDTH_SHARDED", (128, 32)),
                   sharded("BLOCK_SHARDED", (64, 64))):
        y, = kernel.compare({"x": random(128, 128)}, memory)
        assert y.memory_config() == memory


def test_bfp8():
    kernel = Kernel("silu_and_mul", "bias=true")
    given = {"x": put(random(64, 128), ttnn.bfloat8_b),
             "bias": put(random(1, 128), ttnn.bfloat8_b)}
    expected = kernel.run({name: ttnn.to_torch(value).bfloat16().squeeze()
                           for name, value in given.items()})["y"]
    assert_same(kernel.op(**given, dtype=ttnn.bfloat16), expected)
    y = kernel.op(**given)
    assert y.dtype == ttnn.bfloat8_b
    # A block of 16 has 7 bits below its largest value.
    step = expected.float().reshape(-1, 16).abs().amax(1, keepdim=True) / 64
    error = (ttnn.to_torch(y) - expected.float()).reshape(-1, 16).abs()
    assert (error <= 2 * step).all()


def compare_rope(*keys, head_dim=128, decode=False, weights=False):
    kernel = Kernel("rope", f"head_dim={head_dim}", *keys)
    tables = kernel.tables(64)
    positions = torch.tensor([7, 0, 63, 21]) if decode else torch.arange(40)
    given = {"q": random(len(positions), 3, head_dim),
             "k": random(len(positions), 2, head_dim)}
    extra = {name + "_weight": random(head_dim) for name in given if weights}
    expected = kernel.run({**given, **extra, "positions": positions})

    def lay_out(x):
        return x[None] if decode else x.transpose(0, 1)[None]

    memory = sharded("HEIGHT_SHARDED", (32, head_dim)) if decode else None
    results = kernel.op(
        **{name: put(lay_out(x), memory=memory) for name, x in given.items()},
        **{name: put(weight) for name, weight in extra.items()},
        **{name: put(table.flatten(0, 1)[positions][None, :, None]
                     if decode else table)
           for name, table in tables.items()})
    for name, result in zip(given, results, strict=True):
        assert_same(result,
                    lay_out(expected.get(name + "_out", expected.get(name))))


def test_rope_in_prefill():
    compare_rope()
    compare_rope("pairing=adjacent")
    compare_rope("rotary_dim=64", "in_place=false")


def test_rope_in_decode():
    compare_rope(decode=True)
    compare_rope("pairing=adjacent", decode=True)


def test_rope_of_odd_sizes():
    compare_rope(head_dim=80)
    compare_rope("rotary_dim=20", "pairing=adjacent", head_dim=64)
    compare_rope("rotary_dim=80", "rotary_offset=8", head_dim=96)


def test_norm_with_rope():
    compare_rope("qk_norm=rms", weights=True)
    compare_rope("qk_norm=rms", weights=True, decode=True)
    compare_rope("qk_norm=rms", "rotary_dim=32", head_dim=64, weights=True)


def test_dropout_however_cores_share_it():
    kernel = Kernel("dropout")
    for grid in cores(2, 2), cores(1, 1), cores(1, 2):
        kernel.compare(
            {"x": random(3, 40, 96)},
            options={"cores": grid},
            p=0.3,
            seed=2**63 + 5,
            offset=2**32 - 50,
            column_offset=64,
        )


def test_hardware_dropout_seeds_each_core():
    kernel = Kernel("dropout", "rng=hardware")
    kernel.compare({"x": random(64, 64)}, options={"cores": cores(1, 1)},
                   p=0.5, seed=77)
    ones = torch.ones(4, 32, 32).bfloat16()
    masks = ttnn.to_torch(kernel.op(put(ones), p=0.5, seed=77))
    assert len(masks.float().unique(dim=0)) == 4


def test_new_scalars_and_addresses_compile_nothing():
    def count_builds():
        return len([*Path(os.environ["TT_METAL_CACHE"]).rglob("*.elf")])

    kernel = Kernel("silu", "dropout=true")
    kept = kernel.compare({"x": random(64, 64)}, p=0.1, seed=1)
    builds = count_builds()
    later = kernel.compare({"x": random(64, 64)}, p=0.6, seed=2)
    kernel.compare({"x": random(96, 160)}, p=0.6, seed=2)
    assert later[0].buffer_address() != kept[0].buffer_address()
    assert count_builds() == builds > 0


def test_what_unpacking_and_packing_do():
    # NaN, -0, a subnormal and 2.
    x = (
        torch.tensor([[0x7FC0, -0x8000, 1, 0x4000]])
        .short()
        .view(torch.bfloat16)
    )
    same = ttnn.to_torch(Kernel("expr", "body=x").op(put(x)))
    assert same.view(torch.int16).tolist() == [[0x7f80, 0, 0, 0x4000]]
    for mode, arrives in ("bf16", 1), ("fp32", 0):
        is_nan = Kernel(
            "expr", "body=select(x != x, 1, 0)", f"dst_mode={mode}"
        )
        assert ttnn.to_torch(is_nan.op(put(x)))[0, 0] == arrives


main(globals())
