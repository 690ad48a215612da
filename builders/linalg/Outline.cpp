// Goes through each block from its end. An op that computes starts a region,
// which takes in its producers for as long as the importer can compile them.
//
//   %g = linalg.matmul ...            %g = linalg.matmul ...
//   %s = linalg.generic (sigmoid)  => %y = lw.call @kernel0(%g, %empty) ...
//   %y = arith.mulf %g, %s

#include "builders/linalg/HostOps.h"
#include "builders/linalg/Region.h"
#include "lanewise/builders/linalg/Import.h"
#include "lanewise/support/Version.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "support/Text.h"

namespace lanewise {
#define GEN_PASS_DEF_OUTLINEPASS
#include "lanewise/builders/linalg/Passes.h.inc"
} // namespace lanewise

using namespace mlir;
using namespace lanewise;
using namespace lanewise::importer;

/// The blocks of `function` that run on the host.
static SmallVector<Block *> findHostBlocks(Operation *function) {
  SmallVector<Block *> blocks;
  function->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<linalg::LinalgOp>(op) || op->hasTrait<OpTrait::SymbolTable>() ||
        op->getName().getDialectNamespace() == "gpu")
      return WalkResult::skip();
    for (Region &region : op->getRegions())
      if (mayHaveSSADominance(region) && op->isRegistered())
        llvm::append_range(blocks, llvm::make_pointer_range(region));
    return WalkResult::advance();
  });
  return blocks;
}

/// Any other move at a region's end is free where it is, or belongs to the op
/// that reads it.
static bool canEndRegion(Operation *op) {
  OpKind kind = classify(op);
  return kind >= OpKind::Narrowing ||
         (kind == OpKind::Move &&
          isa<tensor::ConcatOp, tensor::InsertSliceOp>(op));
}

static bool computesOutOfReach(Operation *op) {
  return op->getName().getDialectNamespace() == "linalg" &&
         !isa<linalg::RelayoutOpInterface>(op) &&
         classify(op) == OpKind::Foreign;
}

static std::string textOf(lw::KernelOp kernel) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  kernel->print(stream,
                OpPrintingFlags().enableDebugInfo(false).assumeVerified());
  return text;
}

namespace {
struct Outline : lanewise::impl::OutlinePassBase<Outline> {
  using Base::Base;

  void runOnOperation() override;

private:
  using Kernels = DenseMap<Operation *, OwningOpRef<lw::KernelOp>>;

  std::optional<HostRegion> findRegion(Operation *root);
  void outline(Block &block, Kernels &kernels);
  void addKernels(Kernels kernels);

  /// The ops of regions that took in all that they could, and were no kernel.
  DenseSet<Operation *> doubted;
};
} // namespace

/// A region of this many ops is quick enough to import for each op in it.
constexpr size_t smallRegion = 64;

// All ops together may be a kernel where a part of them is none, so that is
// tried first. The time must stay linear however many ops cannot be compiled.
std::optional<HostRegion> Outline::findRegion(Operation *root) {
  std::string reason;
  {
    ScopedDiagnosticHandler handler(&getContext(), [&](Diagnostic &diagnostic) {
      reason = diagnostic.str();
    });
    HostRegion whole(root);
    size_t most = doubted.contains(root) ? smallRegion : SIZE_MAX;
    if (whole.take(most, [](Operation *) { return true; }) < most) {
      if (succeeded(whole.import(exactCasts)))
        return whole;
      doubted.insert_range(whole.getOps());
    }
    HostRegion part(root);
    if (succeeded(part.import(exactCasts))) {
      part.grow(exactCasts, [&](Operation *op) {
        return part.getOps().size() < smallRegion ||
               classify(op) == OpKind::Move ||
               succeeded(HostRegion(op).import(exactCasts));
      });
      return part;
    }
  }
  if (classify(root) == OpKind::Work)
    emitRemark(root->getLoc(), "not outlined: ") << reason;
  return std::nullopt;
}

void Outline::outline(Block &block, Kernels &kernels) {
  for (tensor::DimOp size : block.getOps<tensor::DimOp>())
    size.getSourceMutable().assign(shapeSourceOf(size.getSource()));
  doubted.clear();
  DenseSet<Operation *> pending;
  SmallVector<Operation *> roots;
  for (Operation &op : llvm::reverse(block)) {
    if (canEndRegion(&op) && pending.insert(&op).second)
      roots.push_back(&op);
    else if (computesOutOfReach(&op))
      emitRemark(op.getLoc(), "not outlined: '")
          << op.getName() << "' op reads elements in a way that no view can";
  }
  for (Operation *root : roots) {
    if (!pending.contains(root) || isOpTriviallyDead(root))
      continue;
    std::optional<HostRegion> region = findRegion(root);
    if (!region || !region->hasWork())
      continue;
    lw::CallOp call = region->replaceByCall(
        "region", [&](Operation *op) { pending.erase(op); });
    kernels[call] = region->takeKernel();
  }
}

/// Numbers the kernels in the order of their calls. Equal ones are shared, as
/// are those of a model's layers.
void Outline::addKernels(Kernels kernels) {
  ModuleOp module = getOperation();
  SymbolTable symbols(module);
  Block::iterator start = module.getBody()->begin();
  llvm::StringMap<std::string> names;
  unsigned next = 0;
  module.walk([&](lw::CallOp call) {
    auto made = kernels.find(call);
    if (made == kernels.end())
      return;
    std::string &name = names[textOf(*made->second)];
    if (name.empty()) {
      do
        name = formatText("kernel{0}", next++);
      while (symbols.lookup(name) || symbols.lookup("lanewise_" + name));
      made->second->setSymName(name);
      symbols.insert(made->second.release(), start);
    }
    call.setCallee(name);
  });
  if (!names.empty())
    module->setAttr(lw::versionAttrName,
                    Builder(module).getI32IntegerAttr(formatVersion));
}

void Outline::runOnOperation() {
  Kernels kernels;
  for (auto function : getOperation().getOps<FunctionOpInterface>())
    for (Block *block : findHostBlocks(function))
      outline(*block, kernels);
  addKernels(std::move(kernels));
}
