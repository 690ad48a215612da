#!/usr/bin/env python3
"""Checks each kernel of a prepared folder against float64, then times it
beside a device copy of the same bytes, eager PyTorch, torch.compile and other
libraries."""
import argparse
import json
import statistics
from pathlib import Path
from typing import Any, Callable

import torch

from catalog import FUSED, GATED, TIMED
from fused import CachedRope, Quantized
from launchers import Launchers
from libraries import LIBRARIES
from workloads import Activation, Dropout, Gated, Rope, Workload, noise

TOKENS = [16, 2048, 16384]
ROUNDS = 25


def workload_for(launch: Launchers, kernel: str) -> Workload:
    if kernel in FUSED:
        return (CachedRope if "rope" in kernel else Quantized)(launch, kernel)
    if kernel == "rope":
        return Rope(launch, kernel)
    if "dropout" in kernel:
        return Dropout(launch, kernel)
    return (Gated if kernel in GATED else Activation)(launch, kernel)


def capture(function: Callable[..., Any], sets: list[Any]) -> Any:
    """A graph of one call for each set of inputs."""
    function(*sets[0])
    graph = torch.cuda.CUDAGraph()
    graph.capture_begin()
    # While the results are alive, no two calls write the same memory.
    results = [function(*inputs) for inputs in sets]
    graph.capture_end()
    del results
    return graph


def replay_times(graphs: dict[str, Any]) -> dict[str, float]:
    """Median milliseconds. Graphs take turns, so drift hits all alike."""
    events: dict[str, list[Any]] = {name: [] for name in graphs}
    for _ in range(ROUNDS):
        for name, graph in graphs.items():
            start, end = (torch.cuda.Event(enable_timing=True) for _ in "se")
            graph.replay()
            start.record()
            graph.replay()
            end.record()
            events[name].append((start, end))
    torch.cuda.synchronize()
    return {name: statistics.median(a.elapsed_time(b) for a, b in pairs)
            for name, pairs in events.items()}


def measure(workload: Workload, tokens: int,
            peers: list[str]) -> dict[str, float]:
    """Microseconds a call. Calls rotate over more data than a cache holds."""
    size = workload.token_bytes * tokens
    calls = min(max(2 ** 30 // size, 4), 1024)
    sets = [workload.inputs(tokens) for _ in range(calls)]
    sources = [(noise(size // 4),) for _ in range(calls)]
    graphs = {"copy": capture(torch.clone, sources),
              "negate": capture(torch.neg, sources),
              "lanewise": capture(workload.ours, sets)}
    adapted = []
    for name in filter(LIBRARIES.__contains__, peers):
        if contender := LIBRARIES[name](workload.kernel):
            adapted.append([contender.adapt(*inputs) for inputs in sets])
            graphs[name] = capture(contender.call, adapted[-1])
    if "torch" in peers:
        torch.compiler.reset()
        graphs["eager"] = capture(workload.peer, sets)
        graphs["compiled"] = capture(
            torch.compile(workload.peer, dynamic=False, fullgraph=True), sets)
    times = replay_times(graphs)
    # At some sizes the driver's copy has two thirds of its usual speed.
    if (negating := times.pop("negate")) < 0.9 * times["copy"] and tokens > 16:
        times["copy"] = negating
    return {name: round(1000 * time / calls, 3)
            for name, time in times.items()}


def report(row: dict[str, Any]) -> None:
    times = row["microseconds"]
    shares = "  ".join(f"{name} {times['copy'] / time:.3f}"
                       for name, time in times.items() if name != "copy")
    print(f"{row['kernel']:20} {row['tokens']:6}  {row['ulps']:.3f} ULP  "
          f"{times['lanewise']:8.2f} us  copy "
          f"{row['bytes'] / times['copy'] / 1e6:.2f} TB/s  {shares}",
          flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--kernels", nargs="+", choices=TIMED, default=TIMED)
    parser.add_argument("--tokens", nargs="+", type=int, default=TOKENS)
    parser.add_argument("--peers", nargs="*", choices=["torch", *LIBRARIES],
                        default=["torch", *LIBRARIES])
    parser.add_argument("--no-peers", dest="peers", action="store_const",
                        const=[])
    parser.add_argument("--json", type=Path, help="also save the figures")
    options = parser.parse_args()

    launchers = Launchers(options.folder)
    rows = []
    for kernel in options.kernels:
        workload = workload_for(launchers, kernel)
        for tokens in options.tokens:
            error = workload.error(tokens)
            if not error < 1:
                raise SystemExit(f"{kernel} is off by {error} ULP")
            rows.append({
                "kernel": kernel, "tokens": tokens, "ulps": round(error, 3),
                "bytes": workload.token_bytes * tokens,
                "microseconds": measure(workload, tokens, options.peers)})
            report(rows[-1])
            torch.cuda.empty_cache()
    if options.json:
        options.json.write_text(json.dumps(
            {"device": torch.cuda.get_device_name(),
             "torch": torch.__version__, "rows": rows}, indent=1) + "\n")


if __name__ == "__main__":
    torch.set_default_device("cuda")
    # The default stream cannot be captured.
    torch.cuda.set_stream(torch.cuda.Stream())
    main()
