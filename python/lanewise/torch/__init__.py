"""Lanewise's kernels as PyTorch ops.

    swiglu = lanewise.torch.op("silu_and_mul")
    y = swiglu(x)
"""

from ._op import Op, op
from ._patch import PatchReport, patch

__all__ = ["Op", "PatchReport", "op", "patch"]
