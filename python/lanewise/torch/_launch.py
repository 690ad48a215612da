"""Launches, and the two primitive ops that stand for them in a graph."""

import functools
from typing import Any

import torch
from torch._C import (_are_functorch_transforms_active, _is_tracing,
                      _len_torch_dispatch_stack)
from torch.autograd import forward_ad

from .._core import Error
from ._typed import Numbers, Tensors, TypedKernel, typed_kernel

LIBRARY = torch.library.Library("lanewise", "FRAGMENT")


def is_watched() -> bool:
    """Whether a tracer, a mode or a transform has to see each call."""
    return bool(_len_torch_dispatch_stack() or _is_tracing()
                or _are_functorch_transforms_active()
                or forward_ad._current_level >= 0)


def are_plain(tensors: Tensors) -> bool:
    """Whether no tracer, mode or subclass has to see a launch on them."""
    for tensor in tensors.values():
        if (type(tensor) not in (torch.Tensor, torch.nn.Parameter)
                or tensor.is_meta):
            return False
    return not (_len_torch_dispatch_stack() or _is_tracing())


def refuse_transforms(typed: TypedKernel, tensors: Tensors,
                      is_batched: bool = False) -> None:
    """A kernel would drop a batch dimension or a tangent that rides along."""
    if is_batched or _are_functorch_transforms_active():
        raise Error(f"{typed.kernel.name} does not run under vmap or any "
                    "other transform of torch.func")
    if forward_ad._current_level < 0:
        return
    for name, tensor in tensors.items():
        if forward_ad.unpack_dual(tensor).tangent is not None:
            raise Error(f"tensor '{name}' has a tangent, but "
                        f"{typed.kernel.name} has no forward-mode derivative")


def _allocate(typed: TypedKernel, given: Tensors,
              numbers: Numbers) -> Tensors:
    """Makes the outputs that are not given."""
    first, made = next(iter(given.values())), {}
    for name, output in typed.infer(given).items():
        made[name] = (
            first.new_empty(numbers[name], dtype=output.dtype)
            if name in numbers else first.new_empty_strided(
                output.shape, output.strides, dtype=output.dtype))
        if typed.parameters[name].has_gaps:
            made[name].zero_()
    return made


def launch_now(typed: TypedKernel, given: Tensors,
               numbers: Numbers) -> Tensors:
    """Gives the outputs that are not given."""
    loaded = typed.load(next(iter(given.values())).device)
    made = loaded.launch({**numbers, **given})
    if made is not None:
        return made
    made = _allocate(typed, given, numbers)
    # A launch checks its own tensors, but cannot see behind a copy.
    bound = typed.bind(given | made, with_addresses=True)
    bound.check_overlap()
    copied = bound.need_copies()
    with torch.no_grad():
        # A flag may stand for a negation, or for zeros that have no memory.
        copies = {name: tensor.new_empty(tensor.shape).copy_(tensor)
                  for name, tensor in (given | made).items() if name in copied
                  or tensor.is_neg() or tensor._is_zerotensor()}
        if loaded.launch({**numbers, **given, **made, **copies}) is None:
            raise Error(f"{typed.kernel.name} cannot broadcast "
                        f"{', '.join(copied)}; expand and copy it first")
        for name in typed.written.intersection(copies):
            (given | made)[name].copy_(copies[name])
    return made


def _pack(typed: TypedKernel, tensors: Tensors,
          numbers: Numbers) -> tuple[Any, ...]:
    """The arguments of lanewise::update."""
    reads = {n: t for n, t in tensors.items() if n not in typed.written}
    writes = {n: t for n, t in tensors.items() if n in typed.written}
    reals = {n: v for n, v in numbers.items() if isinstance(v, float)}
    integers = {n: v for n, v in numbers.items()
                if n in typed.scalars and n not in reals}
    shapes = {n: v for n, v in numbers.items()
              if n in typed.written and n not in tensors}
    # The compiler merges calls whose arguments are equal, as 0.0 and -0.0 are.
    # Their texts tell them apart, and `unpack` stops at the last name.
    zeros = [repr(value) for value in reals.values() if value == 0]
    return (
        typed.text,
        " ".join([*integers, *reals, *reads, *writes, *zeros])
        + "".join(f";{name} {len(shape)}" for name, shape in shapes.items()),
        [*(size for shape in shapes.values() for size in shape),
         *integers.values()],
        *(list(part.values()) for part in (reals, reads, writes)),
    )


def name_arguments(names: str, integers: list[int], reals: list[float],
                   tensors: list[torch.Tensor]) -> dict[str, Any]:
    """After each ; in `names` come an output and the rank of its shape."""
    names, *outputs = names.split(";")
    shapes = {}
    for name, rank in map(str.split, outputs):
        shapes[name] = tuple(integers[:int(rank)])
        integers = integers[int(rank):]
    return dict(zip(names.split(), (*integers, *reals, *tensors)), **shapes)


#: A graph holds only a kernel's text, and may be run again at any time.
graphs_kernel = functools.cache(typed_kernel)


def unpack(text: str, names: str, integers: list[int], reals: list[float],
           *tensors: list[torch.Tensor]
           ) -> tuple[TypedKernel, Tensors, Numbers]:
    given = name_arguments(names, integers, reals, sum(tensors, []))
    found = {n: v for n, v in given.items() if isinstance(v, torch.Tensor)}
    return (graphs_kernel(text), found,
            {n: v for n, v in given.items() if n not in found})


def _compute(*packed: Any) -> list[torch.Tensor]:
    return list(launch_now(*unpack(*packed)).values())


def _compute_shapes(*packed: Any) -> list[torch.Tensor]:
    return list(_allocate(*unpack(*packed)).values())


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


def run(typed: TypedKernel, inputs: Tensors, numbers: Numbers) -> Tensors:
    """Launches, or shows the launch to a tracer. Gives the outputs."""
    if are_plain(inputs):
        return launch_now(typed, inputs, numbers)
    if typed.written.intersection(inputs):
        outputs = _allocate(typed, inputs, numbers)
        torch.ops.lanewise.update(*_pack(typed, inputs | outputs, numbers))
        return outputs
    names = typed.infer(inputs)
    made = torch.ops.lanewise.compute(*_pack(typed, inputs, numbers)[:-1])
    return dict(zip(names, made))
