// Lets the examples build with current tt-metal and with 0.59. A kernel for one
// version needs only the lines of its own branch.

#pragma once

#if __has_include("api/compute/common.h")
#include "api/compute/common.h"
#include "api/compute/compute_kernel_hw_startup.h"
#include "api/compute/matmul.h"
#include "api/compute/tile_move_copy.h"

inline void start_copies(uint32_t input, uint32_t output) {
  compute_kernel_hw_startup(input, output);
  copy_init(input);
}

inline void start_matmuls(uint32_t left, uint32_t right, uint32_t output) {
  compute_kernel_hw_startup<SrcOrder::Reverse>(left, right, output);
  matmul_init(left, right);
}

inline void add_product(uint32_t left, uint32_t right, uint32_t rightTile,
                        uint32_t dst) {
  matmul_tiles(left, right, 0, rightTile, dst);
}
#else
#include "compute_kernel_api/common.h"
#include "compute_kernel_api/eltwise_unary/eltwise_unary.h"
#include "compute_kernel_api/matmul.h"
#include "compute_kernel_api/tile_move_copy.h"

inline void start_copies(uint32_t input, uint32_t output) {
  init_sfpu(input, output);
}

inline void start_matmuls(uint32_t left, uint32_t right, uint32_t output) {
  mm_init(left, right, output);
}

inline void add_product(uint32_t left, uint32_t right, uint32_t rightTile,
                        uint32_t dst) {
  matmul_tiles(left, right, 0, rightTile, dst, /*transpose=*/false);
}

void kernel_main();
namespace NAMESPACE {
void MAIN { kernel_main(); }
} // namespace NAMESPACE
#endif
