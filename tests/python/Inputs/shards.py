"""shards.py RANK STORE: one of two ranks that drop out shards of a tensor."""

import datetime
import os
import sys

import lanewise.torch
import pytest
import torch
import torch.distributed as dist
from torch.distributed.tensor import (DeviceMesh, Replicate, Shard,
                                      distribute_tensor)

rank = int(sys.argv[1])
os.environ["GLOO_SOCKET_IFNAME"] = "lo"
dist.init_process_group(
    "gloo", f"file://{sys.argv[2]}", world_size=2, rank=rank,
    timeout=datetime.timedelta(seconds=120)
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

# Inputs broadcast to a shape that neither has, in uneven and empty shards too.
product = lanewise.torch.op(lambda a, b: a * b)
for shapes, placements in [
        ([(4, 8), (2, 1, 8)], [Shard(0), Replicate()]),
        ([(4, 8), (2, 1, 8)], [Replicate(), Shard(0)]),
        ([(3, 1), (1, 5)], [Shard(0), Shard(1)]),
        ([(1, 64), (3, 1)], [Shard(0), Replicate()]),
        ([(9, 1), (3,)], [Shard(1), Shard(0)]),
        ([(), ()], [Replicate(), Replicate()])]:
    inputs = [torch.randn(shape, requires_grad=True) for shape in shapes]
    spread = [distribute_tensor(x.detach(), mesh, [placement]).requires_grad_()
              for x, placement in zip(inputs, placements)]
    y, expected = product(*spread).full_tensor(), inputs[0] * inputs[1]
    assert torch.equal(y, expected)
    (y.sin().sum() + expected.sin().sum()).backward()
    for ours, theirs in zip(spread, inputs):
        torch.testing.assert_close(ours.grad.full_tensor(), theirs.grad)
    dropped, results = product.with_keys(dropout=True), []
    for arguments in (spread, inputs):
        torch.manual_seed(7)
        results.append(dropped(*arguments))
    assert torch.equal(results[0].full_tensor(), results[1])

# Rank 0's shards alone would fit, so both ranks must see the whole shapes.
with pytest.raises(lanewise.Error, match=r"'b' has shape \[2, 8\]"):
    product(distribute_tensor(torch.ones(3, 8), mesh, [Shard(0)]),
            distribute_tensor(torch.ones(2, 8), mesh, [Replicate()]))
alone = DeviceMesh("cpu", [0])
x = distribute_tensor(torch.ones(2, 8), alone, [Shard(0)])
assert lanewise.torch.op("silu_and_mul")(x).shape == (2, 4)
dist.destroy_process_group()
