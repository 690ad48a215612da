"""Launches, and the two primitive ops that stand for them in a graph."""

from dataclasses import dataclass
from typing import Any

import torch

from .. import _core
from . import _devices
from ._variant import Numbers, Tensors, Variant, variant_of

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
    """Good for any tensors with the same types, shapes and strides."""

    launch: _core.PreparedLaunch
    device: _devices.Cpu | _devices.Gpu


_plans: dict[tuple[Any, ...], Plan] = {}


def _launch_now(variant: Variant, tensors: Tensors,
                numbers: Numbers) -> Plan | None:
    """`tensors` has the outputs too. Gives no plan if any was copied."""
    device = next(iter(tensors.values())).device
    key = (variant, device, *numbers.items(),
           *((name, t.dtype, t.shape, t.stride())
             for name, t in tensors.items()))
    plan = _plans.get(key)
    if plan is None:
        copies = {name: tensors[name].clone(
                      memory_format=torch.contiguous_format)
                  for name in variant.find_unreachable(tensors)}
        if copies:
            _launch_now(variant, tensors | copies, numbers)
            for name in filter(variant.is_written, copies):
                tensors[name].copy_(copies[name])
            return None
        plan = Plan(variant.prepare(tensors, _unsigned(numbers), device),
                    _devices.find(device))
        remember(_plans, key, plan)
    plan.device.start(plan.launch, list(tensors.values()))
    torch.autograd.graph.increment_version(
        [t for name, t in tensors.items() if variant.is_written(name)])
    return plan


def _unsigned(numbers: Numbers) -> Numbers:
    """A seed has 64 bits, which PyTorch holds as a signed number."""
    seed = numbers.get("seed")
    if isinstance(seed, int) and -2**63 <= seed < 0:
        return {**numbers, "seed": seed + 2**64}
    return numbers


def _allocate(variant: Variant, inputs: Tensors) -> Tensors:
    first = next(iter(inputs.values()))
    return {name: first.new_empty(output.shape, dtype=output.dtype)
            for name, output in variant.infer(inputs).items()}


def _pack(variant: Variant, tensors: Tensors,
          numbers: Numbers) -> tuple[Any, ...]:
    """The arguments of lanewise::update."""
    reads = {n: t for n, t in tensors.items() if not variant.is_written(n)}
    writes = {n: t for n, t in tensors.items() if variant.is_written(n)}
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
    variant, inputs, numbers = _unpack(*packed)
    outputs = _allocate(variant, inputs)
    _launch_now(variant, inputs | outputs, numbers)
    return list(outputs.values())


def _compute_shapes(*packed: Any) -> list[torch.Tensor]:
    return list(_allocate(*_unpack(*packed)[:2]).values())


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
    """Gives the outputs, and maybe a plan for the inputs and then those."""
    if not is_observed() and all(type(t) in PLAIN_TYPES and not t.is_meta
                                 for t in inputs.values()):
        outputs = _allocate(variant, inputs)
        return outputs, _launch_now(variant, inputs | outputs, numbers)
    if any(map(variant.is_written, inputs)):
        outputs = _allocate(variant, inputs)
        torch.ops.lanewise.update(*_pack(variant, inputs | outputs, numbers))
        return outputs, None
    names = variant.infer(inputs)
    made = torch.ops.lanewise.compute(*_pack(variant, inputs, numbers)[:-1])
    return dict(zip(names, made)), None
