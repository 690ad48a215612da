// Any bytes are refused with a cause, or give tensors that survive saving.

#include "lanewise/support/Safetensors.h"

#include <cstdlib>

using namespace lanewise;

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  Result<TensorMap> tensors = parseSafetensors({data, size});
  if (!tensors.ok()) {
    if (tensors.status().message().empty())
      std::abort();
    return 0;
  }
  for (const auto &[name, tensor] : *tensors)
    if (tensor.size() > 0)
      tensor.get(tensor.size() - 1);
  Result<std::string> saved = printSafetensors(*tensors);
  Result<TensorMap> again =
      saved.ok() ? parseSafetensors(*saved) : saved.status();
  if (!again.ok() || *again != *tensors)
    std::abort();
  return 0;
}
