"""A Qwen3 decoder layer in ttnn, for prefill and for decode.

The matmuls, the attention and the moves between heads and tokens are ttnn's.
Every other step is an op that this writes to a folder:

    lanewise model CONFIG gating=tensors --target wormhole -o FOLDER
"""

import runpy
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
import ttnn


def height_shards(users: int, width: int, device: Any) -> Any:
    """A core for each user, as ttnn's decode ops have it."""
    grid = device.compute_with_storage_grid_size()
    return ttnn.MemoryConfig(
        ttnn.TensorMemoryLayout.HEIGHT_SHARDED, ttnn.BufferType.L1,
        ttnn.ShardSpec(ttnn.num_cores_to_corerangeset(users, grid, True),
                       (32, width), ttnn.ShardOrientation.ROW_MAJOR))


class Layer:
    """`weights` is the state_dict of a Qwen3DecoderLayer, and `tables` has the
    cos and sin of FOLDER/rope.safetensors."""

    def __init__(self, folder: Path, weights: Mapping[str, torch.Tensor],
                 tables: Mapping[str, torch.Tensor], users: int, device: Any):
        self.device = device
        self.norm, self.add_norm, self.rope, self.swiglu, self.add = (
            runpy.run_path(f"{folder}/{name}.py")[name]
            for name in ("rms_norm", "add_rms_norm", "rope_qk_norm",
                         "silu_and_mul", "add_residual"))
        q, k, v = (weights[f"self_attn.{each}_proj.weight"] for each in "qkv")
        self.qkv = self.put(torch.cat([q, k, v]).T)
        self.weights = {name.split(".")[-2]: self.put(each.t())
                        for name, each in weights.items()
                        if not name.endswith(("q_proj.weight", "k_proj.weight",
                                              "v_proj.weight"))}
        self.tables = [tables[name].flatten(0, 1) for name in ("cos", "sin")]
        self.blocks = [self.put(tables[name]) for name in ("cos", "sin")]
        context, self.head_dim = self.tables[0].shape
        self.heads = {"num_heads": len(q) // self.head_dim,
                      "num_kv_heads": len(k) // self.head_dim}
        self.caches = [self.put(torch.zeros(users, len(k) // self.head_dim,
                                            context, self.head_dim))
                       for _ in "kv"]

    def put(self, tensor: torch.Tensor, memory: Any = None) -> Any:
        return ttnn.from_torch(tensor.bfloat16(), layout=ttnn.TILE_LAYOUT,
                               device=self.device, memory_config=memory)

    def project(self, x: Any) -> Any:
        return ttnn.linear(self.norm(x, self.weights["input_layernorm"]),
                           self.qkv)

    def turn(self, q: Any, k: Any, tables: list[Any], layout: str) -> None:
        self.rope(q, k, self.weights["q_norm"], self.weights["k_norm"],
                  *tables, layout=layout)

    def finish(self, x: Any, attended: Any) -> Any:
        weights = self.weights
        normed, x = self.add_norm(ttnn.linear(attended, weights["o_proj"]), x,
                                  weights["post_attention_layernorm"])
        gated = self.swiglu(ttnn.linear(normed, weights["gate_proj"]),
                            ttnn.linear(normed, weights["up_proj"]))
        return self.add(ttnn.linear(gated, weights["down_proj"]), x)

    def prefill(self, x: Any, user: int) -> Any:
        """x is one user's [1, 1, tokens, hidden], from position 0."""
        q, k, v = ttnn.experimental.nlp_create_qkv_heads(
            self.project(x), **self.heads, transpose_k_heads=False)
        self.turn(q, k, self.blocks, "blocks")
        for cache, new in zip(self.caches, (k, v)):
            ttnn.fill_cache(cache, new, user)
        attended = ttnn.transformer.scaled_dot_product_attention(
            q, k, v, is_causal=True)
        return self.finish(x, ttnn.experimental.nlp_concat_heads(attended))

    def decode(self, x: Any, positions: list[int]) -> Any:
        """x is [1, 1, users, hidden], with one token of each user."""
        memory = height_shards(len(positions), self.head_dim, self.device)
        q, k, v = ttnn.experimental.nlp_create_qkv_heads_decode(
            ttnn.to_memory_config(self.project(x), ttnn.L1_MEMORY_CONFIG),
            **self.heads, memory_config=ttnn.L1_HEIGHT_SHARDED_MEMORY_CONFIG)
        self.turn(q, k, [self.put(table[positions][None, :, None], memory)
                         for table in self.tables], "decode")
        for cache, new in zip(self.caches, (k, v)):
            ttnn.experimental.paged_update_cache(cache, new,
                                                 update_idxs=positions)
        attended = ttnn.transformer.scaled_dot_product_attention_decode(
            q, *self.caches, cur_pos=positions,
            memory_config=ttnn.DRAM_MEMORY_CONFIG)
        joined = ttnn.reshape(attended, (1, 1, len(positions), -1))
        return self.finish(x, joined)
