// Kernels from MLIR text.

#ifndef LANEWISE_BUILDERS_MLIRINPUT_H
#define LANEWISE_BUILDERS_MLIRINPUT_H

#include "lanewise/builders/Kernel.h"

namespace lanewise {

/// `text` holds an lw.kernel, or a function of linalg. `keys` may
/// set the options that every kernel has. Among several functions, `name` also
/// says which one is meant.
Result<Kernel> readMlirKernel(std::string_view text, std::string_view fileName,
                              const KeyMap &keys = {});

} // namespace lanewise

#endif // LANEWISE_BUILDERS_MLIRINPUT_H
