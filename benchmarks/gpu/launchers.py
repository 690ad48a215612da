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
        manifest = self.manifests[kernel]
        known = {"rows": rows, "width": width}
        for view in manifest["tensors"]:
            known.update(describe(view, operands))
        values = [bind(argument, known, operands)
                  for argument in manifest["arguments"]
                  if argument["kind"] != "derived"]
        address = ctypes.c_void_p.in_dll(self.library, f"address_{kernel}")
        launch = ctypes.CFUNCTYPE(ctypes.c_int)(address.value or 0)
        stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
        if error := launch(*values, stream):
            raise RuntimeError(f"{kernel}: CUDA error {error}")


def dimensions(view: dict[str, Any]) -> list[str]:
    """What each leading dimension of a view's tensors steps through."""
    heads = ["head"] if "heads" in view else []
    if "chunk" in view:
        return ["page", "head", "group", "row"]
    if "scatter" in view:
        return ["page", "row", *heads]
    own = {"element": ["row"], "group": ["row", "group"], "row": ["row"],
           "table": ["row"], "position": ["row"]}.get(view["indexing"], [])
    return ["batch", *heads, *own] if "batched" in view else own + heads


def describe(view: dict[str, Any], operands: dict[str, Any]) -> dict[str, int]:
    """The sizes and strides of a view's tensors, by argument name."""
    known: dict[str, int] = {}
    for name in [head["name"] for head in view.get("heads", [view]) if head]:
        tensor = operands[name]
        known[f"table_rows_{name}"] = known[f"length_{name}"] = len(tensor)
        for kind, size, stride in zip(dimensions(view), tensor.shape,
                                      tensor.stride()):
            known[f"{kind}_stride_{name}"] = stride
            known[{"head": f"heads_{name}", "batch": "batches",
                   "page": "pages",
                   "row": "page_size" if "scatter" in view else ""
                   }.get(kind, "")] = size
    return known


def bind(argument: dict[str, Any], known: dict[str, int],
         operands: dict[str, Any]) -> Any:
    """The C value of one of the manifest's arguments."""
    if argument["kind"] == "scalar":
        return C_TYPES[argument["type"]](operands[argument["owner"]])
    if argument["kind"] in ("data", "address"):
        return ctypes.c_void_p(operands[argument["owner"]].data_ptr())
    return ctypes.c_int64(known[argument["name"]])
