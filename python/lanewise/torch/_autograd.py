"""Gradients from the derived backward kernels."""

import functools
from collections.abc import Callable
from typing import Any

import torch

from .._core import Error
from ._launch import (LIBRARY, are_plain, graphs_kernel, is_watched,
                      launch_now, refuse_transforms, run, unpack)
from ._typed import Numbers, Tensors, TypedKernel, typed_kernel


def _derive(forward: TypedKernel, wanted: frozenset[str]) -> TypedKernel | str:
    """The reason that there is none waits for the backward pass."""
    for name in wanted:
        parameter = forward.parameters.get(name)
        if not parameter or not parameter.gradients:
            return (f"'{name}' requires a gradient, which no kernel can give; "
                    "detach it")
    inputs = [p for p in forward.parameters.values()
              if not p.is_written and forward.dtypes[p.name].is_floating_point]
    # The tensors of one view, such as q and k, get gradients together.
    views = {forward.parameters[name].view for name in wanted}
    try:
        return typed_kernel(forward.kernel.backward(
            [p.view for p in inputs if p.view in views and p.is_broadcast],
            [p.view for p in inputs if p.view not in views]).serialized)
    except Error as error:
        return str(error)


def _sum_digits(gradient: torch.Tensor, axes: list[int], rows_at: int,
                digits: list[tuple[int, int]]) -> torch.Tensor:
    """Sums along `axes`, and over the rows that have the same digits."""
    if axes:
        gradient = gradient.sum(axes, keepdim=True, dtype=torch.float32)
    shape = list(gradient.shape)
    place = torch.arange(shape[rows_at], device=gradient.device)
    index, shape[rows_at] = torch.zeros_like(place), 1
    for divisor, count in digits:
        index = index * count + place // divisor % count
        shape[rows_at] *= count
    return gradient.new_zeros(shape, dtype=torch.float32).index_add(
        rows_at, index, gradient.float())


def _sum_repeats(gradient: torch.Tensor, axes: list[int]) -> torch.Tensor:
    if len(axes) > 1:
        # On a GPU, one sum down to a few columns takes five times as long. So
        # does a sum whose result is not in its operand's order in memory.
        order = gradient.dim_order()
        outer = sorted(map(order.index, axes))[:-1]
        gradient = gradient.permute(order).sum(
            outer, keepdim=True, dtype=torch.float32
        ).movedim(tuple(range(len(order))), order)
    return gradient.sum(axes) if axes else gradient


def _copy_changed(typed: TypedKernel, tensors: Tensors) -> Tensors:
    return {name: tensor.clone(memory_format=torch.contiguous_format)
            for name, tensor in tensors.items()
            if name in typed.written}


class _LastDerivative(torch.autograd.Function):
    """Ties gradients to all that they depend on, and raises on the way back.

    PyTorch's once_differentiable leaves out the saved tensors, so a Hessian
    through it is 0.
    """

    @staticmethod
    def forward(ctx: Any, name: str, compute: Callable[[], Any],
                *sources: torch.Tensor) -> Any:
        ctx.kernel_name = name
        return compute()

    @staticmethod
    def backward(ctx: Any, *given: torch.Tensor) -> Any:
        raise Error(f"{ctx.kernel_name} has no second derivative")


class _Differentiable(torch.autograd.Function):
    """Works on copies of what the kernel changes in place, and gives those."""

    @staticmethod
    def forward(ctx: Any, typed: TypedKernel, numbers: Numbers,
                names: list[str], made: list[str],
                *tensors: torch.Tensor) -> Any:
        inputs = dict(zip(names, tensors))
        changed = _copy_changed(typed, inputs)
        results = changed | run(typed, inputs | changed, numbers)
        made += results

        shapes = {name: tensor.shape for name, tensor in inputs.items()
                  if name in typed.parameters}
        wanted = [name for name, needed
                  in zip(names, ctx.needs_input_grad[4:]) if needed]
        key = frozenset(wanted)
        backward = typed.derived.get(key) or typed.derived.setdefault(
            key, _derive(typed, key))
        kept = [] if isinstance(backward, str) else [
            name for name in names
            if name in backward.parameters or name in backward.scalars]
        ctx.save_for_backward(*(inputs[name] for name in kept))
        ctx.call = typed, backward, numbers, names, made, kept, wanted, shapes
        return tuple(results.values())

    @staticmethod
    def backward(ctx: Any, *given: torch.Tensor) -> Any:
        (forward, backward, numbers, names, made, kept, wanted,
         shapes) = ctx.call
        if isinstance(backward, str):
            raise Error(f"{forward.kernel.name} has no gradient: {backward}")
        gradients = {
            f"d{name}": gradient
            for name, gradient in zip(made, given)
            if f"d{name}" in backward.parameters
        }
        found: Tensors = {}
        # A kernel that takes no gradient gives only zeros.
        if gradients:
            inputs = dict(zip(kept, ctx.saved_tensors)) | gradients
            # Autograd batches gradients with an older vmap of its own.
            refuse_transforms(backward, inputs, any(
                map(torch._C._functorch.is_legacy_batchedtensor, given)))
            found = _run_backward(forward, backward, inputs, numbers, wanted,
                                  shapes)
        return (None,) * 4 + tuple(
            None if name not in wanted else found[name] if name in found
            else given[0].new_zeros(shapes[name], dtype=forward.dtypes[name])
            for name in names)


