#!/usr/bin/env python3
"""Times whole models on a GPU, in bf16 with random weights.

Each library is used in full, in a process of its own with empty caches. A
compiler takes each layer, and the loss.
"""
import argparse
import collections
import multiprocessing
import os
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

sys.path.append(str(Path(__file__).parents[1]))
from markers import replace_between  # noqa: E402

WAYS = {"eager": "Eager", "liger": "Liger", "inductor": "torch.compile",
        "patch": "`patch`", "lanewise": "Backend"}
COMPILERS = ("inductor", "lanewise")
MATMUL_OR_ATTENTION = re.compile(
    "(?!triton_|lanewise).*(gemm|nvjet|cutlass|flash|fmha|sdpa|cudnn|cublas)",
    re.IGNORECASE)
STEPS = 9
Step = Callable[[], torch.Tensor]


@dataclass
class Subject:
    model: Any
    layers: list[Any]
    steps: dict[str, Step]
    """Each gives a result by which the libraries can be compared."""


def training(model: Any, *ordered: Any, **named: Any) -> Step:
    def step() -> torch.Tensor:
        model.train().zero_grad()
        model(*ordered, **named).loss.backward()
        gradient: torch.Tensor = [*model.parameters()][2].grad
        return gradient
    return step


def inferring(model: Any, *ordered: Any, **named: Any) -> Step:
    def step() -> torch.Tensor:
        with torch.no_grad():
            result: torch.Tensor = model(*ordered, **named)[0]
        return result
    return step


def language_model(family: str, way: str, **sizes: Any) -> Subject:
    import transformers
    if way == "liger":
        import liger_kernel.transformers as liger
        getattr(liger, f"apply_liger_kernel_to_{family}")(
            cross_entropy=True, fused_linear_cross_entropy=False)
    config = transformers.AutoConfig.for_model(
        family, num_attention_heads=32, head_dim=128, **sizes)
    torch.manual_seed(0)
    long, short, one, prompts = (
        torch.randint(config.vocab_size, shape)
        for shape in [(4, 2048), (2, 2048), (16, 1), (16, 1024)])
    model = transformers.AutoModelForCausalLM.from_config(
        config, dtype=torch.bfloat16)
    caches: list[Any] = []

    def decode() -> torch.Tensor:
        with torch.no_grad():
            if not caches:
                model.eval().zero_grad()
                caches.append(model(prompts, logits_to_keep=1).past_key_values)
            logits: torch.Tensor = model(one, past_key_values=caches[0]).logits
        caches[0].crop(-1)
        return logits
    steps = {
        "forward": inferring(model, long, logits_to_keep=1, use_cache=False),
        "training": training(model, short, labels=short, use_cache=False),
    }
    # With a cache, each layer would need a graph of its own.
    return Subject(model, [*model.model.layers],
                   steps | ({} if way in COMPILERS else {"decoding": decode}))


def qwen3(way: str) -> Subject:
    return language_model(
        "qwen3", way, hidden_size=2560, intermediate_size=9728,
        num_hidden_layers=36, num_key_value_heads=8, tie_word_embeddings=True)


def moe(way: str) -> Subject:
    """Eight layers of Qwen3-30B-A3B."""
    return language_model(
        "qwen3_moe", way, hidden_size=2048, num_hidden_layers=8,
        num_key_value_heads=4, num_experts=128, num_experts_per_tok=8,
        moe_intermediate_size=768)


def vit(way: str) -> Subject:
    import transformers
    model = transformers.ViTForImageClassification(transformers.ViTConfig(
        hidden_size=1024, intermediate_size=4096, num_hidden_layers=24,
        num_attention_heads=16, num_labels=1000)).bfloat16()
    images = torch.rand(128, 3, 224, 224).bfloat16()
    return Subject(model, [each for each in model.modules()
                           if type(each).__name__ == "ViTLayer"], {
        "forward": inferring(model, images),
        "training": training(model, images, labels=torch.arange(128))})


def flux(way: str) -> Subject:
    import diffusers
    model = diffusers.FluxTransformer2DModel(
        num_layers=4, num_single_layers=8).bfloat16()
    inputs = [torch.rand(shape).bfloat16() for shape in [
        (2, 4096, 64), (2, 512, 4096), (2, 768), (2,), (4096, 3), (512, 3)]]
    return Subject(
        model, [*model.transformer_blocks, *model.single_transformer_blocks],
        {"forward": inferring(model, *inputs)})


