"""What a launch needs to know of PyTorch's devices."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

from .._core import Error
from .._kernel import targets

CUDA_DRIVER = "libcuda.so.1"


@dataclass(frozen=True)
class Device:
    """`_core.TorchKernel` reads these fields."""

    device: torch.device
    target: str
    allocate: Callable[..., torch.Tensor]
    """Takes a shape, strides and a type."""
    driver: str = ""
    gpu: int | None = None
    enter: Callable[[int], int] | None = None
    """Makes a GPU the current one, and gives the one that was."""
    leave: Callable[[int], object] | None = None
    stream: Callable[[int], int] | None = None


def choose_nvidia_target(major: int, minor: int) -> str:
    """The chip's own, or else the newest that the driver compiles for it."""
    known = [int(name[3:]) for name in targets() if name.startswith("sm_")]
    usable = [number for number in known if number <= 10 * major + minor]
    if not usable:
        raise Error(f"this GPU is sm_{major}{minor}, and Lanewise needs "
                    f"sm_{min(known)} or later")
    return f"sm_{max(usable)}"


def choose_amd_target(architecture: str) -> str:
    """Code for one AMD chip loads on no other, whatever its features."""
    chip = architecture.partition(":")[0]
    known = [name for name in targets() if name.startswith("gfx")]
    if chip not in known:
        raise Error(
            f"this GPU is {chip}, and Lanewise knows {', '.join(known)}. If "
            "it runs the code of one of those, set HSA_OVERRIDE_GFX_VERSION "
            "before starting: 11.0.0 makes it a gfx1100")
    return chip


def find(device: torch.device) -> Device:
    # PyTorch's public ways to allocate, and to ask for the device and the
    # stream, would double the time of a call. Its compiler uses these instead.
    guards: Any = torch._C._dynamo.guards
    if device.type == "cpu":
        return Device(device, "cpu", guards._empty_strided_cpu)
    chip = torch.cuda.get_device_properties(device)
    if torch.version.hip:
        # PyTorch brings its own HIP, which only its own library leads to.
        target, driver = choose_amd_target(chip.gcnArchName), torch._C.__file__
    else:
        target = choose_nvidia_target(chip.major, chip.minor)
        driver = CUDA_DRIVER
    return Device(device, target, guards._empty_strided_cuda, driver,
                  device.index, torch.cuda._exchange_device,
                  torch.cuda._maybe_exchange_device,
                  torch._C._cuda_getCurrentRawStream)
