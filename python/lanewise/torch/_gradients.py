"""Which backward kernel a call needs, and how to launch it."""

from collections.abc import Sequence

import torch

from .._core import Error
from ._launch import run
from ._typed import Numbers, Tensors, TypedKernel, typed_kernel

Shapes = dict[str, torch.Size]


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


class Gradients:
    """The backward pass of one kind of call.

    `inputs` and `results` name the call's tensors. The `wanted` inputs need a
    gradient. The `repeated` ones are broadcast, though their views are not.
    """

    def __init__(self, forward: TypedKernel, inputs: Sequence[str],
                 results: Sequence[str], wanted: Sequence[str],
                 repeated: Sequence[str]):
        self.inputs, self.results = inputs, results
        self.wanted, self.repeated = wanted, repeated
        self.kernel: TypedKernel | None = None
        #: Why there is no kernel. That is an error only in the backward pass.
        self.refusal = ""
        #: For each wanted input, the tensor that is its gradient.
        self.sources = {name: f"d{name}" for name in wanted}
        try:
            self.kernel = self._derive(forward)
        except Error as error:
            self.refusal = f"{forward.kernel.name} has no gradient: {error}"
        names = ({**self.kernel.parameters, **self.kernel.scalars}
                 if self.kernel else {})
        every = [*inputs, *results]
        #: What the backward kernel takes of the inputs and the results.
        self.kept = [name for name in names if name in every]
        self.kept_places = [every.index(name) for name in self.kept]
        #: The gradients of results that are needed.
        self.taken = {f"d{name}" for name in results}.intersection(
            [*names, *self.sources.values()])
        self.sums = [name for name in wanted if self.kernel
                     and f"d{name}" in self.kernel.parameters
                     and self.kernel.parameters[f"d{name}"].takes_any_shape]
        self.sees_full_shape = any(
            not (p.is_broadcast or p.takes_any_shape or name in repeated)
            and (name in self.kept or f"d{name}" in self.taken)
            for name, p in forward.parameters.items() if name in every)

    def _derive(self, forward: TypedKernel) -> TypedKernel | None:
        """Gives no kernel if each gradient is one that autograd brings."""
        for name in self.wanted:
            parameter = forward.parameters.get(name)
            if not parameter or parameter.is_looked_up:
                raise Error(f"'{name}' requires a gradient, which no kernel "
                            "can give; detach it")
        # The tensors of one view, such as q and k, get gradients together.
        views = {forward.parameters[name].view for name in self.wanted}
        floats = [p for p in forward.parameters.values() if not p.is_written
                  and forward.dtypes[p.name].is_floating_point]
        summed = [p.view for p in floats if p.view in views
                  and (p.is_broadcast or p.name in self.repeated)]

        def derive() -> TypedKernel:
            return typed_kernel(forward.kernel.backward(
                summed=summed, no_gradient=[
                    p.view for p in floats if p.view not in views]).serialized)

        kernel = derive()
        # A sum's terms have one gradient, which is written only once.
        copies = {name: original for name in views.difference(summed)
                  if (original := kernel.layout.repeats.get(f"d{name}"))
                  and name in self.sources}
        self.sources |= copies
        views -= copies.keys()
        return kernel if not copies else derive() if views else None

    def compute(self, forward: TypedKernel, tensors: Tensors, numbers: Numbers,
                shapes: Shapes) -> list[torch.Tensor]:
        """The gradients of the wanted inputs, whose shapes are in `shapes`.

        `tensors` has those that were kept, and the results' gradients.
        """
        if kernel := self.kernel:
            given = {name: tensor for name, tensor in tensors.items()
                     if name in kernel.dtypes}
            if self.repeated and not self.sees_full_shape:
                # An input that is not kept may have set the common shape.
                bound = forward.bind_shapes(shapes)
                for name in given.keys() & self.repeated:
                    given[name] = given[name].expand(
                        bound.full_shape(name, shapes))
            if not kernel.written.isdisjoint(given):
                given |= copy_changed(kernel, given)
            numbers = {
                **{name: value for name, value in numbers.items()
                   if name in kernel.scalars},
                **{f"d{name}": shapes[name] for name in self.sums}}
            tensors = {**tensors, **given, **run(kernel, given, numbers)}
        return [_fit(tensors[source], shapes[name])
                for name, source in self.sources.items()]


def _fit(gradient: torch.Tensor, shape: torch.Size) -> torch.Tensor:
    """A kernel may split or join an input's dimensions."""
    # Ranks go first, so that no unrelated symbolic sizes are compared.
    if gradient.dim() == len(shape) and gradient.shape == shape:
        return gradient
    return gradient.reshape(shape)


def find_gradients(forward: TypedKernel, *call: tuple[str, ...]) -> Gradients:
    """`call` has the other arguments of `Gradients`."""
    found: Gradients = (forward.derived.get(call)
                        or forward.derived.setdefault(
                            call, Gradients(forward, *call)))
    return found
