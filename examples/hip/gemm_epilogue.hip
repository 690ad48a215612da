// y = gelu_tanh(a @ b + bias), with Lanewise's function as the epilogue of a
// matrix product. The matmul is as plain as can be: one wave for each tile of
// 16 by 16. The header comes from
//
//   lanewise emit gelu_tanh bias=true dtype=f32 out_dtype=bf16 name=bias_gelu
//       --target gfx942 --emit source -o bias_gelu.h

#include "bias_gelu.h"

using Accumulators = float __attribute__((ext_vector_type(4)));

// Launch (columns / 16, rows / 16) blocks of 64 threads. `depth` is a multiple
// of 4.
extern "C" __global__ void gemm_bias_gelu(const float *a, const float *b,
                                          const float *bias, __bf16 *y,
                                          int columns, int depth) {
  int across = threadIdx.x % 16, down = threadIdx.x / 16;
  int firstRow = blockIdx.y * 16, column = blockIdx.x * 16 + across;

  Accumulators sums = {};
  for (int k = down; k < depth; k += 4)
    sums = __builtin_amdgcn_mfma_f32_16x16x4f32(
        a[(firstRow + across) * depth + k], b[k * columns + column], sums, 0, 0,
        0);

  for (int i = 0; i < 4; ++i)
    y[(firstRow + 4 * down + i) * columns + column] =
        __bf16(lanewise_bias_gelu(sums[i], bias[column]));
}
