"""Compiles the reader, writer and compute kernel of several ops, and holds
each to the memory of its core.

Usage: build_kernels.py CHIP FOLDER, with the stand-in for ttnn, and the
vendor's toolchain.py, on the path.
"""
import re
import subprocess
import sys
from pathlib import Path

import ttnn
from compile_kernel import compile_compute, compile_mover

# Wormhole has the least. Its reader runs from 16 KiB, and has 4 KiB for data,
# of which the firmware of tt-metal 0.81 takes 1,808 bytes. A compute thread
# has 2 KiB, of which it takes up to 1,088.
MOVER_CODE, MOVER_DATA, THREAD_DATA = 16384, 4096 - 1808, 2048 - 1088

chip, folder = sys.argv[1], Path(sys.argv[2])
device = ttnn.Device(ttnn.Arch[chip.upper().replace("MHOLE", "MHOLE_B0")])


def tensor(*shape, dtype=ttnn.bfloat16):
    return ttnn.Tensor(shape, dtype, ttnn.TILE_LAYOUT, device)


def measure(path):
    """An object's bytes of code, and those of data and stack. No function
    calls itself, so the stack needs at most the frames of all of them."""
    sections = re.findall(r"(?m)^\.(\w+)\S* +(\d+)", subprocess.check_output(
        ["llvm-size", "-A", path], text=True))
    frames = re.findall(r"addi\s+sp,sp,-(\d+)",
                        path.with_suffix(".s").read_text())
    return (sum(int(size) for name, size in sections if name == "text"),
            sum(int(size) for name, size in sections
                if re.fullmatch("s?(data|rodata|bss)", name))
            + sum(map(int, frames)))


def build(words, *tensors, **scalars):
    scope = {"__name__": __name__}
    exec(subprocess.check_output(["lanewise", "emit", *words.split(),
                                  "--target", chip, "--emit", "ttnn"]), scope)
    scope[scope["__all__"][0]](*tensors, **scalars)
    reader, writer, compute = ttnn.launched.pop().kernels
    source = folder / "kernel.cpp"
    for mover in reader, writer:
        source.write_text(mover.kernel_source)
        code, data = measure(compile_mover(chip, source, folder))
        assert code <= MOVER_CODE and data <= MOVER_DATA, (code, data)
    source.write_text(compute.kernel_source)
    for thread in compile_compute(chip, source, folder,
                                  compute.config.fp32_dest_acc_en,
                                  compute.config.dst_full_sync_en):
        assert measure(thread)[1] <= THREAD_DATA, (thread, measure(thread))
    print("built:", words)


build("silu_and_mul bias=true dropout=true backward=true", tensor(64, 100),
      tensor(100, dtype=ttnn.bfloat8_b), tensor(64, 50), p=0.1)
build("dropout rng=hardware dtype=f32", tensor(64, 64, dtype=ttnn.float32),
      p=0.1)
# Each of the 16 tiles is gathered, and q and k cannot share their code.
build("rope head_dim=128 rotary_dim=120 rotary_offset=8 pairing=adjacent "
      "qk_norm=rms", tensor(1, 4, 8, 128), tensor(1, 4, 2, 128), tensor(128),
      tensor(128, dtype=ttnn.bfloat8_b), *[tensor(1, 4, 1, 120)] * 2)
build("add_layer_norm", tensor(64, 100), tensor(64, 100), tensor(100),
      ttnn.Tensor([100], ttnn.bfloat16, ttnn.ROW_MAJOR_LAYOUT, device))
# These are the most tensors that Dst takes.
names = [f"x{number}" for number in range(16)]
build(f"expr body={'+'.join(names)}",
      *(tensor(2, 3, 64, 64) for _ in names))
