"""Patched transformers models, beside themselves unpatched."""

import copy
import functools
import io

import lanewise.torch
import pytest
import torch
import transformers

SIZES = dict(vocab_size=64, hidden_size=64, intermediate_size=96, head_dim=16,
             num_hidden_layers=2, num_attention_heads=4, num_key_value_heads=2,
             pad_token_id=0, bos_token_id=1, eos_token_id=2)
EXPERTS = dict(num_experts=4, num_experts_per_tok=2, moe_intermediate_size=32)
GATE, ROPE, NORM = "fused with the product", "RoPE", "norm, fused with RoPE"
# What a family needs beside SIZES, and what must be replaced in it.
FAMILIES = {
    "llama": ({}, [GATE, ROPE]),
    "qwen3": ({}, [GATE, ROPE, NORM]),
    "qwen3_moe": (EXPERTS, ["SiLU", ROPE, NORM]),
    "gemma3_text": ({}, [GATE, ROPE, NORM]),
    "phi3": ({"partial_rotary_factor": 0.5}, [GATE, ROPE]),
    "phi": ({}, ["GELU", ROPE]),
    "glm": ({}, [GATE, ROPE]),
    "cohere": ({"use_qk_norm": True}, [GATE, ROPE]),
    "gpt_neox": ({}, ["GELU", ROPE]),
    "gpt_oss": ({"num_local_experts": 4}, [ROPE]),
    "olmo2": ({}, [GATE, ROPE, "RMS norm"]),
    # Its last layer norms q and k, and does not rotate them.
    "exaone4": ({"sliding_window": 4, "sliding_window_pattern": 2},
                [GATE, ROPE, NORM]),
    # It norms after rotating.
    "hunyuan_v1_dense": ({}, [GATE, ROPE]),
    # Some layers are given no angles.
    "beam": (EXPERTS | dict(num_hidden_layers=4, n_group=1, topk_group=1),
             [ROPE, "RMS norm"]),
    "gpt2": ({}, ["GELU"]),
}


def make_model(family, device="cpu"):
    if family not in transformers.CONFIG_MAPPING:
        pytest.skip(f"this transformers has no {family}")
    config = transformers.AutoConfig.for_model(
        family, **SIZES | FAMILIES[family][0])
    model = transformers.AutoModelForCausalLM.from_config(config)
    with torch.no_grad():
        for parameter in model.parameters():
            parameter += 0.1 * torch.randn_like(parameter)
    return model.to(device).eval()


def logits_and_gradients(model, tokens):
    model.zero_grad()
    output = model(tokens, labels=tokens)
    output.loss.backward()
    return output.logits, {
        name: p.grad for name, p in model.named_parameters()
    }


def assert_agree(a, b):
    torch.testing.assert_close(a, b, rtol=1e-4, atol=1e-4)


def count_launches(function):
    class Counter(torch.utils._python_dispatch.TorchDispatchMode):
        launches = 0

        def __torch_dispatch__(self, operator, types, arguments, named=None):
            self.launches += operator.namespace == "lanewise"
            return operator(*arguments, **named or {})
    with Counter() as counter, torch.no_grad():
        function()
    return counter.launches


@pytest.mark.parametrize("family", FAMILIES)
def test_logits_and_gradients_agree(family, device):
    model = make_model(family, device)
    tokens = torch.randint(3, 64, (2, 9), device=device)
    expected, state = logits_and_gradients(model, tokens), model.state_dict()
    report = lanewise.torch.patch(model)
    for words in FAMILIES[family][1]:
        assert any(words in text for text in report.replaced.values()), report
    assert count_launches(lambda: model(tokens)) >= 2
    assert_agree(logits_and_gradients(model, tokens), expected)
    torch.testing.assert_close(model.state_dict(), state, rtol=0, atol=0)


def test_one_instance_changes_and_only_once():
    model, other = make_model("qwen3"), make_model("qwen3")
    tokens = torch.randint(64, (1, 5))
    assert not lanewise.torch.patch(model).left
    again = lanewise.torch.patch(model)
    assert not again.replaced and "model.layers.0.self_attn" in again.left
    assert count_launches(lambda: model(tokens)) == 4
    assert count_launches(lambda: other(tokens)) == 0


def test_the_report_says_why_a_module_is_left():
    left = lanewise.torch.patch(make_model("cohere")).left
    assert "no usual RMS norm" in left["model.layers.1.self_attn.q_norm"]
    model = make_model("llama")
    model.config.__class__ = type("Config", (type(model.config),),
                                  {"model_type": "unheard_of"})
    model.model.layers[0].mlp.act_fn = torch.nn.PReLU()
    left = lanewise.torch.patch(model).left
    assert "unheard_of" in left["model.layers.0.self_attn"]
    assert "learned state" in left["model.layers.0.mlp.act_fn"]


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
    assert count_launches(lambda: model(tokens)) == 4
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
        assert count_launches(lambda: copied(tokens)) == 4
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
        logits, _ = logits_and_gradients(model, tokens)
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
    assert len(lanewise.torch.patch(model).replaced) == 60
    assert torch.equal(
        model.generate(**prompt, max_new_tokens=24, do_sample=False), expected)
