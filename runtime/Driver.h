// Loads and queues kernels through a GPU's driver, which is found at run time,
// so that building Lanewise needs neither vendor's toolkit.

#ifndef LANEWISE_RUNTIME_DRIVER_H
#define LANEWISE_RUNTIME_DRIVER_H

#include "lanewise/support/Status.h"

#include <array>
#include <cstdint>
#include <memory>
#include <span>

namespace lanewise {

struct DeviceLaunch {
  std::array<unsigned, 3> grid = {};
  unsigned blockThreads = 0;
  bool mayStartEarly = false;
  /// Packed as the kernel's ABI says.
  std::span<std::byte> arguments;
  void *stream = nullptr;
};

/// A kernel on one device, which must be the current one. It stays loaded for
/// the life of the process: a captured graph may still hold it.
class DeviceFunction {
public:
  virtual ~DeviceFunction() = default;
  /// Does not wait for the device. Any number of threads may call it.
  virtual Status launch(const DeviceLaunch &launch) const = 0;
};

struct DeviceCode {
  /// A shared library that has the driver's functions, or depends on one.
  std::string library;
  int device = 0;
  /// A code object, or PTX.
  std::string code;
  std::string symbol;
};

Result<std::unique_ptr<DeviceFunction>> loadWithHip(const DeviceCode &code);
/// Needs a driver for CUDA 12 or later.
Result<std::unique_ptr<DeviceFunction>> loadWithCuda(const DeviceCode &code);

} // namespace lanewise

#endif // LANEWISE_RUNTIME_DRIVER_H
