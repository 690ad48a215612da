"""An op that is dropped gives its memory back."""

import ctypes
import gc
import weakref

import lanewise.torch
import torch
from lanewise.torch import _typed

op = lanewise.torch.op


class MallocInfo(ctypes.Structure):
    _fields_ = [(name, ctypes.c_size_t) for name in (
        "arena", "ordblks", "smblks", "hblks", "hblkhd", "usmblks", "fsmblks",
        "uordblks", "fordblks", "keepcost")]


def bytes_in_use():
    _typed.recent_kernel.cache_clear()
    gc.collect()
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = MallocInfo
    return mallinfo().uordblks + mallinfo().hblkhd


def use(slope):
    made = op("leaky_relu", slope=slope, name="dropped")
    x = torch.full([4], -1.0, requires_grad=True)
    made(x).sum().backward()
    assert torch.equal(made(x.detach()), -x.grad) and x.grad[0] == slope
    return made


def test_a_dropped_op_and_its_kernels_go():
    made = weakref.ref(use(0.5))
    assert sum("dropped" in text for text in _typed._alive) == 3
    before = bytes_in_use()
    assert made() is None
    assert not any("dropped" in text for text in _typed._alive)
    for step in range(1, 9):
        use(step / 64)
    # PyTorch keeps each op's definition. A compiler's context takes 1 MiB.
    assert bytes_in_use() - before < 8 * 32 * 1024
    use(0.5)


def test_a_graph_outlives_its_op():
    x = torch.tensor([-4., 4])
    traced = torch.export.export(
        type("Block", (torch.nn.Module,), {"forward": lambda _, x: op(
            "leaky_relu", slope=0.25, name="exported")(x)})(), (x,)).module()
    bytes_in_use()
    assert traced(x).tolist() == [-1, 4]
