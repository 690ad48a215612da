#include "ir/Levels.h"

#include <numeric>

using namespace mlir;
using namespace lanewise;
using namespace lanewise::lw;

int64_t lw::levelOf(const View &view) {
  if (view.summed)
    return 1;
  switch (view.indexing) {
  case Indexing::Group:
    return view.groupSize;
  case Indexing::Row:
  case Indexing::Single:
    return Levels::wholeRow;
  default:
    return 1;
  }
}

Levels::Levels(KernelOp kernel) {
  for (Operation &op : *kernel.getBody())
    visit(&op);
}

void Levels::visit(Operation *op) {
  int64_t level = wholeRow;
  for (Value operand : op->getOperands())
    level = std::gcd(level, of(operand));
  if (auto load = dyn_cast<LoadOp>(op))
    level = levelOf(load.getView());
  else if (auto reduce = dyn_cast<ReduceOp>(op))
    level = reduce.getScope().columns;
  else if (isa<RandomOp, ColumnOp, CoversOp>(op))
    level = 1;
  for (Value result : op->getResults())
    levels[result] = level;
}

SmallVector<int64_t, 2> lw::findSharedLevels(KernelOp kernel) {
  SmallVector<int64_t, 2> shared;
  for (ReduceOp reduce : kernel.getOps<ReduceOp>())
    shared.push_back(reduce.getScope().columns);
  for (ViewAttr attribute : kernel.getViews().getAsRange<ViewAttr>()) {
    const View &view = attribute.getValue();
    if (view.groupSize > 0 || (view.isWritten() && levelOf(view) != 1))
      shared.push_back(levelOf(view));
  }
  llvm::sort(shared, [](uint64_t a, uint64_t b) { return a - 1 < b - 1; });
  shared.erase(llvm::unique(shared), shared.end());
  return shared;
}
