#!/usr/bin/env python3
"""Checks ops against float64, and times them forward and backward beside a
copy of the fewest bytes, eager PyTorch, its fused ops, torch.compile and
Liger. Each line gives, for each pass, the microseconds, the copy's time over
Lanewise's, and the best peer's time over Lanewise's."""
from __future__ import annotations

import argparse
import fcntl
import functools
import gc
import json
import multiprocessing
import os
import re
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import torch

import op_report
from inductor import allow_vectors
from op_cases import cases
from op_timing import Trial

sys.path.append(str(Path(__file__).parents[1]))
from markers import replace_between  # noqa: E402

PEERS = {"cuda": ["eager", "native", "compile", "Liger"],
         "cpu": ["eager", "native", "compile"]}
SMALL_TOKENS = 16
LARGE_ELEMENTS = {"cuda": 2 ** 26, "cpu": 2 ** 22}


class Job(NamedTuple):
    group: str
    name: str
    size: str
    tokens: int


def tune_in_turns() -> None:
    """Inductor picks its launches by timing them, so it needs the GPU."""
    from torch._inductor.runtime.triton_heuristics import CachingAutotuner
    tuner: Any = CachingAutotuner
    benchmark = tuner.benchmark_all_configs

    def in_turn(*arguments: Any, **named: Any) -> Any:
        with open(__file__) as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            return benchmark(*arguments, **named)

    tuner.benchmark_all_configs = in_turn


class Bench:
    """What a worker process keeps between compiling and measuring."""

    options: argparse.Namespace
    trials: dict[Job, Trial] = {}

    @classmethod
    def start(cls, options: argparse.Namespace) -> None:
        cls.options = options
        torch.set_num_threads(options.threads)
        if "compile" in options.peers:
            from torch._dynamo import config as dynamo
            from torch._inductor import config as inductor
            dynamo.recompile_limit = dynamo.accumulated_recompile_limit = 9999
            inductor.compile_threads = 1
            if options.device == "cuda":
                tune_in_turns()
            else:
                allow_vectors()
        if options.device == "cuda":
            # The default stream cannot be captured.
            torch.cuda.set_stream(torch.cuda.Stream())

    @classmethod
    def run(cls, method: Callable[[Trial], Any], job: Job) -> Any:
        options = cls.options
        if job not in cls.trials:
            case = cases(options.seed, options.full)[job.group, job.name]
            cls.trials[job] = Trial(case, job.tokens, options.peers,
                                    options.device)
        torch.manual_seed(options.seed)
        result = method(cls.trials[job])
        if options.device == "cuda":
            # The other workers need the memory.
            gc.collect(1)
            torch.cuda.empty_cache()
        return result


class Worker:
    """A process that is replaced if a kernel breaks it or its device."""

    def __init__(self, options: argparse.Namespace):
        self.start = functools.partial(
            ProcessPoolExecutor, 1, multiprocessing.get_context("spawn"),
            Bench.start, (options,))
        self.process = self.start()

    def run(self, method: Callable[[Trial], Any], job: Job) -> Any:
        try:
            return self.process.submit(Bench.run, method, job).result()
        except Exception as error:
            self.process.shutdown(wait=False)
            self.process = self.start()
            return {"bytes": {}, "times": {}, "errors": {},
                    "failures": {"process": f"{error!r}"}}


def list_jobs(options: argparse.Namespace) -> list[Job]:
    jobs = []
    for (group, name), case in cases(options.seed, options.full).items():
        if re.search(options.filter, f"{group}: {name}"):
            large = round(options.elements * case.scale / case.width / 4) * 4
            tokens = {"large": max(large, 4), "small": SMALL_TOKENS}
            jobs += [Job(group, name, size, tokens[size])
                     for size in options.sizes]
    return jobs


def measure(jobs: list[Job], options: argparse.Namespace) -> list[Any]:
    """All workers compile at once. Then they measure, one at a time."""
    begin = time.monotonic()
    workers = [Worker(options) for _ in range(min(options.jobs, len(jobs)))]
    waiting, compiled = iter(jobs[::-1]), {}

    def compile_share(worker: Worker) -> None:
        for job in waiting:
            compiled[job] = worker, worker.run(Trial.compile, job)

    with ThreadPoolExecutor(len(workers)) as threads:
        list(threads.map(compile_share, workers))
    print(f"compiled in {time.monotonic() - begin:.0f} s", flush=True)
    rows = []
    for job in jobs:
        worker, failure = compiled[job]
        rows.append(job._asdict()
                    | (failure or worker.run(Trial.measure, job)))
        print("\n".join(op_report.lines(rows[-1])), flush=True)
        if options.json:
            options.json.write_text(json.dumps(rows) + "\n")
    print(f"finished in {time.monotonic() - begin:.0f} s")
    return rows


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("filter", nargs="?", default="",
        help="a regular expression to find in 'GROUP: NAME'")
    add("--list", action="store_true", help="only name the cases")
    add("--seed", type=int, default=0, help="draws the widths and the data")
    add("--full", action="store_true",
        help="every activation in every type, with and without a bias")
    add("--sizes", nargs="+", choices=["large", "small"],
        default=["large", "small"])
    add("--device", choices=PEERS, default="cuda")
    add("--elements", type=int, help="the results of a large call")
    add("--peers", nargs="*", choices=PEERS["cuda"],
        help="by default all; with no name, none")
    add("--threads", type=int, default=1, help="for kernels on the CPU")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)),
        help="how many processes compile at once")
    add("--json", type=Path, help="save the figures")
    add("--load", type=Path, nargs="+",
        help="report saved figures; a later file's replace an earlier one's")
    add("--page", type=Path, help="rewrite its table")
    options = parser.parse_args()
    options.elements = options.elements or LARGE_ELEMENTS[options.device]
    if options.peers is None:
        options.peers = PEERS[options.device]
    if not (options.load or list_jobs(options)):
        parser.error(f"no case matches '{options.filter}'")
    return options


def main() -> None:
    options = read_options()
    if options.list:
        for job in list_jobs(options):
            print(f"{job.group}: {job.name}, {job.tokens} tokens")
        return
    if options.load:
        rows = list({
            (row["group"], row["name"], row["size"]): row
            for path in options.load for row in json.loads(path.read_text())
            if re.search(options.filter, f"{row['group']}: {row['name']}")
            and row["size"] in options.sizes}.values())
        print("\n".join(line for row in rows for line in op_report.lines(row)))
    else:
        rows = measure(list_jobs(options), options)
    print(op_report.summary(rows))
    if failed := op_report.failed(rows):
        raise SystemExit(f"{len(failed)} cases failed: {'; '.join(failed)}")
    if options.page:
        replace_between(options.page, f"ops {options.device}",
                        op_report.summary(rows))


if __name__ == "__main__":
    main()
