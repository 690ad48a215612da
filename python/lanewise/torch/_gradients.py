"""Which backward kernel a call needs, and how to launch it."""

from typing import Any, NamedTuple

import torch

from .._core import Error
from ._launch import run
from ._typed import Numbers, Tensors, TypedKernel, typed_kernel

Shapes = dict[str, torch.Size]


class CallKind(NamedTuple):
    """The names of a call's tensors."""

    inputs: tuple[str, ...]
    results: tuple[str, ...]
    """They end with any reductions that are saved."""
    wanted: tuple[str, ...]
    """The inputs that need a gradient."""
    repeated: tuple[str, ...]
    """The inputs that are broadcast, though their views are not."""


def saving_kernel(typed: TypedKernel) -> TypedKernel:
    """The same kernel, but for outputs that spare its backward kernel work."""
    if "saving" not in typed.derived:
        kernel = saving = typed.kernel
        # On a backward kernel, the key would change the kernel behind it.
        if (kernel.spec or {}).get("backward") != "true":
            saving = kernel.with_keys(save_reductions=True)
        typed.derived["saving"] = (None if saving == kernel
                                   else typed_kernel(saving.serialized))
    return typed.derived["saving"] or typed


def copy_changed(typed: TypedKernel, tensors: Tensors) -> Tensors:
    return {name: tensor.clone(memory_format=torch.contiguous_format)
            for name, tensor in tensors.items()
            if name in typed.written}


def _derive(forward: TypedKernel,
            kind: CallKind) -> tuple[TypedKernel | None, dict[str, str]]:
    """The backward kernel, and the tensor that is each wanted gradient.

    There is no kernel if each of those is one that autograd brings.
    """
    for name in kind.wanted:
        parameter = forward.parameters.get(name)
        if not parameter or parameter.is_looked_up:
            raise Error(f"'{name}' requires a gradient, which no kernel can "
                        "give; detach it")
    # The tensors of one view, such as q and k, get gradients together.
    views = {forward.parameters[name].view for name in kind.wanted}
    floats = [p for p in forward.parameters.values() if not p.is_written
              and forward.dtypes[p.name].is_floating_point]
    summed = [p.view for p in floats if p.view in views
              and (p.is_broadcast or p.name in kind.repeated)]

    def differentiate() -> TypedKernel:
        return typed_kernel(forward.kernel.backward(
            no_gradient=[p.view for p in floats if p.view not in views],
            summed=summed).serialized)

    kernel = differentiate()
    # A sum's terms have one gradient, which is written only once.
    whole = views.difference(summed).intersection(kind.wanted)
    copies = {name: original for name in whole
              if (original := kernel.layout.repeats.get(f"d{name}"))
              and original[1:] not in summed}
    views -= copies.keys()
    return (kernel if not copies else differentiate() if views else None,
            {name: copies.get(name, f"d{name}") for name in kind.wanted})


def _fit(gradient: torch.Tensor, shape: torch.Size) -> torch.Tensor:
    """A kernel may split or join an input's dimensions."""
    # Ranks go first, so that no unrelated symbolic sizes are compared.
    if gradient.dim() == len(shape) and gradient.shape == shape:
        return gradient
    return gradient.reshape(shape)


class Gradients:
    """The backward pass of one kind of call."""

    def __init__(self, typed: TypedKernel, kind: CallKind):
        forward = saving_kernel(typed)
        self.kind = kind
        self.name, self.dtypes = typed.kernel.name, forward.dtypes
        #: Why there are none. That is an error only in the backward pass.
        self.refusal = ""
        try:
            self._kernel, self._sources = _derive(forward, kind)
        except Error as error:
            self._kernel, self._sources = None, {}
            self.refusal = f"{self.name} has no gradient: {error}"
        takes = self._kernel.dtypes if self._kernel else {}
        every = kind.inputs + kind.results
        #: What the backward kernel takes of the inputs and the results.
        self.kept = [name for name in takes if name in every]
        self.kept_places = [every.index(name) for name in self.kept]
        #: How many of the results the caller sees.
        self.shown = len(typed.written.intersection(kind.results))
        # A second derivative must find a way to each wanted input, and a saved
        # reduction may be the only one. A kernel may take its gradient too.
        shown, saved = kind.results[:self.shown], kind.results[self.shown:]
        has_way = {*self.kept} >= {*kind.wanted} or {*self.kept} & {*shown}
        can_hide = has_way and not any(f"d{name}" in takes for name in saved)
        #: How many results autograd sees, and the names of their gradients.
        self.tied = self.shown if can_hide else len(kind.results)
        self.incoming = [f"d{name}" for name in kind.results[:self.tied]]
        #: Those of `incoming` that are needed.
        self.taken = {*self.incoming} & {*takes, *self._sources.values()}
        self._sums = [(f"d{name}", name) for name in kind.wanted
                      if self._kernel and f"d{name}" in takes
                      and self._kernel.parameters[f"d{name}"].takes_any_shape]
        # An input that is not kept may have set the common shape.
        self._expands = bool(kind.repeated) and not any(
            not (p.is_broadcast or p.takes_any_shape or name in kind.repeated)
            and (name in self.kept or f"d{name}" in self.taken)
            for name, p in forward.parameters.items())
        self._loaded = (
            self._kernel.loaded if self._kernel and not self._expands
            and self._kernel.written.isdisjoint(self.incoming) else [])

    def _numbers(self, numbers: Numbers, shapes: Shapes) -> dict[str, Any]:
        assert self._kernel
        found: dict[str, Any] = {output: shapes[name]
                                 for output, name in self._sums}
        for name in numbers.keys() & self._kernel.scalars:
            found[name] = numbers[name]
        return found

    def _collect(self, tensors: Tensors, shapes: Shapes) -> list[Any]:
        return [_fit(tensors[self._sources[name]], shapes[name])
                if name in self._sources else None
                for name in self.kind.inputs]

    def launch(self, tensors: Tensors, numbers: Numbers,
               shapes: Shapes) -> list[Any] | None:
        """`compute` for the usual case, and otherwise None."""
        for loaded in self._loaded:
            made = loaded.launch(self._numbers(numbers, shapes) | tensors)
            if made is not None:
                return self._collect(tensors | made, shapes)
        return None

    def compute(self, typed: TypedKernel, tensors: Tensors, numbers: Numbers,
                shapes: Shapes) -> list[Any]:
        """Each input's gradient, or None.

        `tensors` has those that were kept, and those that are taken.
        """
        if kernel := self._kernel:
            given = {name: tensor for name, tensor in tensors.items()
                     if name in kernel.dtypes}
            if self._expands:
                bound = typed.bind_shapes(shapes)
                for name in given.keys() & self.kind.repeated:
                    given[name] = given[name].expand(
                        bound.full_shape(name, shapes))
            given |= copy_changed(kernel, given)
            tensors = {**tensors, **given,
                       **run(kernel, given, self._numbers(numbers, shapes))}
        return self._collect(tensors, shapes)


def find_gradients(typed: TypedKernel, kind: CallKind) -> Gradients:
    found: Gradients = typed.derived.get(kind) or typed.derived.setdefault(
        kind, Gradients(typed, kind))
    return found
