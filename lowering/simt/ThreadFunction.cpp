#include "lowering/simt/ThreadFunction.h"

#include "ir/PostOrder.h"
#include "lowering/simt/ThreadBuilder.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Dominance.h"

using namespace mlir;
using namespace lanewise::simt;

void lanewise::simt::orderByDataflow(Operation *function) {
  OpList roots, dead;
  // Of a ThreadBuilder's intrinsics, only those without a result have effects.
  for (Operation &op : function->getRegion(0).getOps())
    if (op.hasTrait<OpTrait::IsTerminator>() ||
        (isa<LLVM::CallIntrinsicOp>(op) ? op.getNumResults() == 0
                                        : !isMemoryEffectFree(&op)))
      roots.push_back(&op);
  OpList order = postOrder(roots);
  DenseSet<Operation *> live(order.begin(), order.end());
  for (Operation &op : function->getRegion(0).getOps())
    if (!live.contains(&op))
      dead.push_back(&op);
  for (Operation *op : dead)
    op->dropAllReferences();
  for (Operation *op : dead)
    op->erase();
  for (Operation *op : order)
    if (!op->hasTrait<OpTrait::IsTerminator>())
      op->moveBefore(op->getBlock()->getTerminator());
}

void lanewise::simt::callBeforeAccesses(Operation *function,
                                        StringRef intrinsic) {
  auto findAccess = [](Block &block) {
    return llvm::find_if(block, llvm::IsaPred<LLVM::LoadOp, LLVM::StoreOp>);
  };
  DominanceInfo dominance;
  Block *common = nullptr;
  for (Block &block : function->getRegion(0))
    if (findAccess(block) != block.end())
      common = common ? dominance.findNearestCommonDominator(common, &block)
                      : &block;
  if (!common)
    return;
  auto access = findAccess(*common);
  ThreadBuilder(access == common->end() ? common->getTerminator() : &*access)
      .perform(intrinsic);
}

void lanewise::simt::markAsKernel(
    Operation *function, KernelConvention convention,
    ArrayRef<std::pair<std::string, std::string>> attributes) {
  auto kernel = cast<LLVM::LLVMFuncOp>(function);
  kernel.setCConv(convention == KernelConvention::Amdgpu
                      ? LLVM::CConv::AMDGPU_KERNEL
                      : LLVM::CConv::PTX_Kernel);
  Builder builder(function);
  SmallVector<Attribute> entries;
  for (const auto &[key, value] : attributes)
    entries.push_back(builder.getStrArrayAttr({key, value}));
  kernel.setPassthroughAttr(builder.getArrayAttr(entries));
}
