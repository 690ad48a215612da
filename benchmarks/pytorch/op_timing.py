"""Checks one case of op_cases.py against float64, and times its contenders."""
from __future__ import annotations

import contextlib
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor

from op_cases import Case, Function, Inputs, noise

#: Calls take turns over this many bytes, which no cache holds. Small calls
#: stop at MOST_CALLS, and so find their inputs in the cache, as in decoding.
ROTATED_BYTES = {"cuda": 2 ** 29, "cpu": 2 ** 26}
MOST_CALLS = 32
ROUNDS = {"cuda": 9, "cpu": 5}
#: The largest error that passes, in the units of `error_of`.
MOST_ERROR = 2


def on_gpu() -> bool:
    """A process serves one device, and starts CUDA only to use it."""
    return bool(torch.cuda.is_initialized())


def as_tuple(results: Any) -> tuple[Tensor, ...]:
    return (results,) if isinstance(results, Tensor) else tuple(results)


class Calls:
    """A contender's calls, each on inputs of its own."""

    def __init__(self, case: Case, function: Function, sets: list[Inputs]):
        self.function, self.sets = function, sets
        self.wanted = [
            name for name, tensor in sets[0].items() if len(case.passes) > 1
            and tensor.is_floating_point() and name not in case.constant]
        self.leaves = [
            {name: tensor.detach().requires_grad_(name in self.wanted)
             for name, tensor in inputs.items()} for inputs in sets]
        self.given: list[list[Tensor]] = []
        self.results: list[tuple[Tensor, ...]] = []

    def forward(self) -> list[tuple[Tensor, ...]]:
        return [as_tuple(self.function(*each.values())) for each in self.sets]

    def forward_saving(self) -> None:
        self.results = [as_tuple(self.function(*each.values()))
                        for each in self.leaves]

    def draw_gradients(self) -> None:
        """A mean loss gets the 1 that `backward()` would give it."""
        self.given = [[torch.randn_like(each) if each.dim()
                       else torch.ones_like(each) for each in results]
                      for results in self.results]

    def backward(self) -> list[tuple[Tensor, ...]]:
        return [torch.autograd.grad(
            results, [leaves[name] for name in self.wanted], given)
            for results, leaves, given
            in zip(self.results, self.leaves, self.given)]

    def run(self) -> list[Tensor]:
        """The first call's results, again when saving, and its gradients."""
        found = list(self.forward()[0])
        if self.wanted:
            self.forward_saving()
            if not self.given:
                self.draw_gradients()
            found += [*self.results[0], *self.backward()[0]]
        return [each.detach() for each in found]

    def steps(self) -> dict[str, Callable[[], Any]]:
        return {"forward": self.forward} | (
            {"saving": self.forward_saving, "backward": self.backward}
            if self.wanted else {})


def error_of(found: Tensor, exact: Tensor) -> float:
    """The worst error, in ULP of an element's magnitude plus the mean one.

    The mean allows for sums that cancel. Sums in f32 get 2^-17 for a ULP.
    """
    if found.shape != exact.shape:
        raise ValueError(f"shape {found.shape} should be {exact.shape}")
    limits, exact = torch.finfo(found.dtype), exact.double()
    size = exact.abs()
    size += size.mean() + limits.tiny
    worst = found.double().sub_(exact).abs_().div_(size).max().item()
    return float(worst / max(limits.eps, 2 ** -17))


def check(case: Case, ours: Calls) -> list[float]:
    """The worst error in each of the tensors that `Calls.run` gives."""
    found = ours.run()
    exact = Calls(case, case.function, [{
        name: tensor.double() if tensor.is_floating_point() else tensor
        for name, tensor in ours.sets[0].items()}])
    exact.given = [[each.double() for each in given]
                   for given in ours.given[:1]]
    return [round(error_of(*pair), 2)
            for pair in zip(found, exact.run(), strict=True)]


def fewest_bytes(case: Case, calls: Calls) -> dict[str, int]:
    """What each pass must read and write."""
    outputs = sum(each.nbytes for each in calls.forward()[0])
    inputs = calls.sets[0]
    # Memory is read in whole sectors, so the gaps in a slice count.
    read = {name: tensor.untyped_storage().nbytes()
            for name, tensor in inputs.items()}
    forward = outputs + sum(read.values())
    backward = (
        outputs + sum(read[name] for name in read if name not in case.unread)
        + sum(inputs[name].nbytes for name in calls.wanted
              if name not in case.unwritten))
    return {"forward": forward, "backward": backward,
            "both": forward + backward}


def record(steps: dict[str, Callable[[], Any]]) -> dict[str, Any]:
    """On a GPU, graphs that must be replayed in the steps' order."""
    if not on_gpu():
        return steps
    pool, replays = torch.cuda.graph_pool_handle(), {}
    for name, step in steps.items():
        graph = torch.cuda.CUDAGraph()
        graph.capture_begin(pool)
        try:
            # While the results are alive, no two calls write the same memory.
            results = step()
        finally:
            graph.capture_end()
        del results
        replays[name] = graph.replay
    return replays


