// A kernel that runs on the CPU or a GPU, on a host's own tensors.

#ifndef LANEWISE_EMIT_LOADEDKERNEL_H
#define LANEWISE_EMIT_LOADEDKERNEL_H

#include "lanewise/builders/Kernel.h"
#include "lanewise/runtime/Artifact.h"
#include "lanewise/runtime/Number.h"

namespace lanewise {

class Dispatcher;

using Numbers = std::map<std::string, Number, std::less<>>;

/// A tensor that the host must allocate. Its `data` is null.
struct OutputRef : TensorRef {
  /// Whether a launch may leave some of its elements as they were.
  bool hasGaps = false;
};

struct LaunchOptions {
  /// A GPU's launch is queued on this stream, and is not waited for.
  void *stream = nullptr;
  /// The CPU's launch uses at most this many threads.
  unsigned threads = 1;
  /// For a GPU's launch with sums: memory on the device, aligned to 16 bytes,
  /// that nothing else uses until the launch has ended.
  void *workspace = nullptr;
  uint64_t workspaceBytes = 0;
};

/// It takes any broadcast, slice or order of dimensions. A launch compiles if
/// its kind of strides is new, but never for new sizes or scalars. Any number
/// of threads may use one at once, and copies share their code.
class LoadedKernel {
public:
  /// `target` is "cpu" or a GPU's.
  static Result<LoadedKernel> load(const Kernel &kernel,
                                   std::string_view target,
                                   const Device &device = {});

  /// Checks `inputs`, whose addresses it does not need. An elementwise result
  /// gets its inputs' order of dimensions. A summed output that is among them
  /// keeps its shape, which may be any that broadcasts.
  Result<std::map<std::string, OutputRef>>
  outputsFor(const TensorRefs &inputs) const;

  /// The bytes of workspace that a launch on `tensors` needs. It does not need
  /// their addresses, but compiles what that launch would.
  Result<uint64_t> workspaceFor(const TensorRefs &tensors) const;

  /// `tensors` has the outputs too, with any strides, and a tensor of one
  /// element for each scalar that is in device memory.
  Status launch(const TensorRefs &tensors, const Numbers &scalars = {},
                const LaunchOptions &options = {}) const;

private:
  explicit LoadedKernel(std::shared_ptr<Dispatcher> dispatcher)
      : dispatcher(std::move(dispatcher)) {}

  std::shared_ptr<Dispatcher> dispatcher;
};

} // namespace lanewise

#endif // LANEWISE_EMIT_LOADEDKERNEL_H
