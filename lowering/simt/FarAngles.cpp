#include "lowering/simt/FarAngles.h"

#include "ir/FunctionFacts.h"
#include "lowering/recipes/Recipe.h"
#include "lowering/simt/Constraints.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

using Values = ThreadBuilder::Values;

/// It holds for NaN, which needs no reduction.
static Int isNear(ThreadBuilder &emit, Value x) {
  Value size = math::AbsFOp::create(emit, x);
  return emit.wrap(
      arith::CmpFOp::create(emit, arith::CmpFPredicate::ULE, size,
                            emit.floatLike(x, lw::largestNearAngle)));
}

/// Drops the first element, and puts `last` at the end.
static Value shiftIn(ThreadBuilder &emit, Value vector, Value last) {
  unsigned length = lengthOf(vector);
  return emit.shuffle(vector, emit.spread(last, length), length,
                      [](int index) { return index + 1; });
}

/// The rare side loops over the elements, so that it has one copy of the long
/// reduction and needs few registers. Each trip shifts the vectors, so that no
/// index is a variable.
Value simt::emitFarAngle(ThreadBuilder &emit, Value x, Value near,
                         bool isCosine) {
  unsigned length = lengthOf(x);
  x = emit.spread(x, length);
  near = emit.spread(near, length);
  auto reduceFirst = [&](Int, ValueRange vectors) {
    Value first = emit.extract(vectors[0], 0);
    recipes::RecipeBuilder e(emit, first.getType(),
                             recipes::MachineKind::Portable);
    Value far = recipes::reduceFarAngle(e, first, isCosine);
    Value angle = isNear(emit, first).select(emit.extract(vectors[1], 0), far);
    return Values{shiftIn(emit, vectors[0], first),
                  shiftIn(emit, vectors[1], angle)};
  };
  auto reduceEach = [&] {
    return Values{
        emit.loop(emit.constant(32, length), {x, near}, reduceFirst).back()};
  };
  Int allAreNear = emit.boolean(true);
  // A GPU's vector is a register for each element, and a CPU's is not.
  if (length > maxVectorColumns)
    allAreNear = emit.wrap(emit.call("llvm.vector.reduce.and", emit.getI1Type(),
                                     Value(isNear(emit, x))));
  else
    for (unsigned index : llvm::seq(length))
      allAreNear = allAreNear & isNear(emit, emit.extract(x, index));
  return emit
      .choose(
          allAreNear, [&] { return Values{near}; }, reduceEach,
          /*isUsuallyTrue=*/true)
      .front();
}
