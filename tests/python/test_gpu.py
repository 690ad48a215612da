"""Streams and CUDA graphs. These need a GPU."""

import lanewise.torch
import pytest
import torch
from references import assert_close
from test_dropout import assert_independent

pytestmark = pytest.mark.gpu


def capture(function):
    function()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        return graph, function()


def test_a_call_goes_to_the_current_stream():
    swiglu = lanewise.torch.op("silu_and_mul")
    x = torch.tensor([[1., 2, 3, -1]], device="cuda")
    assert_close(swiglu(x).cpu(), torch.tensor([[2.193176, -1.761594]]))
    graph, y = capture(lambda: swiglu(x))
    x.copy_(torch.tensor([[-1, 0.5, 2, 4]]))
    graph.replay()
    assert_close(y.cpu(), torch.tensor([[-0.5378828, 1.244919]]))


def test_each_replay_draws_a_new_mask():
    ones = torch.ones(4096, device="cuda")
    graph, y = capture(lambda: lanewise.torch.op("dropout")(ones, p=0.5))
    series = []
    for seed in (1, 2, 1):
        torch.manual_seed(seed)
        series.append([graph.replay() or y.clone() for _ in range(2)])
    assert_independent(*series[0])
    assert_independent(series[0][0], series[1][0])
    torch.testing.assert_close(series[0], series[2])


def test_nothing_waits_for_the_device():
    fused = lanewise.torch.op("gelu", dropout=True, bias=True)
    x = torch.randn(8, 64, device="cuda", requires_grad=True)
    bias = torch.randn(64, device="cuda", requires_grad=True)
    # CUDA waits while it loads a kernel. Only a second pass adds gradients.
    for _ in range(2):
        fused(x, bias).sum().backward()
    torch.cuda._sleep(2_000_000_000)
    fused(x, bias).sum().backward()
    assert not torch.cuda.current_stream().query()


def test_a_tensor_on_the_host_is_named():
    with pytest.raises(lanewise.Error, match="'bias' is on cpu"):
        lanewise.torch.op("relu", bias=True)(torch.ones(2, 4, device="cuda"),
                                             torch.ones(4))
