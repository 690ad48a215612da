#!/usr/bin/env python3
"""Times whole models: on a GPU in bf16 with random weights, or a small
pretrained one on the CPU.

Each library is used in full, in a process of its own with empty caches. A
compiler takes each layer, and the loss.
"""
import argparse
import collections
import contextlib
import multiprocessing
import os
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from inductor import allow_vectors

sys.path.append(str(Path(__file__).parents[1]))
from markers import replace_between  # noqa: E402

WAYS = {"eager": "Eager", "liger": "Liger", "inductor": "torch.compile",
        "patch": "`patch`", "lanewise": "Backend"}
COMPILERS = ("inductor", "lanewise")
MATMUL_OR_ATTENTION = re.compile(
    "(?!triton_|lanewise).*(gemm|nvjet|cutlass|flash|fmha|sdpa|cudnn|cublas)",
    re.IGNORECASE)
ROUNDS, STEPS = 3, 4
CPU_STEPS = {"one token": 103, "forward": 23, "training": 13}
PRETRAINED = "HuggingFaceTB/SmolLM2-135M-Instruct"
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
    sample: list[float]
    kernels: collections.Counter[str] = field(
        default_factory=collections.Counter)
    """Milliseconds on a GPU, outside matmuls and attention."""
    peak: float = 0


#: For each row of the tables, its label, a way, and that way's figures.
Results = Iterator[tuple[str, str, Figures]]


def use_caches(folder: str) -> None:
    os.environ.update(dict.fromkeys([
        "TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR", "CUDA_CACHE_PATH"],
        folder))


def apply(way: str, model: Any, layers: list[Any]) -> None:
    if way == "patch":
        import lanewise.torch
        lanewise.torch.patch(model)
    if way in COMPILERS:
        for layer in layers:
            layer.compile(backend=way)
        if hasattr(model, "lm_head") and model not in layers:
            model.loss_function = torch.compile(model.loss_function,
                                                backend=way)


class Prepared:
    """What a process is there to time."""

    steps: dict[str, Step]


@contextlib.contextmanager
def start_processes(ways: list[str], context: Any,
                    prepare: Callable[..., None],
                    *arguments: Any) -> Iterator[dict[str, Any]]:
    """One for each way. They take turns, so other load hits all alike."""
    with contextlib.ExitStack() as stack:
        pools = {}
        for way in ways:
            caches = stack.enter_context(tempfile.TemporaryDirectory())
            pools[way] = stack.enter_context(ProcessPoolExecutor(
                1, context, prepare, (way, *arguments, caches)))
        yield pools


def prepare_on_gpu(way: str, name: str, caches: str) -> None:
    use_caches(caches)
    torch.manual_seed(0)
    with torch.device("cuda"):
        subject = MODELS[name][1](way)
    apply(way, subject.model.eval(), subject.layers)
    Prepared.steps = subject.steps


def list_steps() -> list[str]:
    return [*Prepared.steps]


def time_on_gpu(label: str) -> list[float]:
    """Seconds. The first step has to allocate what the others use again."""
    times = []
    for _ in range(STEPS):
        torch.cuda.synchronize()
        start = time.perf_counter()
        Prepared.steps[label]()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    # The other processes need the memory.
    torch.cuda.empty_cache()
    return times


