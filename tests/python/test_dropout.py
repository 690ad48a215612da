"""Where an op's random bits come from."""

import subprocess
import sys

import lanewise.torch
import torch
from torch.utils.checkpoint import checkpoint

dropout = lanewise.torch.op("dropout")


def assert_independent(a, b):
    """Two masks of 4,096 fair draws agree in 2,048 places, give or take 5σ."""
    assert abs(((a != 0) == (b != 0)).sum().item() - 2048) <= 160


def test_masks_follow_manual_seed(device):
    x = torch.ones(4096, device=device)
    for call in (dropout, torch.compile(lambda x: dropout(x), fullgraph=True)):
        series = []
        for seed in (1, 1, 2):
            torch.manual_seed(seed)
            series.append([call(x), call(x)])
        assert set(series[0][0].tolist()) == {0, 2}
        assert_independent(*series[0])
        assert_independent(series[0][0], series[2][0])
        torch.testing.assert_close(series[0], series[1])


def test_a_given_seed_gives_the_mask_of_every_target(device):
    x, seed = torch.ones(8, 64), 2**64 - 5
    k = lanewise.kernel("dropout", dtype="f32")
    expected = k.run("wormhole", x, p=0.25, seed=seed)["y"] != 0
    y = dropout(x.to(device), p=0.25, seed=seed)
    assert (y != 0).tolist() == expected.tolist()


def test_the_backward_pass_finds_the_mask(device):
    def twice(x):
        return dropout(dropout(x).square(), p=0.25)
    for call in (twice, torch.compile(twice, fullgraph=True),
                 lambda x: checkpoint(twice, x, use_reentrant=False),
                 lambda x: checkpoint(twice, x, use_reentrant=True)):
        x = torch.ones(64, 64, device=device, requires_grad=True)
        y = call(x)
        torch.rand(1, device=device)
        y.sum().backward()
        torch.testing.assert_close(x.grad, 2 * y.detach())


def test_two_ranks_get_the_mask_of_the_whole_tensor(inputs_folder, tmp_path):
    ranks = [subprocess.Popen([sys.executable, inputs_folder / "shards.py",
                               str(rank), tmp_path / "store"])
             for rank in range(2)]
    assert [rank.wait(300) for rank in ranks] == [0, 0]
