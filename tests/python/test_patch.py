"""Patched transformers models, beside themselves unpatched."""

import copy
import functools
import io
import sys

import accelerate
import lanewise.torch
import pytest
import torch
import transformers
from eager import list_work
from models import FAMILIES, logits_and_gradients, make_model
from torch._dynamo.testing import CompileCounter

GATE, ROPE, NORM = "fused with the product", "RoPE", "norm, fused with RoPE"
EXPERTS = "experts' gated product"
# What must be replaced in a family, beside its norms and its loss.
PARTS = {
    "llama": [GATE, ROPE], "qwen3": [GATE, ROPE, NORM],
    "qwen3_moe": [EXPERTS, ROPE, NORM], "gemma3_text": [GATE, ROPE, NORM],
    "phi3": [GATE, ROPE], "phi": ["GELU", ROPE], "glm": [GATE, ROPE],
    "cohere": [GATE, ROPE], "gpt_neox": ["GELU", ROPE],
    "gpt_oss": [EXPERTS, ROPE], "olmo2": [GATE, ROPE],
    "exaone4": [GATE, ROPE, NORM], "hunyuan_v1_dense": [GATE, ROPE],
    "beam": [ROPE], "gpt2": ["GELU"], "deepseek_v3": [GATE, EXPERTS, ROPE],
    "llama4_text": [ROPE], "qwen4_text": [ROPE]}
TOKENS = torch.arange(3, 10)[None]
# In Qwen3, each layer has two norms, a RoPE and a gate. One more norm ends it.
LAUNCHES = 2 * 4 + 1


def assert_agree(a, b):
    torch.testing.assert_close(a, b, rtol=1e-4, atol=1e-4)


def count_launches(function):
    with torch.no_grad():
        return list_work(function).count("lanewise")


@pytest.mark.parametrize("family", FAMILIES)
def test_logits_and_gradients_agree(family, device):
    model = make_model(family, device)
    tokens = torch.randint(3, 64, (2, 9), device=device)
    expected, state = logits_and_gradients(model, tokens), model.state_dict()
    report = lanewise.torch.patch(model)
    for words in [*PARTS[family], "norm", "cross-entropy"]:
        assert any(words in text for text in report.replaced.values()), report
    assert count_launches(lambda: model(tokens)) >= 4
    assert_agree(logits_and_gradients(model, tokens), expected)
    torch.testing.assert_close(model.state_dict(), state, rtol=0, atol=0)


def test_one_instance_changes_and_only_once():
    model, other = make_model("qwen3"), make_model("qwen3")
    tokens = torch.randint(64, (1, 5))
    assert not lanewise.torch.patch(model).left
    again = lanewise.torch.patch(model)
    assert not again.replaced and "model.layers.0.self_attn" in again.left
    assert count_launches(lambda: model(tokens)) == LAUNCHES
    assert count_launches(lambda: other(tokens)) == 0


def test_the_report_says_why_a_module_is_left():
    model = make_model("llama")
    layer = model.model.layers[0]
    layer.mlp.act_fn = torch.nn.ReLU(inplace=True)
    layer.input_layernorm = torch.nn.GroupNorm(1, 7)
    layer.self_attn.forward = layer.self_attn.forward
    layer.post_attention_layernorm.double()
    model.loss_function = lambda *given: 0
    left = lanewise.torch.patch(model).left
    for name, words in {
            "mlp.act_fn": "in place", "mlp": "no usual form",
            "input_layernorm": "last dimension", "self_attn": "replaced",
            "post_attention_layernorm": "float64"}.items():
        assert words in left.pop(f"model.layers.0.{name}")
    assert list(left) == ["loss_function"]


def test_a_patch_is_undone():
    model = make_model("qwen3")
    before = [(type(each), set(vars(each))) for each in model.modules()]
    lanewise.torch.patch(model)
    model(TOKENS)
    lanewise.torch.unpatch(model)
    assert [
        (type(each), set(vars(each))) for each in model.modules()
    ] == before
    assert count_launches(lambda: model(TOKENS, labels=TOKENS)) == 0


def test_each_module_computes_its_own_function():
    model, x = make_model("qwen3"), torch.randn(2, 3, 16)
    layer = model.model.layers[0]
    modules = layer.self_attn.q_norm, layer.mlp.act_fn
    expected = [module(x) for module in modules]
    lanewise.torch.patch(model)
    model(TOKENS)
    assert_agree([module(x) for module in modules], expected)


def swap_norm(layer, _):
    norm = torch.nn.RMSNorm(16, 1e-6)
    norm.load_state_dict(layer.self_attn.q_norm.state_dict())
    layer.self_attn.q_norm = norm


def wrap_modules(layer, _):
    layer.self_attn.k_norm = torch.nn.Sequential(layer.self_attn.k_norm)
    layer.mlp.act_fn = torch.nn.Sequential(layer.mlp.act_fn, torch.nn.Tanh())


def add_hooks(layer, _):
    for module in (layer.self_attn.q_norm, layer.mlp.act_fn):
        module.register_forward_hook(lambda _, x, y: y + 0.5)


def replace_forward(layer, _):
    """As kernelize and Liger do to an instance."""
    norm = layer.self_attn.q_norm
    norm.forward = lambda x: 2 * torch.rms_norm(x, (16,), norm.weight)


def replace_shared_code(layer, monkeypatch):
    """As Liger does to all instances."""
    home = sys.modules[type(layer).__module__]
    monkeypatch.setattr(home, "apply_rotary_pos_emb", lambda q, k, *_: (-q, k))
    monkeypatch.setattr(home.Qwen3MLP, "forward", lambda mlp, x: x.sin())
    monkeypatch.setattr(home.Qwen3RMSNorm, "forward", lambda norm, x: x.tanh())


