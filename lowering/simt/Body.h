// Copies a kernel's scalar body onto vectors of columns.

#ifndef LANEWISE_LOWERING_SIMT_BODY_H
#define LANEWISE_LOWERING_SIMT_BODY_H

#include "lowering/simt/Conversions.h"
#include "lowering/simt/Thread.h"

#include <map>

namespace lanewise::simt {

struct StoredPart {
  mlir::Value value;
  Rounding rounding = Rounding::Nearest;
};

/// The body, for one piece of one head. A value that the whole launch shares
/// stays a scalar, one that the piece's columns share is a vector of one
/// element, and either is spread where it meets a longer one.
class PieceBody {
public:
  PieceBody(const Thread &thread, unsigned piece, unsigned head)
      : piece(piece), head(head), thread(thread), emit(thread.emit),
        values(thread.uniforms) {}

  /// For the values of loads, reductions, draws, `lw.column` and `lw.covers`.
  /// Null forgets a value.
  void bind(mlir::Value original, mlir::Value value) {
    values.map(original, value);
  }
  mlir::Value lookUp(mlir::Value original) const {
    return values.lookupOrNull(original);
  }

  /// Emits any other op, whose operands are known.
  void compute(mlir::Operation *op);

  /// By the index of each view that `stores` write, unless it is a sum.
  std::map<unsigned, llvm::SmallVector<StoredPart, 2>>
  getStoredParts(llvm::ArrayRef<mlir::Operation *> stores) const;

  /// Which of the thread's pieces and heads it is for.
  unsigned piece, head;

private:
  mlir::Value getVectorOperand(mlir::Operation *op);
  mlir::Value lower(mlir::Operation *op);
  mlir::Value cloneElementwise(mlir::Operation *op);

  const Thread &thread;
  ThreadBuilder &emit;
  mlir::IRMapping values;
};

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_BODY_H