def profile_on_gpu(label: str, rounds: list[list[float]]) -> Figures:
    torch.cuda.reset_peak_memory_stats()
    with torch.profiler.profile(
            activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        result = Prepared.steps[label]()
        torch.cuda.synchronize()
    torch.cuda.empty_cache()
    kernels = collections.Counter({
        event.key: event.device_time_total / 1e3
        for event in profile.key_averages()
        if not MATMUL_OR_ATTENTION.match(event.key)})
    return Figures(
        rounds[0][0],
        1e3 * statistics.median(time for each in rounds for time in each[1:]),
        result.flatten()[:4096].tolist(), kernels,
        torch.cuda.max_memory_allocated() / 2**30)


def prepare_on_cpu(way: str, label: str, is_whole: bool, caches: str) -> None:
    import transformers
    use_caches(caches)
    torch.set_num_threads(1)
    if way == "inductor":
        allow_vectors()
        # The C++ compiler is then a child of this process, whose time counts.
        torch._inductor.config.compile_threads = 1
    model = transformers.AutoModelForCausalLM.from_pretrained(
        PRETRAINED, dtype=torch.float32)
    torch.manual_seed(0)
    tokens = torch.randint(model.config.vocab_size,
                           (1, 1 if label == "one token" else 128))
    Prepared.steps = {
        label: training(model, tokens, labels=tokens, use_cache=False)
        if label == "training" else inferring(model, tokens, use_cache=False)}
    # Reading the weights from their file is no part of a first step.
    Prepared.steps[label]()
    apply(way, model, [model] if is_whole else [*model.model.layers])


def time_on_cpu(label: str) -> tuple[float, list[float]]:
    """The seconds of CPU time that a step takes, and some of its result."""
    def clock() -> float:
        times = os.times()
        return time.process_time() + times.children_user + (
            times.children_system)
    start = clock()
    result = Prepared.steps[label]()
    return clock() - start, result.flatten()[:4096].tolist()


def measure_on_cpu(ways: list[str], label: str, is_whole: bool,
                   context: Any) -> dict[str, Figures]:
    with start_processes(ways, context, prepare_on_cpu, label,
                         is_whole) as pools:
        rounds = [{way: pool.submit(time_on_cpu, label).result()
                   for way, pool in pools.items()}
                  for _ in range(CPU_STEPS[label])]
    return {way: Figures(
        rounds[0][way][0],
        1e3 * statistics.median(each[way][0] for each in rounds[2:]),
        rounds[-1][way][1]) for way in ways}


def describe(figures: Figures, reference: Figures, kernels: int) -> str:
    ours, theirs = (torch.tensor(each.sample) for each in (figures, reference))
    on_gpu = f"{figures.kernels.total():.1f} outside; {figures.peak:.1f} GiB; "
    return "\n".join([
        f"{figures.median:.1f} ms; {on_gpu * bool(figures.peak)}"
        f"first {figures.first:.1f} s; "
        f"{(ours - theirs).norm() / theirs.norm():.1e} from the first way",
        *(f"    {spent:5.2f} {kernel[:140]}"
          for kernel, spent in figures.kernels.most_common(kernels))])


def write_tables(rows: dict[str, dict[str, Figures]], ways: list[str],
                 is_cpu: bool) -> str:
    cells: dict[str, Callable[[Figures], float]] = {
        "Outside matmuls and attention (ms)":
            lambda each: each.kernels.total(),
        "The whole step (ms)": lambda each: each.median,
        "Peak memory (GiB)": lambda each: each.peak,
        "The first step (s)": lambda each: each.first}
    return "\n\n".join("\n".join([
        f"| {title} | {' | '.join(WAYS[way] for way in ways)} |",
        "|---|" + "---:|" * len(ways),
        *(f"| {label} | " + " | ".join(
            f"{cell(row[way]):.1f}" if way in row else "" for way in ways)
          + " |" for label, row in rows.items())])
        for title, cell in cells.items() if not is_cpu or "step" in title)


def run_on_gpu(names: list[str], ways: list[str], context: Any) -> Results:
    for name in names:
        own = [way for way in ways
               if way != "liger" or name not in ("vit", "flux")]
        with start_processes(own, context, prepare_on_gpu, name) as pools:
            listed = {way: pools[way].submit(list_steps) for way in own}
            steps = {way: listed[way].result() for way in own}
            for label in max(steps.values(), key=len):
                having = [way for way in own if label in steps[way]]
                rounds = [{way: pools[way].submit(time_on_gpu, label).result()
                           for way in having} for _ in range(ROUNDS)]
                for way in having:
                    figures = pools[way].submit(
                        profile_on_gpu, label, [each[way] for each in rounds])
                    yield f"{MODELS[name][0]}, {label}", way, figures.result()


def run_on_cpu(ways: list[str], is_whole: bool, context: Any) -> Results:
    for label in CPU_STEPS:
        for way, figures in measure_on_cpu(ways, label, is_whole,
                                           context).items():
            yield f"SmolLM2-135M, {label}", way, figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cpu", action="store_true",
                        help=f"time {PRETRAINED} in f32, on one thread")
    parser.add_argument("--whole", action="store_true",
                        help="with --cpu, compile the model as one graph")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=[*WAYS])
    parser.add_argument("--kernels", type=int, default=0,
                        help="list this many of each step's slowest kernels")
    parser.add_argument("--page", type=Path, help="rewrite its tables")
    options = parser.parse_args()
    if options.whole and not options.cpu:
        parser.error("--whole needs --cpu")
    # Each process starts from one that has done the slow imports.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(
        ["torch._dynamo", "transformers.modeling_utils"]
    )
    ways = [way for way in options.ways if way != "liger" or not options.cpu]
    rows: dict[str, dict[str, Figures]] = collections.defaultdict(dict)
    for label, way, figures in (
            run_on_cpu(ways, options.whole, context) if options.cpu
            else run_on_gpu(options.models, ways, context)):
        row = rows[label]
        row[way] = figures
        print(f"{label}, {way}:", describe(
            figures, next(iter(row.values())), options.kernels), flush=True)
    print(tables := write_tables(rows, ways, options.cpu))
    if options.page:
        replace_between(options.page, "cpu-" * options.cpu
                        + "whole-" * options.whole + "models", tables)


if __name__ == "__main__":
    main()
