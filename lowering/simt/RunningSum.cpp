#include "lowering/simt/RunningSum.h"

#include "lowering/simt/Dialect.h"

#include <cfloat>
#include <numbers>

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

namespace {
class RunningSumBase : public RunningSum {
public:
  RunningSumBase(const Thread &thread, Int isOnlyRound)
      : thread(thread), emit(thread.emit), isOnlyRound(isOnlyRound) {}

protected:
  Value single(float number) const {
    return arith::ConstantOp::create(emit, emit.getF32FloatAttr(number));
  }
  Value widen(Value x) const {
    return emit.createOrFold<arith::ExtFOp>(emit.getF64Type(), x);
  }
  Value narrow(Value x) const {
    return arith::TruncFOp::create(emit, emit.getF32Type(), x);
  }
  Value toFloat(Int count) const {
    return emit.createOrFold<arith::UIToFPOp>(emit.getF32Type(), count);
  }
  Value add(Value a, Value b) const {
    return arith::AddFOp::create(emit, a, b);
  }
  Value sub(Value a, Value b) const {
    return arith::SubFOp::create(emit, a, b);
  }
  Value mul(Value a, Value b) const {
    return arith::MulFOp::create(emit, a, b);
  }
  Value native(NativeFunction function, Value x) const {
    return emit.extract(NativeOp::create(emit, function, emit.assemble(x)), 0);
  }

  const Thread &thread;
  ThreadBuilder &emit;
  Int isOnlyRound;
};

/// The sum of exp(v - max v). It carries the sum, and a bound on the values so
/// far that stands in for their maximum.
class SumOfExponentials : public RunningSumBase {
public:
  using RunningSumBase::RunningSumBase;

  Values start() const override {
    return {widen(single(-0.0F)), single(-FLT_MAX)};
  }

  /// The bound rises by at least 1. So each rescaling shrinks the errors of the
  /// earlier ones, and they cannot pile up along a row of rising values.
  Value enter(Values &carried, Value seen, ArrayRef<Piece>) const override {
    Int exceeds = emit.wrap(arith::CmpFOp::create(
        emit, arith::CmpFPredicate::OGT, seen, carried[1]));
    Value bound = isOnlyRound.select(
        seen, exceeds.select(add(seen, single(1)), carried[1]));
    carried = {rescale(carried, bound), bound};
    return bound;
  }

  Value finish(ValueRange carried, Value leader) const override {
    return narrow(rescale(carried, leader));
  }

private:
  Value rescale(ValueRange carried, Value to) const {
    Value exponent =
        mul(sub(carried[1], to), single(std::numbers::log2e_v<float>));
    return mul(carried[0], widen(native(NativeFunction::Exp2, exponent)));
  }
};

/// The sum of (v - mean v)^2. A round of n columns takes its own mean m, which
/// leaves out n (m - mean)^2. So it also carries the sums of n, n m and n m^2.
class SumOfSquares : public RunningSumBase {
public:
  using RunningSumBase::RunningSumBase;

  Values start() const override { return Values(4, widen(single(-0.0F))); }

  Value enter(Values &carried, Value seen,
              ArrayRef<Piece> pieces) const override {
    Int count = emit.constant(32, 0);
    Int whole = count.like(thread.schedule.vectorColumns);
    for (const Piece &piece : pieces)
      count = count + piece.isPresent.select(
                          piece.count ? piece.count.signedMin(whole) : whole,
                          count.like(0));
    Value mean = mul(seen, native(NativeFunction::Rcp, toFloat(count.max(1))));
    Value term = widen(toFloat(count));
    for (Value &moment : llvm::drop_begin(carried)) {
      moment = add(moment, term);
      term = mul(term, widen(mean));
    }
    return isOnlyRound.select(seen, mul(mean, toFloat(thread.width)));
  }

  Value finish(ValueRange carried, Value leader) const override {
    Value mean = arith::DivFOp::create(emit, widen(leader),
                                       widen(toFloat(thread.width)));
    Value cross = sub(mul(carried[1], mean), add(carried[2], carried[2]));
    Value leftOut = arith::MaximumFOp::create(
        emit, narrow(add(carried[3], mul(cross, mean))), single(0));
    return add(narrow(carried[0]), isOnlyRound.select(single(-0.0F), leftOut));
  }
};
} // namespace

std::unique_ptr<RunningSum>
RunningSum::create(const Thread &thread, lw::ReduceOp leader, Int isOnlyRound) {
  if (leader.getCombiner() == Combiner::Max)
    return std::make_unique<SumOfExponentials>(thread, isOnlyRound);
  return std::make_unique<SumOfSquares>(thread, isOnlyRound);
}
