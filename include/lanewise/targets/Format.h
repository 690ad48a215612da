// The forms that a kernel can be emitted in.

#ifndef LANEWISE_TARGETS_FORMAT_H
#define LANEWISE_TARGETS_FORMAT_H

#include "lanewise/support/Status.h"

#include <vector>

namespace lanewise {

enum class Format {
  /// The kernel as built. It needs no target.
  Ir,
  /// The IR once the target's recipes have expanded its functions.
  Lowered,
  Llvm,
  Asm,
  Object,
  Hsaco,
  Ptx,
  Header,
  Words,
  Manifest,
  /// A Python file that runs an SFPU kernel on ttnn's tensors.
  Ttnn,
  /// The body alone, as an inline function of HIP, CUDA or SFPI C++.
  Source,
};

/// The spellings of all formats, in order.
const std::vector<std::string> &namesOf(Format);
const std::string &nameOf(Format format);

/// The error names the valid choices.
Result<Format> parseFormat(std::string_view name);

} // namespace lanewise

#endif // LANEWISE_TARGETS_FORMAT_H
