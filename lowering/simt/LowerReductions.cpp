#include "lowering/simt/LowerReductions.h"

#include "lanewise/runtime/Schedule.h"
#include "lowering/simt/Reducer.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

using Values = ThreadBuilder::Values;

/// Combines over as many of a wave's threads as the least power of two that is
/// at least `threads`.
static Values withinWave(ThreadBuilder &emit, ArrayRef<Combiner> combiners,
                         Values partials, Int threads, unsigned mostThreads) {
  auto castTo = [&](Type type, Value value) {
    return emit.createOrFold<arith::BitcastOp>(type, value);
  };
  for (unsigned distance = 1; distance < std::min(mostThreads, waveThreads);
       distance *= 2) {
    auto exchange = [&] {
      Values both;
      for (auto [combiner, own] : llvm::zip_equal(combiners, partials)) {
        Value other =
            ExchangeOp::create(emit, castTo(emit.getI32Type(), own), distance);
        both.push_back(
            combine(emit, combiner, own, castTo(own.getType(), other)));
      }
      return both;
    };
    partials = emit.choose(threads.like(distance).isBelow(threads), exchange,
                           [&] { return partials; });
  }
  return partials;
}

/// The team is the block. Each wave leaves its results in shared memory, and
/// then combines those of all waves.
static Values overWaves(ThreadBuilder &emit, ArrayRef<Combiner> combiners,
                        Values partials, ReduceOp op) {
  constexpr unsigned size = 4;
  unsigned mostWaves = llvm::bit_ceil(op.getMostThreads() / waveThreads);
  unsigned words = mostWaves * partials.size();
  Value shared = emit.allocateShared(op.getTurn() ? 2 * words : words);
  if (op.getTurn())
    shared =
        emit.advance(shared, (emit.wrap(op.getTurn()) & 1) * (words * size));
  auto locate = [&](size_t index, Int wave) {
    return emit.advance(emit.advance(shared, wave * size),
                        wave.like(index * mostWaves * size));
  };
  Int id = emit.wrap(ThreadIdOp::create(emit));
  emit.when((id % waveThreads).isZero(), [&] {
    for (auto [index, partial] : llvm::enumerate(partials))
      emit.store(partial, locate(index, id / waveThreads), size);
  });
  BarrierOp::create(emit);
  Int waves = emit.wrap(op.getThreads()) / waveThreads;
  Int wavesLog2 =
      emit.evaluate({Formula::Op::CeilLog2, {Formula::variable("waves", 0)}},
                    Value(waves), 32);
  Int wave = id & ((id.like(1) << wavesLog2) - 1);
  for (auto [index, partial] : llvm::enumerate(partials))
    partial = wave.isBelow(waves).select(
        emit.load(partial.getType(), locate(index, wave), size),
        identityOf(emit, combiners[index], partial.getType()));
  return withinWave(emit, combiners, partials, waves, mostWaves);
}

Values simt::lowerReduction(ReduceOp op) {
  ThreadBuilder emit(op);
  SmallVector<Combiner> combiners = op.listCombiners();
  Int threads = emit.wrap(op.getThreads());
  auto inWave = [&](Int count) {
    return withinWave(emit, combiners, op.getPartials(), count,
                      op.getMostThreads());
  };
  if (op.getMostThreads() <= waveThreads)
    return inWave(threads);
  return emit.choose(
      threads.like(waveThreads).isBelow(threads),
      [&] {
        return overWaves(emit, combiners, inWave(threads.like(waveThreads)),
                         op);
      },
      [&] { return inWave(threads); });
}
