"""shards.py RANK STORE: one of two ranks that drop out shards of a tensor."""

import os
import sys

import lanewise.torch
import torch
import torch.distributed as dist
from torch.distributed.tensor import (DeviceMesh, Replicate, Shard,
                                      distribute_tensor)

rank = int(sys.argv[1])
os.environ["GLOO_SOCKET_IFNAME"] = "lo"
dist.init_process_group(
    "gloo", f"file://{sys.argv[2]}", world_size=2, rank=rank
)
dropout = lanewise.torch.op("dropout")
ones = torch.ones(3, 5, 128)


def seeded(*arguments, **scalars):
    torch.manual_seed(7)
    return dropout(*arguments, **scalars)


whole = seeded(ones)
for axis, scalars in [(0, {"offset": 10 * rank}),
                      (2, {"column_offset": 64 * rank})]:
    assert torch.equal(seeded(ones.chunk(2, axis)[rank], **scalars),
                       whole.chunk(2, axis)[rank])

mesh = DeviceMesh("cpu", [0, 1])
for placement in (Replicate(), Shard(0), Shard(1), Shard(2)):
    x = distribute_tensor(ones, mesh, [placement]).requires_grad_()
    y = seeded(x)
    assert y.placements == (placement,)
    assert torch.equal(y.full_tensor(), whole)
    y.sum().backward()
    assert torch.equal(x.grad.full_tensor(), whole)

# A kernel that needs whole rows gets them, and a weight its whole gradient.
norm = lanewise.torch.op(
    lambda x, w: x * w / x.abs().amax(-1, keepdim=True), per_column="w")
data, weight = torch.randn(3, 5, 128), torch.randn(128, requires_grad=True)
expected = norm(data, weight)
expected.sum().backward()
for placement in (Shard(0), Shard(2)):
    w = distribute_tensor(
        weight.detach(), mesh, [Replicate()]
    ).requires_grad_()
    y = norm(distribute_tensor(data, mesh, [placement]), w)
    y.sum().backward()
    assert torch.equal(y.full_tensor(), expected)
    torch.testing.assert_close(w.grad.full_tensor(), weight.grad)
dist.destroy_process_group()
