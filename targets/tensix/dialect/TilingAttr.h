// A kernel's tiling, to and from its attribute.

#ifndef LANEWISE_TARGETS_TENSIX_DIALECT_TILINGATTR_H
#define LANEWISE_TARGETS_TENSIX_DIALECT_TILINGATTR_H

#include "lanewise/ir/Dialect.h"
#include "targets/tensix/Tiling.h"

namespace lanewise::tensix {

inline constexpr llvm::StringLiteral kTilingAttrName = "sfpu.tiling";

void setTiling(lw::KernelOp kernel, const Tiling &tiling);

/// Fails if the kernel has none, or if it names what is no part of a view.
Result<Tiling> getTiling(lw::KernelOp kernel);

/// Whether the body depends on where in a tile an element lies.
bool needsRows(lw::KernelOp kernel);

inline constexpr int kAnyWidth = -1;

/// How many columns a call must take at once, to have a whole head or group. 0
/// if that is free, and `kAnyWidth` for a row that no call could hold.
Result<int> findSpanColumns(lw::KernelOp kernel);

/// Whether the kernel's tiling suits its body.
Status validateTilingOf(lw::KernelOp kernel);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_DIALECT_TILINGATTR_H
