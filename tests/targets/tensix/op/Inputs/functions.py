"""Functions and modules of PyTorch as ops, against eager. Usage, with a
current ttnn and Lanewise's package: functions.py CHIP [REGEX]."""

import torch
import torch.nn.functional as F
import ttnn
from torch.utils._pytree import tree_leaves, tree_map_only
from transformers.models.llama import modeling_llama as llama

import lanewise.ttnn
from harness import get, launches, main, put, random


def compare(function, *arguments, kernels=1, op=None, **options):
    op = op or lanewise.ttnn.op(function)
    with launches() as programs:
        results = op(*tree_map_only(torch.Tensor, put, arguments), **options)
    assert len(programs) == kernels, len(programs)
    with torch.no_grad():
        expected = tree_leaves(function(*arguments))
    for result, wanted in zip(tree_leaves(results), expected, strict=True):
        assert tuple(result.shape) == wanted.shape, result.shape
        # Eager rounds each of its steps to bf16.
        error = (get(result) - wanted.float()).abs().max()
        assert error <= wanted.float().abs().max() / 50, error
    return results


def test_views_and_floats():
    def modulate(x, modulation, gain):
        scale, shift = modulation.unsqueeze(1).chunk(2, -1)
        normed = F.layer_norm(x, x.shape[-1:])
        return normed * (1 + scale) + gain / 2 * shift if gain else normed

    op = lanewise.ttnn.op(modulate)
    for gain in 0.5, 4.0, 0.0:
        compare(modulate, random(2, 40, 64), random(2, 128), gain, op=op)
    compare(modulate, random(3, 8, 96), random(3, 192), 4.0, op=op)


def test_a_module_follows_its_weight():
    norm = llama.LlamaRMSNorm(96).bfloat16()
    op, x = lanewise.ttnn.op(norm), random(2, 40, 96)
    for _ in range(2):
        with torch.no_grad():
            norm.weight.copy_(random(96))
        assert compare(norm, x, op=op).dtype == ttnn.bfloat16


def test_the_rope_of_transformers():
    compare(llama.apply_rotary_pos_emb, random(2, 4, 40, 64),
            random(2, 2, 40, 64), *random(2, 2, 40, 64), kernels=2)


def test_even_and_odd_columns():
    def turn(x, cos, sin):
        even, odd = x[..., ::2], x[..., 1::2]
        return torch.stack([even * cos - odd * sin, even * sin + odd * cos],
                           -1).flatten(-2)

    compare(turn, random(2, 40, 128), *random(2, 40, 64))


def test_an_mlp():
    config = llama.LlamaConfig(hidden_size=64, intermediate_size=96,
                               num_attention_heads=1, mlp_bias=True)
    compare(llama.LlamaMLP(config).bfloat16(), random(2, 40, 64))


def test_ops_of_ttnn_between_kernels():
    def mixed(x, y):
        ramp = torch.arange(x.shape[-1]).to(x.dtype)
        joined = torch.cat([x.sigmoid(), (y * ramp).t()[:32]], 0)
        return (joined, joined[3], x.amax(0), x.relu().max(-1).values,
                (y[:, :1] * 2).expand(-1, 5))

    compare(mixed, random(32, 64), random(64, 64), kernels=3)


def test_a_value_for_each_row_beside_a_reduction():
    compare(lambda x, r: (x * r).softmax(-1), random(40, 64), random(40, 1))


def test_options():
    def swap(x):
        return x[:, 32:].tanh()

    x, target = random(40, 96), put(random(40, 64))
    assert compare(swap, x, output_tensor=target) is target
    y = compare(swap, x, dtype=ttnn.bfloat8_b,
                memory_config=ttnn.L1_MEMORY_CONFIG)
    assert y.dtype == ttnn.bfloat8_b
    assert y.memory_config() == ttnn.L1_MEMORY_CONFIG


main(globals())
