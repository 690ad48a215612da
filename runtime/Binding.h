// Fits named tensors to a kernel's views.

#ifndef LANEWISE_RUNTIME_BINDING_H
#define LANEWISE_RUNTIME_BINDING_H

#include "lanewise/runtime/Launch.h"
#include "lanewise/support/Tensor.h"

namespace lanewise {

/// Checks the types and shapes of the inputs in `tensors`, and adds zeroed
/// outputs. The launch points into `tensors`, and has no scalars yet.
Result<Launch> bindTensors(const Signature &signature, TensorMap &tensors);

} // namespace lanewise

#endif // LANEWISE_RUNTIME_BINDING_H
