#include "lowering/simt/Reducer.h"

#include "ir/FloatRange.h"
#include "lanewise/runtime/Schedule.h"
#include "lowering/simt/Dialect.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

using Values = ThreadBuilder::Values;

Value simt::combine(ThreadBuilder &emit, Combiner combiner, Value a, Value b) {
  if (getElementTypeOrSelf(a).isInteger())
    return emit.wrap(a).max(emit.wrap(b));
  if (combiner == Combiner::Add)
    return arith::AddFOp::create(emit, a, b);
  if (combiner == Combiner::Max)
    return arith::MaximumFOp::create(emit, a, b);
  return arith::MinimumFOp::create(emit, a, b);
}

Value simt::identityOf(ThreadBuilder &emit, Combiner combiner, Type type) {
  if (type.isInteger())
    return emit.constant(32, 0);
  constexpr float identities[] = {-0.0F, -infinity, infinity};
  return arith::ConstantOp::create(
      emit, emit.getF32FloatAttr(identities[static_cast<int>(combiner)]));
}

static Value slice(ThreadBuilder &emit, Value vector, int start,
                   unsigned length) {
  return emit.shuffle(vector, vector, length, [&](int i) { return start + i; });
}

static Value foldTo(ThreadBuilder &emit, Combiner combiner, Value partials,
                    unsigned length) {
  for (unsigned half = lengthOf(partials) / 2; half >= length; half /= 2)
    partials = combine(emit, combiner, slice(emit, partials, 0, half),
                       slice(emit, partials, half, half));
  return partials;
}

Value simt::overVector(ThreadBuilder &emit, Combiner combiner, Value partials) {
  return emit.extract(foldTo(emit, combiner, partials, 1), 0);
}

Values simt::overThreads(ThreadBuilder &emit, ArrayRef<Combiner> combiners,
                         ValueRange partials, Int threads, unsigned mostThreads,
                         Int turn) {
  if (mostThreads == 1)
    return partials;
  auto kinds = llvm::map_to_vector(combiners, [&](Combiner each) -> Attribute {
    return emit.getStringAttr(nameOf(each));
  });
  return ReduceOp::create(emit, partials.getTypes(), emit.getArrayAttr(kinds),
                          partials, threads, mostThreads,
                          mostThreads > waveThreads ? Value(turn) : Value())
      .getResults();
}

Value simt::fillPastEnd(ThreadBuilder &emit, Int count, Value vector,
                        Value filler) {
  unsigned length = lengthOf(vector);
  return emit.countUp(length).isSignedBelow(count).select(
      vector, emit.spread(filler, length));
}

/// The bits of magnitudes are in their order, with NaN last. So the largest
/// takes one integer instruction, which no float instruction of AMD's does.
static bool isLargestMagnitude(lw::ReduceOp op) {
  return op.getCombiner() == Combiner::Max &&
         op.getOperand().getDefiningOp<math::AbsFOp>();
}

SmallVector<Value, 2> simt::sourcesOf(lw::ReduceOp op) {
  Value operand = op.getOperand();
  bool isProduct = op.getCombiner() == Combiner::Add && operand.hasOneUse() &&
                   operand.getDefiningOp<arith::MulFOp>();
  if (isProduct || isLargestMagnitude(op))
    return operand.getDefiningOp()->getOperands();
  return {operand};
}

OpList simt::findSources(ArrayRef<lw::ReduceOp> reductions) {
  OpList sources;
  for (lw::ReduceOp op : reductions)
    for (Value source : sourcesOf(op))
      sources.push_back(source.getDefiningOp());
  return sources;
}

Reducer::Reducer(const Thread &thread, lw::ReduceOp op)
    : emit(thread.emit), combiner(op.getCombiner()) {
  bool isSerial = thread.schedule.isSerial();
  if (isLargestMagnitude(op))
    key = Key::Magnitude;
  else if (isSerial && combiner != Combiner::Add)
    key = Key::Rank;
  // One register of AVX-512 holds 8 carried sums, or 16 keys.
  if (isSerial)
    lanes = std::min(thread.schedule.vectorColumns, key == Key::None ? 8u : 16);
}

Value Reducer::inLanes(Value scalar) const {
  return lanes ? emit.spread(scalar, lanes) : scalar;
}

Value Reducer::scalarIdentity() const {
  return identityOf(emit, combiner,
                    key == Key::None ? Type(emit.getF32Type())
                                     : emit.getI32Type());
}

/// Puts a float's bits in its order as a signed number, and back again.
static Int flipNegative(Int bits) {
  return bits ^ (bits.apply<arith::ShRSIOp>(31) & INT32_MAX);
}

/// What `flipNegative` makes of -infinity. Only NaNs lie below.
static constexpr uint32_t lowestRank = 0x807fffff;

Value Reducer::toKey(Value floats) const {
  Int bits = emit.reinterpret(floats, emit.getI32Type());
  if (key == Key::Magnitude)
    return bits & INT32_MAX;
  return (combiner == Combiner::Max
              ? flipNegative(bits) - lowestRank
              : bits.like(~lowestRank) - flipNegative(bits));
}

/// Chains of multiply-adds, which leave `length` sums.
static Value multiplyPairs(ThreadBuilder &emit, Value a, Value b,
                           unsigned length) {
  Value sums = arith::MulFOp::create(emit, slice(emit, a, 0, length),
                                     slice(emit, b, 0, length));
  for (unsigned start = length; start < lengthOf(a); start += length)
    sums = math::FmaOp::create(emit, slice(emit, a, start, length),
                               slice(emit, b, start, length), sums);
  return sums;
}

Value Reducer::enter(Values sources, Int count) const {
  Value terms = key == Key::None ? sources.front() : toKey(sources.front());
  if (count)
    terms = fillPastEnd(emit, count, terms, scalarIdentity());
  if (sources.size() > 1) {
    Value second = sources.back();
    if (count)
      second = fillPastEnd(emit, count, second, emit.floatLike(second, 1));
    // A chain has up to four steps. There are at least two chains, since some
    // GPUs do two at once, and a CPU's fill a register.
    unsigned length = lengthOf(terms);
    terms =
        multiplyPairs(emit, terms, second,
                      std::max(std::min(length, lanes ? 16u : 2), length / 4));
  }
  return lanes ? foldTo(emit, combiner, terms, lanes)
               : overVector(emit, combiner, terms);
}

Value Reducer::leave(Value total) const {
  total = lanes ? foldTo(emit, combiner, total, 1) : emit.assemble(total);
  if (key == Key::Rank) {
    Int rank = emit.wrap(total);
    total =
        flipNegative(combiner == Combiner::Max ? rank + lowestRank
                                               : rank.like(~lowestRank) - rank);
  }
  return emit.reinterpret(total, emit.getF32Type());
}

Value Reducer::toCarried(Value partial) const {
  if (combiner != Combiner::Add)
    return partial;
  return emit.createOrFold<arith::ExtFOp>(
      withElement(partial.getType(), emit.getF64Type()), partial);
}

Value Reducer::fromCarried(Value carried) const {
  if (combiner != Combiner::Add)
    return carried;
  return arith::TruncFOp::create(
      emit, withElement(carried.getType(), emit.getF32Type()), carried);
}
