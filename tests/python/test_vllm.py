"""The providers, beside the native ops of the real vllm.ir."""

import importlib.metadata
import os
import subprocess
import sys

import pytest
import torch
from functorch.compile import make_boxed_func
from torch._dynamo.backends.common import aot_autograd

import lanewise.vllm

FLOATS = [torch.bfloat16, torch.float16, torch.float32]
NAMES = ["rms_norm", "fused_add_rms_norm", "gelu_and_mul_sparse",
         "rotary_embedding", "rotary_embedding_query_only"]


@pytest.fixture
def ir(monkeypatch):
    """vllm.ir, with the plugin loaded as a server loads it."""
    if folder := os.environ.get("LANEWISE_VLLM"):
        monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("VLLM_PLUGINS", "lanewise")
    pytest.importorskip("vllm.plugins").load_general_plugins()
    return importlib.import_module("vllm.ir")


def make_calls(dtype, device, tokens=5):
    """For each op, its arguments as vLLM's models give them."""
    def draw(*shape, dtype=dtype):
        return torch.randn(shape, device=device).to(dtype)

    q, k, _ = draw(tokens, 8 * 64).split([4 * 64, 2 * 64, 2 * 64], -1)
    x, weight = draw(tokens, 200), draw(200)
    angles = draw(50, 32, dtype=torch.float32)
    table = torch.cat([angles.cos(), angles.sin()], -1)
    partial = table[:, 16:48].to(dtype)
    padded = torch.randint(50, (tokens + 2,), device=device)
    positions = padded[:tokens]
    return {
        "rms_norm": [(x, weight, 1e-5), (1e-3 * x, None, 1e-6, 200),
                     (q.unflatten(-1, (4, 64)),
                      draw(64, dtype=torch.float32), 1e-5)],
        "fused_add_rms_norm": [
            (x, draw(tokens, 200), weight, 1e-5),
            (1e-3 * x, 1e-3 * draw(tokens, 200), None, 0.0)],
        "gelu_and_mul_sparse": [(x, 1.6448, "tanh"), (x, -0.5)],
        "rotary_embedding": [
            (padded, q, k, 64, table.to(dtype), True),
            (positions.int(), q.unflatten(-1, (4, 64)), k, 64, partial, False),
            (positions[None], q[None], k[None], 64, table, True)],
        "rotary_embedding_query_only": [(positions, q, 64, partial, True)]}


def assert_like_native(op, got, arguments):
    torch.testing.assert_close(got, op.impls["native"].impl_fn(*arguments),
                               **op.get_tolerance(
                                   arguments[op.activation_indices[0]].dtype))


def test_vllm_is_imported_by_no_one_but_the_plugin():
    (point,) = importlib.metadata.entry_points(group="vllm.general_plugins",
                                               name="lanewise")
    assert point.load() is lanewise.vllm.register
    subprocess.run([sys.executable, "-c", "import sys; "
                    "sys.modules['vllm'] = None; import lanewise; "
                    "assert 'lanewise.vllm' not in sys.modules"], check=True)


def test_a_vllm_without_these_ops_still_starts(monkeypatch):
    monkeypatch.setitem(sys.modules, "vllm.ir", None)
    assert lanewise.vllm.register() is None


def test_nothing_changes_until_lanewise_is_picked(ir):
    lanewise.vllm.register()
    assert sorted(ir.op.IrOp.registry) == sorted(NAMES)
    for name, calls in make_calls(torch.float32, "cpu").items():
        op = getattr(ir.ops, name)
        assert "lanewise" in op.supported_providers()
        assert op.dispatch(*calls[0]).provider == "native"


def test_an_op_that_vllm_has_changed_is_left_out(ir, monkeypatch, caplog):
    other = ir.ops.gelu_and_mul_sparse
    monkeypatch.delitem(other.impls, "lanewise")
    monkeypatch.setattr(ir.ops, "rms_norm", other)
    lanewise.vllm.register()
    assert "does not provide this vLLM's rms_norm" in caplog.text


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", NAMES)
def test_a_provider_gives_the_native_results(ir, name, dtype, device):
    op = getattr(ir.ops, name)
    with op.set_priority(["lanewise", "native"]), torch.inference_mode():
        for arguments in make_calls(dtype, device)[name]:
            assert op.dispatch(*arguments).provider == "lanewise"
            before = [each.clone() if torch.is_tensor(each) else each
                      for each in arguments]
            assert_like_native(op, op(*arguments), arguments)
            if op.allow_inplace:
                assert_like_native(op, op.maybe_inplace(*arguments), before)


