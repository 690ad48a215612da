"""Calls the generated CUDA launchers of a prepared folder on torch tensors."""
import ctypes
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

C_TYPES: dict[str, Any] = {
    "f32": ctypes.c_float, "i32": ctypes.c_int32, "i64": ctypes.c_int64}


class Launchers:
    """`launchers("silu", rows, width, x=x, y=y)` queues one kernel."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifests = {path.stem: json.loads(path.read_text())
                          for path in folder.glob("*.json")}
        with tempfile.TemporaryDirectory() as scratch:
            source, library = Path(scratch, "all.c"), Path(scratch, "all.so")
            source.write_text("".join(
                f'#include "{name}.h"\n'
                f"void *address_{name} = {manifest['symbol']}_launch;\n"
                for name, manifest in self.manifests.items()))
            self.compile(source, library, "-shared", "-Xcompiler=-fPIC")
            self.library = ctypes.CDLL(str(library))

    def compile(self, source: Path, output: Path, *flags: str) -> None:
        subprocess.run(["nvcc", "--cudart=none", f"-I{self.folder}",
                        source, "-o", output, "-lcuda", *flags], check=True)

    def __call__(self, kernel: str, rows: int, width: int = 0, /,
                 **operands: Tensor | float) -> None:
        values = [bind(argument, rows, width, operands)
                  for argument in self.manifests[kernel]["arguments"]
                  if argument["kind"] != "derived"]
        address = ctypes.c_void_p.in_dll(self.library, f"address_{kernel}")
        launch = ctypes.CFUNCTYPE(ctypes.c_int)(address.value or 0)
        stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
        if error := launch(*values, stream):
            raise RuntimeError(f"{kernel}: CUDA error {error}")


def bind(argument: dict[str, Any], rows: int, width: int,
         operands: dict[str, Any]) -> Any:
    """The C value of one of the manifest's arguments."""
    kind = argument["kind"]
    if kind in ("rows", "width"):
        return ctypes.c_int64(rows if kind == "rows" else width)
    operand = operands[argument["owner"]]
    if kind == "scalar":
        return C_TYPES[argument["type"]](operand)
    if kind == "data":
        return ctypes.c_void_p(operand.data_ptr())
    axis = 1 if kind in ("heads", "head_stride") else 0
    return ctypes.c_int64(
        operand.stride(axis) if "stride" in kind else operand.size(axis))
