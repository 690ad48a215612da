"""The norms that `lanewise.model` finds, against those of transformers."""

import sys

import pytest
import torch
import transformers

import lanewise
import lanewise.torch


@pytest.mark.parametrize("kind", [
    "llama", "qwen3", "gemma2", "glm4", "olmo2", "starcoder2", "phi"])
def test_a_layer_has_the_norm_of_transformers(kind):
    config = transformers.AutoConfig.for_model(kind, num_hidden_layers=1)
    with torch.device("meta"):
        layer = transformers.AutoModel.from_config(config).layers[0]
    norm = next(module for name, module in layer.named_children()
                if "norm" in name).to_empty(device="cpu")
    torch.manual_seed(0)
    weights = [each.detach().normal_() for each in norm.parameters()]
    # At this size, epsilon matters.
    x = 1e-3 * torch.randn(3, config.hidden_size)
    kernels = lanewise.model({"model_type": kind}, dtype="f32").kernels
    kernel = kernels.get("rms_norm") or kernels["layer_norm"]
    torch.testing.assert_close(lanewise.torch.op(kernel)(x, *weights), norm(x))
    assert ("add_residual" in kernels) == (kind not in ("olmo2", "phi"))


# The last has more columns than a block of threads holds.
@pytest.mark.parametrize("kind, heads, keys", [
    ("olmo2", 6, {}), ("minimax_m2", 6, {"partial_rotary_factor": 0.5}),
    ("olmo2", 1100, {})])
def test_a_norm_over_all_heads_is_that_of_transformers(kind, heads, keys,
                                                       device):
    keys = keys | {"hidden_size": 8, "head_dim": 32,
                   "num_attention_heads": heads, "num_key_value_heads": 2}
    model = transformers.AutoModel.from_config(
        transformers.AutoConfig.for_model(
            kind, num_hidden_layers=1, intermediate_size=8, vocab_size=8,
            num_local_experts=2, pad_token_id=0, **keys)).to(device)
    attention = model.layers[0].self_attn
    norms = attention.q_norm, attention.k_norm
    weights = [torch.nn.init.normal_(norm.weight) for norm in norms]
    given = [(1e-3 * torch.randn(5, len(weight), device=device))
             .requires_grad_() for weight in weights]
    positions = torch.arange(5, device=device)
    wanted = sys.modules[type(attention).__module__].apply_rotary_pos_emb(
        *(norm(x).view(1, 5, -1, 32) for norm, x in zip(norms, given)),
        *model.rotary_emb(given[0], positions[None]), unsqueeze_dim=2)
    wanted = [each[0] for each in wanted]

    kernel = lanewise.model({"model_type": kind, **keys}, dtype="f32",
                            in_place=False).kernels["rope_qk_norm"]
    table = torch.from_numpy(kernel.tables(5)["table"]).to(device)
    got = lanewise.torch.op(kernel)(*given, *weights, table, positions)
    torch.testing.assert_close(list(got), wanted)
    slopes = [torch.randn_like(each) for each in wanted]
    for ours, theirs in zip(torch.autograd.grad(got, given + weights, slopes),
                            torch.autograd.grad(wanted, given + weights,
                                                slopes)):
        torch.testing.assert_close(ours, theirs, rtol=0,
                                   atol=1e-5 * theirs.abs().max().item())
