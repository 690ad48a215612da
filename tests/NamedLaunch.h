// A launch as a caller of a C launcher writes it, by the parameters' names.

#ifndef LANEWISE_TESTS_NAMEDLAUNCH_H
#define LANEWISE_TESTS_NAMEDLAUNCH_H

#include "lanewise/runtime/Launch.h"

namespace lanewise {

struct Buffer {
  void *data = nullptr;
  int64_t rowStride = 0;
  int64_t heads = 0;
  int64_t headStride = 0;
  /// Or the length of the slots.
  int64_t tableRows = 0;
  int64_t batchStride = 0;
  int64_t groupStride = 0;
  int64_t pageStride = 0;
};

/// With no gaps between its rows.
Buffer bufferOf(Tensor &tensor);

struct NamedLaunch {
  int64_t rows = 0;
  int64_t width = 0;
  std::map<std::string, Buffer> buffers;
  ScalarValues scalars;
  int64_t batches = 1;
  int64_t pages = 0;
  int64_t pageSize = 0;

  /// Throws if the kernel has a parameter that this does not give.
  Launch of(const Signature &signature) const;
};

} // namespace lanewise

#endif // LANEWISE_TESTS_NAMEDLAUNCH_H
