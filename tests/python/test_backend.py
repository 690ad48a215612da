"""torch.compile(backend="lanewise"), beside eager PyTorch."""

import copy
import os
import subprocess
import sys

import diffusers
import lanewise.torch
import peft
import pytest
import torch
import torch.nn.functional as F
import transformers
from eager import assert_agree, assert_as_eager
from lanewise.torch._graph import rewrite
from models import FAMILIES, disturb, logits_and_gradients, make_model
from torch._dynamo.utils import counters

long = pytest.mark.long


def compile(function, **keys):
    return torch.compile(function, backend="lanewise", **keys)


def compile_layers(model, **keys):
    for layer in model.model.layers:
        layer.compile(backend="lanewise", **keys)
    return model


def assert_trains_alike(ours, model, shape=(2, 9), tolerance=None):
    tokens = torch.randint(3, 64, shape, device=model.device)
    assert_agree(*(logits_and_gradients(each, tokens, use_cache=False)
                   for each in (ours, model)), tolerance)


@pytest.mark.parametrize("family", [
    pytest.param(name, marks=[long] * (name != "qwen3")) for name in FAMILIES])
def test_language_models(family, device):
    model = make_model(family, device)
    assert_trains_alike(compile(copy.deepcopy(model)), model)


def test_all_between_matmuls_is_fused():
    model = make_model("qwen3").bfloat16()
    x = torch.randn(2, 9, 64, dtype=torch.bfloat16, requires_grad=True)
    angles = tuple(torch.randn(2, 1, 9, 16, dtype=torch.bfloat16))
    with torch.no_grad():
        found = lanewise.torch.explain(model.model.layers[0], x,
                                       position_embeddings=angles)
    # A norm, the norms of q and k with RoPE, a sum and norm, a gate and a sum.
    assert len(found.fused) == 5, found
    found = lanewise.torch.explain(model.model.layers[0], x,
                                   position_embeddings=angles)
    assert len(found.fused) == 6 + 5, found
    assert all("mm" in name or "attention" in name
               for name, _, _ in found.left), found


def test_the_values_of_a_maximum_are_fused():
    def scaled(x):
        return x / x.abs().max(dim=-1, keepdim=True).values
    x = torch.randn(3, 8)
    assert_as_eager(compile(scaled), scaled, x)
    assert not lanewise.torch.explain(scaled, x).left


def test_the_explanation_names_what_is_left():
    def function(x):
        return x.exp().cumsum(-1).double().sin()
    text = str(lanewise.torch.explain(function, torch.ones(2, 3)))
    line = function.__code__.co_firstlineno + 1
    assert "fused exp\n" in text
    assert f"left cumsum at {__file__}:{line}: it has no translation" in text
    assert "it computes with torch.float64" in text


@pytest.mark.parametrize("name, function", [
    ("silu", F.silu), ("gelu", F.gelu),
    ("gelu_tanh", lambda x: F.gelu(x, approximate="tanh"))])
def test_a_slope_costs_what_the_librarys_does(name, function, monkeypatch):
    def count(kernel):
        return kernel.emit("asm", "gfx942").count("\n\tv_")
    made = []
    monkeypatch.setattr(rewrite, "kernel", lambda *given, **keys: (
        made.append(lanewise.kernel(*given, **keys)), made[-1])[1])
    x = torch.randn(4, 8, dtype=torch.bfloat16, requires_grad=True)
    assert_as_eager(compile(function), function, x)
    assert count(made[-1]) <= 1.02 * count(lanewise.kernel(name).backward())


def make_vit():
    return transformers.ViTForImageClassification(transformers.ViTConfig(
        hidden_size=32, intermediate_size=48, num_hidden_layers=1,
        num_attention_heads=2, image_size=16, patch_size=4)), [(2, 3, 16, 16)]


def make_flux():
    return diffusers.FluxTransformer2DModel(
        in_channels=4,
        num_layers=1,
        num_single_layers=1,
        attention_head_dim=16,
        num_attention_heads=2,
        joint_attention_dim=32,
        pooled_projection_dim=32,
        axes_dims_rope=(4, 4, 8),
    ), [(2, 12, 4), (2, 5, 32), (2, 32), (2,), (12, 3), (5, 3)]


def make_wan():
    return diffusers.WanTransformer3DModel(
        num_attention_heads=2, attention_head_dim=12, in_channels=4,
        out_channels=4, text_dim=16, freq_dim=16, ffn_dim=32, num_layers=1,
        rope_max_seq_len=32), [(2, 4, 2, 8, 8), (2,), (2, 5, 16)]


def make_sd3():
    return diffusers.SD3Transformer2DModel(
        sample_size=8, patch_size=2, in_channels=4, num_layers=2,
        attention_head_dim=8, num_attention_heads=2, joint_attention_dim=32,
        caption_projection_dim=16, pooled_projection_dim=32, out_channels=4,
        qk_norm="rms_norm"), [(2, 4, 8, 8), (2, 5, 32), (2, 32), (2,)]


@pytest.mark.parametrize("make", [
    pytest.param(make, marks=long)
    for make in (make_vit, make_flux, make_wan, make_sd3)])
def test_models_of_images(make, device):
    model, shapes = make()
    model = disturb(model).to(device)
    inputs = [torch.rand(shape, device=device) for shape in shapes]
    named = {"return_dict": False}
    assert_as_eager(compile(model), model, *inputs, named=named)
    with torch.no_grad():
        assert_as_eager(compile(model), model, *inputs, named=named)


