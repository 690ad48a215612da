// Running a compiled kernel on host memory.

#ifndef LANEWISE_RUNTIME_LAUNCH_H
#define LANEWISE_RUNTIME_LAUNCH_H

#include "lanewise/ir/Signature.h"

#include <map>

namespace lanewise {

namespace simt {
struct KernelAbi;
} // namespace simt

/// Each scalar's bit pattern, zero-extended, by name.
using ScalarValues = std::map<std::string, uint64_t, std::less<>>;

/// Scalars' values as they are typed after --set, by name.
using Settings = std::map<std::string, std::string, std::less<>>;

/// Checks `settings` against their bounds, and adds the defaults of the others.
Result<ScalarValues> bindScalars(const Signature &signature,
                                 const Settings &settings);

/// The memory behind a view, or behind one of its head groups. Strides count
/// elements.
struct Buffer {
  void *data = nullptr;
  /// For a position view, the stride between axes. For a scattered view, that
  /// between the places of a page.
  int64_t rowStride = 0;
  /// For a head group. With no heads, `data` may be null.
  int64_t heads = 0;
  int64_t headStride = 0;
  /// For a table, and for the slots.
  int64_t tableRows = 0;
  int64_t batchStride = 0;
  /// Between groups of columns, or between a head's chunks.
  int64_t groupStride = 0;
  int64_t pageStride = 0;
};

struct Launch {
  int64_t rows = 0;
  /// Columns of the kernel: half of a row, for a view with two parts.
  int64_t width = 0;
  /// By the name of the view, or of the head group where the view has those.
  std::map<std::string, Buffer, std::less<>> buffers;
  ScalarValues scalars;
  /// For a kernel with batched views.
  int64_t batches = 1;
  /// For a kernel with scattered views.
  int64_t pages = 0;
  int64_t pageSize = 0;
  /// Where the scalars in device memory are. One that is not listed is read
  /// from `scalars`, which only the host can do.
  std::map<std::string, const void *, std::less<>> scalarAddresses;
};

/// How a GPU's approximate instructions behave when modelled on the host.
enum class DeviceMath {
  Nominal,
  /// As far below, or above, the true magnitude as the chip may be.
  WorstLow,
  WorstHigh,
  /// exp2 at its lowest and the others at their highest, and the reverse.
  WorstExpLow,
  WorstExpHigh,
};

class Executable {
public:
  virtual ~Executable() = default;

  /// The caller vouches that the buffers match the signature and the sizes.
  virtual Status run(const Launch &launch,
                     DeviceMath math = DeviceMath::Nominal) = 0;

  /// What `run` really executes, in a phrase for the user.
  virtual std::string method() const = 0;
};

} // namespace lanewise

#endif // LANEWISE_RUNTIME_LAUNCH_H
