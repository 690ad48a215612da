"""Small models of transformers, with random weights."""

import pytest
import torch
import transformers

SIZES = dict(vocab_size=64, hidden_size=64, intermediate_size=96, head_dim=16,
             num_hidden_layers=2, num_attention_heads=4, num_key_value_heads=2,
             pad_token_id=0, bos_token_id=1, eos_token_id=2)
EXPERTS = dict(num_experts=4, num_experts_per_tok=2, moe_intermediate_size=32)
# What a family needs beside SIZES.
FAMILIES = {
    "llama": {}, "qwen3": {}, "qwen3_moe": EXPERTS, "gemma3_text": {},
    "phi3": {"partial_rotary_factor": 0.5}, "phi": {}, "glm": {},
    "cohere": {"use_qk_norm": True}, "gpt_neox": {},
    "gpt_oss": {"num_local_experts": 4}, "olmo2": {},
    # Its last layer norms q and k, and does not rotate them.
    "exaone4": {"sliding_window": 4, "sliding_window_pattern": 2},
    # It norms after rotating.
    "hunyuan_v1_dense": {},
    # Some layers are given no angles.
    "beam": EXPERTS | dict(num_hidden_layers=4, n_group=1, topk_group=1),
    "gpt2": {},
    "deepseek_v3": EXPERTS | dict(
        n_routed_experts=4, n_group=1, topk_group=1, first_k_dense_replace=1,
        q_lora_rank=16, kv_lora_rank=16, qk_rope_head_dim=16,
        qk_nope_head_dim=8, v_head_dim=16, num_key_value_heads=4),
    # It turns by complex numbers.
    "llama4_text": dict(num_local_experts=2, intermediate_size_mlp=96),
    # Its indexer rotates q alone, with cos and sin given by name.
    "qwen4_text": dict(
        head_dim=256, num_hidden_layers=4, linear_num_key_heads=2,
        linear_num_value_heads=2, linear_key_head_dim=8,
        linear_value_head_dim=8),
}


def disturb(model):
    """No weight stays 0 or 1, where a fault would not show."""
    with torch.no_grad():
        for parameter in model.parameters():
            parameter += 0.1 * torch.randn_like(parameter)
    return model.eval()


def make_model(family, device="cpu", **sizes):
    if family not in transformers.CONFIG_MAPPING:
        pytest.skip(f"this transformers has no {family}")
    config = transformers.AutoConfig.for_model(
        family, **SIZES | FAMILIES[family] | sizes)
    return disturb(transformers.AutoModelForCausalLM.from_config(config)).to(
        device)


def logits_and_gradients(model, tokens, **named):
    model.zero_grad()
    output = model(tokens, labels=tokens, **named)
    output.loss.backward()
    return output.logits, output.loss, [p.grad for p in model.parameters()]
