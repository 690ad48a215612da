#include "lowering/simt/ThreadFunction.h"

#include "ir/PostOrder.h"
#include "lowering/simt/ThreadBuilder.h"
#include "mlir/Analysis/CFGLoopInfo.h"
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

static void hoistFrom(const CFGLoop &loop, Region &body) {
  Operation *before = loop.getLoopPredecessor()->getTerminator();
  auto isOutside = [&](Value value) {
    return !loop.contains(value.getParentBlock());
  };
  for (Block &block : body) {
    if (!loop.contains(&block))
      continue;
    for (Operation &op :
         llvm::make_early_inc_range(block.without_terminator())) {
      if (!isMemoryEffectFree(&op) ||
          !llvm::all_of(op.getOperands(), isOutside))
        continue;
      op.moveBefore(before);
      // A divisor may be 0 where the loop makes no trip.
      if (isa<arith::DivUIOp, arith::RemUIOp>(op) && !isSpeculatable(&op) &&
          !op.getOperand(1).getDefiningOp<arith::MaxUIOp>()) {
        ThreadBuilder emit(&op);
        op.setOperand(1, emit.wrap(op.getOperand(1)).max(1));
      }
    }
  }
}

void lanewise::simt::hoistFromLoops(Operation *function) {
  Region &body = function->getRegion(0);
  if (body.hasOneBlock())
    return;
  DominanceInfo dominance;
  CFGLoopInfo loops(dominance.getDomTree(&body));
  auto outermostFirst = loops.getLoopsInPreorder();
  for (CFGLoop *loop : llvm::reverse(outermostFirst))
    hoistFrom(*loop, body);
}

static Block::iterator findAccess(Block *block) {
  return llvm::find_if(*block, llvm::IsaPred<LLVM::LoadOp, LLVM::StoreOp>);
}

void lanewise::simt::insertAssembly(Operation *next, StringRef assembly,
                                    Value address) {
  ThreadBuilder emit(next);
  LLVM::InlineAsmOp::create(
      emit, TypeRange(), address ? ValueRange(address) : ValueRange(), assembly,
      address ? "l" : "~{memory}", /*has_side_effects=*/true,
      /*is_align_stack=*/false, LLVM::TailCallKind::None,
      LLVM::AsmDialectAttr(), ArrayAttr());
}

static void runAround(ArrayRef<Block *> accessing, StringRef before,
                      StringRef after, DominanceInfo &dominance) {
  Block *common = accessing.front();
  for (Block *block : accessing)
    common = dominance.findNearestCommonDominator(common, block);
  // If the accesses all lie in the two arms of a branch, each arm can wait.
  if (!llvm::is_contained(accessing, common) &&
      common->getNumSuccessors() == 2) {
    SmallVector<Block *> arms[2];
    for (auto [arm, start] : llvm::zip_equal(arms, common->getSuccessors()))
      if (start->getSinglePredecessor())
        arm = llvm::filter_to_vector(accessing, [&](Block *block) {
          return dominance.dominates(start, block);
        });
    if (arms[0].size() + arms[1].size() == accessing.size()) {
      for (ArrayRef<Block *> arm : arms)
        runAround(arm, before, after, dominance);
      return;
    }
  }
  auto access = findAccess(common);
  Operation *next =
      access == common->end() ? common->getTerminator() : &*access;
  insertAssembly(next, before);
  for (LLVM::LoadOp load : common->getOps<LLVM::LoadOp>())
    next = load->getNextNode();
  if (!after.empty())
    insertAssembly(next, after);
}

void lanewise::simt::runAroundFirstLoads(Operation *function, StringRef before,
                                         StringRef after) {
  SmallVector<Block *> accessing;
  for (Block &block : function->getRegion(0))
    if (findAccess(&block) != block.end())
      accessing.push_back(&block);
  DominanceInfo dominance;
  if (!accessing.empty())
    runAround(accessing, before, after, dominance);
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
