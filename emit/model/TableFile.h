// A RoPE kernel's tables, as a safetensors file in its target's layout.

#ifndef LANEWISE_EMIT_MODEL_TABLEFILE_H
#define LANEWISE_EMIT_MODEL_TABLEFILE_H

#include "lanewise/builders/rope/RopeTable.h"
#include "lanewise/emit/Compile.h"

namespace lanewise {

/// `kernel` is the library's RoPE. Gives `cos` and `sin` for Tensix and for
/// cos_sin=tensors, and otherwise `table`.
Result<TensorMap> buildKernelTables(const CompiledKernel &kernel,
                                    const RopePositions &positions);
/// The same, as a file.
Result<std::string> printRopeTables(const CompiledKernel &kernel,
                                    const RopePositions &positions);

/// Reads the value of --positions.
Result<int64_t> parsePositionCount(std::string_view text);

/// The bytes of that file for each position.
int64_t ropeTableRowBytes(const CompiledKernel &kernel,
                          const RopeConfig &config);

} // namespace lanewise

#endif // LANEWISE_EMIT_MODEL_TABLEFILE_H
