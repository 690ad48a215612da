"""ttnn ops against a stand-in for ttnn: their checks, and what they launch."""
import ast
import builtins
import keyword
import sys
import types
from pathlib import Path

import numpy as np
import pytest
import torch

import lanewise
import lanewise.ttnn

STAND_IN = Path(__file__).parents[1] / "targets/tensix/op/Inputs/stand_in"
sys.path.insert(0, str(STAND_IN))
import ttnn  # noqa: E402

DEVICE = ttnn.Device(ttnn.Arch.WORMHOLE_B0)


def tensor(*shape, dtype=ttnn.bfloat16, layout=ttnn.TILE_LAYOUT,
           device=DEVICE):
    return ttnn.Tensor(shape, dtype, layout, device)


def sources():
    return [kernel.kernel_source for kernel in ttnn.launched.pop().kernels]


def test_an_op_follows_its_tensors():
    op = lanewise.ttnn.op(lambda gate, up: lanewise.silu(gate) * up)
    other = ttnn.Device(ttnn.Arch.BLACKHOLE)
    x = tensor(3, 40, 64, dtype=ttnn.float32, device=other)
    y = op(x, up=x)
    assert (y.shape, y.dtype) == ([3, 40, 64], ttnn.float32)
    assert "for the SFPU of blackhole" in sources()[2]
    assert op(tensor(5), tensor(5, dtype=ttnn.float32)).dtype == ttnn.float32
    op(tensor(5), tensor(5))
    assert "for the SFPU of wormhole" in sources()[2]


def test_a_function_may_use_views_and_floats():
    def modulate(x, modulation, gain):
        scale, shift = modulation.unsqueeze(1).chunk(2, -1)
        return (x * (1 + scale) + 2 * gain * shift).float()

    op, compiled = lanewise.ttnn.op(modulate), set()
    for gain, bits in (0.25, 0x3f000000), (1.0, 0x40000000):
        ttnn.launched.clear()
        y = op(tensor(3, 40, 64), tensor(3, 128), gain)
        assert (y.shape, y.dtype) == ([3, 40, 64], ttnn.float32)
        (program,) = ttnn.launched
        assert bits in program.kernels[2].common_runtime_args
        compiled.add(program.kernels[2].kernel_source)
    assert len(compiled) == 1


def test_a_module_goes_to_the_device_when_it_has_changed():
    layer = torch.nn.PReLU(init=0.25)
    op = lanewise.ttnn.op(layer)
    ttnn.uploaded.clear()
    for step in range(4):
        op(tensor(4, 64, dtype=ttnn.float32))
        if step == 1:
            torch.nn.init.constant_(layer.weight, 0.5)
    assert [each.item() for each in ttnn.uploaded] == [0.25, 0.5]


@pytest.mark.parametrize("function, message", [
    (lambda x: x.cumsum(-1), r"test_ttnn.py:\d+: .* cannot compute cumsum"),
    (lambda x: x.sort()[0], r"test_ttnn.py:\d+: .* cannot compute sort"),
    (lambda x: x if x.sum() > 0 else -x, "cannot branch on a value"),
    (lambda x: x[:2].mul_(2), "cannot change its arguments"),
    (lambda x, y: x + y, "missing 1 required positional argument: 'y'"),
])
def test_a_function_that_is_no_op_is_refused(function, message):
    with pytest.raises(lanewise.Error, match=message):
        lanewise.ttnn.op(function)(tensor(4, 64))


def test_every_core_gets_an_even_share():
    lanewise.ttnn.op("silu")(tensor(32 * 10, 32 * 13))
    table = ttnn.launched.pop().kernels[0].runtime_args
    shares = sorted((row * 13 + first, count) for column in table
                    for count, _, _, row, first in column)
    assert len(shares) == 8 * 7 and {n for _, n in shares} == {2, 3}
    assert [first for first, _ in shares] + [130] \
        == [0] + [first + count for first, count in shares]


def test_scalars_and_sizes_are_not_in_the_sources():
    op = lanewise.ttnn.op("silu_and_mul", dropout=True)
    op(tensor(64, 128), p=0.1, seed=1)
    op(tensor(320, 512), p=0.2, seed=2**63)
    assert sources() == sources()


