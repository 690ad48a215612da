"""Compiles activation, RoPE and dropout kernels for GPUs, SFPUs and the CPU.

    k = lanewise.kernel("silu_and_mul", dtype="bf16")
    k = lanewise.trace(lambda gate, up: lanewise.silu(gate) * up)
    k.emit("hsaco", target="gfx942")

Each function of an expression, such as `silu`, is here too, for `trace`.
`lanewise.torch` makes kernels into PyTorch ops.
"""

from collections.abc import Callable

from . import _core
from ._core import Error
from ._kernel import CheckReport, Kernel, kernel, library, targets
from ._model import Model, model
from ._trace import trace
from ._value import Value, expression_function

__all__ = ["CheckReport", "Error", "Kernel", "Model", "Value", "kernel",
           "library", "model", "targets", "trace"]
__version__ = _core.version()


def __getattr__(name: str) -> Callable[..., Value]:
    if name == "where":
        name = "select"
    if name not in _core.functions():
        raise AttributeError(f"module 'lanewise' has no attribute {name!r}")
    return expression_function(name)


def __dir__() -> list[str]:
    return sorted({*__all__, *_core.functions(), "where"})
