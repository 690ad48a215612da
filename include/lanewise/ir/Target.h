// The chips that Lanewise compiles for.

#ifndef LANEWISE_IR_TARGET_H
#define LANEWISE_IR_TARGET_H

#include "lanewise/support/Status.h"

#include <span>

namespace lanewise {

enum class TargetFamily { Amdgpu, Tensix, Nvptx, Cpu };

/// Only what shared passes need. Each back end knows the rest of its chips.
struct Target {
  std::string_view name;
  TargetFamily family;
};

std::span<const Target> allTargets();

/// Also takes the names that people and drivers give: "MI300X", "sm_90a",
/// "gfx942:sramecc+:xnack-". The error names the valid choices.
Result<Target> findTarget(std::string_view name);

} // namespace lanewise

#endif // LANEWISE_IR_TARGET_H
