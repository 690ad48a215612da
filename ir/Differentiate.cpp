// Rewrites a kernel, views and body, into its backward kernel.

#include "ir/AddressMap.h"
#include "ir/Diagnostics.h"
#include "ir/Idioms.h"
#include "ir/Tangents.h"
#include "lanewise/ir/Passes.h"
#include "llvm/ADT/StringSet.h"

namespace lanewise::lw {
#define GEN_PASS_DEF_DIFFERENTIATEPASS
#include "lanewise/ir/Passes.h.inc"
} // namespace lanewise::lw

using namespace mlir;
using namespace lanewise;
using namespace lanewise::lw;

static std::string gradientName(StringRef name) { return ("d" + name).str(); }

/// A broadcast input's gradient would need a sum over the elements.
static bool hasGradient(const View &view, const Signature &forward) {
  return isFloat(view.type) && addressMapOf(view, forward).isDense();
}

static View gradientView(View view) {
  view.name = gradientName(view.name);
  for (HeadGroup &group : view.heads)
    group.name = gradientName(group.name);
  if (view.role != Role::InPlace)
    view.role = view.role == Role::Input ? Role::Output : Role::Input;
  return view;
}

/// Forward inputs, then incoming gradients, then outgoing ones. A view that is
/// in place stays where it was.
static std::vector<View> backwardViews(const Signature &forward) {
  std::vector<View> views;
  for (const View &view : forward.views)
    if (view.role == Role::Input)
      views.push_back(view);
    else if (view.role == Role::InPlace && hasGradient(view, forward))
      views.push_back(gradientView(view));
  for (Role role : {Role::Output, Role::Input})
    for (const View &view : forward.views)
      if (view.role == role && hasGradient(view, forward))
        views.push_back(gradientView(view));
  return views;
}

static LogicalResult replaceStoresWithGradients(KernelOp kernel,
                                                const Signature &forward) {
  auto builder =
      ImplicitLocOpBuilder::atBlockEnd(kernel.getLoc(), kernel.getBody());
  Type f32 = builder.getF32Type();
  SmallVector<Operation *> ops;
  for (Operation &op : *kernel.getBody())
    if (!isa<StoreOp>(op))
      ops.push_back(&op);
  DenseMap<std::pair<StringRef, unsigned>, LoadOp> loads;
  for (LoadOp load : kernel.getOps<LoadOp>())
    loads[{load.getViewName(), load.getPart()}] = load;

  SmallVector<std::pair<Value, Value>> outputs;
  for (StoreOp store : llvm::to_vector(kernel.getOps<StoreOp>())) {
    if (hasGradient(store.getView(), forward))
      outputs.emplace_back(store.getValue(),
                           LoadOp::create(builder, f32,
                                          gradientName(store.getViewName()),
                                          store.getPart()));
    store.erase();
  }

  for (const View &view : forward.views) {
    if (!view.isRead() || !hasGradient(view, forward))
      continue;
    for (unsigned part : llvm::seq(view.parts())) {
      LoadOp load = loads.lookup({view.name, part});
      if (!load)
        load = LoadOp::create(builder, f32, view.name, part);
      FailureOr<Tangents> tangents = Tangents::compute(builder, ops, load);
      if (failed(tangents))
        return failure();
      StoreOp::create(builder, tangents->weightedSum(outputs),
                      gradientName(view.name), part);
    }
  }
  return success();
}

static LogicalResult dropUnreadInputs(KernelOp kernel) {
  Signature signature = kernel.getSignature();
  llvm::StringSet<> read;
  for (LoadOp load : kernel.getOps<LoadOp>()) {
    if (!signature.findView(load.getViewName()))
      return load.emitError("the backward kernel needs '")
             << load.getViewName()
             << "', which the forward kernel overwrites in place";
    read.insert(load.getViewName());
  }
  // Tables and positions also decide which rows are written.
  kernel.replaceViews(
      llvm::filter_to_vector<1>(signature.views, [&](const View &view) {
        AddressMap map = addressMapOf(view, signature);
        return view.isWritten() || read.contains(view.name) || map.lookup ||
               map.holdsIndices();
      }));
  return success();
}

LogicalResult lw::differentiate(KernelOp kernel) {
  // A whole function's derivative does not overflow where its steps' do.
  recogniseFunctions(kernel);
  Signature forward = kernel.getSignature(), backward = forward;
  backward.name += "_backward";
  backward.views = backwardViews(forward);
  if (failed(report(kernel.getLoc(),
                    validate(backward).in("in the backward kernel"))) ||
      failed(replaceStoresWithGradients(kernel, forward)))
    return failure();
  kernel.setSymName(backward.name);
  kernel.replaceViews(backward.views);
  canonicalizeOrder(kernel);
  return dropUnreadInputs(kernel);
}

namespace {
struct Differentiate : lw::impl::DifferentiatePassBase<Differentiate> {
  void runOnOperation() override {
    for (KernelOp kernel : getOperation().getOps<KernelOp>())
      if (failed(differentiate(kernel)))
        return signalPassFailure();
  }
};
} // namespace
