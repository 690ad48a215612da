// Finds over how many columns each value of a body stays the same.

#ifndef LANEWISE_IR_LEVELS_H
#define LANEWISE_IR_LEVELS_H

#include "lanewise/ir/Dialect.h"

namespace lanewise::lw {

/// A level is a number of columns: 1 for a value of each element, N for one of
/// each group of N, and `wholeRow` for one that a row or head shares. As 0 is a
/// multiple of every number, two levels combine into their greatest divisor.
class Levels {
public:
  static constexpr int64_t wholeRow = 0;

  explicit Levels(KernelOp kernel);

  /// Takes in an op that was added after those that it uses.
  void visit(mlir::Operation *op);
  int64_t of(mlir::Value value) const { return levels.lookup(value); }

private:
  llvm::DenseMap<mlir::Value, int64_t> levels;
};

/// The level of the values that are loaded from `view`, or stored to it.
int64_t levelOf(const View &view);

/// The levels at which a kernel's columns work together, finest first: those
/// of its reductions, of its views by group, and of the rows that it stores.
llvm::SmallVector<int64_t, 2> findSharedLevels(KernelOp kernel);

} // namespace lanewise::lw

#endif // LANEWISE_IR_LEVELS_H
