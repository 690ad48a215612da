#include "lowering/simt/LowerReductions.h"

#include "lowering/simt/Reducer.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

static Value overThreads(ThreadBuilder &emit, Combiner combiner, Value partial,
                         Int threadsLog2, unsigned mostThreads);

/// Each wave leaves its result in shared memory, and then combines its team's.
static Value overWaves(ThreadBuilder &emit, Combiner combiner, Value partial,
                       Int threadsLog2, unsigned mostThreads) {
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
      emit, combiner,
      emit.load(partial.getType(), emit.advance(shared, wave * size), size),
      wavesLog2, mostWaves);
}

static Value overThreads(ThreadBuilder &emit, Combiner combiner, Value partial,
                         Int threadsLog2, unsigned mostThreads) {
  auto castTo = [&](Type type, Value value) {
    return emit.createOrFold<arith::BitcastOp>(type, value);
  };
  unsigned step = 0;
  for (; 1u << step < std::min(mostThreads, waveThreads); ++step) {
    Value other = ExchangeOp::create(emit, castTo(emit.getI32Type(), partial),
                                     1u << step);
    Value both =
        combine(emit, combiner, partial, castTo(partial.getType(), other));
    partial = threadsLog2.like(step).isBelow(threadsLog2).select(both, partial);
  }
  if (mostThreads <= waveThreads)
    return partial;
  using Values = ThreadBuilder::Values;
  return emit.choose(
      threadsLog2.like(step).isBelow(threadsLog2),
      [&] {
        return Values{
            overWaves(emit, combiner, partial, threadsLog2, mostThreads)};
      },
      [&] { return Values{partial}; })[0];
}

Value simt::lowerReduction(ReduceOp op) {
  ThreadBuilder emit(op);
  return overThreads(emit, static_cast<Combiner>(op.getCombiner()),
                     op.getOperand(), emit.wrap(op.getThreadsLog2()),
                     op.getMostThreads());
}
