"""Arguments that look alike to a cache, and memory that tensors share."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import lanewise
import lanewise.torch
import pytest
import torch
from references import assert_close, rotate, table_of

op = lanewise.torch.op


def test_the_negative_bit(device):
    relu = op("relu")
    pairs = torch.tensor([[1 + 2j], [1 - 3j]], device=device)
    for x in (pairs.imag, pairs.conj().imag) * 2:
        assert torch.equal(relu(x), x.relu())
    assert torch.equal(torch.compile(lambda x: relu(x))(x), x.relu())
    x = torch.ones(2, 1, device=device, requires_grad=True)
    relu(x).backward(pairs.conj().imag)
    assert x.grad.tolist() == [[-2], [3]]


def test_the_negative_bit_of_a_written_tensor(device):
    rope = op("rope", head_dim=8, qk_norm="rms")
    q, weight = torch.randn(3, 2, 8, device=device), torch.ones(8).to(device)
    named = {"q_weight": weight, "table": table_of(rope, 3, device),
             "positions": torch.arange(3, device=device)}
    expected = rope(-q, **named)
    named["q_weight"] = torch._neg_view(-weight)
    rope(torch._neg_view(q), **named)
    assert torch.equal(-q, expected)


def test_a_tensor_of_zeros_with_no_memory(device):
    for zeros in (torch.zeros, torch._efficientzerotensor) * 2:
        assert (op("exp")(zeros((2, 4), device=device)) == 1).all()


@pytest.mark.parametrize("requires_grad", [False, True])
def test_the_two_zeros_are_two_scalars(requires_grad, device):
    scaled = op("expr", body="x * s", scalars="s")
    x = torch.ones(4, device=device, requires_grad=requires_grad)

    def both(x):
        return scaled(x, s=0.0), scaled(x, s=-0.0)
    for call in (both, both, torch.compile(both, backend="aot_eager",
                                           fullgraph=True)):
        assert [y.signbit().all().item() for y in call(x)] == [False, True]


ROPE = op("rope", head_dim=8)
OVERLAPS = {
    "same": (lambda m: (m[:, :2], m[:, :2]), "'q' .* overlaps 'k'"),
    "a_head": (lambda m: (m[:, :2], m[:, 1:3]), "'q' .* overlaps 'k'"),
    "heads_on_tokens": (lambda m: (m.as_strided((3, 2, 8), (8, 8, 1)), None),
                        "'q' .* overlaps itself"),
    "copied": (lambda m: (m.as_strided((3, 2, 8), (32, 2, 2)), None),
               "'q' .* overlaps itself")}


@pytest.mark.parametrize("requires_grad", [False, True])
@pytest.mark.parametrize("case", OVERLAPS)
def test_a_written_tensor_must_not_overlap(case, requires_grad, device):
    views, message = OVERLAPS[case]
    memory = torch.ones(3, 4, 8, device=device,
                        requires_grad=requires_grad).clone()
    rest = table_of(ROPE, 3, device), torch.arange(3, device=device)
    # A repeated call has these shapes and strides, and other addresses.
    other = torch.ones(3, 4, 8, device=device)
    ROPE(other[:, :2], other[:, 2:], *rest)
    with pytest.raises(lanewise.Error, match=message):
        ROPE(*views(memory), *rest)
    assert (memory == 1).all()


def test_a_written_tensor_must_not_overlap_an_input(device):
    table = table_of(ROPE, 3, device)
    positions = torch.arange(3, device=device)
    with pytest.raises(lanewise.Error, match="'q' .* overlaps 'table'"):
        ROPE(table[:, None], None, table, positions)
    out_of_place = ROPE.with_keys(in_place=False)
    q = torch.randn(3, 2, 8, device=device)
    for y in out_of_place(q, q, table, positions):
        assert_close(y, rotate(q, table))


def test_names_that_are_keywords(device):
    made = op("expr", body="in * pass", scalars="pass")
    compiled = torch.compile(lambda x: made(x, **{"pass": 2.0}),
                             backend="aot_eager", fullgraph=True)
    assert compiled(torch.ones(2, device=device)).tolist() == [2, 2]


def test_threads_make_and_first_call_one_op(device):
    barrier, x = threading.Barrier(6), -torch.ones(4, device=device)

    def work(slope):
        barrier.wait(60)
        return op("leaky_relu", slope=slope)

    def call(made):
        barrier.wait(60)
        return made(x)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(6) as pool:
            for step in range(1, 61):
                made = list(pool.map(work, [step / 128] * 6))
                assert len(set(map(id, made))) == 1
            for y in pool.map(call, made):
                assert torch.equal(y, x * step / 128)
    finally:
        sys.setswitchinterval(interval)
