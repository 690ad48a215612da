"""Builds HIP or CUDA functions with their real compilers, under fast-math.

Usage: gpu.py TARGET KERNELS FOLDER COMPILER...
Every library kernel is tried, and each line of the file KERNELS. All go into
one program, with a kernel `call_N` for each. No GPU is needed, so the HIP
steps then run as the host's code, again under fast-math.
"""
import ctypes
import subprocess
import sys
from pathlib import Path

from function import COUNT, Function, f32_bits, f32_value, library

KERNEL = """
extern "C" __global__ void call_%d(const float *x, float *y) {
  FOR_EACH(i) { %s }
}
"""
# HIP's own names for these call a library that only ROCm has.
ON_DEVICE = """
#ifdef __HIP__
#define FOR_EACH(i) \\
  int i = __builtin_amdgcn_workgroup_id_x() * 256 + \\
          __builtin_amdgcn_workitem_id_x();
#else
#define FOR_EACH(i) int i = blockIdx.x * 256 + threadIdx.x;
#endif
"""
# The three instructions as Lanewise's model of a GPU has them: correctly
# rounded, and with subnormals flushed.
ON_HOST = f"""
#define __device__
#define __global__
#define FOR_EACH(i) for (int i = 0; i < {COUNT}; ++i)
extern "C" float __builtin_amdgcn_exp2f(float), __builtin_amdgcn_rcpf(float),
    __builtin_amdgcn_sqrtf(float);
"""
INSTRUCTIONS = """
#include <math.h>
static float flush(float x) { return fabsf(x) < 0x1p-126f ? x * 0 : x; }
float __builtin_amdgcn_exp2f(float x) { return flush(exp2(flush(x))); }
float __builtin_amdgcn_rcpf(float x) { return flush(1 / flush(x)); }
float __builtin_amdgcn_sqrtf(float x) { return sqrtf(flush(x)); }
"""


def write_program(functions, folder):
    text = ""
    for number, function in enumerate(functions):
        (folder / f"{function.name}.h").write_text(function.source)
        inputs, outputs = (
            [f"{array}[{n * COUNT} + i]" for n in range(len(parts))]
            for array, parts in (("x", function.inputs),
                                 ("y", function.outputs)))
        text += f'#include "{function.name}.h"\n' \
            + KERNEL % (number, function.call(inputs, outputs))
    return text


def to_bf16(bits):
    value = f32_value(bits)
    return f32_bits(value) | 0x400000 if value != value \
        else bits + 0x7FFF + (bits >> 16 & 1) & 0xFFFF0000


def compare(function, run, folder):
    """`run` takes all inputs as one list of bits, and gives all outputs."""
    columns = function.sample()
    flat = run(sum(columns, []), COUNT * len(function.outputs))
    function.compare(columns, [
        [to_bf16(bits) if view["type"] == "bf16" else bits
         for bits in flat[n * COUNT:][:COUNT]]
        for n, (view, _) in enumerate(function.outputs)], folder)


def run_on_host(functions, program, folder, clang):
    (folder / "hip").mkdir(exist_ok=True)
    (folder / "hip/hip_runtime.h").write_text("")
    (folder / "host.cpp").write_text(ON_HOST + program)
    (folder / "instructions.c").write_text(INSTRUCTIONS)
    for command in (
            "-x c -O2 -c instructions.c",
            "-I. -O3 -ffast-math -march=x86-64-v3 -c host.cpp",
            "-shared host.o instructions.o -lm -o host.so"):
        subprocess.run([clang, "-fPIC", *command.split()], cwd=folder,
                       check=True)
    code = ctypes.CDLL(str(folder / "host.so"))
    for number, function in enumerate(functions):
        def run(inputs, count):
            outputs = (ctypes.c_uint32 * count)()
            code[f"call_{number}"](
                (ctypes.c_uint32 * len(inputs))(*inputs), outputs)
            return outputs
        compare(function, run, folder)


def main(target, listed, folder, *compiler):
    folder = Path(folder)
    lines = library() + Path(listed).read_text().splitlines()
    functions = [Function(line, target, f"f{number}")
                 for number, line in enumerate(lines)]
    program = write_program(functions, folder)
    (folder / "program.cu").write_text(ON_DEVICE + program)
    subprocess.run([*compiler, "program.cu"], cwd=folder, check=True)
    print("compiled", len(functions), "functions")
    if target.startswith("gfx"):
        run_on_host(functions, program, folder, compiler[0])


if __name__ == "__main__":
    main(*sys.argv[1:])
