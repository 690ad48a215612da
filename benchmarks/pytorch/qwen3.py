#!/usr/bin/env python3
"""Times a Qwen3 as it is, with all of Liger, and patched by Lanewise."""
import argparse
import copy
import inspect
import itertools
import statistics
import sys
import time
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import transformers
from liger_kernel.transformers import (apply_liger_kernel_to_qwen3,
                                       liger_rotary_pos_emb)
from transformers.models.qwen3 import modeling_qwen3

import lanewise.torch

sys.path.append(str(Path(__file__).parents[1]))
from markers import replace_between  # noqa: E402

QWEN3_4B = transformers.Qwen3Config(
    hidden_size=2560, intermediate_size=9728, num_hidden_layers=36,
    num_attention_heads=32, num_key_value_heads=8, head_dim=128,
    tie_word_embeddings=True)
ROUNDS = 10
Step = Callable[[Any], None]


def use_liger(model: Any) -> None:
    """Liger would change RoPE for every model, so this one gets its own."""
    apply_liger_kernel_to_qwen3(rope=False, model=model)
    forward = inspect.unwrap(modeling_qwen3.Qwen3Attention.forward)
    rotating = types.FunctionType(
        forward.__code__,
        forward.__globals__ | {"apply_rotary_pos_emb": liger_rotary_pos_emb},
        argdefs=forward.__defaults__)
    for layer in model.model.layers:
        layer.self_attn.forward = types.MethodType(rotating, layer.self_attn)


def make_models() -> dict[str, Any]:
    """All three share one set of weights."""
    with torch.device("cuda"):
        eager = transformers.AutoModelForCausalLM.from_config(
            QWEN3_4B, dtype=torch.bfloat16)
    liger, ours = (copy.deepcopy(eager, {id(p): p for p in eager.parameters()})
                   for _ in range(2))
    if left := lanewise.torch.patch(ours).left:
        raise SystemExit(f"patch left {left}")
    use_liger(liger)
    return {"Eager": eager, "Liger": liger, "Lanewise": ours}


def make_tokens(batch: int, length: int) -> torch.Tensor:
    return torch.randint(QWEN3_4B.vocab_size, (batch, length), device="cuda")


def prefill(_: Any) -> Step:
    tokens = make_tokens(4, 2048)

    def step(model: Any) -> None:
        with torch.no_grad():
            model(tokens, logits_to_keep=1)
    return step


def decode(eager: Any) -> Step:
    with torch.no_grad():
        cache = eager(make_tokens(16, 1024), logits_to_keep=1).past_key_values
    tokens = make_tokens(16, 1)

    def step(model: Any) -> None:
        with torch.no_grad():
            model(tokens, past_key_values=cache)
        cache.crop(-1)
    return step


def train(eager: Any) -> Step:
    tokens = make_tokens(2, 2048)
    optimizer = torch.optim.AdamW(eager.parameters(), lr=1e-6, fused=True)

    def step(model: Any) -> None:
        model(tokens, labels=tokens, use_cache=False).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    return step


def check_agreement(models: dict[str, Any]) -> None:
    """Rounding to bf16 in 36 layers moves the logits by a few percent."""
    tokens = make_tokens(2, 64)
    with torch.no_grad():
        eager, *others = (model(tokens).logits for model in models.values())
    for name, logits in zip(list(models)[1:], others):
        distance = float((logits - eager).float().norm() / eager.norm())
        print(f"{name}'s logits are {distance:.1%} from eager's")
        if not distance < 0.1:
            raise SystemExit("that is too far")


def time_steps(step: Step, models: dict[str, Any]) -> list[float]:
    """Median milliseconds. A card's clock depends on what it just ran, so each
    round takes the models in every order."""
    times: dict[str, list[float]] = {name: [] for name in models}
    for order in list(itertools.permutations(models)) * ROUNDS:
        for name in order:
            torch.cuda.synchronize()
            start = time.perf_counter()
            step(models[name])
            torch.cuda.synchronize()
            times[name].append(1e3 * (time.perf_counter() - start))
    return [statistics.median(each) for each in times.values()]


STEPS = {"prefill of 4 × 2,048 tokens": prefill,
         "decoding one token for each of 16 prompts of 1,024": decode,
         "a training step on 2 × 2,048 tokens, with AdamW": train}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--page", type=Path, help="rewrite its table")
    options = parser.parse_args()
    models = make_models()
    check_agreement(models)
    lines = [f"| Step | {' | '.join(f'{name} (ms)' for name in models)} |",
             "|---|" + "---:|" * len(models)]
    for name, make_step in STEPS.items():
        times = time_steps(make_step(models["Eager"]), models)
        lines.append(f"| {name} | {' | '.join(f'{t:.1f}' for t in times)} |")
    print("\n".join(lines))
    if options.page:
        replace_between(options.page, "qwen3", "\n".join(lines))


if __name__ == "__main__":
    main()
