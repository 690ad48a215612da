// Keeps from MLIR's parser the text that would crash or stall it.

#ifndef LANEWISE_IR_TEXTLIMITS_H
#define LANEWISE_IR_TEXTLIMITS_H

#include "lanewise/support/Status.h"

namespace lanewise {

/// The parser recurses on brackets and on affine operators, takes quadratic
/// time on long tokens, and allocates what a number asks for. Aliases hide
/// depth and size from it, but not from whoever walks the result. The error is
/// led by the file name and line.
Status checkTextLimits(std::string_view text, std::string_view fileName);

} // namespace lanewise

#endif // LANEWISE_IR_TEXTLIMITS_H
