// Upstream's own passes, as a host compiler would run them before Lanewise.

#ifndef LANEWISE_TESTS_LOWERING_LINALG_HOSTPASSES_H
#define LANEWISE_TESTS_LOWERING_LINALG_HOSTPASSES_H

#include "lanewise/support/Status.h"

#include <vector>

namespace lanewise {

/// Ways from TOSA to linalg: unfused and fused, named ops, and memrefs.
const std::vector<std::string> &hostPipelines();

Result<std::string> runHostPipeline(const std::string &tosa,
                                    const std::string &pipeline);

} // namespace lanewise

#endif // LANEWISE_TESTS_LOWERING_LINALG_HOSTPASSES_H
