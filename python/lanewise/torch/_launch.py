"""Launches, and the two primitive ops that stand for them in a graph."""

from dataclasses import dataclass
from typing import Any

import torch

from .. import _core
from . import _devices
from ._variant import Numbers, Output, Tensors, Variant, variant_of

LIBRARY = torch.library.Library("lanewise", "FRAGMENT")
PLAIN_TYPES = (torch.Tensor, torch.nn.Parameter)

_MOST_PLANS = 1024


def remember(cache: dict[Any, Any], key: object, value: object) -> None:
    """Sizes or scalars that never repeat must not fill the memory."""
    if len(cache) >= _MOST_PLANS:
        cache.clear()
    cache[key] = value


def is_observed() -> bool:
    """Whether a tracer or a mode has to see each op."""
    return bool(torch._C._len_torch_dispatch_stack()
                or torch._C._is_tracing())


@dataclass(frozen=True)
class Plan:
    """Good for any given tensors with the same types, shapes and strides."""

    launch: _core.PreparedLaunch
    """Takes the given tensors, and then the outputs."""
    device: _devices.Cpu | _devices.Gpu
    copied: list[str]
    """The given tensors whose strides the kernel cannot follow."""
    outputs: dict[str, Output]
    layouts: list[tuple[Any, ...]]
    """What the device needs to allocate each output."""


def _make_plan(variant: Variant, given: Tensors, numbers: Numbers) -> Plan:
    device = next(iter(given.values())).device
    outputs = {name: output for name, output in variant.infer(given).items()
               if name not in given}
    copied = variant.find_unreachable(given)
    made = _allocate(outputs, given)
    dense = {name: given[name].new_empty(given[name].shape) for name in copied}
    return Plan(
        variant.prepare(given | dense | made, _unsigned(numbers), device),
        _devices.find(device), copied, outputs,
        [(tuple(t.shape), t.stride(), t.dtype) for t in made.values()])


_plans: dict[tuple[Any, ...], Plan] = {}


def _launch_now(variant: Variant, given: Tensors,
                numbers: Numbers) -> tuple[Tensors, Plan]:
    """Makes the outputs that are not given."""
    key = (variant, next(iter(given.values())).device, *numbers.items(),
           *[(name, t.dtype, t.shape, t.stride())
             for name, t in given.items()])
    plan = _plans.get(key)
    if plan is None:
        plan = _make_plan(variant, given, numbers)
        remember(_plans, key, plan)
    copies = {name: given[name].contiguous() for name in plan.copied}
    made = [plan.device.allocate(*layout) for layout in plan.layouts]
    plan.device.start(plan.launch, [*(given | copies).values(), *made])
    for name in variant.written.intersection(given):
        if name in copies:
            given[name].copy_(copies[name])
        torch.autograd.graph.increment_version(given[name])
    return dict(zip(plan.outputs, made)), plan


def _unsigned(numbers: Numbers) -> Numbers:
    """A seed has 64 bits, which PyTorch holds as a signed number."""
    seed = numbers.get("seed")
    if isinstance(seed, int) and -2**63 <= seed < 0:
        return {**numbers, "seed": seed + 2**64}
    return numbers


def _allocate(outputs: dict[str, Output], inputs: Tensors) -> Tensors:
    first = next(iter(inputs.values()))
    return {name: first.new_empty(output.shape, dtype=output.dtype)
            for name, output in outputs.items()}


def _pack(variant: Variant, tensors: Tensors,
          numbers: Numbers) -> tuple[Any, ...]:
    """The arguments of lanewise::update."""
    reads = {n: t for n, t in tensors.items() if n not in variant.written}
    writes = {n: t for n, t in tensors.items() if n in variant.written}
    reals = {n: v for n, v in numbers.items() if isinstance(v, float)}
    integers = {n: v for n, v in numbers.items() if n not in reals}
    return (
        variant.recipe,
        " ".join([*integers, *reals, *reads, *writes]),
        *(list(part.values()) for part in (integers, reals, reads, writes)),
    )


def _unpack(recipe: str, names: str, integers: list[int], reals: list[float],
            *tensors: list[torch.Tensor]) -> tuple[Variant, Tensors, Numbers]:
    order, numbers = names.split(), [*integers, *reals]
    return (variant_of(recipe),
            dict(zip(order[len(numbers):], sum(tensors, []))),
            dict(zip(order, numbers)))


def _compute(*packed: Any) -> list[torch.Tensor]:
    return list(_launch_now(*_unpack(*packed))[0].values())


def _compute_shapes(*packed: Any) -> list[torch.Tensor]:
    variant, inputs, _ = _unpack(*packed)
    return list(_allocate(variant.infer(inputs), inputs).values())


def _update(*packed: Any) -> None:
    _launch_now(*_unpack(*packed))


def _define(name: str, ending: str, real: Any, fake: Any) -> None:
    name = f"lanewise::{name}"
    torch.library.define(
        name, "(str recipe, str names, SymInt[] integers, float[] reals, "
        f"Tensor[] reads{ending}", lib=LIBRARY)
    torch.library.impl(name, ("cpu", "cuda"), real, lib=LIBRARY)
    torch.library.register_fake(name, fake, lib=LIBRARY)


_define("compute", ") -> Tensor[]", _compute, _compute_shapes)
# PyTorch cannot compile an op that both changes tensors and returns a list.
_define("update", ", Tensor(a!)[] writes) -> ()", _update, lambda *_: None)


def run(variant: Variant, inputs: Tensors,
        numbers: Numbers) -> tuple[Tensors, Plan | None]:
    """Gives the outputs, and the plan unless a tracer saw the launch."""
    if not is_observed() and all(type(t) in PLAIN_TYPES and not t.is_meta
                                 for t in inputs.values()):
        return _launch_now(variant, inputs, numbers)
    if variant.written.intersection(inputs):
        outputs = _allocate(variant.infer(inputs), inputs)
        torch.ops.lanewise.update(*_pack(variant, inputs | outputs, numbers))
        return outputs, None
    names = variant.infer(inputs)
    made = torch.ops.lanewise.compute(*_pack(variant, inputs, numbers)[:-1])
    return dict(zip(names, made)), None
