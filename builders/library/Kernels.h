// The kinds of kernel in the library. Each function first asks `keys` for all
// of its keys, and builds only if none of them is in error.

#ifndef LANEWISE_BUILDERS_LIBRARY_KERNELS_H
#define LANEWISE_BUILDERS_LIBRARY_KERNELS_H

#include "builders/library/Activations.h"
#include "builders/library/CommonKeys.h"

namespace lanewise {

/// Only the library may promise more than the bounds of a kernel's ops.
Result<Kernel> withPromise(Result<Kernel> kernel, Promise promise);

Result<Kernel> buildActivation(const Activation &activation, KeyReader &keys,
                               const CommonKeys &common);
Result<Kernel> buildGated(const Activation &activation, KeyReader &keys,
                          const CommonKeys &common);
Result<Kernel> buildClampedSwiglu(KeyReader &keys, const CommonKeys &common);
Result<Kernel> buildDropout(KeyReader &keys, const CommonKeys &common);
Result<Kernel> buildRope(KeyReader &keys, const CommonKeys &common);

struct NormKind {
  /// Whether it subtracts the mean, as a layer norm does.
  bool isCentred = false;
  bool addsResidual = false;
};
Result<Kernel> buildNorm(NormKind norm, KeyReader &keys,
                         const CommonKeys &common);
Result<Kernel> buildSoftmax(bool takesLogarithm, KeyReader &keys,
                            const CommonKeys &common);
Result<Kernel> buildCrossEntropy(KeyReader &keys, const CommonKeys &common);
Result<Kernel> buildExpression(KeyReader &keys, const CommonKeys &common);

/// The key that set the type of a view that callers give, or else "".
std::string_view findEpilogueTypeKey(const View &view, const KeyMap &keys);
std::string_view findNormTypeKey(const View &view, const KeyMap &keys);
std::string_view findCrossEntropyTypeKey(const View &view, const KeyMap &keys);
std::string_view findRopeTypeKey(const View &view, const KeyMap &keys);

} // namespace lanewise

#endif // LANEWISE_BUILDERS_LIBRARY_KERNELS_H
