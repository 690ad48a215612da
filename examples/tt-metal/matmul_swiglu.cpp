// A tt-metal compute kernel: silu(x @ gate) * (x @ up), with the activation as
// the matmul's epilogue. It runs on the pack thread, while the math thread
// multiplies the next tiles. llama_mlp.py launches it. The header comes from
//
//   lanewise emit silu_and_mul name=swiglu --target CHIP
//       --emit header -o ckernel_sfpu_swiglu.h

#include "any_version.h"

#include "ckernel_sfpu_swiglu.h"

void kernel_main() {
  // For each tile of x, `weights` brings one of gate and one of up.
  constexpr auto x = tt::CBIndex::c_0, weights = tt::CBIndex::c_1,
                 output = tt::CBIndex::c_16;
  const uint32_t tiles = get_arg_val<uint32_t>(0);
  const uint32_t depth = get_arg_val<uint32_t>(1);

  start_matmuls(x, weights, output);
  lanewise_swiglu_tile_init_pack();

  for (uint32_t tile = 0; tile < tiles; ++tile) {
    tile_regs_acquire();
    for (uint32_t step = 0; step < depth; ++step) {
      cb_wait_front(x, 1);
      cb_wait_front(weights, 2);
      add_product(x, weights, 0, 0);
      add_product(x, weights, 1, 1);
      cb_pop_front(x, 1);
      cb_pop_front(weights, 2);
    }
    tile_regs_commit();
    cb_reserve_back(output, 1);
    tile_regs_wait();
    lanewise_swiglu_tile_pack(0);
    pack_tile(0, output);
    tile_regs_release();
    cb_push_back(output, 1);
  }
}