def change_attributes(layer, _):
    layer.self_attn.q_norm.variance_epsilon = 1
    layer.input_layernorm.weight = torch.nn.Parameter(torch.arange(64.) / 9)


def offload(layer, _):
    accelerate.cpu_offload(layer, torch.device("cpu"))


def step_in_place(layer, _):
    class Clamped(transformers.models.qwen3.modeling_qwen3.Qwen3MLP):
        def forward(self, x):
            gate = self.gate_proj(x)
            gate.clamp_(max=0.1)
            return self.down_proj(self.act_fn(gate) * self.up_proj(x))
    layer.mlp.__class__ = Clamped


@pytest.mark.parametrize("comes_first", [True, False])
@pytest.mark.parametrize("change", [
    swap_norm, wrap_modules, add_hooks, replace_forward, replace_shared_code,
    change_attributes, offload, step_in_place])
def test_a_change_before_or_after(change, comes_first, monkeypatch):
    model = make_model("qwen3")
    other = copy.deepcopy(model)
    if not comes_first:
        lanewise.torch.patch(model)
        model(TOKENS)
    for each in (model, other):
        change(each.model.layers[0], monkeypatch)
    lanewise.torch.patch(model)
    assert_agree(model(TOKENS).logits, other(TOKENS).logits)


def test_float64_after_a_patch():
    model = make_model("qwen3")
    expected = logits_and_gradients(copy.deepcopy(model).double(), TOKENS)
    lanewise.torch.patch(model)
    assert_agree(logits_and_gradients(model.double(), TOKENS), expected)


def test_a_replica_uses_its_own_children():
    model, x = make_model("llama"), torch.ones(1, 64)
    lanewise.torch.patch(model)
    mlp = model.model.layers[0].mlp
    expected = mlp(x)
    replica = mlp._replicate_for_data_parallel()
    replica.down_proj = torch.nn.Identity()
    assert replica(x).shape == (1, 96) and torch.equal(mlp(x), expected)


def test_one_graph_serves_all_layers():
    model, counter = make_model("qwen3"), CompileCounter()
    expected = model(TOKENS).logits
    lanewise.torch.patch(model)
    for layer in model.model.layers:
        layer.compile(backend=counter, fullgraph=True)
    assert_agree(model(TOKENS, use_cache=False).logits, expected)
    assert counter.frame_count == 1


def test_an_unusual_mlp_keeps_its_forward():
    class Halved(transformers.models.llama.modeling_llama.LlamaMLP):
        def forward(self, x):
            return super().forward(x) / (2 if self.training else 1)
    model = make_model("llama").train()
    model.model.layers[0].mlp = Halved(model.config)
    tokens = torch.randint(64, (1, 5))
    expected = model(tokens).logits
    replaced = lanewise.torch.patch(model.eval()).replaced
    assert GATE not in replaced["model.layers.0.mlp.act_fn"]
    assert_agree(model.train()(tokens).logits, expected)


def test_decorators_of_attention_still_run(monkeypatch):
    model, tokens = make_model("qwen3"), torch.randint(64, (1, 5))
    attention = type(model.model.layers[0].self_attn)
    forward = attention.forward

    @functools.wraps(forward)
    def halved(*ordered, **named):
        output, weights = forward(*ordered, **named)
        return output / 2, weights
    monkeypatch.setattr(attention, "forward", halved)
    expected = model(tokens).logits
    lanewise.torch.patch(model)
    assert count_launches(lambda: model(tokens)) == LAUNCHES
    assert_agree(model(tokens).logits, expected)


def test_a_copy_uses_its_own_weights():
    model, tokens = make_model("qwen3"), torch.randint(64, (1, 5))
    expected = model(tokens).logits
    lanewise.torch.patch(model)
    torch.save(model, file := io.BytesIO())
    copies = [copy.deepcopy(model),
              torch.load(io.BytesIO(file.getvalue()), weights_only=False)]
    for parameter in model.parameters():
        parameter.data.zero_()
    for copied in copies:
        assert count_launches(lambda: copied(tokens)) == LAUNCHES
        assert_agree(copied(tokens).logits, expected)


def test_compiled_checkpointed_and_under_autocast(device):
    model = make_model("qwen3", device).train()
    tokens = torch.randint(3, 64, (2, 9), device=device)
    expected = logits_and_gradients(model, tokens)
    lanewise.torch.patch(model)
    compiled = torch.compile(model, fullgraph=True, backend="aot_eager")
    assert_agree(compiled(tokens, use_cache=False).logits, expected[0])
    model.gradient_checkpointing_enable()
    assert_agree(logits_and_gradients(model, tokens), expected)
    with torch.autocast(device.type, torch.bfloat16):
        logits, *_ = logits_and_gradients(model, tokens)
    torch.testing.assert_close(logits.float(), expected[0], rtol=0, atol=0.2)


def test_a_pretrained_model_gives_the_same_text():
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    try:
        model = transformers.AutoModelForCausalLM.from_pretrained(
            name, dtype=torch.float32)
    except OSError as error:
        pytest.skip(f"cannot download {name}: {error}")
    prompt = transformers.AutoTokenizer.from_pretrained(name)(
        "The three primary colours are", return_tensors="pt")
    expected = model.generate(**prompt, max_new_tokens=24, do_sample=False)
    assert len(lanewise.torch.patch(model).replaced) == 122
    assert torch.equal(
        model.generate(**prompt, max_new_tokens=24, do_sample=False), expected)
