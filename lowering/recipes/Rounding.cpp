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

/// Whether `op` must keep a NaN in `x`. A kernel that assumes finite inputs
/// does not pay for the NaNs that it makes itself.
static bool mustKeepNaN(RecipeBuilder &e, Operation *op, Value x) {
  return e.rangeOf(x).mayBeNaN() &&
         !op->getParentOfType<lw::KernelOp>().getAssumeFinite();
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

/// What the SFPU's truncating store must be given in order to store `x`.
static Value roundForSfpu(RecipeBuilder &e, lw::StoreOp store, bool isRounded) {
  Value x = store.getValue();
  if (!mustKeepNaN(e, store, x))
    return isRounded ? x : e.apply<lw::RoundAwayOp>(x);
  if (hasSturdyNaNs(e, x))
    return isRounded ? x : e.value(e.onBits<arith::AddIOp>(x, 0x8000U));
  return e.keepNaN(x, isRounded ? x : e.apply<lw::RoundAwayOp>(x));
}

bool needsRounding(const RecipeBuilder &e, lw::StoreOp store) {
  bool packerRounds =
      e.onSfpu() &&
      store->getParentOfType<lw::KernelOp>().getOptions().dstMode ==
          DstChoice::FP32;
  return store.getView().type == ElementType::BF16 && !store.getTruncate() &&
         !packerRounds;
}

void prepareStore(RecipeBuilder &e, lw::StoreOp store, bool hasGain) {
  if (!needsRounding(e, store))
    return;
  Value x = store.getValue();
  bool isExact = e.rangeOf(x).fitsBf16;
  if (e.onSfpu()) {
    store.getValueMutable().assign(roundForSfpu(e, store, isExact || hasGain));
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