@pytest.mark.parametrize("changes, message", [
    ({"x": tensor(4, 64, layout=ttnn.ROW_MAJOR_LAYOUT)}, "'x' is Layout.ROW"),
    ({"x": tensor(4, 63)}, r"'x' has shape \[4, 63\]"),
    ({"x": tensor(4, 64, device=None)}, "'x' must be .* on a device"),
    ({"bias": tensor(64, dtype=ttnn.int32)}, "'bias' is DataType.INT32"),
    ({"bias": tensor(32)}, "'bias' .* last dimension must be 64"),
    ({"bias": tensor(4, 64)}, r"'bias' .* must broadcast to \[1\]"),
    ({"bias": 1.0}, "'bias' must be a ttnn.Tensor, not float"),
    ({"bias": tensor(64, device=ttnn.Device(ttnn.Arch.BLACKHOLE))},
     "'bias' is on Arch.BLACKHOLE"),
    ({"p": 1.5}, "'p' is 1.5, and must be from 0"),
    ({"p": float("nan")}, "'p' is nan"),
    ({"p": "0.5"}, "'p' must be a number"),
    ({"seed": 0.5}, "'seed' must be a whole number"),
    ({"column_offset": 8}, "'column_offset' .* multiple of 32"),
    ({"dtype": ttnn.float32}, "'dtype' is DataType.FLOAT32"),
    ({"bias": tensor(3, 1, 64), "x": tensor(2, 4, 64)},
     r"'bias' .* must broadcast to \[2, 1\]"),
    ({"output_tensor": tensor(4, 64)}, r"for 'y' has shape \[4, 64\]"),
    ({"output_tensor": [tensor(4, 32)] * 2}, "'output_tensor' has 2 tensors"),
    ({"output_tensor": tensor(4, 32, dtype=ttnn.bfloat4_b)}, "'y' is Data"),
    ({"bais": 1}, "unexpected keyword argument 'bais'"),
])
def test_a_wrong_argument_is_named(changes, message):
    op = lanewise.ttnn.op("silu_and_mul", bias=True, dropout=True)
    ttnn.launched.clear()
    with pytest.raises(lanewise.Error, match=message):
        op(**{"x": tensor(4, 64), "bias": tensor(64), "p": 0.1, **changes})
    assert not ttnn.launched


def test_a_tensor_that_changes_in_place_does_not_broadcast():
    op = lanewise.ttnn.op("rope", head_dim=64, qk_norm="rms")
    table = tensor(32, 64)
    with pytest.raises(lanewise.Error, match=r"'q' .* must be \[2, 32\]"):
        op(tensor(1, 32, 64), None, tensor(2, 1, 64), None, table, table)


def test_a_wrong_k_leaves_q_alone():
    op, table = lanewise.ttnn.op("rope", head_dim=64), tensor(1, 32, 64)
    ttnn.launched.clear()
    with pytest.raises(lanewise.Error, match="'cos' has shape"):
        op(tensor(1, 4, 32, 64), tensor(1, 2, 33, 64), table, table)
    assert not ttnn.launched


@pytest.mark.parametrize("q, table, layout, message", [
    ((2, 32, 64), (2, 32, 64), None, "could stand for .* name the layout"),
    ((2, 2, 40, 64), (2, 40, 64), "prefill", "could stand for"),
    ((1, 8, 4, 64), (1, 1, 64, 64), "decode", r"need \[1, users, 1, R\] for"),
    ((1, 8, 4, 64), (1, 8, 1, 64), "prefill", "tokens or more"),
    ((1, 8, 65, 64), (2, 32, 64), "blocks", r"need \[blocks, 32, R\]"),
    ((1, 8, 4, 64), (4, 64), "Decode", "'layout' is 'Decode', and must be"),
])
def test_a_table_is_not_guessed_at(q, table, layout, message):
    op = lanewise.ttnn.op("rope", head_dim=64)
    with pytest.raises(lanewise.Error, match=message):
        op(tensor(*q), None, tensor(*table), tensor(*table), layout=layout)


def test_a_result_replaces_only_what_its_call_has_read():
    x = tensor(4, 64)
    assert lanewise.ttnn.op("silu")(x, output_tensor=x) is x
    w = tensor(1, 64)
    swapped = lanewise.ttnn.op("silu_and_mul", backward=True)
    assert swapped(x, tensor(4, 32), output_tensor=x) is x
    with pytest.raises(lanewise.Error, match="'a' is written, and overlaps"):
        lanewise.ttnn.op("expr", body="a = x; b = -x;", outputs="a,b")(
            tensor(1, 64), output_tensor=(w, w))


