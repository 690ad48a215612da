// Lets a hash table find the ops that compute one value.

#ifndef LANEWISE_IR_SAMECOMPUTATION_H
#define LANEWISE_IR_SAMECOMPUTATION_H

#include "mlir/IR/Operation.h"

namespace lanewise::lw {

/// Equal names, attributes, types and operands. Upstream's equivalence also
/// matches x*y with y*x, and would keep whichever was built first.
struct SameComputation : llvm::DenseMapInfo<mlir::Operation *> {
  static unsigned getHashValue(mlir::Operation *op) {
    return llvm::hash_combine(op->getName(), op->hashProperties(),
                              llvm::hash_combine_range(op->getOperands()));
  }
  static bool isEqual(mlir::Operation *a, mlir::Operation *b) {
    if (a == b || !isOperation(a) || !isOperation(b))
      return a == b;
    return a->getName() == b->getName() &&
           llvm::equal(a->getOperands(), b->getOperands()) &&
           llvm::equal(a->getResultTypes(), b->getResultTypes()) &&
           a->getRawDictionaryAttrs() == b->getRawDictionaryAttrs() &&
           a->getName().compareOpProperties(a->getPropertiesStorage(),
                                            b->getPropertiesStorage());
  }
  static bool isOperation(mlir::Operation *op) {
    return op != getEmptyKey() && op != getTombstoneKey();
  }
};

} // namespace lanewise::lw

#endif // LANEWISE_IR_SAMECOMPUTATION_H
