// The instructions that each sfpu op can be issued as.

#ifndef LANEWISE_TARGETS_TENSIX_CODEGEN_VARIANTS_H
#define LANEWISE_TARGETS_TENSIX_CODEGEN_VARIANTS_H

#include "targets/tensix/codegen/Graph.h"
#include "targets/tensix/dialect/Dialect.h"

namespace lanewise::tensix {

struct Encodings {
  /// What the variants read. A lookup's table follows these.
  llvm::SmallVector<mlir::Value> operands;
  Computation computation;
};

/// The registers that a lookup reads its table from, word by word.
inline constexpr std::array kTableRegisters = {0, 1, 2, 4, 5, 6};

/// Whether the op is issued only as a part of its users: a test, or a sum whose
/// SFPIADD can set their flags.
bool isAbsorbed(mlir::Operation *op);

/// `op` is an instruction that is not absorbed.
Encodings encodingsOf(mlir::Operation *op, Chip chip);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_CODEGEN_VARIANTS_H
