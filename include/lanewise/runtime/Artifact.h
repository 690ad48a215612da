// A compiled kernel as plain data, and loading it onto the CPU or a GPU.

#ifndef LANEWISE_RUNTIME_ARTIFACT_H
#define LANEWISE_RUNTIME_ARTIFACT_H

#include "lanewise/ir/Target.h"
#include "lanewise/runtime/Launch.h"
#include "lanewise/runtime/Schedule.h"

#include <memory>

namespace lanewise {

/// The arguments, checks and grid of a launch follow from the signature and
/// the schedule.
struct Artifact {
  Signature signature;
  simt::Schedule schedule;
  TargetFamily family = TargetFamily::Cpu;
  /// An AMD code object, PTX, or an object file for this machine's processor.
  std::string code;
  /// Whether the code itself waits for the kernel before it in its stream.
  bool mayStartEarly = false;
};

/// Which GPU to load onto. It must be the current one whenever it is used.
struct Device {
  int index = 0;
  /// A shared library that has the driver's functions, or depends on one that
  /// does. By default it is libamdhip64.so or libcuda.so.1.
  std::string driver;
};

/// Any number of threads may run the result at once. A GPU keeps its copy of
/// the code until the process ends, because a captured graph may hold it.
Result<std::unique_ptr<Executable>> load(const Artifact &artifact,
                                         const Device &device = {});

} // namespace lanewise

#endif // LANEWISE_RUNTIME_ARTIFACT_H
