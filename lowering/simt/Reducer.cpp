#include "lowering/simt/Reducer.h"

#include "ir/FloatRange.h"
#include "lowering/simt/Dialect.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

Reducer::Reducer(ThreadBuilder &emit, lw::ReduceOp op)
    : emit(emit), combiner(op.getCombiner()),
      comparesBits(combiner == Combiner::Max &&
                   op.getOperand().getDefiningOp<math::AbsFOp>()),
      operand(comparesBits ? op.getOperand().getDefiningOp()->getOperand(0)
                           : op.getOperand()) {}

Value Reducer::identity() const {
  if (comparesBits)
    return emit.constant(32, 0);
  constexpr float identities[] = {-0.0F, -infinity, infinity};
  return arith::ConstantOp::create(
      emit, emit.getF32FloatAttr(identities[static_cast<int>(combiner)]));
}

Value simt::combine(ThreadBuilder &emit, Combiner combiner, Value a, Value b) {
  if (getElementTypeOrSelf(a).isInteger())
    return emit.wrap(a).max(emit.wrap(b));
  if (combiner == Combiner::Add)
    return arith::AddFOp::create(emit, a, b);
  if (combiner == Combiner::Max)
    return arith::MaximumFOp::create(emit, a, b);
  return arith::MinimumFOp::create(emit, a, b);
}

Value Reducer::enter(Value values, unsigned length) const {
  values = emit.spread(values, length);
  return comparesBits ? emit.reinterpret(values, emit.getI32Type()) & INT32_MAX
                      : values;
}

Value Reducer::leave(Value total) const {
  return emit.reinterpret(emit.assemble(total), emit.getF32Type());
}

Value Reducer::overVector(Value partials) const {
  for (unsigned half = lengthOf(partials) / 2; half > 0; half /= 2) {
    auto from = [&](int start) {
      return emit.shuffle(partials, partials, half,
                          [&](int i) { return start + i; });
    };
    partials = combine(from(0), from(half));
  }
  return emit.extract(partials, 0);
}

Value Reducer::overThreads(Value partial, Int threadsLog2,
                           unsigned mostThreads) const {
  if (mostThreads == 1)
    return partial;
  return ReduceOp::create(emit, static_cast<Combination>(combiner), partial,
                          threadsLog2, mostThreads);
}

Value Reducer::toCarried(Value partial) const {
  if (combiner != Combiner::Add)
    return partial;
  return emit.createOrFold<arith::ExtFOp>(emit.getF64Type(), partial);
}

Value Reducer::fromCarried(Value carried) const {
  if (combiner != Combiner::Add)
    return carried;
  return arith::TruncFOp::create(emit, emit.getF32Type(), carried);
}
