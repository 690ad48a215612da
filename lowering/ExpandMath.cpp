// The f32 recipes as patterns, for a host's own `math` ops outside any kernel.

#include "lanewise/lowering/Passes.h"
#include "lowering/recipes/Recipe.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "support/FloatEnvironment.h"

namespace lanewise {
#define GEN_PASS_DEF_EXPANDMATHPASS
#include "lanewise/lowering/Passes.h.inc"
} // namespace lanewise

using namespace mlir;
using namespace lanewise;
using namespace lanewise::recipes;

/// Copies the ops of `scratch` that `result` needs, operands first. That order
/// does not depend on the order in which they were built.
static Value copyLiveOps(OpBuilder &builder, Block &scratch, Value result) {
  IRMapping copies;
  auto isPending = [&](Value value) {
    return value.getParentBlock() == &scratch && !copies.contains(value);
  };
  SmallVector<Operation *> path = {result.getDefiningOp()};
  while (!path.empty()) {
    OperandRange operands = path.back()->getOperands();
    auto pending = llvm::find_if(operands, isPending);
    if (pending == operands.end())
      builder.clone(*path.pop_back_val(), copies);
    else
      path.push_back((*pending).getDefiningOp());
  }
  return copies.lookup(result);
}

/// What the op's fast-math flags promise of its operand.
static FloatRange promisedRange(arith::FastMathFlags flags) {
  float bound = bitEnumContainsAll(flags, arith::FastMathFlags::ninf)
                    ? largestFloat
                    : infinity;
  return {-bound, bound,
          bitEnumContainsAll(flags, arith::FastMathFlags::nnan) ? NaNKind::Never
                                                                : NaNKind::Any};
}

static LogicalResult expandInF32(Operation *op, arith::FastMathFlags flags,
                                 PatternRewriter &rewriter) {
  StandardFloats standardFloats;
  Value x = op->getOperand(0);
  Type type = x.getType(), f32 = rewriter.getF32Type();
  auto vector = dyn_cast<VectorType>(type);
  if (!isa<Float32Type, Float16Type, BFloat16Type>(
          vector ? vector.getElementType() : type))
    return rewriter.notifyMatchFailure(op, "not f32, f16 or bf16");
  Type wide = vector ? vector.clone(f32) : f32;

  Block scratch;
  auto builder = ImplicitLocOpBuilder(op->getLoc(), op->getContext());
  builder.setInsertionPointToEnd(&scratch);
  if (type != wide)
    x = arith::ExtFOp::create(builder, wide, x);
  RecipeBuilder e(builder, wide, MachineKind::Portable);
  e.assume(x, promisedRange(flags));
  Recipe recipe =
      chooseRecipe(op, MachineKind::Portable, Accuracy::Accurate, 0);
  Value y = applyRecipe(e, recipe, op, x);
  if (type != wide)
    y = arith::TruncFOp::create(builder, type, y);
  rewriter.replaceOp(op, copyLiveOps(rewriter, scratch, y));
  return success();
}

template <typename... Ops>
static void addPatterns(RewritePatternSet &patterns) {
  (patterns.add(+[](Ops op, PatternRewriter &rewriter) {
    return expandInF32(op, op.getFastmath(), rewriter);
  }),
   ...);
}

void lanewise::populateExpandMathPatterns(RewritePatternSet &patterns) {
  using namespace math;
  addPatterns<ExpOp, Exp2Op, ExpM1Op, LogOp, Log1pOp, TanhOp, ErfOp, ErfcOp,
              RsqrtOp>(patterns);
}

namespace {
struct ExpandMath : lanewise::impl::ExpandMathPassBase<ExpandMath> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    populateExpandMathPatterns(patterns);
    // The greedy driver would also fold, through the host's libm.
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};
} // namespace
