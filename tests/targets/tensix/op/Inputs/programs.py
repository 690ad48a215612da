"""Whole programs. Usage, with a real ttnn: programs.py CHIP [REGEX]."""

import os
import re
import runpy
from pathlib import Path

import torch
import ttnn

from harness import (
    IS_CURRENT, Kernel, assert_same, compare_rope, cores, device, get,
    lanewise, launches, main, gathers, needs, needs_wide_cells, put,
    random, refused, sharded)

EXAMPLES = Path(__file__).parents[5] / "examples/tt-metal"


def test_every_activation():
    listed = re.findall(r"(?m)^  (\w+)", lanewise("list").split("\n\n")[0])
    names = [
        name for name in listed
        if not re.search("expr|rope|dropout|norm|entropy", name)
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
    for width in 64, 50:
        x, dy = random(70, 2 * width), random(70, width)
        Kernel("silu_and_mul").compare({"x": x})
        Kernel("silu_and_mul", "backward=true").compare({"x": x, "dy": dy})


def test_interleaved_gating_stays_in_dst():
    for mode in "bf16", "fp32":
        keys = "silu_and_mul", "gating=interleaved", f"dst_mode={mode}"
        forward = Kernel(*keys, "bias=true")
        backward = Kernel(*keys, "backward=true")
        # The last call of the second has only one tile of x.
        for width in 64, 40:
            x, dy = random(70, 2 * width), random(70, width)
            x[1, :2] = torch.nan
            with launches() as programs:
                forward.compare({"x": x, "bias": random(2 * width)})
                backward.compare({"x": x, "dy": dy})
            assert not gathers(programs)


def test_bias_scalars_and_several_outputs():
    Kernel("gelu_tanh_and_mul", "bias=true").compare(
        {"x": random(3, 64, 192), "bias": random(192)})
    Kernel("expr", "body=a = x * g + s; b = tanh(x) * w;", "outputs=a,b",
           "per_row=g", "per_column=w", "scalars=s").compare(
        {"x": random(40, 70), "g": random(40, 1), "w": random(70)}, s=0.25)


def test_broadcasts():
    kernel = Kernel("expr", "body=a * b + c")
    shape = 3, 2, 40, 70
    for shapes in [(shape, (3, 1, 1, 1), (2, 1, 70)),
                   ((3, 1, 40, 1), (70,), (2, 40, 70))]:
        given = dict(zip("abc", (random(*each) for each in shapes)))
        for each in given.values():
            each.view(-1)[0] = torch.nan
        with launches() as programs:
            y = kernel.op(*map(put, given.values()))
        assert tuple(y.shape) == shape and not gathers(programs)
        assert_same(y, kernel.run({name: each.expand(shape)
                                   for name, each in given.items()})["y"])


def test_a_bias_for_each_expert():
    kernel = Kernel("gelu_tanh_and_mul", "bias=true")
    x, bias = random(3, 64, 192), random(3, 1, 192)
    assert_same(kernel.op(put(x), put(bias)), torch.stack([
        kernel.run({"x": each, "bias": row[0]})["y"]
        for each, row in zip(x, bias)]))


def test_row_major_weights():
    kernel = Kernel("silu_and_mul", "bias=true")
    for width, shape in (192, [192]), (192, [1, 1, 6, 32]), (100, [1, 100]):
        x, bias = random(40, width), random(width)
        given = ttnn.from_torch(bias.reshape(shape), device=device)
        assert_same(kernel.op(put(x), given),
                    kernel.run({"x": x, "bias": bias})["y"])


def test_bf16_beside_f32():
    kernel = Kernel("expr", "body=x * w + r", "per_column=w", "per_row=r",
                    "dtype=f32")
    given = {"x": random(40, 70), "w": random(70), "r": random(40, 1)}

    def compare():
        assert_same(kernel.op(**{name: put(x) for name, x in given.items()}),
                    kernel.run({name: x.float()
                                for name, x in given.items()})["y"])

    compare()
    needs_wide_cells()
    for names in "x", "wr":
        for name in names:
            given[name] = random(*given[name].shape, dtype=torch.float32)
        compare()


def test_output_tensor():
    kernel = Kernel("expr", "body=a = x + z; b = x * z;", "outputs=a,b")
    given = {"x": random(40, 70), "z": random(40, 70)}
    x, z, spare = (put(each) for each in (*given.values(), random(40, 70)))
    results = kernel.op(x, z, output_tensor=(spare, x))
    assert results[0] is spare and results[1] is x
    for result, expected in zip(results, map(kernel.run(given).get, "ab")):
        assert_same(result, expected)


def test_reductions():
    for group, width in (64, 128), (48, 96):
        Kernel("expr", f"body=x * rsqrt(mean(x * x, {group}) + 1e-6)").compare(
            {"x": random(40, width)})


def test_halves_that_start_within_a_tile():
    for mode, width in ("bf16", 7), ("bf16", 81), ("fp32", 50):
        x, dy = random(2, 40, 2 * width), random(2, 40, width)
        x[0, 1, 1], x[1, 2, -1] = torch.nan, -torch.inf
        kernel = Kernel("silu_and_mul", "bias=true", "backward=true",
                        "no_gradient=bias", f"dst_mode={mode}")
        given = {"x": x, "bias": random(2 * width), "dy": dy}
        with launches() as programs:
            kernel.compare(given, options={"cores": cores(2, 1)})
        assert gathers(programs)
    kernel, x = Kernel("silu_and_mul", "backward=true"), put(x)
    expected = kernel.run({"x": given["x"], "dy": dy})["dx"]
    assert_same(kernel.op(x, put(dy), output_tensor=x), expected)


def test_halves_beside_a_reduction():
    Kernel("expr", "body=s = mean(x_0 * x_1); y_0 = x_1 * s; y_1 = x_0 - s;",
           "inputs=x", "outputs=y", "halves=x,y").compare(
        {"x": random(70, 600)}, options={"cores": cores(2, 1)})


def test_halves_in_f32():
    needs_wide_cells()
    Kernel("silu_and_mul", "bias=true", "backward=true", "no_gradient=bias",
           "dtype=f32").compare({
               name: random(*shape, dtype=torch.float32) for name, shape
               in (("x", (40, 100)), ("bias", (100,)), ("dy", (40, 50)))})


def test_a_value_for_each_group():
    for group, width in (16, 640), (48, 96):
        kernel = Kernel("expr", f"body=top = amax(x, {group}); y = x / top;",
                        "outputs=y,top")
        kernel.compare({"x": random(40, width)})
    Kernel("expr", "body=amax(x, 16)", "backward=true").compare(
        {"x": random(40, 640), "dy": random(40, 40)})


def test_backward_of_a_norm_with_rope():
    for pairing, head_dim in ("adjacent", 128), ("half", 128), ("half", 96):
        kernel = Kernel("rope", f"head_dim={head_dim}", f"pairing={pairing}",
                        "qk_norm=rms", "in_place=false", "backward=true",
                        "no_gradient=q_weight,k_weight")
        heads = {name: random(40, 2, head_dim)
                 for name in ("q", "k", "dq_out", "dk_out")}
        weights = {name + "_weight": random(head_dim) for name in "qk"}
        expected = kernel.run({**heads, **weights,
                               "positions": torch.arange(40)})
        results = kernel.op(
            **{name: put(x.transpose(0, 1)) for name, x in heads.items()},
            **{name: put(x) for name, x in weights.items()},
            **{name: put(x) for name, x in kernel.tables(64).items()},
            layout="blocks")
        for result, name in zip(results, ("dq", "dk"), strict=True):
            assert_same(result, expected[name].transpose(0, 1))


def test_fp32_dst():
    Kernel("silu_and_mul", "dst_mode=fp32").compare({"x": random(64, 128)})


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


def test_shards_stay_where_they_are():
    needs(IS_CURRENT, "a current ttnn")
    kernel = Kernel("silu_and_mul", "gating=tensors")
    # The last shards are short, and some cores have none.
    for memory in (sharded("HEIGHT_SHARDED", (64, 160), (2, 3), "COL_MAJOR"),
                   sharded("WIDTH_SHARDED", (192, 64), (2, 2)),
                   sharded("BLOCK_SHARDED", (128, 64), (4, 3)),
                   sharded("BLOCK_SHARDED", (128, 64), (3, 4), "COL_MAJOR")):
        for _ in range(2):
            with launches() as programs:
                kept = kernel.compare({"gate": random(3, 40, 150),
                                       "up": random(3, 40, 150)}, memory)
            assert kept and [len(each.kernels) for each in programs] == [1]


def test_shards_that_disagree():
    needs(IS_CURRENT, "a current ttnn")
    kernel = Kernel("silu_and_mul", "bias=true")
    given = {"x": random(2, 64, 256), "bias": random(256)}
    expected = kernel.run(given)["y"]
    x = put(given["x"], memory=sharded("WIDTH_SHARDED", (128, 64)))
    for options in ({}, {"cores": cores(3, 1)},
                    {"memory_config": sharded("HEIGHT_SHARDED", (32, 128))}):
        assert_same(kernel.op(x, put(given["bias"]), **options), expected)


def test_shards_that_no_core_can_use_in_place():
    needs(IS_CURRENT, "a current ttnn")
    in_dram = ttnn.MemoryConfig(
        ttnn.TensorMemoryLayout.HEIGHT_SHARDED, ttnn.BufferType.DRAM,
        ttnn.ShardSpec(cores(2, 1), (32, 64), ttnn.ShardOrientation.ROW_MAJOR))
    Kernel("gelu").compare({"x": random(64, 64)}, in_dram)
    by_width = sharded("WIDTH_SHARDED", (64, 64))
    Kernel("silu_and_mul").compare({"x": random(64, 200)}, by_width)
    Kernel("silu_and_mul").compare({"x": random(128, 100)},
                                   sharded("HEIGHT_SHARDED", (32, 128)))
    kernel, x, row = Kernel("expr", "body=x*w", "per_column=w"), random(
        64, 256), random(256)
    assert_same(kernel.op(put(x), put(row, memory=sharded("WIDTH_SHARDED",
                                                          (32, 64)))),
                kernel.run({"x": x, "w": row})["y"])


def test_tensors_that_no_program_can_read():
    kernel, x = Kernel("gelu"), random(32, 64)
    freed = put(x)
    ttnn.deallocate(freed)
    for wrong in ttnn.from_torch(x, layout=ttnn.TILE_LAYOUT), freed:
        with refused("'x' must be on a device"):
            kernel.op(wrong)
    with refused("'x' must have tiles of 32 by 32"):
        kernel.op(ttnn.from_torch(x, layout=ttnn.TILE_LAYOUT, device=device,
                                  tile=ttnn.Tile([16, 32])))


def test_stock_sharded_memories():
    kernel = Kernel("gelu")
    for name in "WIDTH", "HEIGHT", "BLOCK":
        memory = getattr(ttnn, f"L1_{name}_SHARDED_MEMORY_CONFIG")
        y, = kernel.compare({"x": random(96, 192)},
                            options={"memory_config": memory})
        assert y.memory_config().memory_layout == memory.memory_layout
        again = kernel.op(y, memory_config=memory)
        assert again.memory_config() == y.memory_config()
    Kernel("silu_and_mul").compare({"x": random(96, 192)},
                                   options={"memory_config": memory})


def test_block_floats_as_inputs():
    needs(IS_CURRENT, "a current ttnn: 0.59 has the unpacker widen bfloat4_b, "
          "which ttsim refuses")
    kernel = Kernel("silu_and_mul")
    for dtype, width in ((ttnn.bfloat4_b, 128), (ttnn.bfloat4_b, 100),
                         (ttnn.bfloat8_b, 100)):
        x = put(random(40, width), dtype)
        assert_same(kernel.op(x, dtype=ttnn.bfloat16),
                    kernel.run({"x": ttnn.to_torch(x).bfloat16()})["y"])


def test_padding_has_no_say_in_an_exponent():
    kernel = Kernel("exp")
    for width in 40, 59:
        x = put(torch.full((33, width), -10.0), ttnn.bfloat8_b)
        error = get(kernel.op(x)) / torch.tensor(-10.0).exp() - 1
        assert error.abs().max() < 1 / 64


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


def test_each_batch_turns_by_its_own_positions():
    kernel = Kernel("rope", "head_dim=64")
    tables = kernel.tables(64)
    q = random(2, 3, 32, 64)
    expected = kernel.run({
        "q": q.transpose(1, 2).flatten(0, 1), "k": random(64, 1, 64),
        "positions": torch.arange(64)})["q"].view(2, 32, 3, 64).transpose(1, 2)
    arguments = put(q), None, put(tables["cos"]), put(tables["sin"])
    with refused("could stand for .* name the layout"):
        kernel.op(*arguments)
    assert_same(kernel.op(*arguments, layout="prefill")[0], expected)


def test_rope_in_prefill():
    assert not gathers(compare_rope())
    assert not gathers(compare_rope("pairing=adjacent"))
    assert not gathers(compare_rope("pairing=adjacent", "in_place=false"))
    compare_rope("rotary_dim=64", "in_place=false")


def test_rope_in_decode():
    for keys in [], ["pairing=adjacent"]:
        program, = compare_rope(*keys, decode=True)
        assert len(program.kernels) == (1 if IS_CURRENT else 2)


def test_shards_that_go_down_the_grid():
    kernel, q = Kernel("rope", "head_dim=128"), random(128, 1, 128)
    expected = kernel.run({"q": q, "positions": torch.arange(128)})["q"]
    given = put(q.transpose(0, 1)[None], memory=sharded(
        "HEIGHT_SHARDED", (32, 128), order="COL_MAJOR"))
    tables = {name: put(each) for name, each in kernel.tables(128).items()}
    kernel.op(given, None, **tables, layout="blocks")
    assert_same(given, expected)


def test_shards_that_an_old_ttnn_cannot_reach():
    needs(not IS_CURRENT, "ttnn 0.59")
    q = put(random(1, 1, 32, 128), memory=sharded("WIDTH_SHARDED", (32, 32)))
    tables = [put(random(32, 128)) for _ in range(2)]
    with refused("0.59 cannot write 'q' in place"):
        Kernel("rope", "head_dim=128").op(q, None, *tables)


def test_rope_of_odd_sizes():
    compare_rope(head_dim=80)
    compare_rope("rotary_dim=20", "pairing=adjacent", head_dim=64)
    compare_rope("rotary_dim=80", "rotary_offset=8", head_dim=96)


def test_norm_with_rope():
    for pairing in "half", "adjacent":
        for decode in False, True:
            assert not gathers(compare_rope(
                "qk_norm=rms", f"pairing={pairing}", weights=True,
                decode=decode))
    compare_rope("qk_norm=rms", "rotary_dim=32", head_dim=64, weights=True)
    # Here every tile is gathered, which takes the most memory.
    compare_rope("qk_norm=rms", "pairing=adjacent", "rotary_dim=120",
                 "rotary_offset=8", weights=True)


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


def test_hardware_dropout():
    def hashed(*words):
        value = 0x9E3779B9
        for word in words:
            value ^= word
            value = (value ^ value >> 16) * 0x85EBCA6B % 2**32
            value = (value ^ value >> 13) * 0xC2B2AE35 % 2**32
            value ^= value >> 16
        return value

    kernel, x = Kernel("dropout", "rng=hardware"), random(64, 64)
    assert_same(kernel.op(put(x), cores=cores(1, 1), p=0.5, seed=77, offset=3),
                kernel.run({"x": x}, p=0.5, seed=hashed(77, 0, 3, 0, 0))["y"])
    ones = put(torch.ones(4, 32, 32).bfloat16())
    changes = [*({"seed": seed} for seed in (1, 2, 3, 4, 5, 2**32 + 1)),
               {"offset": 128}, {"offset": 2**32}, {"column_offset": 32}]
    masks = torch.cat([get(kernel.op(ones, p=0.5, **{"seed": 1, **each})) > 0
                       for each in changes]).flatten(1)
    agreement = (masks[:, None] == masks).float().mean(-1)
    others = agreement[~torch.eye(len(masks), dtype=torch.bool)]
    assert others.max() < 0.8 and abs(others.mean() - 0.5) < 0.02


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


def test_nan_is_kept():
    every = torch.arange(2**16).short().view(torch.bfloat16).reshape(256, 256)
    # These store every cell, only some, and 32-bit cells.
    for words in (["silu"], ["relu"], ["silu", "dst_mode=fp32"]):
        y, = Kernel(*words).compare({"x": every})
        assert get(y)[every.isnan()].isnan().all()


main(globals())
