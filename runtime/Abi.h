// How to call a kernel made by the SIMT lowering, and which calls to refuse, as
// plain data. The lowering, the host's executables, the C launchers and the
// manifest all follow it.

#ifndef LANEWISE_RUNTIME_ABI_H
#define LANEWISE_RUNTIME_ABI_H

#include "runtime/SumPlan.h"
#include "llvm/ADT/STLExtras.h"

namespace lanewise::simt {

/// Where a GPU kernel's tensors are. AMDGPU and NVPTX agree on it.
inline constexpr unsigned globalAddressSpace = 1;

/// Both ends are included, and are values of the argument's type.
struct Bounds {
  double min = 0;
  double max = 0;
};

/// One of the layout's parameters, or a definition that the kernel takes too.
struct Argument : LaunchParameter {
  /// Which variable of the formulas it is.
  size_t variable = 0;
  /// For Data.
  Role role = Role::Input;
  /// Its place in the packed argument buffer, and its size.
  unsigned offset = 0;
  unsigned bytes = 0;
  /// The caller must pass a multiple of this power of two. For Data, it
  /// applies to the address.
  uint64_t multipleOf = 1;
  /// For a Size: it is from 0 to this.
  std::optional<uint64_t> limit;
  /// For a Scalar of F32 or I32.
  std::optional<Bounds> bounds;
};

/// A launch that fails one of these is refused.
struct Check {
  /// The value to blame, and what it has to be: `row_stride_y` and "must keep
  /// rows apart".
  Formula subject;
  std::string rule;
  /// The check fails if this is 0, unless one of `given` is 0 too.
  Formula holds;
  std::vector<Formula> given;
};

/// One launch of the kernel's code.
struct Grid {
  /// One is 0 if the stage has nothing to do.
  std::array<Formula, 3> blocks;
  /// The block is (threads, 1, 1). No dynamic shared memory is used.
  Formula threads;
};

/// What both HIP and CUDA can launch.
struct LaunchRule {
  /// Those of a plan of sums come first.
  std::vector<Definition> definitions;
  /// One, or with sums one for each `Stage`. They are queued in order.
  std::vector<Grid> stages;
  /// A grid beyond these must be refused. No tensor that fits a GPU has one.
  std::array<uint64_t, 3> gridLimits = {};
  /// Whether the kernel itself waits for the one before it in its stream, and
  /// so may be started before that one has ended.
  bool mayStartEarly = false;
};

/// A launch goes through the arguments' bounds, `valueChecks`, `work`, the
/// launch rule and `layoutChecks`, in this order.
struct KernelAbi {
  std::string symbol;
  Layout layout;
  /// The layout's parameters come first, each at the place of its variable.
  std::vector<Argument> arguments;
  /// The places of the arguments, in the order in which the code takes them.
  std::vector<size_t> order;
  /// The size of the packed argument buffer.
  unsigned argumentBytes = 0;
  /// None for a serial schedule, whose function does all of the work.
  std::optional<LaunchRule> launch;
  /// With sums, the arguments end in those of the kind Stage. A GPU's is the
  /// number of its `Stage`. The CPU's are those of `Launch`: share and shares.
  std::optional<SumPlan> sums;
  std::vector<Check> valueChecks;
  /// If one of these is 0 there is nothing to do, and the launch succeeds.
  std::vector<Formula> work;
  /// An empty tensor may have any address and strides, so these come last.
  std::vector<Check> layoutChecks;

  auto inCodesOrder() const {
    return llvm::map_range(order, [this](size_t place) -> const Argument & {
      return arguments[place];
    });
  }
};

/// Whether a launch's addresses and strides keep the promise of `aligned=true`.
bool isAligned(const Layout &layout, std::span<const uint64_t> arguments);

/// A scalar's values are multiples of this.
uint64_t multipleOf(const Scalar &scalar);

KernelAbi makeAbi(const Signature &signature, const Schedule &schedule,
                  bool mayStartEarly = false);

} // namespace lanewise::simt

#endif // LANEWISE_RUNTIME_ABI_H