def test_interleaved_gating_takes_both_kinds_of_columns():
    lanewise.ttnn.op("silu_and_mul", gating="interleaved")(tensor(4, 128))
    compute = sources()[2]
    assert "separateColumns<1>(0);" in compute
    assert "Overlap" not in compute


NAMES = [f"x{number}" for number in range(16)]
# Each of its three sweeps fits Dst, but has tensors of its own.
MANY_BUFFERS = "sum(sum({}) * ({})) * ({})".format(*(
    "+".join(f"{letter}{number}" for number in range(11)) for letter in "abc"))
HALVES = {"inputs": "a,b,c,d", "halves": "a,b,c,d", "dtype": "f32",
          "body": "+".join(f"{name}_0 * {name}_1" for name in "abcd")}


@pytest.mark.parametrize("keys, tensors, options, message", [
    ({"kernel": "silu_and_mul", "backward": True}, [(4, 100), (4, 50)],
     {"dtype": ttnn.bfloat8_b}, "'dx' cannot be bfloat8_b at this width"),
    ({"kernel": "silu_and_mul", "bias": True, "backward": True,
      "summed": "bias"}, [(4, 100), (100,), (4, 50)], {},
     "'dbias' is summed, so each of its parts"),
    ({"kernel": "expr", "body": "x / sum(x, 64)"}, [(4, 96)], {},
     "must hold whole groups of 64"),
    ({"kernel": "expr", "body": "+".join(NAMES)}, [(2,) * 22] * 16, {},
     "words of arguments"),
    ({"kernel": "expr", "body": MANY_BUFFERS}, [(4, 64)] * 33, {},
     "need 34 circular buffers"),
    ({"kernel": "expr", **HALVES}, [(4, 100)] * 4, {}, "needs one more tile"),
    ({"kernel": "rope", "head_dim": 64},
     [(1, 32, 64), (2, 32, 64), (1, 1, 1, 32, 64), (1, 1, 1, 32, 64)],
     {"output_tensor": tensor(4)}, "the op makes none"),
    ({"kernel": "rope", "head_dim": 64},
     [(1, 32, 64), (2, 33, 64), (1, 1, 1, 32, 64), (1, 1, 1, 32, 64)], {},
     r"'cos' has shape .* are \[2, 33\]"),
    ({"kernel": "silu"}, [(4, 64)], {"cores": ttnn.CoreRangeSet([])},
     "'cores' must be some of"),
    ({"kernel": "silu"}, [(4, 64)],
     {"cores": ttnn.CoreRangeSet([ttnn.CoreRange(ttnn.CoreCoord(0, 0),
                                                 ttnn.CoreCoord(8, 0))])},
     "'cores' must be some of the device's 8 by 7"),
])
def test_what_no_program_can_do_is_refused(keys, tensors, options, message):
    op = lanewise.ttnn.op(keys.pop("kernel"), **keys)
    ttnn.launched.clear()
    with pytest.raises(lanewise.Error, match=message):
        op(*(tensor(*shape) for shape in tensors), **options)
    assert not ttnn.launched


def test_tensors_share_one_device():
    other = ttnn.Device(ttnn.Arch.WORMHOLE_B0)
    with pytest.raises(lanewise.Error, match="on different devices"):
        lanewise.ttnn.op("expr", body="a + b")(tensor(4),
                                               tensor(4, device=other))


def test_an_empty_tensor_launches_only_the_zeros_of_a_sum():
    op = lanewise.ttnn.op("rms_norm", backward=True)
    for rows, width, launches in (0, 64, 1), (4, 0, 0):
        ttnn.launched.clear()
        dx, dweight = op(tensor(rows, width), tensor(width),
                         tensor(rows, width))
        assert (dx.shape, dweight.shape) == ([rows, width], [width])
        assert len(ttnn.launched) == launches


def test_plans_are_forgotten():
    scope = {"__name__": __name__}
    exec(lanewise.kernel("relu").emit("ttnn", "wormhole"), scope)
    for width in range(300):
        scope["relu"](tensor(width))
    assert sum(map(len, scope["_PLANS"].values())) == 256


def test_a_reduction_counts_no_repeats():
    op = lanewise.ttnn.op("expr", body="x * sum(r)")
    with pytest.raises(lanewise.Error, match="last dimension must be 64"):
        op(tensor(4, 64), tensor(4, 1))


def test_dropout_on_a_mesh_needs_a_current_ttnn():
    x = tensor(4, 64, device=ttnn.Device(ttnn.Arch.WORMHOLE_B0, chips=2))
    with pytest.raises(lanewise.Error, match="dropout on a mesh"):
        lanewise.ttnn.op("dropout")(x, p=0.5)


