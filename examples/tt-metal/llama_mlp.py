"""A Llama MLP in ttnn, whose SwiGLU is the epilogue of its first matmuls.

`header` is the text that matmul_swiglu.cpp includes. The tensors are tiled
bf16 matrices in DRAM. The matmuls are as plain as can be, and use one core.
"""

from pathlib import Path
from typing import Any

import ttnn

HERE = Path(__file__).parent
TILE_BYTES = 2048

MOVER = """
#if __has_include("api/dataflow/dataflow_api.h")
#include "api/dataflow/dataflow_api.h"
#endif

uint32_t argument(int index) { return get_arg_val<uint32_t>(index); }

uint64_t page(int tensor, uint32_t number) {
  return InterleavedAddrGen<true>{argument(tensor), 2048}.get_noc_addr(number);
}
"""

READER = MOVER + """
void read(uint32_t buffer, uint64_t address) {
  cb_reserve_back(buffer, 1);
  noc_async_read(address, get_write_ptr(buffer), 2048);
  noc_async_read_barrier();
  cb_push_back(buffer, 1);
}

void kernel_main() {
  uint32_t tiles = argument(0), depth = argument(1), across = argument(2);
  for (uint32_t tile = 0; tile < tiles; ++tile) {
    for (uint32_t step = 0; step < depth; ++step) {
      read(0, page(3, tile / across * depth + step));
      read(1, page(4, step * across + tile % across));
      read(1, page(5, step * across + tile % across));
    }
  }
}
"""

WRITER = MOVER + """
void kernel_main() {
  for (uint32_t tile = 0; tile < argument(0); ++tile) {
    cb_wait_front(16, 1);
    noc_async_write(get_read_ptr(16), page(6, tile), 2048);
    noc_async_write_barrier();
    cb_pop_front(16, 1);
  }
}
"""


def compute_source(header: str) -> str:
    """tt-metal is given one text, so the two includes are pasted in."""
    return (
        (HERE / "matmul_swiglu.cpp").read_text()
        .replace('#include "any_version.h"',
                 (HERE / "any_version.h").read_text())
        .replace('#include "ckernel_sfpu_swiglu.h"', header)
        .replace("#pragma once", ""))


def gated_projection(header: str, x: Any, gate: Any, up: Any) -> Any:
    """silu(x @ gate) * (x @ up)"""
    y = ttnn.allocate_tensor_on_device(
        ttnn.Shape([x.shape[0], gate.shape[1]]), ttnn.bfloat16,
        ttnn.TILE_LAYOUT, x.device(), ttnn.DRAM_MEMORY_CONFIG)
    down, depth, across = (size // 32 for size in (*x.padded_shape,
                                                   y.padded_shape[1]))
    descriptors = ttnn._ttnn.program_descriptor
    is_current = hasattr(ttnn, "RuntimeArgs")
    arguments = ttnn.RuntimeArgs() if is_current else [[[]]]
    arguments[0][0] = [down * across, depth, across,
                       *(each.buffer_address() for each in (x, gate, up, y))]
    kinds = (ttnn.KernelDescriptor if is_current else descriptors).SourceType
    origin = ttnn.CoreCoord(0, 0)
    core = ttnn.CoreRangeSet([ttnn.CoreRange(origin, origin)])
    kernels = [
        ttnn.KernelDescriptor(
            kernel_source=source, source_type=kinds.SOURCE_CODE,
            core_ranges=core, compile_time_args=[], runtime_args=arguments,
            config=config)
        for source, config in (
            (READER, ttnn.ReaderConfigDescriptor()),
            (WRITER, ttnn.WriterConfigDescriptor()),
            (compute_source(header), ttnn.ComputeConfigDescriptor()))]
    buffers = [
        ttnn.CBDescriptor(
            4 * TILE_BYTES, core,
            [ttnn.CBFormatDescriptor(index, ttnn.bfloat16, TILE_BYTES)])
        for index in (0, 1, 16)]
    ttnn.generic_op([x, gate, up, y], ttnn.ProgramDescriptor(
        kernels=kernels, semaphores=[], cbs=buffers))
    return y


def mlp(header: str, x: Any, gate: Any, up: Any, down: Any) -> Any:
    # Given a grid, ttnn would otherwise multiply only the factors' high bits.
    precise = ttnn.WormholeComputeKernelConfig(
        math_fidelity=ttnn.MathFidelity.HiFi4)
    return ttnn.matmul(gated_projection(header, x, gate, up), down,
                       core_grid=ttnn.CoreGrid(x=1, y=1),
                       compute_kernel_config=precise)
