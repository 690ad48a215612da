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

Value simt::overVector(ThreadBuilder &emit, Combiner combiner, Value partials) {
  for (unsigned half = lengthOf(partials) / 2; half > 0; half /= 2)
    partials = combine(emit, combiner, slice(emit, partials, 0, half),
                       slice(emit, partials, half, half));
  return emit.extract(partials, 0);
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
  Value places = arith::ConstantOp::create(
      emit, emit.getI32VectorAttr(llvm::to_vector(llvm::seq<int32_t>(length))));
  return emit.wrap(places).isSignedBelow(count).select(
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

Reducer::Reducer(ThreadBuilder &emit, lw::ReduceOp op)
    : emit(emit), combiner(op.getCombiner()),
      comparesBits(isLargestMagnitude(op)) {}

Value Reducer::identity() const {
  return identityOf(emit, combiner,
                    comparesBits ? Type(emit.getI32Type()) : emit.getF32Type());
}

/// Chains of up to four multiply-adds. There are at least two, since some chips
/// do two at once.
static Value multiplyPairs(ThreadBuilder &emit, Value a, Value b) {
  unsigned length = lengthOf(a),
           pair = std::max(std::min(length, 2u), length / 4);
  Value sums = arith::MulFOp::create(emit, slice(emit, a, 0, pair),
                                     slice(emit, b, 0, pair));
  for (unsigned start = pair; start < length; start += pair)
    sums = math::FmaOp::create(emit, slice(emit, a, start, pair),
                               slice(emit, b, start, pair), sums);
  return sums;
}

Value Reducer::enter(Values sources, Int count) const {
  Value &first = sources.front();
  if (comparesBits)
    first = emit.reinterpret(first, emit.getI32Type()) & INT32_MAX;
  if (count)
    first = fillPastEnd(emit, count, first, identity());
  if (sources.size() == 1)
    return overVector(emit, combiner, first);
  Value second = sources.back();
  if (count)
    second = fillPastEnd(emit, count, second, emit.floatLike(second, 1));
  return overVector(emit, combiner, multiplyPairs(emit, first, second));
}

Value Reducer::leave(Value total) const {
  return emit.reinterpret(emit.assemble(total), emit.getF32Type());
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
