// Records the target on the module, where every later pass finds it.

#include "ir/Diagnostics.h"
#include "ir/PinnedScalars.h"
#include "lanewise/ir/Passes.h"

namespace lanewise::lw {
#define GEN_PASS_DEF_SETTARGETPASS
#include "lanewise/ir/Passes.h.inc"
} // namespace lanewise::lw

using namespace mlir;
using namespace lanewise;
using namespace lanewise::lw;

/// Dst holds one type at a time, so on Tensix a table takes the data's.
static void settleTableTypes(KernelOp kernel, TargetFamily family) {
  std::vector<View> views = kernel.getSignature().views;
  ElementType data = llvm::find_if(views, std::mem_fn(&View::isWritten))->type;
  for (View &view : views)
    if (std::exchange(view.typeFollowsTarget, false) &&
        family == TargetFamily::Tensix && data == ElementType::BF16)
      view.type = data;
  kernel.replaceViews(views);
}

static void pinScalars(KernelOp kernel) {
  mlir::Builder builder(kernel.getContext());
  NamedAttrList types;
  for (const Scalar &scalar : kernel.getSignature().scalars) {
    Type type = isFloat(scalar.type)
                    ? Type(builder.getF32Type())
                    : builder.getIntegerType(8 * byteSize(scalar.type));
    types.append(scalar.name, TypeAttr::get(type));
  }
  if (!types.empty())
    kernel->setDiscardableAttr(scalarsAttrName,
                               types.getDictionary(builder.getContext()));
}

namespace {
struct SetTarget : lw::impl::SetTargetPassBase<SetTarget> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    Result<Target> target = findTarget(chip);
    if (failed(report(module.getLoc(), target.status())))
      return signalPassFailure();
    // A host's own code must stay readable for tools that lack this dialect.
    if (module.getOps<KernelOp>().empty())
      return;
    module->setAttr(targetAttrName,
                    TargetAttr::get(&getContext(), target->name));
    for (KernelOp kernel : module.getOps<KernelOp>()) {
      settleTableTypes(kernel, target->family);
      pinScalars(kernel);
    }
  }
};
} // namespace
