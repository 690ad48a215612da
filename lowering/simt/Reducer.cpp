#include "lowering/simt/Reducer.h"

#include "ir/FloatRange.h"
#include "lowering/simt/Dialect.h"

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

Value Reducer::combine(Value a, Value b) const {
  if (comparesBits)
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
  auto castTo = [&](Type type, Value value) {
    return emit.createOrFold<arith::BitcastOp>(type, value);
  };
  unsigned step = 0;
  for (; 1u << step < std::min(mostThreads, waveThreads); ++step) {
    Value other = ExchangeOp::create(emit, castTo(emit.getI32Type(), partial),
                                     1u << step);
    partial = threadsLog2.like(step)
                  .isBelow(threadsLog2)
                  .select(combine(partial, castTo(partial.getType(), other)),
                          partial);
  }
  if (mostThreads <= waveThreads)
    return partial;
  using Values = ThreadBuilder::Values;
  return emit.choose(
      threadsLog2.like(step).isBelow(threadsLog2),
      [&] { return Values{overWaves(partial, threadsLog2, mostThreads)}; },
      [&] { return Values{partial}; })[0];
}

/// Each wave leaves its result in shared memory, and then combines its team's.
Value Reducer::overWaves(Value partial, Int threadsLog2,
                         unsigned mostThreads) const {
  constexpr unsigned size = 4;
  unsigned mostWaves = mostThreads / waveThreads;
  Value shared = emit.allocateShared(mostWaves);
  Int id = emit.wrap(ThreadIdOp::create(emit));
  emit.when((id % waveThreads).isZero(), [&] {
    emit.store(partial, emit.advance(shared, id / waveThreads * size), size);
  });
  BarrierOp::create(emit);
  Int wavesLog2 = threadsLog2 - llvm::Log2_32(waveThreads);
  Int wave =
      (id >> threadsLog2 << wavesLog2) + (id & ((id.like(1) << wavesLog2) - 1));
  return overThreads(
      emit.load(partial.getType(), emit.advance(shared, wave * size), size),
      wavesLog2, mostWaves);
}