def test_rope_turns_a_packed_tensor_in_place(ir, device):
    op = ir.ops.rotary_embedding
    arguments = make_calls(torch.float32, device)[op.name][0]
    wanted = op.impls["native"].impl_fn(*arguments)
    with op.set_priority(["lanewise", "native"]):
        op.maybe_inplace(*arguments)
    torch.testing.assert_close(arguments[1:3], wanted)


def test_what_no_kernel_takes_is_left_to_the_next_provider(ir):
    x, weight, table = torch.randn(4, 16), torch.randn(16), torch.randn(9, 8)
    positions = torch.arange(4)
    for name, *arguments in [
            ("rms_norm", x.double(), None, 1e-5),
            ("rms_norm", x.to("meta"), None, 1e-5),
            ("rms_norm", x[:, :0], None, 1e-5),
            ("rms_norm", x, weight, 1e-5, 8),
            ("rms_norm", x, weight, 2.0),
            ("rms_norm", x, weight.bfloat16(), 1e-5),
            ("rms_norm", x, x, 1e-5),
            ("fused_add_rms_norm", x.half(), x, None, 1e-5),
            ("fused_add_rms_norm", x, x[:, :1], None, 1e-5),
            ("gelu_and_mul_sparse", x[:, :3], 1.0),
            ("rotary_embedding", positions, x, x.half(), 8, table, True),
            ("rotary_embedding", positions[:1], x, x, 8, table, True),
            ("rotary_embedding", positions, x, x, 8, table.double(), True),
            ("rotary_embedding_query_only", positions, x[:, :9], 9, table,
             True),
            ("rotary_embedding_query_only", positions, x.view(4, 4, 4), 8,
             table, True)]:
        op = getattr(ir.ops, name)
        with op.set_priority(["lanewise", "native"]):
            assert op.dispatch(*arguments).provider == "native", arguments
            op(*arguments)


def assert_compiles(ir, name, device, **options):
    op = getattr(ir.ops, name)
    compiled = torch.compile(lambda *arguments: op(*arguments), fullgraph=True,
                             **options)
    with op.set_priority(["lanewise", "native"]), torch.inference_mode():
        for tokens, stance in (5, "default"), (9, "fail_on_recompile"):
            arguments = make_calls(torch.bfloat16, device, tokens)[name][0]
            for each in arguments:
                if torch.is_tensor(each) and len(each) < 50:
                    torch._dynamo.mark_dynamic(each, 0)
            with torch.compiler.set_stance(stance):
                assert_like_native(op, compiled(*arguments), arguments)


def count_launches(graph):
    return len(graph.find_nodes(op="call_function",
                                target=torch.ops.lanewise.compute.default))


@pytest.mark.parametrize("name", NAMES)
def test_torch_compile_traces_a_provider(ir, name, device):
    launches = []

    def keep(module, _):
        launches.append(count_launches(module.graph))
        return make_boxed_func(module)

    with ir.enable_torch_wrap(False):
        assert_compiles(ir, name, device,
                        backend=aot_autograd(fw_compiler=keep))
    assert launches == [1]


@pytest.mark.long
@pytest.mark.parametrize("name", NAMES)
def test_vllm_lowers_an_op_to_its_provider(ir, name, device):
    """A server compiles so for a GPU. This needs vLLM's dependencies."""
    from vllm.compilation.passes.ir.lowering_pass import VllmIRLoweringPass
    from vllm.config import DeviceConfig, VllmConfig
    lower = VllmIRLoweringPass(
        VllmConfig(device_config=DeviceConfig(device.type)))
    launches = []

    def lower_and_count(graph):
        lower(graph)
        launches.append(count_launches(graph))

    with torch._inductor.config.patch(
            post_grad_custom_post_pass=lower_and_count):
        assert_compiles(ir, name, device)
    assert launches == [1]
