// Checks the values of a kernel's scalars, and makes launch arguments of them.

#ifndef LANEWISE_RUNTIME_SCALARS_H
#define LANEWISE_RUNTIME_SCALARS_H

#include "lanewise/runtime/Launch.h"
#include "lanewise/runtime/Number.h"

namespace lanewise {

/// Without a `value`, the scalar takes its default.
Result<uint64_t> bitsOf(const Scalar &scalar, std::optional<Number> value);

/// The argument for a scalar in device memory, which `tensor` holds.
Result<uint64_t> addressOf(const Scalar &scalar, const TensorRef &tensor);

/// Refuses a name that is none of the kernel's scalars.
Status checkScalarName(const Signature &signature, std::string_view name);

} // namespace lanewise

#endif // LANEWISE_RUNTIME_SCALARS_H
