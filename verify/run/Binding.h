// Fits named tensors to a kernel's views.

#ifndef LANEWISE_VERIFY_RUN_BINDING_H
#define LANEWISE_VERIFY_RUN_BINDING_H

#include "lanewise/runtime/Launch.h"
#include "lanewise/support/Tensor.h"

namespace lanewise {

/// The tensors that a view stands for: its head groups, or else itself.
std::vector<std::string> tensorNames(const View &view);

/// How many positions each row of the kernel has.
int64_t positionAxisCount(const Signature &signature);

bool hasColumns(const View &view);

/// How many rows of `view`'s tensor a kernel of `rows` rows reads.
int64_t rowsOfView(const View &view, int64_t rows);

/// Checks the types and shapes of the inputs in `tensors`, and adds zeroed
/// outputs. The launch points into `tensors`, and has no scalars yet.
Result<Launch> bindTensors(const Signature &signature, TensorMap &tensors);

} // namespace lanewise

#endif // LANEWISE_VERIFY_RUN_BINDING_H
