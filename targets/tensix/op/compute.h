// What the compute kernel needs of tt-metal, in both of its spellings.

#if __has_include("api/compute/common.h")
#include "api/compute/common.h"
#include "api/compute/compute_kernel_hw_startup.h"
#include "api/compute/tile_move_copy.h"

inline void start(uint32_t input, uint32_t output) {
  ckernel::compute_kernel_hw_startup(input, output);
  ckernel::copy_init(input);
}

inline void switchInput(uint32_t before, uint32_t buffer) {
  ckernel::reconfig_data_format_srca(before, buffer);
  ckernel::copy_init(buffer);
}
#else
#include "compute_kernel_api/common.h"
#include "compute_kernel_api/eltwise_unary/eltwise_unary.h"
#include "compute_kernel_api/tile_move_copy.h"

inline void start(uint32_t input, uint32_t output) {
  ckernel::init_sfpu(input, output);
}

inline void switchInput(uint32_t before, uint32_t buffer) {
  ckernel::copy_tile_to_dst_init_short_with_dt(before, buffer);
}

void kernel_main();
namespace NAMESPACE {
void MAIN { kernel_main(); }
} // namespace NAMESPACE
#endif

inline void load(uint32_t buffer, uint32_t tile) {
  ckernel::cb_wait_front(buffer, 1);
  ckernel::copy_tile(buffer, 0, tile);
  ckernel::cb_pop_front(buffer, 1);
}

inline void store(uint32_t buffer, uint32_t tile) {
  ckernel::cb_reserve_back(buffer, 1);
  ckernel::pack_tile(tile, buffer);
  ckernel::cb_push_back(buffer, 1);
}
