#include "lowering/recipes/Rounding.h"

using namespace mlir;

namespace lanewise::recipes {

/// Whether a NaN in `x` is still one in the high half, after an addition to the
/// low half.
static bool hasSturdyNaNs(RecipeBuilder &e, Value x) {
  return e.rangeOf(x).nan <= (e.machine() == MachineKind::Wormhole
                                  ? NaNKind::Moved
                                  : NaNKind::Clean);
}

bool mayLoseNaNs(lw::KernelOp kernel) {
  return kernel.getAssumeFinite() &&
         llvm::none_of(kernel.getOps(),
                       llvm::IsaPred<math::SinOp, math::CosOp>);
}

/// Whether `op` must keep a NaN in `x`.
static bool mustKeepNaN(RecipeBuilder &e, Operation *op, Value x) {
  return e.rangeOf(x).mayBeNaN() &&
         !mayLoseNaNs(op->getParentOfType<lw::KernelOp>());
}

static void markCleanNaNs(RecipeBuilder &e, Operation *op) {
  if (hasSturdyNaNs(e, op->getOperand(0)))
    op->setOperand(0, e.apply<lw::CleanNaNOp>(op->getOperand(0)));
}

Value expandRound(RecipeBuilder &e, lw::RoundOp round) {
  if (!e.onSfpu()) {
    markCleanNaNs(e, round);
    return {};
  }
  Value x = round.getOperand();
  Value isOdd = e.onBits<arith::AndIOp>(e.onBits<arith::ShRUIOp>(x, 16U), 1U);
  Value sum =
      e.onBits<arith::AddIOp>(e.onBits<arith::AddIOp>(isOdd, 0x7fffU), x);
  Value y = e.value(e.onBits<arith::AndIOp>(sum, 0xffff0000U));
  return mustKeepNaN(e, round, x) && !hasSturdyNaNs(e, x) ? e.keepNaN(x, y) : y;
}

double gainOf(Ending ending) {
  if (ending == Ending::Round)
    return 1;
  if (ending == Ending::Leak)
    return truncationGain * 256 / 255;
  return ending == Ending::Truncate ? truncationGain : awayGain;
}

/// Whether the value is a choice, or one correctly rounded op. It is then
/// rounded to nearest, although a gain would be cheaper.
static bool isSingleStep(const RecipeBuilder &e, Value value) {
  Operation *op = value.getDefiningOp();
  return isa<arith::SelectOp>(op) ||
         llvm::none_of(op->getOperands(), [&](Value operand) {
           return isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, math::FmaOp>(
                      operand.getDefiningOp()) &&
                  !e.isUniform(operand);
         });
}

static Value roundAway(RecipeBuilder &e, Value x) {
  return e.value(e.onBits<arith::AddIOp>(x, 0xffffU));
}

/// What the SFPU's truncating store must be given in order to store `x`.
static Value roundForSfpu(RecipeBuilder &e, lw::StoreOp store, Ending ending) {
  Value x = store.getValue();
  bool isFragile = mustKeepNaN(e, store, x) && !hasSturdyNaNs(e, x);
  if (ending == Ending::Truncate && e.onWormhole())
    return x;
  if (ending == Ending::Leak)
    return e.mul(x, 255.0F / 256);
  if (ending >= Ending::Away)
    return roundAway(e, ending == Ending::Away || !isFragile ? x
                                                             : e.normalised(x));
  bool isRounded = ending == Ending::Truncate || e.rangeOf(x).fitsBf16;
  if (!mustKeepNaN(e, store, x))
    return isRounded ? x : e.apply<lw::RoundAwayOp>(x);
  if (!isFragile)
    return isRounded ? x : e.value(e.onBits<arith::AddIOp>(x, 0x8000U));
  if (!isRounded && e.onWormhole() && !isSingleStep(e, x))
    return roundAway(e, e.normalised(e.mul(x, float(awayGain))));
  return e.keepNaN(x, isRounded ? x : e.apply<lw::RoundAwayOp>(x));
}

bool needsRounding(const RecipeBuilder &e, lw::StoreOp store) {
  bool isRoundedLater =
      e.onSfpu() &&
      (store.getView().summed ||
       store->getParentOfType<lw::KernelOp>().getOptions().dstMode ==
           DstChoice::FP32);
  return store.getView().type == ElementType::BF16 && !store.getTruncate() &&
         !isRoundedLater;
}

void prepareStore(RecipeBuilder &e, lw::StoreOp store, Ending ending) {
  if (!needsRounding(e, store))
    return;
  Value x = store.getValue();
  bool isExact = e.rangeOf(x).fitsBf16;
  if (e.onSfpu()) {
    store.getValueMutable().assign(roundForSfpu(e, store, ending));
    store.setTruncate(true);
  } else if (auto round = x.getDefiningOp<lw::RoundOp>()) {
    // The store rounds in the same way, and packs two values as it does.
    store.getValueMutable().assign(round.getOperand());
  } else if (isExact && hasSturdyNaNs(e, x)) {
    store.setTruncate(true);
  } else {
    markCleanNaNs(e, store);
  }
}

} // namespace lanewise::recipes
