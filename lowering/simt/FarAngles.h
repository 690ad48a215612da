// The rare branch of a sine or cosine.

#ifndef LANEWISE_LOWERING_SIMT_FARANGLES_H
#define LANEWISE_LOWERING_SIMT_FARANGLES_H

#include "lowering/simt/ThreadBuilder.h"

namespace lanewise::simt {

/// Emits lw.far_angle of `x` and `near`, which are scalars or vectors.
mlir::Value emitFarAngle(ThreadBuilder &emit, mlir::Value x, mlir::Value near,
                         bool isCosine);

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_FARANGLES_H
