// Random valid kernels, each a function of its seed.

#ifndef LANEWISE_TESTS_DIFFERENTIAL_RANDOMKERNEL_H
#define LANEWISE_TESTS_DIFFERENTIAL_RANDOMKERNEL_H

#include "lanewise/builders/Builder.h"
#include "verify/check/PlainBody.h"

namespace lanewise {

/// The reference is evaluated from `body`, which never meets the builder.
struct RandomKernel {
  /// A differentiable one is shorter, has nothing in place, and leaves a
  /// float's bits alone.
  static RandomKernel generate(uint64_t seed, bool isDifferentiable = false);

  /// Also has reductions, and some of batches, heads and scattered outputs. For
  /// the SFPU, it keeps to what that has.
  static RandomKernel generateShared(uint64_t seed, bool isForSfpu);

  /// A differentiable one with reductions, the column's index, stops for
  /// gradients, integer inputs, broadcasts of every kind and summed outputs.
  static RandomKernel generateRows(uint64_t seed);

  /// Calls the builder in an order that `shuffle` picks among the valid ones.
  /// 0 is the order of `body`.
  Result<Kernel> build(uint64_t shuffle = 0) const;

  KernelOptions options;
  std::vector<View> views;
  check::PlainBody body;
  /// For each node.
  std::vector<ValueType> types;
};

} // namespace lanewise

#endif // LANEWISE_TESTS_DIFFERENTIAL_RANDOMKERNEL_H
