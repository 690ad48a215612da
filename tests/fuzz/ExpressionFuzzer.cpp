// Any expression is refused with a cause, or gives IR that reads back the same.

#include "lanewise/builders/Kernel.h"

#include <cstdlib>

using namespace lanewise;

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  Result<Kernel> kernel =
      buildKernel({"expr", {{"body", std::string(data, size)}}});
  if (!kernel.ok()) {
    if (kernel.status().code() == StatusCode::Internal ||
        kernel.status().message().empty())
      std::abort();
    return 0;
  }
  Result<Kernel> again = Kernel::parse(kernel->ir());
  if (!again.ok() || again->ir() != kernel->ir())
    std::abort();
  return 0;
}
