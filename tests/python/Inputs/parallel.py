"""One of two ranks that train a compiled model, under DDP and under FSDP2."""

import copy
import sys
from pathlib import Path

import lanewise.torch
import torch
import torch.distributed as dist
from torch.distributed.device_mesh import DeviceMesh
from torch.distributed.fsdp import fully_shard

sys.path.append(str(Path(__file__).parents[1]))
from eager import assert_agree  # noqa: E402
from models import logits_and_gradients, make_model  # noqa: E402

rank = int(sys.argv[1])
dist.init_process_group("gloo", f"file://{sys.argv[2]}", rank=rank,
                        world_size=2)
torch.manual_seed(0)
# It fills several buckets, at which DDP splits the graph.
model = make_model("qwen3", intermediate_size=2048)
tokens = torch.randint(3, 64, (2, 9))
*_, expected = logits_and_gradients(model, tokens, use_cache=False)
own = tokens[rank:rank + 1]

replicated = torch.compile(torch.nn.parallel.DistributedDataParallel(
    copy.deepcopy(model), bucket_cap_mb=1), backend="lanewise")
assert_agree(
    logits_and_gradients(replicated, own, use_cache=False)[2], expected
)

for is_compiled in (True, False):
    sharded, mesh = copy.deepcopy(model), DeviceMesh("cpu", [0, 1])
    if not is_compiled:
        lanewise.torch.patch(sharded)
    for layer in sharded.model.layers:
        if is_compiled:
            layer.compile(backend="lanewise")
        fully_shard(layer, mesh=mesh)
    fully_shard(sharded, mesh=mesh)
    *_, found = logits_and_gradients(sharded, own, use_cache=False)
    assert_agree([gradient.full_tensor() for gradient in found], expected)
dist.destroy_process_group()
