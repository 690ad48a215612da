// Copies a kernel's scalar body onto vectors of columns.

#ifndef LANEWISE_LOWERING_SIMT_BODY_H
#define LANEWISE_LOWERING_SIMT_BODY_H

#include "lowering/simt/Views.h"

#include <map>

namespace lanewise::simt {

/// The body, for one piece. A value that the whole launch shares stays a
/// scalar, one that the piece's columns share is a vector of one element, and
/// either is spread where it meets a longer one.
class PieceBody {
public:
  PieceBody(const Thread &thread, const Batch &batch, unsigned index)
      : thread(thread), emit(thread.emit), batch(batch), index(index),
        values(thread.uniforms) {}

  /// For the values of loads, reductions and `lw.covers`.
  void bind(mlir::Value original, mlir::Value value) {
    values.map(original, value);
  }
  mlir::Value lookUp(mlir::Value original) const {
    return values.lookupOrNull(original);
  }

  /// Emits any other op, whose operands are known.
  void compute(mlir::Operation *op);

  /// By the index of each written view.
  std::map<unsigned, llvm::SmallVector<StoredPart, 2>> getStoredParts() const;

private:
  mlir::Value getVectorOperand(mlir::Operation *op);
  mlir::Value lower(mlir::Operation *op);
  mlir::Value cloneElementwise(mlir::Operation *op);

  const Thread &thread;
  ThreadBuilder &emit;
  const Batch &batch;
  unsigned index;
  mlir::IRMapping values;
};

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_BODY_H
