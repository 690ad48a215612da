#include "lanewise/ir/Target.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

#include <set>

using namespace lanewise;
using llvm::StringRef;

std::span<const Target> lanewise::allTargets() {
  using enum TargetFamily;
  static constexpr Target targets[] = {
      {"gfx900", Amdgpu},  {"gfx906", Amdgpu},   {"gfx908", Amdgpu},
      {"gfx90a", Amdgpu},  {"gfx90c", Amdgpu},   {"gfx942", Amdgpu},
      {"gfx950", Amdgpu},  {"gfx1010", Amdgpu},  {"gfx1011", Amdgpu},
      {"gfx1012", Amdgpu}, {"gfx1030", Amdgpu},  {"gfx1031", Amdgpu},
      {"gfx1032", Amdgpu}, {"gfx1033", Amdgpu},  {"gfx1034", Amdgpu},
      {"gfx1035", Amdgpu}, {"gfx1036", Amdgpu},  {"gfx1100", Amdgpu},
      {"gfx1101", Amdgpu}, {"gfx1102", Amdgpu},  {"gfx1103", Amdgpu},
      {"gfx1150", Amdgpu}, {"gfx1151", Amdgpu},  {"gfx1152", Amdgpu},
      {"gfx1153", Amdgpu}, {"gfx1200", Amdgpu},  {"gfx1201", Amdgpu},
      {"gfx1250", Amdgpu}, {"wormhole", Tensix}, {"blackhole", Tensix},
      {"sm_80", Nvptx},    {"sm_86", Nvptx},     {"sm_87", Nvptx},
      {"sm_89", Nvptx},    {"sm_90", Nvptx},     {"sm_100", Nvptx},
      {"sm_103", Nvptx},   {"sm_110", Nvptx},    {"sm_120", Nvptx},
      {"sm_121", Nvptx},   {"cpu", Cpu},         {"x86-64-v4", Cpu}};
  return targets;
}

/// Empty for any other word.
static StringRef chipOfProduct(StringRef word) {
  return llvm::StringSwitch<StringRef>(word)
      .Case("mi25", "gfx900")
      .Case("mi50", "gfx906")
      .Case("mi100", "gfx908")
      .Cases({"mi210", "mi250", "mi250x"}, "gfx90a")
      .Cases({"mi300", "mi300a", "mi300x", "mi308x", "mi325x"}, "gfx942")
      .Cases({"mi350", "mi350x", "mi355", "mi355x"}, "gfx950")
      .Cases({"mi450", "mi450x", "mi455x"}, "gfx1250")
      .Case("680m", "gfx1035")
      .Case("780m", "gfx1103")
      .Cases({"a30", "a100", "a800"}, "sm_80")
      .Cases({"a10", "a10g", "a40", "3090"}, "sm_86")
      .Case("orin", "sm_87")
      .Cases({"l4", "l40", "l40s", "4090"}, "sm_89")
      .Cases({"h20", "h100", "h200", "h800", "gh200"}, "sm_90")
      .Cases({"b100", "b200", "gb200"}, "sm_100")
      .Cases({"b300", "gb300"}, "sm_103")
      .Case("thor", "sm_110")
      .Case("5090", "sm_120")
      .Case("gb10", "sm_121")
      .Cases({"wormhole_b0", "n150", "n300"}, "wormhole")
      .Cases({"p100a", "p150", "p150a", "p150b"}, "blackhole")
      .Default("");
}

/// Code is compiled for any setting of AMD's features, and uses nothing of
/// NVIDIA's `a` and `f` variants, so the plain chip serves them all.
static std::string chipOf(StringRef name) {
  llvm::SmallVector<StringRef> words;
  llvm::SplitString(name, words, " -/");
  std::set<StringRef> chips;
  for (StringRef word : words)
    if (StringRef chip = chipOfProduct(word); !chip.empty())
      chips.insert(chip);
  if (chips.size() == 1)
    return chips.begin()->str();

  if (name.consume_front("sm") || name.consume_front("compute")) {
    name.consume_front("_");
    if (!name.consume_back("a"))
      name.consume_back("f");
    return "sm_" + name.str();
  }
  if (name == "x86-64-v3")
    return "cpu";
  name.consume_front("amdgcn-amd-amdhsa--");
  for (StringRef feature : {":xnack+", ":xnack-", ":sramecc+", ":sramecc-"})
    if (name.consume_back(feature))
      return chipOf(name);
  return name.str();
}

Result<Target> lanewise::findTarget(std::string_view name) {
  std::string chip = chipOf(StringRef(name).trim().lower());
  std::vector<std::string> names;
  for (const Target &target : allTargets()) {
    if (chip == target.name)
      return target;
    names.emplace_back(target.name);
  }
  return unknownChoice("target", name, names);
}
