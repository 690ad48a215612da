// Running a compiled kernel.

#ifndef LANEWISE_RUNTIME_LAUNCH_H
#define LANEWISE_RUNTIME_LAUNCH_H

#include "lanewise/ir/Signature.h"
#include "lanewise/support/Tensor.h"

#include <map>

namespace lanewise {

/// Each scalar's bit pattern, zero-extended, by name.
using ScalarValues = std::map<std::string, uint64_t, std::less<>>;

/// Scalars' values as they are typed after --set, by name.
using Settings = std::map<std::string, std::string, std::less<>>;

/// Checks `settings` against their bounds, and adds the defaults of the others.
Result<ScalarValues> bindScalars(const Signature &signature,
                                 const Settings &settings);

/// A tensor in someone else's memory, which may be a device's.
struct TensorRef {
  ElementType type = ElementType::F32;
  Shape shape;
  /// In elements. Empty stands for a dense, row-major tensor.
  Shape strides;
  void *data = nullptr;
};

using TensorRefs = std::map<std::string, TensorRef, std::less<>>;

struct Launch {
  /// The bits of each parameter of the kernel's C launcher, in order.
  std::vector<uint64_t> arguments;
  /// The stream that a GPU queues it on.
  void *stream = nullptr;
  /// On the CPU, a kernel with sums can share its rows out among calls. Those
  /// for each `share` below `shares` may run at once, and then one with `share`
  /// equal to `shares` adds their results up. A single share does it all.
  unsigned share = 0, shares = 1;
};

/// Checks the types, shapes and strides of `tensors`, which include the
/// outputs. A scalar in device memory is among them, as a tensor of one
/// element. If it is not, the launch points into `scalars`, which only code on
/// the host can read.
Result<Launch> bindLaunch(const Signature &signature, const TensorRefs &tensors,
                          const ScalarValues &scalars);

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

  /// Refuses what the kernel's C launcher would. The caller vouches that the
  /// memory is as large as the sizes say. A GPU is not waited for.
  virtual Status run(const Launch &launch,
                     DeviceMath math = DeviceMath::Nominal) = 0;

  /// How large the launch's workspace must be. Code that runs on the host makes
  /// its own if the argument is null.
  virtual uint64_t workspaceBytes(const Launch &) const { return 0; }

  /// What `run` really executes, in a phrase for the user.
  virtual std::string method() const = 0;
};

} // namespace lanewise

#endif // LANEWISE_RUNTIME_LAUNCH_H
