"""What a launch needs to know of PyTorch's devices."""

from collections.abc import Sequence
from typing import Any

import torch

from .. import _core
from .._kernel import targets

CUDA_DRIVER = "libcuda.so.1"

# PyTorch's stubs leave out its quick allocators.
_GUARDS: Any = torch._C._dynamo.guards


def choose_nvidia_target(major: int, minor: int) -> str:
    """The chip's own, or else the newest that the driver compiles for it."""
    known = [int(name[3:]) for name in targets() if name.startswith("sm_")]
    usable = [number for number in known if number <= 10 * major + minor]
    if not usable:
        raise _core.Error(f"this GPU is sm_{major}{minor}, and Lanewise needs "
                          f"sm_{min(known)} or later")
    return f"sm_{max(usable)}"


def choose_amd_target(architecture: str) -> str:
    """Code for one AMD chip loads on no other, whatever its features."""
    chip = architecture.partition(":")[0]
    known = [name for name in targets() if name.startswith("gfx")]
    if chip not in known:
        raise _core.Error(
            f"this GPU is {chip}, and Lanewise knows {', '.join(known)}. If "
            "it runs the code of one of those, set HSA_OVERRIDE_GFX_VERSION "
            "before starting: 11.0.0 makes it a gfx1100")
    return chip


def load(kernel: _core.Kernel, device: torch.device) -> _core.LoadedKernel:
    if device.type == "cpu":
        return _core.LoadedKernel(kernel, "cpu", "", 0)
    chip = torch.cuda.get_device_properties(device)
    if torch.version.hip:
        # PyTorch brings its own HIP, which only its own library leads to.
        target, driver = choose_amd_target(chip.gcnArchName), torch._C.__file__
    else:
        target = choose_nvidia_target(chip.major, chip.minor)
        driver = CUDA_DRIVER
    with torch.cuda.device(device):
        return _core.LoadedKernel(kernel, target, driver, device.index)


# PyTorch's public ways to allocate, and to ask for the device and the stream,
# would together double the time of a call. Its compiler uses these instead.


class Cpu:
    def __init__(self) -> None:
        self.allocate: Any = _GUARDS._empty_strided_cpu

    def start(self, launch: _core.PreparedLaunch,
              tensors: Sequence[torch.Tensor]) -> None:
        launch.start(tensors, 0, torch.get_num_threads())


class Gpu:
    """Makes itself the current device for as long as it has to."""

    def __init__(self, index: int):
        self.index = index
        self._current = torch._C._cuda_getDevice
        self._stream = torch._C._cuda_getCurrentRawStream
        self._allocate = _GUARDS._empty_strided_cuda

    def allocate(self, *layout: Any) -> Any:
        if self._current() == self.index:
            return self._allocate(*layout)
        with torch.cuda.device(self.index):
            return self._allocate(*layout)

    def start(self, launch: _core.PreparedLaunch,
              tensors: Sequence[torch.Tensor]) -> None:
        """In the stream that is current now."""
        if self._current() == self.index:
            return launch.start(tensors, self._stream(self.index), 1)
        with torch.cuda.device(self.index):
            launch.start(tensors, self._stream(self.index), 1)


def find(device: torch.device) -> Cpu | Gpu:
    return Cpu() if device.type == "cpu" else Gpu(device.index)
