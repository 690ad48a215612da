"""The example of a Qwen3 layer, against transformers. Usage, with a current
ttnn: layer.py CHIP."""

import runpy
from pathlib import Path

import torch
from transformers.models.qwen3 import modeling_qwen3 as qwen3

from harness import CHIP, device, folder, get, lanewise, load, main

EXAMPLE = Path(__file__).parents[5] / "examples/tt-metal/qwen3_layer.py"


def test_a_qwen3_layer():
    config = qwen3.Qwen3Config(
        hidden_size=512, intermediate_size=768, num_attention_heads=4,
        num_key_value_heads=2, head_dim=128, max_position_embeddings=128,
        num_hidden_layers=1, attn_implementation="sdpa")
    config.save_pretrained(folder)
    lanewise("model", folder, "gating=tensors", "--target", CHIP,
             "-o", folder / "ops")
    reference = qwen3.Qwen3DecoderLayer(config, 0).requires_grad_(False)
    for name, weight in reference.named_parameters():
        spread = 0.5 if "norm" in name else weight.shape[-1] ** -0.5
        weight.copy_(weight.normal_("norm" in name, spread).bfloat16())
    layer = runpy.run_path(EXAMPLE)["Layer"](
        folder / "ops", reference.state_dict(),
        load(folder / "ops/rope.safetensors"), 2, device)

    def assert_agrees(result, expected, x):
        """The residual would hide an error, so it is taken away."""
        error = (get(result).view(x.shape) - expected).norm()
        print("relative error:", share := error / (expected - x).norm())
        assert share < 0.05

    lengths, last = [64, 32], []
    for user, length in enumerate(lengths):
        x = torch.randn(1, length + 1, 512).bfloat16().float()
        angles = qwen3.Qwen3RotaryEmbedding(config)(
            x, torch.arange(length + 1)[None])
        y = reference(x, position_embeddings=angles)
        assert_agrees(layer.prefill(layer.put(x[None, :, :-1]), user),
                      y[:, :-1], x[:, :-1])
        last.append((y[0, -1], x[0, -1]))
    y, x = map(torch.stack, zip(*last))
    assert_agrees(layer.decode(layer.put(x[None, None]), lengths), y, x)


main(globals())