MODELS = {"qwen3": ("Qwen3-4B", qwen3), "moe": ("Qwen3-MoE", moe),
          "vit": ("ViT-L", vit), "flux": ("Flux", flux)}


@dataclass
class Figures:
    first: float
    median: float
    kernels: collections.Counter[str]
    """Milliseconds on the device, outside matmuls and attention."""
    peak: float
    sample: list[float]


def measure_step(step: Step) -> Figures:
    times = []
    torch.cuda.reset_peak_memory_stats()
    for _ in range(STEPS):
        torch.cuda.synchronize()
        start = time.perf_counter()
        step()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    with torch.profiler.profile(
            activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        result = step()
        torch.cuda.synchronize()
    kernels = collections.Counter({
        event.key: event.device_time_total / 1e3
        for event in profile.key_averages()
        if not MATMUL_OR_ATTENTION.match(event.key)})
    return Figures(times[0], 1e3 * statistics.median(times[2:]), kernels,
                   torch.cuda.max_memory_allocated() / 2**30,
                   result.flatten()[:4096].tolist())


def measure(name: str, way: str) -> dict[str, Figures]:
    with tempfile.TemporaryDirectory() as caches:
        os.environ.update(dict.fromkeys([
            "TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR", "CUDA_CACHE_PATH"],
            caches))
        torch.manual_seed(0)
        with torch.device("cuda"):
            subject = MODELS[name][1](way)
        model = subject.model.eval()
        if way == "patch":
            import lanewise.torch
            lanewise.torch.patch(model)
        if way in COMPILERS:
            for layer in subject.layers:
                layer.compile(backend=way)
            if name in ("qwen3", "moe"):
                model.loss_function = torch.compile(model.loss_function,
                                                    backend=way)
        return {label: measure_step(step)
                for label, step in subject.steps.items()}


def describe(figures: Figures, reference: Figures, kernels: int) -> str:
    ours, theirs = (torch.tensor(each.sample) for each in (figures, reference))
    return "\n".join([
        f"{figures.median:.1f} ms, {figures.kernels.total():.1f} outside; "
        f"first {figures.first:.1f} s; {figures.peak:.1f} GiB; "
        f"{(ours - theirs).norm() / theirs.norm():.1%} from the first way",
        *(f"    {spent:5.2f} {kernel[:140]}"
          for kernel, spent in figures.kernels.most_common(kernels))])


def write_tables(rows: dict[str, dict[str, Figures]], ways: list[str]) -> str:
    cells: dict[str, Callable[[Figures], str]] = {
        "Outside matmuls and attention (ms)":
            lambda each: f"{each.kernels.total():.1f}",
        "The whole step (ms)": lambda each: f"{each.median:.1f}",
        "Peak memory (GiB)": lambda each: f"{each.peak:.1f}",
        "The first step (s)": lambda each: f"{each.first:.1f}"}
    return "\n\n".join("\n".join([
        f"| {title} | {' | '.join(WAYS[way] for way in ways)} |",
        "|---|" + "---:|" * len(ways),
        *(f"| {label} | " + " | ".join(
            cell(row[way]) if way in row else "" for way in ways) + " |"
          for label, row in rows.items())]) for title, cell in cells.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=[*WAYS])
    parser.add_argument("--kernels", type=int, default=0,
                        help="list this many of each step's slowest kernels")
    parser.add_argument("--page", type=Path, help="rewrite its tables")
    options = parser.parse_args()
    # Each process starts from one that has done the slow imports.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(
        ["torch._dynamo", "transformers.modeling_utils"]
    )
    rows: dict[str, dict[str, Figures]] = collections.defaultdict(dict)
    for name in options.models:
        for way in options.ways:
            if way == "liger" and name in ("vit", "flux"):
                continue
            with ProcessPoolExecutor(1, context) as pool:
                measured = pool.submit(measure, name, way)
            if error := measured.exception():
                print(f"{name} fails with {way}: {error!r}\n{error.__cause__}")
                continue
            for label, figures in measured.result().items():
                row = rows[f"{MODELS[name][0]}, {label}"]
                row[way] = figures
                print(f"{name} {label} {way}:", describe(
                    figures, next(iter(row.values())), options.kernels),
                    flush=True)
    print(tables := write_tables(rows, options.ways))
    if options.page:
        replace_between(options.page, "models", tables)


if __name__ == "__main__":
    main()
