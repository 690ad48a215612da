// A tt-metal compute kernel: the sigmoid of each tile of buffer 0, into 16.
// Its run-time argument is the number of tiles. The header comes from
//
//   lanewise emit sigmoid --target CHIP --emit header -o ckernel_sfpu_sigmoid.h

#include "any_version.h"

#include "ckernel_sfpu_sigmoid.h"

void kernel_main() {
  constexpr auto input = tt::CBIndex::c_0, output = tt::CBIndex::c_16;
  const uint32_t tiles = get_arg_val<uint32_t>(0);

  start_copies(input, output);
  lanewise_sigmoid_tile_init();

  for (uint32_t tile = 0; tile < tiles; ++tile) {
    cb_wait_front(input, 1);
    cb_reserve_back(output, 1);
    tile_regs_acquire();
    copy_tile(input, 0, 0);
    lanewise_sigmoid_tile(0);
    tile_regs_commit();
    tile_regs_wait();
    pack_tile(0, output);
    tile_regs_release();
    cb_push_back(output, 1);
    cb_pop_front(input, 1);
  }
}
