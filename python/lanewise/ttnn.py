"""Kernels as ttnn ops. Calling one needs ttnn, and a Tenstorrent device.

    op = lanewise.ttnn.op("silu_and_mul")
    y = op(x)
"""

import importlib.util
import linecache
import os
from collections.abc import Callable, Mapping
from typing import Any

from ._core import Error
from ._kernel import Kernel
from ._trace import IMPLIED_KEYS, KERNEL_KEYS, as_kernel, trace

__all__ = ["Op", "op"]


class Op:
    """Runs what `--emit ttnn` writes, for the chip and the type of its
    tensors."""

    def __init__(self, kernel: Kernel, finds_type: bool):
        self.kernel = kernel
        self._finds_type = finds_type
        self._functions: dict[tuple[str, bool], Callable[..., Any]] = {}

    def _load(self, chip: str, is_f32: bool) -> Callable[..., Any]:
        kernel = self.kernel.with_keys(dtype="f32") if is_f32 else self.kernel
        source = str(kernel.emit("ttnn", chip))
        # With this, a traceback shows the generated lines.
        path = f"<lanewise {kernel.name} {hash(source):x}>"
        linecache.cache[path] = (
            len(source),
            None,
            source.splitlines(True),
            path,
        )
        scope: dict[str, Any] = {"__name__": __name__}
        exec(compile(source, path, "exec"), scope)
        function: Callable[..., Any] = scope[scope["__all__"][0]]
        return function

    def __call__(self, /, *tensors: Any, **arguments: Any) -> Any:
        given = [each for each in (*tensors, *arguments.values())
                 if callable(getattr(each, "device", None))]
        if not given or given[0].device() is None:
            raise Error(
                f"'{self.kernel.inputs[0]}' must be a ttnn.Tensor on a device"
            )
        key = (given[0].device().arch().name.lower().removesuffix("_b0"),
               self._finds_type
               and any(each.dtype.name == "FLOAT32" for each in given))
        if key not in self._functions:
            self._functions[key] = self._load(*key)
        try:
            return self._functions[key](*tensors, **arguments)
        except (TypeError, ValueError) as error:
            raise Error(str(error)) from error


class _FunctionOp(Op):
    """The kernel of `trace` takes the calls that it can, since it serves all
    shapes and needs no PyTorch. PyTorch's graph takes the rest."""

    def __init__(self, function: Callable[..., Any],
                 keys: Mapping[str, object]):
        self._function, self._keys = function, keys
        self._graphs: Any = None
        try:
            self._traced: Op | None = op(trace(function, **keys))
        except Exception:
            self._traced = None

    @property
    def kernel(self) -> Kernel:  # type: ignore[override]
        return trace(self._function, **self._keys)

    def _call_graph(self, ordered: tuple[Any, ...],
                    named: dict[str, Any]) -> Any:
        if not self._graphs:
            from ._ttnn_function import Graphs
            self._graphs = Graphs(self._function, self._keys)
        return self._graphs(ordered, named)

    def __call__(self, /, *ordered: Any, **named: Any) -> Any:
        if not self._traced:
            return self._call_graph(ordered, named)
        try:
            return self._traced(*ordered, **named)
        except Error as refusal:
            try:
                return self._call_graph(ordered, named)
            except Error:
                raise refusal from refusal.__cause__


def op(source: str | os.PathLike[str] | Kernel | Callable[..., Any], /,
       **keys: object) -> Op:
    """An op from a kernel, its name or file, a function or a module.

    The keys are the command's. Without `dtype`, it is f32 if any tensor is.
    """
    if (callable(source) and importlib.util.find_spec("torch")
            and keys.keys() <= KERNEL_KEYS | IMPLIED_KEYS):
        return _FunctionOp(source, keys)
    made = as_kernel(source, keys)
    return Op(made, made.spec is not None and "dtype" not in made.spec)
