"""Calls the source functions of a prepared folder from a kernel of our own."""
from pathlib import Path

import cupy
import torch
from torch import Tensor

from catalog import FUNCTIONS, GATED

THREADS = 256
CALLER = """
#include "{name}.cuh"
extern "C" __global__ void call_{name}(const float *x, float *y) {{
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = lanewise_{name}({arguments});
}}
"""
HALVES = "x[i], x[gridDim.x * blockDim.x + i]"


class Functions:
    """`functions("silu", x)` gives what the kernel would, for one row."""

    def __init__(self, folder: Path) -> None:
        self.module = cupy.RawModule(
            code="".join(
                CALLER.format(name=name,
                              arguments=HALVES if name in GATED else "x[i]")
                for name in FUNCTIONS),
            backend="nvcc",
            options=(f"-I{folder.resolve()}", "--use_fast_math"))

    def __call__(self, name: str, x: Tensor) -> Tensor:
        wide = x.float()
        y = torch.empty(len(x) // 2 if name in GATED else len(x))
        self.module.get_function(f"call_{name}")(
            (len(y) // THREADS,), (THREADS,), (wide.data_ptr(), y.data_ptr()))
        return y.to(x.dtype)
