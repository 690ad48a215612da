"""What the ops ought to compute, in plain PyTorch."""

import torch
import torch.nn.functional as F

TOLERANCES = {
    torch.float32: 1e-5,
    torch.float16: 2**-10,
    torch.bfloat16: 2**-7,
}


def assert_close(result, expected, rtol=None, atol=1e-5):
    torch.testing.assert_close(result.double(), expected.double(), atol=atol,
                               rtol=rtol or TOLERANCES[result.dtype])


def swiglu(x):
    gate, up = x.tensor_split(2, -1)
    return F.silu(gate) * up


def table_of(rope, positions, device):
    return torch.from_numpy(rope.kernel.tables(positions)["table"]).to(device)


def turn(x, cos, sin):
    low, high = x.chunk(2, -1)
    return x * cos + torch.cat([-high, low], -1) * sin


def rotate(x, rows):
    """`x` is [tokens, heads, R]. `rows` has each token's row of a table."""
    cos, sin = (half.repeat(1, 2)[:, None] for half in rows.chunk(2, -1))
    return turn(x.double(), cos, sin)


def rms_norm(x, weight):
    return x * torch.rsqrt(x.square().mean(-1, keepdim=True) + 1e-6) * weight
