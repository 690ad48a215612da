"""The HIP and CUDA paths, on stand-ins that are built with the real headers.

Tensors in host memory pose as those of device 1. Nothing is computed.
"""

import ctypes
import dataclasses
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import lanewise
import lanewise.torch
import pytest
import torch
from lanewise.torch import _devices

HEADERS = {
    "gfx942": ("hip/hip_runtime_api.h", ["/opt/rocm/include", "/usr/include"]),
    "sm_90": (
        "cuda.h",
        [
            os.environ.get("LANEWISE_CUDA_INCLUDE", "/usr/include"),
            "/usr/local/cuda/include",
        ],
    ),
}
KERNEL = lanewise.kernel("silu_and_mul", dropout=True)


def build_driver(target, folder, source):
    header, places = HEADERS[target]
    found = [place for place in places if Path(place, header).exists()]
    if not found:
        pytest.skip(f"{header} is not installed")
    (folder / "launcher.h").write_text(KERNEL.emit("header", target))
    subprocess.run(["cc", "-shared", "-fPIC", "-I", folder, "-idirafter",
                    found[0], source, "-o", folder / "driver.so"], check=True)
    return str(folder / "driver.so")


@pytest.fixture(params=HEADERS)
def gpu(request, tmp_path, inputs_folder, monkeypatch):
    target = request.param
    path = build_driver(target, tmp_path, inputs_folder / "driver.c")
    state = SimpleNamespace(target=target, driver=ctypes.CDLL(path), device=0,
                            streams={0: 0x100, 1: 0x200}, switches=0)

    def exchange(index):
        before, state.device = state.device, index
        state.switches += before != index
        return before

    def find_posed(device, find=_devices.find):
        posed = find(torch.device("cuda", 1))
        return dataclasses.replace(posed, device=device)

    guards = torch._C._dynamo.guards
    for owner, name, value in [
            (torch.version, "hip", "7.0" if target == "gfx942" else None),
            (torch._C, "__file__", path),
            (torch._C, "_cuda_getCurrentRawStream", state.streams.get),
            (torch.cuda, "_exchange_device", exchange),
            (torch.cuda, "_maybe_exchange_device", exchange),
            (torch.cuda, "get_device_properties", lambda _: SimpleNamespace(
                gcnArchName="gfx942:sramecc+:xnack-", major=9, minor=0)),
            (_devices, "CUDA_DRIVER", path),
            (guards, "_empty_strided_cuda", guards._empty_strided_cpu),
            (_devices, "find", find_posed)]:
        monkeypatch.setattr(owner, name, value, raising=False)
    # Ops are cached, so each test needs a kernel of its own.
    state.name = tmp_path.name.replace("__", "_").strip("_")
    state.op = lanewise.torch.op(KERNEL, name=state.name)
    return state


def last_launch(driver):
    buffer = ctypes.create_string_buffer(8192)
    return ctypes.string_at(buffer, driver.copy_launch(buffer))


def launch_from_c(driver, x, y, p, seed, stream):
    words = [x.data_ptr(), x.stride(0), y.data_ptr(), y.stride(0), *y.shape]
    assert 0 == driver.launch_from_c(
        *map(ctypes.c_int64, words), ctypes.c_float(p), ctypes.c_uint64(seed),
        ctypes.c_void_p(stream))
    return last_launch(driver)


def test_same_launch_as_c(gpu):
    for rows, stream in [(3, 0x200), (3, 0x300), (70000, 0)]:
        gpu.streams[1] = stream
        x = torch.empty(rows, 48, dtype=torch.bfloat16)[:, 2:42]
        y = gpu.op(x, p=0.25, seed=2**64 - 3)
        ours = last_launch(gpu.driver)
        assert ours == launch_from_c(gpu.driver, x, y, 0.25, 2**64 - 3, stream)
    # One load for the package, and one for the launcher.
    assert gpu.driver.count_loads() == 2


def test_code_and_device(gpu):
    x = torch.empty(2, 8, dtype=torch.bfloat16)
    gpu.op(x, seed=0)
    code = os.fsencode(gpu.op.kernel.emit(
        "hsaco" if gpu.target == "gfx942" else "ptx", gpu.target))
    gpu.driver.last_image.restype = ctypes.c_void_p
    assert ctypes.string_at(gpu.driver.last_image(), len(code)) == code
    # There and back, around the load, the allocation and the launch.
    assert (gpu.switches, gpu.device) == (2, 0)
    gpu.device = 1
    gpu.op(x, seed=0)
    assert gpu.switches == 2


def test_no_work_and_failure(gpu):
    gpu.op(torch.empty(0, 8), seed=0)
    with pytest.raises(lanewise.Error, match="'x' has shape"):
        gpu.op(torch.empty(2, 7), seed=0)
    assert gpu.driver.count_launches() == 0
    gpu.driver.fail_launches(700)
    name = ("hipErrorIllegalAddress" if gpu.target == "gfx942"
            else "CUDA_ERROR_ILLEGAL_ADDRESS")
    with pytest.raises(lanewise.Error, match=f"LaunchKernel.* 700, {name}"):
        gpu.op(torch.empty(2, 8), seed=0)
    gpu.driver.fail_launches(12345)
    with pytest.raises(lanewise.Error, match="error 12345"):
        gpu.op(torch.empty(2, 8), seed=0)
    assert gpu.device == 0


@pytest.mark.parametrize("gpu", ["sm_90"], indirect=True)
def test_new_thread_context(gpu):
    def call():
        gpu.op(torch.empty(2, 8), seed=0)
        return gpu.driver.has_context()
    assert call() and ThreadPoolExecutor().submit(call).result()


@pytest.mark.parametrize("gpu", ["sm_90"], indirect=True)
def test_a_missing_driver_is_named(gpu, monkeypatch):
    monkeypatch.setattr(_devices, "CUDA_DRIVER", "absent.so")
    with pytest.raises(lanewise.Error, match="driver: .*absent.so"):
        gpu.op(torch.empty(2, 8), seed=0)


def test_a_chip_gets_its_own_target():
    for name in lanewise.targets():
        if name.startswith("sm_"):
            chip = divmod(int(name[3:]), 10)
            assert _devices.choose_nvidia_target(*chip) == name
        if name.startswith("gfx"):
            assert _devices.choose_amd_target(name + ":xnack-") == name


def test_a_chip_that_is_no_target():
    assert _devices.choose_nvidia_target(9, 5) == "sm_90"
    with pytest.raises(lanewise.Error, match="gfx803.*HSA_OVERRIDE_GFX_VERS"):
        _devices.choose_amd_target("gfx803")
    with pytest.raises(lanewise.Error, match="sm_75"):
        _devices.choose_nvidia_target(7, 5)
