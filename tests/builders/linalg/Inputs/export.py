"""Exports parts of transformers' models to linalg, with torch-mlir.

Usage: export.py FOLDER [--head-dim N] [--dynamic]
It needs `pip install torch-mlir`. The exports beside it have the defaults.

An f32 export has random weights, and a function @disagreements. That runs the
model on a stored input, and counts the results that are not PyTorch's.
"""
import argparse
from pathlib import Path

import torch
from torch_mlir import fx
from transformers import GPT2Config, LlamaConfig, Qwen3Config
from transformers.models.gpt2.modeling_gpt2 import GPT2MLP
from transformers.models.llama.modeling_llama import LlamaDecoderLayer
from transformers.models.qwen3.modeling_qwen3 import Qwen3Attention

BATCH, TOKENS, HIDDEN = 2, 3, 8
COMPARISON = """
  func.func @disagreements() -> i32 {{
{constants}
    %result = call @model({arguments}) : ({types}) -> {result_type}
    %expected = arith.constant {expected} : {type}
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %batch = arith.constant {batch} : index
    %tokens = arith.constant {tokens} : index
    %hidden = arith.constant {hidden} : index
    %size = arith.constant {size} : index
    %none = arith.constant 0 : i32
    %limit = arith.constant {limit:.1e} : f32
    %count = scf.for %i = %c0 to %size step %c1 iter_args(%n = %none) -> i32 {{
      %at:3 = affine.delinearize_index %i into (%batch, %tokens, %hidden)
        : index, index, index
      %ours = tensor.extract %result[%at#0, %at#1, %at#2] : {result_type}
      %theirs = tensor.extract %expected[%at#0, %at#1, %at#2] : {type}
      %difference = arith.subf %ours, %theirs : f32
      %distance = math.absf %difference : f32
      %is_off = arith.cmpf ugt, %distance, %limit : f32
      %one = arith.extui %is_off : i1 to i32
      %next = arith.addi %n, %one : i32
      scf.yield %next : i32
    }}
    return %count : i32
  }}
"""


class WithRope(torch.nn.Module):
    def __init__(self, block):
        super().__init__()
        self.block = block

    def forward(self, x, cos, sin):
        result = self.block(hidden_states=x, position_embeddings=(cos, sin),
                            attention_mask=None)
        return result[0] if isinstance(result, tuple) else result


def build_models(head_dim):
    sizes = dict(hidden_size=HIDDEN, intermediate_size=32, head_dim=head_dim,
                 num_attention_heads=4, num_key_value_heads=2,
                 attn_implementation="eager")
    x = torch.randn(BATCH, TOKENS, HIDDEN)
    angles = torch.rand(1, TOKENS, head_dim // 2).repeat(1, 1, 2) * 6
    rope = (x, angles.cos(), angles.sin())
    return {
        "llama": (WithRope(LlamaDecoderLayer(LlamaConfig(**sizes), 0)), rope),
        "qwen3": (WithRope(Qwen3Attention(Qwen3Config(**sizes), 0)), rope),
        "gpt2": (GPT2MLP(32, GPT2Config(n_embd=HIDDEN, n_head=1)), (x,)),
    }


def type_of(tensor, dynamic):
    sizes = ["?" if dynamic and dim == 1 else str(size)
             for dim, size in enumerate(tensor.shape)]
    return f"tensor<{'x'.join(sizes)}xf32>"


def literal(tensor):
    return f'dense<"0x{tensor.numpy().tobytes().hex().upper()}">'


def comparison(model, inputs, dynamic):
    expected = model(*inputs)
    constants = "\n".join(
        f"    %fixed{n} = arith.constant {literal(x)} : {type_of(x, False)}\n"
        f"    %in{n} = tensor.cast %fixed{n} : {type_of(x, False)} "
        f"to {type_of(x, dynamic)}" for n, x in enumerate(inputs))
    return COMPARISON.format(
        constants=constants, result_type=type_of(expected, dynamic),
        arguments=", ".join(f"%in{n}" for n in range(len(inputs))),
        types=", ".join(type_of(x, dynamic) for x in inputs),
        type=type_of(expected, False), expected=literal(expected),
        batch=BATCH, tokens=TOKENS, hidden=HIDDEN, size=expected.numel(),
        limit=1e-5 * expected.abs().max().item())


def export(model, inputs, dynamic):
    tokens = torch.export.Dim("tokens", min=2, max=4096)
    return fx.export_and_import(
        model, *inputs, output_type="linalg-on-tensors", func_name="model",
        dynamic_shapes=[{1: tokens}] * len(inputs) if dynamic else None)


@torch.no_grad()
def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--head-dim", type=int, default=32)
    parser.add_argument("--dynamic", action="store_true",
                        help="leave the number of tokens open")
    options = parser.parse_args()
    torch.manual_seed(0)
    for name, (model, inputs) in build_models(options.head_dim).items():
        for weight in model.eval().parameters():
            weight.normal_(std=0.5)
        text = str(export(model, inputs, options.dynamic))
        (options.folder / f"{name}-f32.mlir").write_text(text.replace(
            "\n}\n", comparison(model, inputs, options.dynamic) + "}\n", 1))
        narrow = export(model.bfloat16(), [x.bfloat16() for x in inputs],
                        options.dynamic)
        (options.folder / f"{name}-bf16.mlir").write_text(
            narrow.operation.get_asm(large_resource_limit=0))


if __name__ == "__main__":
    main()
