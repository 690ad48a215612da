"""Gradients from the derived backward kernels."""

import functools
from collections.abc import Callable
from typing import Any

import torch

from .. import _core
from .._core import Coordinate, Error
from ._launch import LIBRARY, are_plain, launch_now, run, unpack
from ._storage import check_overlap, refuse_transforms
from ._variant import Numbers, Output, Tensors, Variant, variant_of


@functools.cache
def _derive(forward: Variant, wanted: frozenset[str]) -> Variant | Error:
    """An error waits for the backward pass, which may never come."""
    for name in wanted:
        parameter = forward.parameters.get(name)
        if not parameter or parameter.indexing in ("table", "group"):
            return Error(f"'{name}' requires a gradient, which no kernel can "
                         "give; detach it")
    inputs = [
        p
        for p in forward.parameters.values()
        if not p.is_written and forward.dtype_of(p.name).is_floating_point
    ]
    # The tensors of one view, such as q and k, get gradients together.
    views = {forward.parameters[name].view for name in wanted}
    try:
        return variant_of(
            forward.kernel.backward(
                gradients=[
                    p.view
                    for p in inputs
                    if p.view in views and p.is_broadcast
                ],
                no_gradient=[p.view for p in inputs if p.view not in views],
            ).serialized
        )
    except Error as error:
        return error


def _reduce(gradient: torch.Tensor, made: Output, parameter: _core.Parameter,
            shape: torch.Size) -> torch.Tensor:
    """Sums an unreduced gradient to the shape of its broadcast input."""
    has = set(parameter.coordinates)
    if parameter.row_map:
        rows = gradient.flatten(0, -2)
        place = torch.arange(rows.shape[0], device=rows.device)
        index, count = torch.zeros_like(place), 1
        for divisor, extent in parameter.row_map:
            index = index * extent + place // divisor % extent
        rows = (
            rows if Coordinate.CHANNEL in has else rows.sum(-1, keepdim=True)
        )
        count = shape.numel() // rows.shape[1]
        return (rows.new_zeros(count, rows.shape[1], dtype=torch.float32)
                .index_add(0, index, rows.float()).reshape(shape))
    absent = [
        axis for axis, at in enumerate(made.coordinates) if at not in has
    ]
    if len(absent) > 1:
        # On a GPU, one sum down to a few columns takes five times as long.
        gradient = gradient.sum(absent[:-1], keepdim=True, dtype=torch.float32)
    gradient = gradient.sum(absent) if absent else gradient
    # What is left over is one batch that served them all.
    if gradient.numel() != shape.numel():
        gradient = gradient.sum(0)
    return gradient.reshape(shape)


def _copy_changed(variant: Variant, tensors: Tensors) -> Tensors:
    return {name: tensor.clone(memory_format=torch.contiguous_format)
            for name, tensor in tensors.items()
            if name in variant.written}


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
    def forward(ctx: Any, variant: Variant, numbers: Numbers, names: list[str],
                made: list[str], *tensors: torch.Tensor) -> Any:
        inputs = dict(zip(names, tensors))
        changed = _copy_changed(variant, inputs)
        results = changed | run(variant, inputs | changed, numbers)[0]
        made += results

        wanted = {name: inputs[name].shape for name, needed
                  in zip(names, ctx.needs_input_grad[4:]) if needed}
        backward = _derive(variant, frozenset(wanted))
        kept = [] if isinstance(backward, Error) else [
            name for name in names
            if name in backward.parameters or name in backward.scalars]
        ctx.save_for_backward(*(inputs[name] for name in kept))
        ctx.call = variant, backward, numbers, names, made, kept, wanted
        return tuple(results.values())

    @staticmethod
    def backward(ctx: Any, *given: torch.Tensor) -> Any:
        forward, backward, numbers, names, made, kept, wanted = ctx.call
        if isinstance(backward, Error):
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
            found = _run_backward(forward, backward, inputs, numbers, wanted)
        return (None,) * 4 + tuple(
            None if name not in wanted else found[name] if name in found
            else given[0].new_zeros(wanted[name], dtype=forward.dtype_of(name))
            for name in names)


@functools.cache
def _name_gradients(forward: Variant, name: str) -> list[str]:
    """An input that all heads share has a gradient from each group of them."""
    leaders = {p.leader for p in forward.parameters.values() if p.leader}
    if forward.parameters[name].leader:
        leaders = set()
    return [f"d{name}", *(f"d{name}_{leader}" for leader in sorted(leaders))]


def _run_backward(forward: Variant, backward: Variant, inputs: Tensors,
                  numbers: Numbers, wanted: dict[str, torch.Size]) -> Tensors:
    if needs_gradients(inputs):
        names: list[str] = []

        def compute() -> tuple[torch.Tensor, ...]:
            found = _run_backward(forward, backward, inputs, numbers, wanted)
            names.extend(found)
            # Autograd lets no view from a Function be changed in place.
            return tuple(gradient.detach() for gradient in found.values())
        apply: Any = _LastDerivative.apply
        return dict(zip(names, apply(forward.kernel.name, compute,
                                     *inputs.values())))
    changed = _copy_changed(backward, inputs)
    numbers = {n: v for n, v in numbers.items() if n in backward.scalars}
    outputs, plan = run(backward, inputs | changed, numbers)
    results = changed | outputs
    made = plan.outputs if plan else backward.infer(inputs)
    found = {}
    for name, shape in wanted.items():
        parameter = forward.parameters[name]
        parts = [_reduce(results[part], made[part], parameter, shape)
                 if parameter.is_broadcast else results[part].reshape(shape)
                 for part in _name_gradients(forward, name) if part in results]
        if parts:
            found[name] = functools.reduce(torch.add, parts)
    return found


def needs_gradients(tensors: Tensors) -> bool:
    return torch.is_grad_enabled() and any(
        tensor.requires_grad for tensor in tensors.values())


def run_with_gradients(variant: Variant, inputs: Tensors,
                       numbers: Numbers) -> Tensors:
    """Gives the outputs that the launch makes."""
    if not variant.written.isdisjoint(inputs) and are_plain(inputs):
        check_overlap(variant, inputs)
    names: list[str] = []
    apply: Any = _Differentiable.apply
    made = apply(
        variant, numbers, list(inputs), names, *inputs.values())
    results = dict(zip(names, made))
    for name in [name for name in inputs if name in results]:
        inputs[name].copy_(results.pop(name))
    return results


def _differentiate(primitive: Any, *packed: Any) -> list[torch.Tensor]:
    """Autograd's kernel for a primitive op, as a decomposed graph calls it."""
    variant, tensors, numbers = unpack(*packed)
    refuse_transforms(variant, tensors)
    if needs_gradients(tensors):
        inputs = {name: tensor for name, tensor in tensors.items()
                  if name in variant.scalars
                  or variant.parameters[name].is_given}
        made = run_with_gradients(variant, inputs, numbers)
        return [tensors[name].copy_(output) if name in tensors else output
                for name, output in made.items()]
    # A compiled graph comes here on each call, and this spares it a dispatch.
    if are_plain(tensors):
        return list(launch_now(variant, tensors, numbers)[0].values())
    with torch._C._AutoDispatchBelowAutograd():
        outputs: list[torch.Tensor] = primitive(*packed)
    return outputs


def _differentiate_update(*packed: Any) -> None:
    _differentiate(torch.ops.lanewise.update.default, *packed)


LIBRARY.impl("compute", functools.partial(
    _differentiate, torch.ops.lanewise.compute.default), "Autograd")
LIBRARY.impl("update", _differentiate_update, "Autograd")
