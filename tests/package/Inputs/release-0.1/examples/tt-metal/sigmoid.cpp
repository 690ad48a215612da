// A tt-metal compute kernel: the sigmoid of each tile of buffer 0, into 16.
// Its run-time argument is the number of tiles. The header comes from
//
//   lanewise emit sigmoid --target CHIP --emit header -o ckernel_sfpu_sigmoid.h

#include "compute_kernel_api/common.h"
#include "compute_kernel_api/eltwise_unary/eltwise_unary.h"
#include "compute_kernel_api/tile_move_copy.h"

#ifdef TRISC_MATH
#include "ckernel_sfpu_sigmoid.h"
#include "llk_math_eltwise_unary_sfpu_init.h"
#include "llk_math_eltwise_unary_sfpu_params.h"
#endif

namespace NAMESPACE {
void MAIN {
  constexpr auto input = tt::CBIndex::c_0, output = tt::CBIndex::c_16;
  const uint32_t tiles = get_arg_val<uint32_t>(0);

  init_sfpu(input, output);
  MATH((llk_math_eltwise_unary_sfpu_init<SfpuType::unused, false>(
      sfpu::lanewise_sigmoid_init<false>)));

  for (uint32_t tile = 0; tile < tiles; ++tile) {
    cb_wait_front(input, 1);
    cb_reserve_back(output, 1);
    tile_regs_acquire();
    copy_tile(input, 0, 0);
    MATH((llk_math_eltwise_unary_sfpu_params<false>(
        sfpu::calculate_lanewise_sigmoid<false, 32>, 0,
        VectorMode::RC_custom)));
    tile_regs_commit();
    tile_regs_wait();
    pack_tile(0, output);
    tile_regs_release();
    cb_push_back(output, 1);
    cb_pop_front(input, 1);
  }
}
} // namespace NAMESPACE