def _run_backward(forward: TypedKernel, backward: TypedKernel, inputs: Tensors,
                  numbers: Numbers, wanted: list[str],
                  shapes: dict[str, torch.Size]) -> Tensors:
    if needs_gradients(inputs):
        names: list[str] = []

        def compute() -> tuple[torch.Tensor, ...]:
            found = _run_backward(forward, backward, inputs, numbers, wanted,
                                  shapes)
            names.extend(found)
            # Autograd lets no view from a Function be changed in place.
            return tuple(gradient.detach() for gradient in found.values())
        apply: Any = _LastDerivative.apply
        return dict(zip(names, apply(forward.kernel.name, compute,
                                     *inputs.values())))
    changed = _copy_changed(backward, inputs)
    numbers = {n: v for n, v in numbers.items() if n in backward.scalars}
    bound = None
    if not inputs.keys() >= shapes.keys():
        bound = forward.bind_shapes(shapes)
        # An input that the kernel does not take may have set the common shape.
        for name in inputs.keys() & shapes.keys():
            if not forward.parameters[name].is_broadcast:
                sizes, axes = bound.spread(name, 0, shapes)
                if axes:
                    changed[name] = inputs[name].expand(sizes)
    results = changed | run(backward, inputs | changed, numbers)
    found = {}
    for name in wanted:
        parameter, shape, parts = forward.parameters[name], shapes[name], []
        for group, part in enumerate(parameter.gradients):
            if (gradient := results.get(part)) is None:
                continue
            # Ranks go first, so that no unrelated symbolic sizes are compared.
            if (parameter.is_broadcast or gradient.dim() != len(shape)
                    or gradient.shape != shape):
                bound = bound or forward.bind_shapes(shapes)
                sizes, axes = bound.spread(name, group, shapes)
                gradient = gradient.reshape(sizes)
                rows_at, digits = bound.digits(name)
                if digits and not sizes[rows_at]:
                    continue
                gradient = (_sum_digits(gradient, axes, rows_at, digits)
                            if digits else _sum_repeats(gradient, axes)
                            ).reshape(shape)
            parts.append(gradient)
        if parts:
            found[name] = functools.reduce(torch.add, parts)
    return found


def needs_gradients(tensors: Tensors) -> bool:
    return torch.is_grad_enabled() and any(
        tensor.requires_grad for tensor in tensors.values())


def run_with_gradients(typed: TypedKernel, inputs: Tensors,
                       numbers: Numbers) -> Tensors:
    """Gives the outputs that the launch makes."""
    if not typed.written.isdisjoint(inputs) and are_plain(inputs):
        typed.bind(inputs, with_addresses=True).check_overlap()
    names: list[str] = []
    apply: Any = _Differentiable.apply
    made = apply(
        typed, numbers, list(inputs), names, *inputs.values())
    results = dict(zip(names, made))
    for name in [name for name in inputs if name in results]:
        inputs[name].copy_(results.pop(name))
    return results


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
        arguments = dict(zip(names.split(), (*integers, *reals, *reads)))
        for loaded in graphs_kernel(text).loaded:
            if (made := loaded.launch(arguments)) is not None:
                return [*made.values()]
    return _differentiate(torch.ops.lanewise.compute.default, text, names,
                          integers, reals, reads)


def _update(*packed: Any) -> None:
    _differentiate(torch.ops.lanewise.update.default, *packed)


LIBRARY.impl("compute", _compute, "Autograd")
LIBRARY.impl("update", _update, "Autograd")
