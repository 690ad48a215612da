"""What a launch needs to know of PyTorch's devices."""

from collections.abc import Callable, Sequence

import torch

from .. import _core
from .._kernel import targets

CUDA_DRIVER = "libcuda.so.1"

Starter = Callable[[_core.PreparedLaunch, Sequence[torch.Tensor]], None]


def choose_nvidia_target(major: int, minor: int) -> str:
    """The newest whose PTX the driver can compile for that chip."""
    known = [int(name[3:]) for name in targets() if name.startswith("sm_")]
    usable = [number for number in known if number <= 10 * major + minor]
    if not usable:
        raise _core.Error(f"this GPU is sm_{major}{minor}, and Lanewise needs "
                          f"sm_{min(known)} or later")
    return f"sm_{max(usable)}"


def load(kernel: _core.Kernel, device: torch.device) -> _core.LoadedKernel:
    if device.type == "cpu":
        return _core.LoadedKernel(kernel, "cpu", "", 0)
    chip = torch.cuda.get_device_properties(device)
    if torch.version.hip:
        # PyTorch brings its own HIP, which only its own library leads to.
        target, driver = chip.gcnArchName, torch._C.__file__
    else:
        target = choose_nvidia_target(chip.major, chip.minor)
        driver = CUDA_DRIVER
    with torch.cuda.device(device):
        return _core.LoadedKernel(kernel, target, driver, device.index)


def _start_on_cpu(launch: _core.PreparedLaunch,
                  tensors: Sequence[torch.Tensor]) -> None:
    launch.start(tensors, 0, torch.get_num_threads())


def starter(device: torch.device) -> Starter:
    """Starts launches on `device`, in the stream that is current by then."""
    if device.type == "cpu":
        return _start_on_cpu
    # torch.cuda's wrappers of these two would double the time of a call.
    current_device = torch._C._cuda_getDevice
    current_stream = torch._C._cuda_getCurrentRawStream
    index = device.index

    def start(launch: _core.PreparedLaunch,
              tensors: Sequence[torch.Tensor]) -> None:
        if current_device() == index:
            return launch.start(tensors, current_stream(index), 1)
        with torch.cuda.device(index):
            launch.start(tensors, current_stream(index), 1)

    return start