def test_one_tensor_is_not_turned_twice():
    op, table = lanewise.ttnn.op("rope", head_dim=64), tensor(1, 32, 64)
    q = tensor(1, 1, 32, 64)
    ttnn.launched.clear()
    for arguments in [(q, q, table, table), (q, None, q, table)]:
        with pytest.raises(lanewise.Error, match="'q' is written, and overl"):
            op(*arguments)
    assert not ttnn.launched


def test_a_scalar_keeps_the_sign_of_its_zero():
    op = lanewise.ttnn.op("expr", body="x * s", scalars="s=-0.0")
    for scalars, bits in [({}, 2**31), ({"s": 0.0}, 0), ({"s": -0.0}, 2**31)]:
        op(tensor(4), **scalars)
        words = ttnn.launched.pop().kernels[2].common_runtime_args
        assert (2**31 in words) == (bits != 0)


def test_names_that_differ_by_an_underscore():
    of_cpp = ("and break class continue else for if not or return try while"
              .split())
    names = [name for name in [*keyword.kwlist, "dtype", "cores",
                               "output_tensor"]
             if name not in of_cpp]
    for name in names:
        op = lanewise.ttnn.op("expr", body=f"{name} * {name}_")
        y = op(**{name + "__": tensor(4), name + "_": tensor(4)})
        assert y.shape == [4]


def test_a_kernel_may_have_the_name_of_any_builtin(monkeypatch):
    """Dataclasses look some builtins up in the module that holds them."""
    text = lanewise.kernel("silu", name="NAME").emit("ttnn", "wormhole")
    module = types.ModuleType("emitted")
    monkeypatch.setitem(sys.modules, "emitted", module)
    exec(text, vars(module))
    for name in dir(builtins):
        with monkeypatch.context() as patched:
            patched.setattr(module, name, module.NAME, raising=False)
            try:
                module.NAME(tensor(4))
            except Exception:
                is_needed = True
            else:
                is_needed = False
        if is_needed and name not in ("bool", "float", "int"):
            kernel = lanewise.kernel("silu", name=name)
            assert f"def {name}_(" in kernel.emit("ttnn", "wormhole")


def test_no_name_disturbs_the_file():
    tree = ast.parse(lanewise.kernel("silu").emit("ttnn", "wormhole"))
    imported = {alias.name for node in ast.walk(tree)
                if isinstance(node, (ast.Import, ast.ImportFrom))
                for alias in node.names}
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)
            and isinstance(node.ctx, ast.Load)}
    keywords_of_cpp = {"bool", "float", "int", "struct"}
    for name in (used & set(dir(builtins)) | imported) - keywords_of_cpp:
        text = lanewise.kernel("silu", name=name).emit("ttnn", "wormhole")
        assert f"def {name}_(" in text
    op = lanewise.ttnn.op("expr", body="lambda * dtype + pass", name="in",
                          scalars="pass")
    assert op(lambda_=tensor(4), dtype_=tensor(4), pass_=2).shape == [4]


def test_a_row_value_cannot_replace_one_that_the_last_sweep_reads():
    op = lanewise.ttnn.op("expr", body="y = x * r; s = sum(x);", per_row="r,s",
                          outputs="y,s")
    r = tensor(4, 1)
    with pytest.raises(lanewise.Error, match="'s' is written, and overlaps"):
        op(tensor(4, 64), r, output_tensor=(None, r))


@pytest.mark.parametrize("width", [256, 257, 2100])
def test_every_part_of_a_row_counts(width):
    x = np.random.default_rng(0).integers(-99, 99, (2, width))
    x[0, 3], x[1, -1] = 200, 200
    kernel = lanewise.kernel("expr", body="sum(x) + 4096 * row_max(x)",
                             per_row="y", dtype="f32")
    y = kernel.run("wormhole", x=x.astype(np.float32))["y"]
    assert (y.ravel() == x.sum(-1) + 4096 * 200).all()


def test_the_error_of_a_streamed_sum_does_not_grow():
    x = np.full((1, 2**16), 0.1, np.float32)
    kernel = lanewise.kernel("expr", body="sum(x)", per_row="y", dtype="f32")
    total = kernel.run("wormhole", x=x)["y"].item()
    assert abs(total / (2**16 * float(x[0, 0])) - 1) < 2**-22
