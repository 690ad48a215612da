"""Usage: run.py CHIP[,CHIP] FOLDER COMMAND...

Runs a command under the HIP in LANEWISE_HIP, with one device for each chip.
HIP and ROCr are unchanged, and driver.c stands in for the kernel driver.
"""
import os
import re
import subprocess
import sys
from pathlib import Path

FIRST_GPU_ID = 1000  # As in driver.c.
SRAM_ECC, WIDE_DOORBELLS = 1 << 26, 2 << 12


def write(folder, name="properties", text="", **values):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(
        text + "".join(f"{key} {value}\n" for key, value in values.items()))


def write_link(folder, source, destination):
    write(folder, type=2, version_major=0, version_minor=0, node_from=source,
          node_to=destination, weight=20, min_latency=0, max_latency=0,
          min_bandwidth=0, max_bandwidth=64000, recommended_transfer_size=0,
          flags=1)


def write_cpu(folder, gpus):
    write(folder, "gpu_id", "0\n")
    write(folder, cpu_cores_count=2, simd_count=0, mem_banks_count=1,
          caches_count=0, io_links_count=gpus, p2p_links_count=0,
          cpu_core_id_base=0, max_engine_clk_ccompute=2000)
    write(folder / "mem_banks/0", heap_type=0, size_in_bytes=8 << 30, flags=0,
          width=64, mem_clk_max=2000)
    for index in range(gpus):
        write_link(folder / f"io_links/{index}", 0, index + 1)


def write_gpu(folder, index, chip):
    """Four compute units and 4 GiB, whatever the chip."""
    digits = re.fullmatch(r"gfx(\d+)(\w)(\w)", chip).groups()
    major, minor, stepping = map(int, digits, (10, 16, 16))
    simds, waves, lanes = (4, 8, 64) if major == 9 else (2, 16, 32)
    node, first_simd = index + 1, 2 ** 31 + 4096 * (index + 1)
    write(folder, "gpu_id", f"{FIRST_GPU_ID + index}\n")
    write(folder, gfx_target_version=major * 10000 + minor * 100 + stepping,
          capability=WIDE_DOORBELLS | SRAM_ECC * (major == 9),
          cpu_cores_count=0, mem_banks_count=1, caches_count=2,
          io_links_count=1, p2p_links_count=0, simd_count=4 * simds,
          simd_id_base=first_simd, simd_per_cu=simds, max_waves_per_simd=waves,
          wave_front_size=lanes, lds_size_in_kb=64, max_slots_scratch_cu=32,
          local_mem_size=0, num_xcc=1, array_count=1, simd_arrays_per_engine=1,
          cu_per_simd_array=4, vendor_id=0x1002, device_id=0x7777, domain=0,
          location_id=256 * node, unique_id=node, drm_render_minor=128 + index,
          num_sdma_engines=0, num_cp_queues=8, max_engine_clk_fcompute=2100,
          fw_version=500, sdma_fw_version=100)
    write(folder / "mem_banks/0", heap_type=1, size_in_bytes=4 << 30, flags=0,
          width=8192, mem_clk_max=1300)
    for level, kibibytes in (1, 32), (2, 4096):
        write(folder / f"caches/{level - 1}", processor_id_low=first_simd,
              level=level, size=kibibytes, cache_line_size=128,
              cache_lines_per_tag=1, association=4, latency=0, type=9,
              sibling_map="1,1,1,1")
    write_link(folder / "io_links/0", node, 0)


def write_topology(folder, chips):
    """What the kernel driver shows in sysfs. Node 0 is the CPU."""
    write(folder, "generation_id", "1\n")
    write(folder, "system_properties", platform_oem=0, platform_id=0,
          platform_rev=0)
    write_cpu(folder / "nodes/0", len(chips))
    for index, chip in enumerate(chips):
        write_gpu(folder / f"nodes/{index + 1}", index, chip)


chips, folder, *command = sys.argv[1:]
folder, hip = Path(folder), Path(os.environ["LANEWISE_HIP"])
write_topology(folder / "topology", chips.split(","))
# Linux's kfd_ioctl.h includes <drm/drm.h>, which has another name there.
(folder / "drm").symlink_to(hip / "include/libdrm")
subprocess.run(["cc", "-shared", "-fPIC", "-pthread", "-I", folder,
                Path(__file__).with_name("driver.c"), "-o",
                folder / "driver.so"], check=True)
os.execvpe(command[0], command, os.environ | {
    # HIP needs its own libstdc++, which is newer than the system's.
    "LD_PRELOAD": f"{folder}/driver.so:{hip}/lib/libstdc++.so.6",
    "REAL_HIP_CHIPS": chips, "REAL_HIP_TOPOLOGY": str(folder / "topology"),
    # The stand-in has no copy engines, shared virtual memory or images.
    "HSA_ENABLE_SDMA": "0", "HSA_USE_SVM": "0", "HSA_DISABLE_IMAGE": "1"})
