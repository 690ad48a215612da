// The patterns are the derivatives in ir/FunctionFacts.cpp themselves, built on
// a block argument, so the two cannot drift apart.
//
//   sigmoid(x) * sigmoid(-x) -> lw.slope sigmoid %x

#include "lowering/Slopes.h"

#include "ir/FunctionFacts.h"

using namespace mlir;
using namespace lanewise;

/// Binds `x` to what the pattern's block argument stands for.
static bool matches(Value pattern, Value value, Value &x) {
  Operation *wanted = pattern.getDefiningOp(), *op = value.getDefiningOp();
  if (!wanted)
    return !x || x == value ? bool(x = value) : false;
  if (wanted->getName() != op->getName())
    return false;
  if (auto constant = dyn_cast<arith::ConstantOp>(wanted))
    return constant.getValue() == cast<arith::ConstantOp>(op).getValue();
  return llvm::all_of_zip(wanted->getOperands(), op->getOperands(),
                          [&](Value inPattern, Value operand) {
                            return matches(inPattern, operand, x);
                          });
}

void lanewise::recogniseSlopes(lw::KernelOp kernel) {
  Block patterns;
  auto builder = ImplicitLocOpBuilder(kernel.getLoc(), kernel.getContext());
  builder.setInsertionPointToEnd(&patterns);
  lw::Symbolic argument = {
      &builder, patterns.addArgument(builder.getF32Type(), kernel.getLoc())};
  SmallVector<Value> slopes;
  for (uint32_t curve = 0; curve <= lw::getMaxEnumValForCurve(); ++curve)
    slopes.push_back(
        lw::factsOfCurve(lw::Curve(curve)).slopes.front()(argument).value);

  // From the end, since the slope of tanh holds that of the sigmoid.
  for (Operation *op : llvm::to_vector(
           llvm::make_pointer_range(llvm::reverse(*kernel.getBody())))) {
    for (auto [curve, pattern] : llvm::enumerate(slopes)) {
      if (Value x;
          op->getNumResults() == 1 && matches(pattern, op->getResult(0), x)) {
        builder.setInsertionPoint(op);
        op->replaceAllUsesWith(
            lw::SlopeOp::create(builder, op->getLoc(), lw::Curve(curve), x));
      }
    }
  }
}
