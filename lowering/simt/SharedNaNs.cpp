#include "lowering/simt/SharedNaNs.h"

#include "ir/layout/IndexMap.h"
#include "lowering/RangeAnalysis.h"
#include "lowering/simt/Dialect.h"

using namespace mlir;
using namespace lanewise;

template <typename Op>
static Op applyTo(Value value) {
  OpBuilder builder(value.getContext());
  builder.setInsertionPointAfterValue(value);
  return Op::create(builder, value.getLoc(), value);
}

void simt::mendSharedNaNs(lw::KernelOp kernel) {
  Layout layout = layoutOf(kernel.getSignature());
  RangeAnalysis ranges;
  SmallVector<lw::LoadOp> shared;
  for (Operation &op : kernel.getOps()) {
    ranges.visit(&op);
    auto load = dyn_cast<lw::LoadOp>(op);
    if (!load || load.getView().type != ElementType::F32 ||
        !ranges.rangeOf(load).mayBeNaN() ||
        layout.firstOf(load.getViewName()).has(Source::Head))
      continue;
    shared.push_back(load);
    ranges.assume(load, ranges.rangeOf(load).withNaN(NaNKind::Clean));
  }
  auto spared = llvm::filter_to_vector(
      kernel.getOps<lw::StoreOp>(), [&](lw::StoreOp store) {
        return store.getView().type == ElementType::BF16 &&
               !store.getTruncate() &&
               !store.getValue().getDefiningOp<lw::CleanNaNOp>() &&
               ranges.rangeOf(store.getValue()).nan <= NaNKind::Clean;
      });
  if (spared.empty())
    return;
  for (Value value : shared) {
    auto mend = applyTo<MendNaNOp>(value);
    value.replaceAllUsesExcept(mend, mend);
  }
  for (lw::StoreOp store : spared)
    store.getValueMutable().assign(applyTo<lw::CleanNaNOp>(store.getValue()));
}
