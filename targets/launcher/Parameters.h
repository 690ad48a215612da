// What a launch function takes from its caller, as C.

#ifndef LANEWISE_TARGETS_LAUNCHER_PARAMETERS_H
#define LANEWISE_TARGETS_LAUNCHER_PARAMETERS_H

#include "runtime/Abi.h"

namespace lanewise::launcher {

struct Parameter {
  /// "const float *data_x".
  std::string declaration;
  /// A comment for the caller. It may be empty.
  std::string note;
};

/// One for each argument that is not derived, in order.
std::vector<Parameter> describeParameters(const Signature &signature,
                                          const simt::KernelAbi &abi);

} // namespace lanewise::launcher

#endif // LANEWISE_TARGETS_LAUNCHER_PARAMETERS_H
