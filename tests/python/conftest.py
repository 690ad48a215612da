"""Tests that take `device` run on the CPU, and on a GPU where there is one."""

from pathlib import Path

import pytest
import torch
import torch._inductor.config

# A cached graph would hide a change to how ops decompose.
torch._inductor.config.fx_graph_cache = False
DEVICES = ["cpu"] + ["cuda"] * torch.cuda.is_available()


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true",
                     help="also run the sweeps over models and over ops")


def pytest_configure(config):
    config.addinivalue_line("markers", "long: runs only with --long")
    config.addinivalue_line("markers", "gpu: needs a GPU")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and "cuda" not in DEVICES:
        pytest.skip("there is no GPU")
    if item.get_closest_marker("long") and not item.config.getoption("long"):
        pytest.skip("it runs with --long")


@pytest.fixture(params=DEVICES)
def device(request):
    return torch.device(request.param)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    torch.compiler.reset()


@pytest.fixture
def inputs_folder():
    return Path(__file__).parent / "Inputs"
