// Forward-mode derivatives of a kernel's values with respect to one of them.
//
// Forward mode, because a select then picks between finished derivatives.
// Reverse mode would multiply the unused side, which may be infinite, by zero.

#ifndef LANEWISE_IR_TANGENTS_H
#define LANEWISE_IR_TANGENTS_H

#include "ir/FunctionFacts.h"

namespace lanewise::lw {

class Tangents {
public:
  /// Differentiates `ops`, which are in order of definition, with respect to
  /// `variable`, column by column: nothing passes through a reduction. New ops
  /// go to the builder's insertion point. `chained` gains the sums, products
  /// and masks by which the chain rule joins slopes.
  static mlir::FailureOr<Tangents>
  compute(mlir::ImplicitLocOpBuilder &builder,
          llvm::ArrayRef<mlir::Operation *> ops, mlir::Value variable,
          llvm::DenseSet<mlir::Value> &chained);

  /// The sum of weight * d(value) over `weighted`, as (value, weight) pairs.
  mlir::Value
  weightedSum(llvm::ArrayRef<std::pair<mlir::Value, mlir::Value>> weighted);

private:
  struct Term {
    /// Null stands for 1.
    mlir::Value factor;
    /// Where this is false the term is +0, whatever multiplies it. So what a
    /// select cuts off stays 0 under an infinite slope or weight. Null is true.
    mlir::Value mask;
  };
  /// Empty stands for 0.
  using Tangent = std::optional<Term>;

  Tangents(mlir::ImplicitLocOpBuilder &builder,
           llvm::DenseSet<mlir::Value> &chained)
      : builder(builder), chained(chained) {}

  template <typename Op, typename... Operands>
  mlir::Value chain(Operands... operands) {
    return *chained.insert(Op::create(builder, operands...)).first;
  }

  mlir::FailureOr<Tangent> differentiate(mlir::Operation *op);
  Tangent chainRule(mlir::Operation *op, const FunctionFacts &facts);
  Tangent differentiateSelect(mlir::arith::SelectOp select);
  Tangent of(mlir::Value value) const { return tangents.lookup(value); }

  mlir::Value constant(float value);
  mlir::Value invert(mlir::Value condition);
  mlir::Value factorOf(const Term &term);
  mlir::Value materialize(Tangent tangent);
  Tangent scale(Tangent tangent, mlir::Value by);
  Tangent negate(Tangent tangent);
  Tangent add(Tangent a, Tangent b);
  Tangent choose(mlir::Value condition, Tangent a, Tangent b);
  Tangent chooseByOrder(mlir::arith::CmpFPredicate firstIf, mlir::Value a,
                        mlir::Value b);
  Tangent nanIfUnordered(mlir::Value a, mlir::Value b, Tangent arriving,
                         Tangent tangent);

  mlir::ImplicitLocOpBuilder &builder;
  llvm::DenseSet<mlir::Value> &chained;
  llvm::DenseMap<mlir::Value, Tangent> tangents;
};

} // namespace lanewise::lw

#endif // LANEWISE_IR_TANGENTS_H
