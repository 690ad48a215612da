"""Lets Inductor use the CPU's vectors, so that it is a peer in full."""
import ctypes
import sys
from pathlib import Path

from torch._inductor import cpu_vec_isa


def allow_vectors() -> None:
    """Conda-forge's PyTorch keeps Sleef in a library of its own. Inductor's
    probe does not link that, and so would settle for scalar code."""
    from torch._inductor import config
    for library in Path(sys.prefix, "lib").glob("libsleef.so"):
        ctypes.CDLL(str(library), ctypes.RTLD_GLOBAL)
    config.cpp.vec_isa_ok = True
    if not cpu_vec_isa.pick_vec_isa():
        raise SystemExit("Inductor finds no vector instructions on this CPU")
