"""Records launches in autograd's graph."""

import functools
import operator
from collections.abc import Callable
from typing import Any

import torch

from .._core import Error
from ._gradients import (CallKind, Gradients, Shapes, copy_changed,
                         find_gradients, saving_kernel)
from ._launch import (LIBRARY, are_plain, graphs_kernel, is_watched,
                      launch_now, name_arguments, refuse_transforms, run,
                      unpack)
from ._typed import Numbers, Tensors, TypedKernel


def needs_gradients(tensors: Tensors) -> bool:
    return torch.is_grad_enabled() and any(
        tensor.requires_grad for tensor in tensors.values())


class _LastDerivative(torch.autograd.Function):
    """Ties gradients to all that they depend on, and raises on the way back.

    PyTorch's once_differentiable leaves out the saved tensors, so a Hessian
    through it is 0.
    """

    @staticmethod
    def forward(ctx: Any, name: str, compute: Callable[[], Any],
                *sources: torch.Tensor) -> Any:
        ctx.kernel_name = name
        # Autograd lets no view from a Function be changed in place.
        return tuple(None if each is None else each.detach()
                     for each in compute())

    @staticmethod
    def backward(ctx: Any, *given: torch.Tensor) -> Any:
        raise Error(f"{ctx.kernel_name} has no second derivative")


class _Launched(torch.autograd.Function):
    """Ties the results of a launch that has been made to its inputs."""

    @staticmethod
    def forward(ctx: Any, launch: tuple[Any, ...],
                *inputs: torch.Tensor) -> Any:
        typed, gradients, numbers, results = launch
        every = inputs + results
        ctx.save_for_backward(*map(every.__getitem__, gradients.kept_places))
        if gradients.tied > 1:
            ctx.set_materialize_grads(False)
            inputs = every
        ctx.call = typed, gradients, numbers, [*map(_shape_of, inputs)]
        return results[:gradients.tied]

    @staticmethod
    def backward(ctx: Any, *given: Any) -> Any:
        typed, gradients, numbers, sizes = ctx.call
        tensors = dict(zip(gradients.kept, ctx.saved_tensors))
        for name, gradient in zip(gradients.incoming, given):
            if name in gradients.taken:
                tensors[name] = gradient
        shapes = dict(zip(gradients.kind.inputs, sizes))
        return None, *(
            not is_watched() and gradients.launch(tensors, numbers, shapes)
            or _compute_gradients(ctx, given, tensors, shapes))


def _compute_gradients(ctx: Any, given: tuple[Any, ...],
                       tensors: dict[str, Any], shapes: Shapes) -> Any:
    typed, gradients, numbers, sizes = ctx.call
    if gradients.refusal:
        raise Error(gradients.refusal)
    inputs = gradients.kind.inputs
    arrived = [each for each in given if each is not None]
    if not arrived:
        return [None] * len(inputs)

    def zeros(name: str, shape: Any) -> Any:
        return arrived[0].new_zeros(shape, dtype=gradients.dtypes[name])

    if not gradients.taken:
        return [zeros(name, shapes[name]) if name in gradients.kind.wanted
                else None for name in inputs]
    for place, name in enumerate(gradients.incoming, len(inputs)):
        if name in gradients.taken and tensors[name] is None:
            # A result that nothing used has one zero for its gradient.
            tensors[name] = zeros(name[1:], ()).expand(sizes[place])
    # Autograd batches gradients with an older vmap of its own.
    refuse_transforms(typed, tensors, any(
        map(torch._C._functorch.is_legacy_batchedtensor, arrived)))
    compute = functools.partial(gradients.compute, typed, tensors, numbers,
                                shapes)
    if not needs_gradients(tensors):
        return compute()
    apply: Any = _LastDerivative.apply
    return apply(gradients.name, compute, *tensors.values())


_shape_of = operator.attrgetter("shape")
# Function.apply first looks for torch.func's transforms, which ops refuse.
_tie: Any = super(torch.autograd.Function, _Launched).apply


def run_with_gradients(typed: TypedKernel, inputs: Tensors,
                       numbers: Numbers) -> Tensors:
    """Gives the outputs that the launch makes."""
    is_plain = are_plain(inputs)
    bound = typed.bind(inputs, with_addresses=is_plain)
    if is_plain and not typed.written.isdisjoint(inputs):
        bound.check_overlap()
    with torch.no_grad():
        # Autograd must see a change in place, so the kernel works on copies.
        changed = copy_changed(typed, inputs)
        made = changed | run(saving_kernel(typed), inputs | changed, numbers)
    gradients = find_gradients(typed, CallKind(
        tuple(inputs), tuple(made),
        tuple(name for name in inputs if inputs[name].requires_grad),
        tuple(bound.repeated())))
    tied = _tie((typed, gradients, numbers, tuple(made.values())),
                *inputs.values())
    results = dict(zip(made, tied[:gradients.shown]))
    for name in changed:
        inputs[name].copy_(results.pop(name))
    return results


class Recorder:
    """Makes calls that need gradients, with most of their work done in C++."""

    def __init__(self, typed: TypedKernel, device: torch.device):
        self._typed = typed
        self._loaded = saving_kernel(typed).load(device)
        self._known: dict[bytes, Gradients] = {}

    def call(self, ordered: tuple[Any, ...], named: dict[str, Any]) -> Any:
        """As `TorchKernel.call`, it may leave a call to Python."""
        launched = self._loaded.call_for_autograd(ordered, named)
        if launched is None:
            return None
        kind, inputs, made = launched
        if (gradients := self._known.get(kind)) is None:
            gradients = self._known[kind] = find_gradients(
                self._typed,
                CallKind(*map(tuple, self._loaded.describe(kind))))
        numbers = named and {name: value for name, value in named.items()
                             if isinstance(value, (int, float))}
        tied = _tie((self._typed, gradients, numbers, made), *inputs)
        return tied[0] if gradients.shown == 1 else tied[:gradients.shown]


def _differentiate(primitive: Any, *packed: Any) -> list[torch.Tensor]:
    """Autograd's kernel for a primitive op, as a decomposed graph calls it."""
    typed, tensors, numbers = unpack(*packed)
    refuse_transforms(typed, tensors)
    if needs_gradients(tensors):
        inputs = {name: tensor for name, tensor in tensors.items()
                  if name in typed.scalars
                  or typed.parameters[name].is_given}
        made = run_with_gradients(typed, inputs, numbers)
        return [tensors[name].copy_(output) if name in tensors else output
                for name, output in made.items()]
    if are_plain(tensors):
        return list(launch_now(typed, tensors, numbers).values())
    with torch._C._AutoDispatchBelowAutograd():
        return list(primitive(*packed) or ())


def _compute(text: str, names: str, integers: list[int], reals: list[float],
             reads: list[torch.Tensor]) -> list[torch.Tensor]:
    if not is_watched():
        # A compiled graph comes here on each call, so this spares it the rest.
        arguments = name_arguments(names, integers, reals, reads)
        for loaded in graphs_kernel(text).loaded:
            if (made := loaded.launch(arguments)) is not None:
                return [*made.values()]
    return _differentiate(torch.ops.lanewise.compute.default, text, names,
                          integers, reals, reads)


def _update(*packed: Any) -> None:
    _differentiate(torch.ops.lanewise.update.default, *packed)


LIBRARY.impl("compute", _compute, "Autograd")
LIBRARY.impl("update", _update, "Autograd")
