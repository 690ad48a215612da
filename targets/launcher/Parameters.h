// What a launch function takes from its caller, and what it refuses, as C.

#ifndef LANEWISE_TARGETS_LAUNCHER_PARAMETERS_H
#define LANEWISE_TARGETS_LAUNCHER_PARAMETERS_H

#include "runtime/Abi.h"

namespace lanewise::launcher {

struct Parameter {
  /// "const float *data_x".
  std::string declaration;
  /// A comment for the caller. It may be empty.
  std::string note;
  /// C conditions, any of which makes the value impossible.
  std::vector<std::string> faults;
  /// The same, for what matters only if there is work to do: an empty tensor
  /// may have any address and strides.
  std::vector<std::string> layoutFaults;
};

/// One for each argument that is not derived, in order.
std::vector<Parameter> describeParameters(const Signature &signature,
                                          const simt::KernelAbi &abi);

} // namespace lanewise::launcher

#endif // LANEWISE_TARGETS_LAUNCHER_PARAMETERS_H
