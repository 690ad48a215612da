// A tt-metal compute kernel: dropout(silu(gate) * up), with the mask that every
// other target gives. Buffers 0 and 1 bring the tiles of gate and up, row by
// row, and 16 takes the result. The header comes from
//
//   lanewise emit silu_and_mul dropout=true name=mlp --target CHIP
//       --emit header -o ckernel_sfpu_mlp.h

#include "any_version.h"

#include "ckernel_sfpu_mlp.h"

void kernel_main() {
  constexpr auto gate = tt::CBIndex::c_0, up = tt::CBIndex::c_1,
                 output = tt::CBIndex::c_16;
  // This core's share of the tensor, in elements.
  const uint32_t firstRow = get_arg_val<uint32_t>(0);
  const uint32_t endRow = get_arg_val<uint32_t>(1);
  const uint32_t width = get_arg_val<uint32_t>(2);
  const uint32_t pBits = get_arg_val<uint32_t>(3);
  const uint32_t seedLow = get_arg_val<uint32_t>(4);
  const uint32_t seedHigh = get_arg_val<uint32_t>(5);

  start_copies(gate, output);
  lanewise_mlp_tile_init();
  const sfpu::lanewise_mlp_scalars scalars{pBits};

  for (uint32_t row = firstRow; row < endRow; row += 32) {
    for (uint32_t column = 0; column < width; column += 32) {
      cb_wait_front(gate, 1);
      cb_wait_front(up, 1);
      cb_reserve_back(output, 1);
      tile_regs_acquire();
      copy_tile(gate, 0, 0);
      copy_tile(up, 0, 1);
      lanewise_mlp_tile(0, scalars, seedLow, seedHigh, row, 0, column);
      tile_regs_commit();
      tile_regs_wait();
      pack_tile(0, output);
      tile_regs_release();
      cb_push_back(output, 1);
      cb_pop_front(gate, 1);
      cb_pop_front(up, 1);
    }
  }
}
