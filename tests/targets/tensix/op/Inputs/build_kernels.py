"""Compiles the reader, writer and compute kernel of several ops.

Usage: build_kernels.py CHIP FOLDER, with the stand-in for ttnn, and the
vendor's toolchain.py, on the path.
"""
import subprocess
import sys
from pathlib import Path

import ttnn
from compile_kernel import compile_compute, compile_mover

chip, folder = sys.argv[1], Path(sys.argv[2])
device = ttnn.Device(ttnn.Arch[chip.upper().replace("MHOLE", "MHOLE_B0")])


def tensor(*shape, dtype=ttnn.bfloat16):
    return ttnn.Tensor(shape, dtype, ttnn.TILE_LAYOUT, device)


def build(words, *tensors, **scalars):
    scope = {"__name__": __name__}
    exec(subprocess.check_output(["lanewise", "emit", *words.split(),
                                  "--target", chip, "--emit", "ttnn"]), scope)
    scope[scope["__all__"][0]](*tensors, **scalars)
    reader, writer, compute = ttnn.launched.pop().kernels
    source = folder / "kernel.cpp"
    for mover in reader, writer:
        source.write_text(mover.kernel_source)
        compile_mover(chip, source, folder)
    source.write_text(compute.kernel_source)
    compile_compute(chip, source, folder, compute.config.fp32_dest_acc_en,
                    compute.config.dst_full_sync_en)
    print("built:", words)


build("silu_and_mul bias=true dropout=true backward=true", tensor(64, 100),
      tensor(100, dtype=ttnn.bfloat8_b), tensor(64, 50), p=0.1)
build("dropout rng=hardware dtype=f32", tensor(64, 64, dtype=ttnn.float32),
      p=0.1)
build("rope head_dim=128 qk_norm=rms", tensor(1, 4, 8, 128), None, tensor(128),
      None, tensor(1, 4, 1, 128), tensor(1, 4, 1, 128))
