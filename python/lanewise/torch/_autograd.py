"""Records launches in autograd's graph."""

from collections.abc import Callable
from typing import Any

import torch

from .._core import Error
from ._gradients import Gradients, copy_changed, find_gradients, saving_kernel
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
        return tuple(gradient.detach() for gradient in compute())

    @staticmethod
    def backward(ctx: Any, *given: torch.Tensor) -> Any:
        raise Error(f"{ctx.kernel_name} has no second derivative")


class _Launched(torch.autograd.Function):
    """Ties the results of a launch that has been made to its inputs.

    Saved reductions are among the results, so that a second derivative finds
    its way through them.
    """

    @staticmethod
    def forward(ctx: Any, launch: tuple[Any, ...],
                *inputs: torch.Tensor) -> Any:
        typed, gradients, numbers, results = launch
        every = inputs + results
        ctx.save_for_backward(*[every[at] for at in gradients.kept_places])
        ctx.set_materialize_grads(False)
        ctx.call = typed, gradients, numbers, [each.shape for each in every]
        return results

    @staticmethod
    def backward(ctx: Any, *given: torch.Tensor | None) -> Any:
        typed, gradients, numbers, sizes = ctx.call
        if gradients.refusal:
            raise Error(gradients.refusal)
        arrived = [each for each in given if each is not None]
        if not arrived:
            return (None,) * (1 + len(gradients.inputs))
        tensors = dict(zip(gradients.kept, ctx.saved_tensors))
        for name, gradient, shape in zip(gradients.results, given,
                                         sizes[len(gradients.inputs):]):
            if f"d{name}" in gradients.taken:
                # A result that nothing used has one zero for its gradient.
                tensors[f"d{name}"] = (
                    arrived[0].new_zeros((), dtype=typed.dtypes[name]).expand(
                        shape) if gradient is None else gradient)
        shapes = dict(zip(gradients.inputs, sizes))
        # Autograd batches gradients with an older vmap of its own.
        refuse_transforms(typed, tensors, any(
            map(torch._C._functorch.is_legacy_batchedtensor, arrived)))

        def compute() -> list[torch.Tensor]:
            found: list[torch.Tensor] = gradients.compute(
                typed, tensors, numbers, shapes)
            return found

        if not gradients.taken:
            # A kernel that takes no gradient gives only zeros.
            made = [arrived[0].new_zeros(shapes[name],
                                         dtype=typed.dtypes[name])
                    for name in gradients.wanted]
        elif needs_gradients(tensors):
            apply: Any = _LastDerivative.apply
            made = apply(typed.kernel.name, compute, *tensors.values())
        else:
            made = compute()
        return None, *map(dict(zip(gradients.wanted, made)).get,
                          gradients.inputs)


# Function.apply first looks for torch.func's transforms, which ops refuse.
_tie: Any = super(torch.autograd.Function, _Launched).apply


def run_with_gradients(typed: TypedKernel, inputs: Tensors,
                       numbers: Numbers) -> Tensors:
    """Gives the outputs that the launch makes."""
    saving = saving_kernel(typed)
    is_plain = are_plain(inputs)
    bound = saving.bind(inputs, with_addresses=is_plain)
    if is_plain and not typed.written.isdisjoint(inputs):
        bound.check_overlap()
    with torch.no_grad():
        # Autograd must see a change in place, so the kernel works on copies.
        changed = copy_changed(typed, inputs)
        made = changed | run(saving, inputs | changed, numbers)
    gradients = find_gradients(
        saving, tuple(inputs), tuple(made),
        tuple(name for name in inputs if inputs[name].requires_grad),
        tuple(bound.repeated()))
    results = dict(zip(made, _tie(
        (saving, gradients, numbers, tuple(made.values())), *inputs.values())))
    for name in changed:
        inputs[name].copy_(results.pop(name))
    return {name: results[name] for name in results if name in typed.written}


class Recorder:
    """Makes calls that need gradients, with most of their work done in C++."""

    def __init__(self, typed: TypedKernel, device: torch.device):
        self._saving = saving_kernel(typed)
        self._loaded = self._saving.load(device)
        self._results = typed.written
        self._known: dict[bytes, tuple[Gradients, int]] = {}

    def _learn(self, kind: bytes) -> tuple[Gradients, int]:
        gradients = find_gradients(self._saving,
                                   *map(tuple, self._loaded.describe(kind)))
        shown = len(self._results.intersection(gradients.results))
        return self._known.setdefault(kind, (gradients, shown))

    def call(self, ordered: tuple[Any, ...], named: dict[str, Any]) -> Any:
        """As `TorchKernel.call`, it may leave a call to Python."""
        launched = self._loaded.call_for_autograd(ordered, named)
        if launched is None:
            return None
        kind, inputs, made = launched
        gradients, shown = self._known.get(kind) or self._learn(kind)
        numbers = named and {name: value for name, value in named.items()
                             if isinstance(value, (int, float))}
        results = _tie((self._saving, gradients, numbers, made), *inputs)
        # Saved reductions come last.
        return results[0] if shown == 1 else results[:shown]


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
