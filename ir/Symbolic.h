// Lets an expression for the body be written as it is on paper.

#ifndef LANEWISE_IR_SYMBOLIC_H
#define LANEWISE_IR_SYMBOLIC_H

#include "lanewise/ir/Dialect.h"

namespace lanewise::lw {

/// A value of the body, whose operators build ops. They nest freely, and may
/// repeat ops that the body has: canonical order merges and sorts them later.
struct Symbolic {
  Symbolic constant(double number) const {
    return {builder, mlir::arith::ConstantOp::create(
                         *builder, builder->getF32FloatAttr(number))};
  }

  mlir::ImplicitLocOpBuilder *builder;
  mlir::Value value;
};

template <typename Op, typename... Rest>
Symbolic call(Symbolic first, Rest... rest) {
  return {first.builder,
          Op::create(*first.builder, first.value, rest.value...)};
}

inline Symbolic compare(Symbolic a, mlir::arith::CmpFPredicate predicate,
                        double b) {
  return {a.builder, mlir::arith::CmpFOp::create(*a.builder, predicate, a.value,
                                                 a.constant(b).value)};
}

inline Symbolic operator-(Symbolic a) { return call<mlir::arith::NegFOp>(a); }
inline Symbolic operator+(Symbolic a, Symbolic b) {
  return call<mlir::arith::AddFOp>(a, b);
}
inline Symbolic operator*(Symbolic a, Symbolic b) {
  return call<mlir::arith::MulFOp>(a, b);
}
inline Symbolic operator+(double a, Symbolic b) { return b.constant(a) + b; }
inline Symbolic operator*(double a, Symbolic b) { return b.constant(a) * b; }

} // namespace lanewise::lw

#endif // LANEWISE_IR_SYMBOLIC_H