@long
def test_dynamic_shapes_layer_by_layer(device):
    model = make_model("qwen3", device)
    ours = compile_layers(copy.deepcopy(model), dynamic=True, fullgraph=True)
    counters.clear()
    for shape in [(3, 9), (5, 7), (6, 33)]:
        assert_trains_alike(ours, model, shape)
    assert counters["stats"]["unique_graphs"] == 1


def test_dynamic_shapes(device):
    def function(x, y, gain):
        a, b = torch.cat([x, y], 1).chunk(2, -1)
        return F.rms_norm(a * b, a.shape[-1:]) * gain / x.shape[1]
    ours = compile(function, dynamic=True, fullgraph=True)
    counters.clear()
    for batch, first, second, width in [(2, 3, 5, 14), (7, 9, 4, 20)]:
        assert_as_eager(ours, function, *(
            torch.randn(batch, rows, width, device=device, requires_grad=True)
            for rows in (first, second)), width / 3)
    assert counters["stats"]["unique_graphs"] == 1


@long
def test_autocast_checkpoints_and_lora(device):
    model = peft.get_peft_model(make_model("qwen3", device), peft.LoraConfig(
        r=4, target_modules="all-linear", init_lora_weights=False)).train()
    model.gradient_checkpointing_enable({"use_reentrant": False})
    ours = compile(copy.deepcopy(model))
    assert_trains_alike(ours, model)
    with torch.autocast(device.type, torch.bfloat16):
        assert_trains_alike(ours, model, tolerance=0.1)


@long
def test_generating_with_a_cache(device):
    model = make_model("llama", device)
    tokens = torch.randint(3, 64, (2, 5), device=device)
    for cache in ("dynamic", "static"):
        assert_agree(*(each.generate(
            tokens, max_new_tokens=4, do_sample=False, output_logits=True,
            return_dict_in_generate=True, cache_implementation=cache,
            disable_compile=True).logits
            for each in (compile_layers(copy.deepcopy(model)), model)))


@long
def test_ddp_and_fsdp2(inputs_folder, tmp_path):
    ranks = [subprocess.Popen(
        [sys.executable, inputs_folder / "parallel.py", str(rank),
         tmp_path / "store"], env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"})
        for rank in range(2)]
    assert [rank.wait(timeout=600) for rank in ranks] == [0, 0]


@pytest.mark.parametrize("keys", [
    {}, {"reduction": "none", "ignore_index": 3}, {"label_smoothing": 0.1},
    {"weight": torch.rand(11)}])
def test_cross_entropy(keys):
    def loss(logits, labels):
        return F.cross_entropy(logits.float().view(-1, 11), labels, **keys)
    labels = torch.tensor([3, 0, 10, keys.get("ignore_index", -100), 5, 5])
    logits = torch.randn(2, 3, 11, dtype=torch.bfloat16, requires_grad=True)
    assert_as_eager(compile(loss), loss, logits, labels)
    left = str(lanewise.torch.explain(loss, logits, labels))
    assert ("nll_loss" in left) == ("weight" in keys)
    assert ("fused cross_entropy" in left) != ("weight" in keys)
    assert "left lanewise" not in left


@pytest.mark.parametrize("function", [
    lambda x: x[x > 0].exp() * 2, lambda x: x[:0].exp() + 1,
    lambda x: torch.fft.fft(x * 2).abs() + 1,
    lambda x: torch.cond(x.sum() > 0, torch.sin, torch.cos, (x * 2,)) + 1,
    lambda x: F.dropout(x.exp(), 0.5) * 2])
def test_an_op_that_is_left_is_no_error(function):
    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        assert_as_eager(compile(function), function,
                        torch.randn(3, 8, requires_grad=True))


def test_a_cache_is_written_in_place():
    def step(cache, x, places):
        return cache.index_copy_(0, places, x.exp()).sum(-1)
    given = torch.zeros(9, 4), torch.randn(2, 4), torch.tensor([1, 5])
    assert_as_eager(compile(step), step, *given)
    left = [name for name, _, _ in lanewise.torch.explain(step, *given).left]
    assert left == ["index_copy_"]


def test_options_are_checked():
    with pytest.raises(Exception, match="unknown option 'fast'"):
        compile(torch.exp, options={"fast": True})(torch.ones(2))


@pytest.mark.gpu
def test_inside_a_cuda_graph():
    model, x = make_model("qwen3", "cuda"), torch.randn(2, 9, 64).cuda()
    layer, angles = (
        model.model.layers[0],
        tuple(torch.randn(2, 1, 9, 16).cuda()),
    )
    ours, graph = compile(layer), torch.cuda.CUDAGraph()
    with torch.no_grad():
        ours(x, position_embeddings=angles)
        with torch.cuda.graph(graph):
            y = ours(x, position_embeddings=angles)
        x.normal_()
        graph.replay()
        assert_agree(y, layer(x, position_embeddings=angles))


def test_it_needs_no_import_and_no_compiler():
    subprocess.run([sys.executable, "-c", """if True:
        import sys, torch
        x = torch.randn(2, 8, requires_grad=True)
        doubled = torch.compile(lambda x: x.sin() * 2, backend="lanewise")
        doubled(x).sum().backward()
        torch.testing.assert_close(x.grad, 2 * x.cos())
        assert "lanewise" in sys.modules
        """], check=True, env=os.environ | {"PATH": "", "CXX": "/missing"})
