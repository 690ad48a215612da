"""Launches, and the two primitive ops that stand for them in a graph."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

from .. import _core
from . import _devices
from ._storage import check_overlap
from ._variant import Numbers, Output, Tensors, Variant, variant_of

LIBRARY = torch.library.Library("lanewise", "FRAGMENT")
PLAIN_TYPES = (torch.Tensor, torch.nn.Parameter)

_MOST_PLANS = 1024


def remember(cache: dict[Any, Any], key: object, value: object) -> None:
    """Sizes or scalars that never repeat must not fill the memory."""
    if len(cache) >= _MOST_PLANS:
        cache.clear()
    cache[key] = value


def are_plain(tensors: Tensors) -> bool:
    """Whether no tracer, mode or subclass has to see a launch on them."""
    for tensor in tensors.values():
        if type(tensor) not in PLAIN_TYPES or tensor.is_meta:
            return False
    return not (torch._C._len_torch_dispatch_stack() or torch._C._is_tracing())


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
    """What `allocate` needs to make each output."""
    allocate: Callable[..., torch.Tensor]


def _check_columns(variant: Variant, given: Tensors, made: Tensors) -> None:
    """With no columns nothing runs, so no result for a row is written."""
    if any(given[p.name].shape[-1:] == (0,)
           for p in variant.parameters.values()
           if p.is_dense and p.name in given):
        for name in (name for name in made if made[name].numel()):
            raise _core.Error(f"{variant.kernel.name} cannot give '{name}' "
                              "for rows with no columns")


def _make_plan(variant: Variant, given: Tensors, numbers: Numbers) -> Plan:
    device = next(iter(given.values())).device
    outputs = {name: output for name, output in variant.infer(given).items()
               if name not in given}
    copied = variant.find_unreachable(given)
    made = _allocate(outputs, given)
    dense = {name: given[name].new_empty(given[name].shape) for name in copied}
    _check_columns(variant, given, made)
    host = _devices.find(device)
    has_gaps = any(variant.parameters[name].has_gaps for name in made)
    return Plan(
        variant.prepare(given | dense | made, _unsigned(numbers), device),
        host, copied, outputs,
        [(tuple(t.shape), t.stride(), t.dtype) for t in made.values()],
        (lambda *layout: host.allocate(*layout).zero_()) if has_gaps
        else host.allocate)


_plans: dict[tuple[Any, ...], Plan] = {}


def launch_now(variant: Variant, given: Tensors,
               numbers: Numbers) -> tuple[Tensors, Plan]:
    """Makes the outputs that are not given."""
    copies: Tensors = {}
    parts: list[Any] = [variant]
    for name, value in numbers.items():
        # The two zeros are equal as keys, but their texts differ.
        parts += name, value or repr(value)
    for name, tensor in given.items():
        # A flag may stand for a negation, or for zeros that have no memory.
        if tensor.is_neg() or tensor._is_zerotensor():
            copies[name] = tensor.new_empty(tensor.shape).copy_(tensor)
            tensor = copies[name]
        parts += name, tensor.dtype, tensor.shape, tensor.stride()
    key = (*parts, tensor.device)
    plan = _plans.get(key)
    if plan is None:
        plan = _make_plan(variant, given | copies, numbers)
        remember(_plans, key, plan)
    for name in plan.copied:
        copies[name] = copies.get(name, given[name]).contiguous()
    if copies and not variant.written.isdisjoint(given):
        check_overlap(variant, given)
    made = [plan.allocate(*layout) for layout in plan.layouts]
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
    # The compiler merges calls whose arguments are equal, as 0.0 and -0.0 are.
    # Their texts tell them apart, and `unpack` stops at the last name.
    zeros = [repr(value) for value in reals.values() if value == 0]
    return (
        variant.serialized,
        " ".join([*integers, *reals, *reads, *writes, *zeros]),
        *(list(part.values()) for part in (integers, reals, reads, writes)),
    )


def unpack(serialized: str, names: str, integers: list[int],
           reals: list[float],
           *tensors: list[torch.Tensor]) -> tuple[Variant, Tensors, Numbers]:
    order, numbers = names.split(), [*integers, *reals]
    return (variant_of(serialized),
            dict(zip(order[len(numbers):], sum(tensors, []))),
            dict(zip(order, numbers)))


def _compute(*packed: Any) -> list[torch.Tensor]:
    return list(launch_now(*unpack(*packed))[0].values())


def _compute_shapes(*packed: Any) -> list[torch.Tensor]:
    variant, inputs, _ = unpack(*packed)
    return list(_allocate(variant.infer(inputs), inputs).values())


def _update(*packed: Any) -> None:
    launch_now(*unpack(*packed))


def _define(name: str, ending: str, real: Any, fake: Any) -> None:
    name = f"lanewise::{name}"
    # Exported programs hold these names. "recipe" is the serialized kernel.
    torch.library.define(
        name, "(str recipe, str names, SymInt[] integers, float[] reals, "
        f"Tensor[] reads{ending}", lib=LIBRARY)
    torch.library.impl(name, ("cpu", "cuda"), real, lib=LIBRARY)
    torch.library.register_fake(name, fake, lib=LIBRARY)
    # A launch heeds the negative bit. Inductor drops it from PyTorch's copy.
    LIBRARY.impl(name, torch.library.fallthrough_kernel, "Negative")


_define("compute", ") -> Tensor[]", _compute, _compute_shapes)
# PyTorch cannot compile an op that both changes tensors and returns a list.
_define("update", ", Tensor(a!)[] writes) -> ()", _update, lambda *_: None)


def run(variant: Variant, inputs: Tensors,
        numbers: Numbers) -> tuple[Tensors, Plan | None]:
    """Gives the outputs, and the plan unless a tracer saw the launch."""
    if are_plain(inputs):
        return launch_now(variant, inputs, numbers)
    if variant.written.intersection(inputs):
        outputs = _allocate(variant.infer(inputs), inputs)
        for name, output in outputs.items():
            if variant.parameters[name].has_gaps:
                output.zero_()
        torch.ops.lanewise.update(*_pack(variant, inputs | outputs, numbers))
        return outputs, None
    names = variant.infer(inputs)
    made = torch.ops.lanewise.compute(*_pack(variant, inputs, numbers)[:-1])
    return dict(zip(names, made)), None
