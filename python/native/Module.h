// What the parts of the extension module share.

#ifndef LANEWISE_PYTHON_NATIVE_MODULE_H
#define LANEWISE_PYTHON_NATIVE_MODULE_H

#include "lanewise/builders/Kernel.h"
#include "runtime/Bind.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>
#include <stdexcept>

namespace lanewise::python {

namespace nb = nanobind;

/// Becomes lanewise.Error.
struct Error : std::runtime_error {
  using runtime_error::runtime_error;
};

inline void raiseIfFailed(const Status &status) {
  if (!status.ok())
    throw Error(status.message());
}

template <typename T>
T valueOf(Result<T> result) {
  raiseIfFailed(result.status());
  return *std::move(result);
}

inline void *toPointer(uintptr_t address) {
  return reinterpret_cast<void *>(address); // NOLINT(performance-no-int-to-ptr)
}

/// Lets other Python threads run during a call.
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

/// `type` may be spelled as numpy or PyTorch do. The error names `tensor`.
ElementType parseTensorType(std::string_view tensor, std::string_view type);

/// Whether a call broadcasts this input, though its view has every axis.
bool isRepeated(const IndexMap &map, const TensorRef &tensor,
                const Binding &binding);

void bindTensors(nb::module_ &module);
void bindKernels(nb::module_ &module);
void bindLayouts(nb::module_ &module);
void bindTorchKernel(nb::module_ &module);
void bindSites(nb::module_ &module);
void bindWatching(nb::module_ &module);

} // namespace lanewise::python

#endif // LANEWISE_PYTHON_NATIVE_MODULE_H