class Clock:
    """An event of the GPU, or its like on the CPU."""

    def __init__(self) -> None:
        self.seconds = time.perf_counter()
        self.event = torch.cuda.Event(enable_timing=True) if on_gpu() else None
        if self.event is not None:
            self.event.record()

    def microseconds_until(self, later: Clock) -> float:
        if self.event is None or later.event is None:
            return 1e6 * (later.seconds - self.seconds)
        later.event.synchronize()
        return float(1e3 * self.event.elapsed_time(later.event))


def time_steps(replays: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """Median microseconds. Contenders take turns, so drift hits all alike."""
    spans: dict[str, dict[str, list[tuple[Clock, Clock]]]] = {
        name: {step: [] for step in steps} for name, steps in replays.items()}
    for _ in range(ROUNDS["cuda" if on_gpu() else "cpu"]):
        for name, steps in replays.items():
            if on_gpu():
                # The host gets ahead, so that the GPU never waits for it.
                torch.cuda._sleep(400_000)
            start = Clock()
            for step, replay in steps.items():
                replay()
                spans[name][step].append((start, start := Clock()))
    return {name: {step: statistics.median(start.microseconds_until(end)
                                           for start, end in each)
                   for step, each in steps.items()}
            for name, steps in spans.items()}


def profile_steps(steps: dict[str, Callable[[], Any]]) -> dict[str, float]:
    """The kernels' microseconds, for calls that no graph can capture."""
    times = {}
    for name, step in steps.items():
        with torch.profiler.profile(
                activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
            step()
            torch.cuda.synchronize()
        times[name] = sum(each.self_device_time_total
                          for each in profile.key_averages())
    return times


def time_copies(sizes: dict[str, int], calls: int) -> dict[str, float]:
    def step(function: Function, size: int) -> Callable[[], Any]:
        sources = [noise(size // 4) for _ in range(calls)]
        function(sources[0][:8])
        return lambda: [function(source) for source in sources]

    # The steps own the memory that the graphs read.
    steps = {function.__name__: {name: step(function, size)
                                 for name, size in sizes.items()}
             for function in (torch.clone, torch.neg)}
    times = time_steps({name: record(each) for name, each in steps.items()})
    # At some sizes the driver's copy has two thirds of its usual speed.
    return {name: min(each[name] for each in times.values()) for name in sizes}


class Trial:
    """One case at one size."""

    def __init__(self, case: Case, tokens: int, peers: list[str], device: str):
        self.case, self.tokens, self.device = case, tokens, device
        self.failures: dict[str, str] = {}
        self.ours: dict[str, Function] = {}
        for name, make in case.ours().items():
            with self.trying(name):
                self.ours[name] = make()
        known = {"eager": case.function} | case.peers
        if "compile" in peers:
            known["compile"] = torch.compile(case.function, dynamic=False)
        self.peers = {name: known[name] for name in peers if name in known}

    @contextlib.contextmanager
    def trying(self, name: str) -> Iterator[None]:
        """A contender that fails is left out, unless it broke the device."""
        try:
            yield
        except Exception as error:
            self.failures[name] = f"{type(error).__name__}: {error}"[:400]
            if on_gpu():
                torch.cuda.synchronize()

    def contenders(self) -> dict[str, Function]:
        return {name: function for name, function
                in (self.ours | self.peers).items()
                if name not in self.failures}

    def calls(self, function: Function, count: int) -> Calls:
        with torch.device(self.device):
            sets = [self.case.inputs(self.tokens) for _ in range(count)]
        return Calls(self.case, function, sets)

    def compile(self) -> None:
        for name, function in self.contenders().items():
            if name not in ("eager", "native"):
                with self.trying(name):
                    self.calls(function, 1).run()

    def measure(self) -> dict[str, Any]:
        """A row of the report. Its times are microseconds a call."""
        sizes = fewest_bytes(self.case, self.calls(self.case.function, 1))
        count = min(-(-ROTATED_BYTES[self.device] // sizes["forward"]),
                    MOST_CALLS)
        errors, alive, replays, profiled = {}, [], {}, {}
        for name, function in self.contenders().items():
            with self.trying(name):
                if name in self.ours:
                    errors[name] = check(self.case, self.calls(function, 1))
                    if not all(each <= MOST_ERROR for each in errors[name]):
                        self.failures[name] = f"off by {errors[name]} ULP"
                alive.append(calls := self.calls(function, count))
                calls.run()
                # Liger's loss waits for the GPU, to count the labels.
                if name == "Liger" and "both" in self.case.passes:
                    profiled[name] = profile_steps(calls.steps())
                else:
                    replays[name] = record(calls.steps())
        times = time_steps(replays) | profiled
        for each in times.values():
            if "backward" in each:
                each["both"] = each["saving"] + each["backward"]
        del replays, alive
        sizes = {name: sizes[name] for name in self.case.passes}
        with torch.device(self.device):
            times["copy"] = time_copies(sizes, count)
        return {
            "bytes": sizes, "errors": errors, "failures": self.failures,
            "times": {name: {step: round(total / count, 2)
                             for step, total in each.items()}
                      for name, each in times.items()}}
