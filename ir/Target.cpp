#include "lanewise/ir/Target.h"

#include "support/Text.h"

using namespace lanewise;

std::span<const Target> lanewise::allTargets() {
  using enum TargetFamily;
  static constexpr Target targets[] = {
      {"gfx90a", Amdgpu},    {"gfx942", Amdgpu},  {"gfx950", Amdgpu},
      {"gfx1100", Amdgpu},   {"gfx1201", Amdgpu}, {"wormhole", Tensix},
      {"blackhole", Tensix}, {"sm_80", Nvptx},    {"sm_90", Nvptx},
      {"cpu", Cpu}};
  return targets;
}

Result<Target> lanewise::findTarget(std::string_view name) {
  std::vector<std::string> names;
  for (const Target &target : allTargets()) {
    if (llvm::StringRef(name).equals_insensitive(target.name))
      return target;
    names.emplace_back(target.name);
  }
  return unknownChoice("target", name, names);
}
