"""Lanewise's kernels in PyTorch.

    swiglu = lanewise.torch.op("silu_and_mul")
    y = swiglu(x)

    model = torch.compile(model, backend="lanewise")
"""

import importlib
from typing import TYPE_CHECKING, Any

from ._op import Op, op

if TYPE_CHECKING:
    from ._backend import explain
    from ._graph.rewrite import Explanation
    from ._patch import PatchReport, patch, unpatch

__all__ = ["Explanation", "Op", "PatchReport", "explain", "op", "patch",
           "unpatch"]

# These import PyTorch's compiler, which takes seconds. A library op doesn't.
_HOMES = {"Explanation": "._graph.rewrite", "PatchReport": "._patch",
          "explain": "._backend", "patch": "._patch", "unpatch": "._patch"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name], __name__), name)
