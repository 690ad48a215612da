// What `lanewise emit silu_and_mul` is timed against: the same kernel as one
// would write it in HIP, with 16-byte accesses and a tail.

#include <hip/hip_runtime.h>

using Vector = __bf16 __attribute__((ext_vector_type(8), aligned(2)));

__device__ static __bf16 siluAndMul(float gate, float up) {
  return __bf16(gate / (1 + expf(-gate)) * up);
}

extern "C" __global__ void __launch_bounds__(256)
    silu_and_mul(const __bf16 *x, long xStride, __bf16 *y, long yStride,
                 long width) {
  long column = 8 * (blockIdx.y * 256L + threadIdx.x);
  const __bf16 *gate = x + blockIdx.x * xStride + column, *up = gate + width;
  __bf16 *out = y + blockIdx.x * yStride + column;
  if (column + 8 > width) {
    for (long i = 0; i < width - column; ++i)
      out[i] = siluAndMul(gate[i], up[i]);
    return;
  }
  Vector gates = *reinterpret_cast<const Vector *>(gate);
  Vector ups = *reinterpret_cast<const Vector *>(up), results;
  for (int i = 0; i < 8; ++i)
    results[i] = siluAndMul(gates[i], ups[i]);
  *reinterpret_cast<Vector *>(out) = results;
}
