// What lies behind the C API's handles, and what keeps C++ from crossing it.

#ifndef LANEWISE_EMIT_CAPI_HANDLES_H
#define LANEWISE_EMIT_CAPI_HANDLES_H

#include "lanewise/emit/Compile.h"
#include "lanewise/emit/capi/Lanewise.h"
#include "lanewise/support/Tensor.h"

struct LwStatus {
  lanewise::Status value;
};

struct LwKernel {
  lanewise::Kernel value;
};

struct LwCompiled {
  lanewise::CompiledKernel value;
};

struct LwBytes {
  std::string value;
};

struct LwTensors {
  explicit LwTensors(lanewise::TensorMap tensors);

  lanewise::TensorMap value;
  /// Points into `value`, and ends in an entry without a name.
  std::vector<LwTensor> list;
};

namespace lanewise::capi {

/// An error that names `what` if `pointer` is null.
Status require(const void *pointer, std::string_view what);

Result<KeyMap> readKeys(const LwKey *keys);
Result<ElementType> readType(const char *name);
Result<TensorMap> readTensors(const LwTensor *tensors);

std::string joinLines(const std::vector<std::string> &lines);

/// Runs `step`, which gives a Status or a Result. Lanewise throws nothing, but
/// the standard library does when memory runs out.
template <typename Step>
auto withoutExceptions(Step step) noexcept -> decltype(step()) {
  try {
    return step();
  } catch (...) {
    // Short enough to need no allocation.
    return Status(StatusCode::Internal, "out of memory");
  }
}

/// A new `Handle` around the result of `step`; or null, with the first error in
/// `status`.
template <typename Handle, typename Step>
Handle *create(LwStatus *status, Step step) noexcept {
  if (status && !status->value.ok())
    return nullptr;
  Handle *handle = nullptr;
  Status outcome = withoutExceptions([&]() -> Status {
    LW_ASSIGN(auto value, step());
    // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): the caller catches.
    handle = new Handle{std::move(value)};
    return {};
  });
  if (status)
    status->value = std::move(outcome);
  return handle;
}

} // namespace lanewise::capi

#endif // LANEWISE_EMIT_CAPI_HANDLES_H
