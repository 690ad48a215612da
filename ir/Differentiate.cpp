// Rewrites a kernel, views and body, into its backward kernel.

#include "ir/Diagnostics.h"
#include "ir/Factoring.h"
#include "ir/Idioms.h"
#include "ir/ShiftedExponentials.h"
#include "ir/Tangents.h"
#include "ir/layout/Gradient.h"
#include "lanewise/ir/Passes.h"
#include "support/FloatEnvironment.h"
#include "llvm/ADT/StringSet.h"

namespace lanewise::lw {
#define GEN_PASS_DEF_DIFFERENTIATEPASS
#include "lanewise/ir/Passes.h.inc"
} // namespace lanewise::lw

using namespace mlir;
using namespace lanewise;
using namespace lanewise::lw;

namespace {
/// Within a column, derivatives go forward from each load. Reductions cut the
/// body into phases, and gradients cross those in reverse: a reduction's is the
/// sum over its scope of what depends on it, and weighs its operand in turn.
class GradientBuilder {
public:
  GradientBuilder(KernelOp kernel, const Signature &backward)
      : kernel(kernel), backward(backward),
        builder(ImplicitLocOpBuilder::atBlockEnd(kernel.getLoc(),
                                                 kernel.getBody())),
        factoring(kernel, builder, chained) {
    for (Operation &op : *kernel.getBody())
      if (!isa<StoreOp>(op))
        ops.push_back(&op);
  }

  LogicalResult replaceStores(const Signature &forward);

private:
  void weighOutput(StoreOp store);
  LogicalResult weighOperand(ReduceOp reduce);
  FailureOr<Value> gradientOf(Value variable);
  LogicalResult storeGradient(LoadOp load, const View &gradient, unsigned part);

  Value constant(float value) {
    return arith::ConstantOp::create(builder, builder.getF32FloatAttr(value));
  }
  Value sum(Value value, Scope scope) {
    return ReduceOp::create(builder, Combiner::Add, value, scope);
  }

  KernelOp kernel;
  const Signature &backward;
  ImplicitLocOpBuilder builder;
  DenseSet<Value> chained;
  Factoring factoring;
  SmallVector<Operation *> ops;
  /// Values, each with the gradient that arrives at it.
  SmallVector<std::pair<Value, Value>> weighted;
  /// Whether any gradient passes from one column to another.
  bool crossesColumns = false;
};
} // namespace

static Scope scopeOfLevel(int64_t level) {
  return level == Levels::wholeRow ? Scope::row() : Scope::group(level);
}

void GradientBuilder::weighOutput(StoreOp store) {
  Value weight =
      LoadOp::create(builder, builder.getF32Type(),
                     gradientName(store.getViewName()), store.getPart());
  // The columns that store one element share its gradient.
  if (int64_t level = levelOf(store.getView()); level != 1)
    weight = arith::DivFOp::create(builder, weight,
                                   sum(constant(1), scopeOfLevel(level)));
  weighted.emplace_back(store.getValue(), weight);
}

LogicalResult GradientBuilder::weighOperand(ReduceOp reduce) {
  FailureOr<Value> local = gradientOf(reduce);
  if (failed(local))
    return failure();
  Value weight = factoring.sum(*local, reduce.getScope());
  if (!weight)
    return success();
  crossesColumns = true;
  Value weighed = reduce.getOperand();
  if (reduce.getCombiner() != Combiner::Add) {
    // Equal extremes share the gradient evenly, as in PyTorch's amax.
    Value isExtreme = arith::CmpFOp::create(builder, arith::CmpFPredicate::UEQ,
                                            weighed, reduce);
    Value ties = sum(
        arith::SelectOp::create(builder, isExtreme, constant(1), constant(0)),
        reduce.getScope());
    weight = arith::DivFOp::create(builder, weight, ties);
    weighed = arith::SelectOp::create(builder, isExtreme, weighed, constant(0));
    ops.push_back(weighed.getDefiningOp());
  }
  weighted.emplace_back(weighed, weight);
  return success();
}

FailureOr<Value> GradientBuilder::gradientOf(Value variable) {
  FailureOr<Tangents> tangents =
      Tangents::compute(builder, ops, variable, chained);
  if (failed(tangents))
    return failure();
  return tangents->weightedSum(weighted);
}

/// `load` is null if the body does not read that part.
LogicalResult GradientBuilder::storeGradient(LoadOp load, const View &gradient,
                                             unsigned part) {
  FailureOr<Value> local = load ? gradientOf(load) : constant(0);
  if (failed(local))
    return failure();
  Value value = *local;
  if (int64_t level = levelOf(gradient); level != 1)
    value = factoring.sum(value, scopeOfLevel(level));
  else if (crossesColumns)
    value = factoring.regroup(value);
  StoreOp::create(builder, value ? value : constant(0), gradient.name, part);
  return success();
}

LogicalResult GradientBuilder::replaceStores(const Signature &forward) {
  DenseMap<std::pair<StringRef, unsigned>, LoadOp> loads;
  for (LoadOp load : kernel.getOps<LoadOp>())
    loads[{load.getViewName(), load.getPart()}] = load;
  auto reductions = llvm::to_vector(kernel.getOps<ReduceOp>());
  auto stores = llvm::to_vector(kernel.getOps<StoreOp>());

  for (StoreOp store : stores)
    if (isFloat(store.getView().type))
      weighOutput(store);
  for (ReduceOp reduce : llvm::reverse(reductions))
    if (!reduce.isCount() && failed(weighOperand(reduce)))
      return failure();
  for (const View &view : forward.views) {
    const View *gradient = backward.findView(gradientName(view.name));
    if (!view.isRead() || !gradient || !gradient->isWritten())
      continue;
    for (unsigned part : llvm::seq(view.parts()))
      if (failed(
              storeGradient(loads.lookup({view.name, part}), *gradient, part)))
        return failure();
  }

  // No 16-bit gradient shows the cheap recipe's error.
  if (llvm::none_of(backward.views, [](const View &view) {
        return view.isWritten() && view.type == ElementType::F32;
      }))
    relaxShiftedExponentials(kernel, [](Operation *) { return true; });
  for (StoreOp store : stores)
    if (!store.getView().saved)
      store.erase();
  return success();
}

/// Turns each store to a saved view into a load, which stands for its value.
static void loadSavedValues(KernelOp kernel) {
  // A slope may repeat the op whose result is saved.
  canonicalizeOrder(kernel);
  Levels levels(kernel);
  OpBuilder atStart = OpBuilder::atBlockBegin(kernel.getBody());
  for (StoreOp store : llvm::to_vector(kernel.getOps<StoreOp>())) {
    const View &view = store.getView();
    if (!view.saved)
      continue;
    Value value = store.getValue();
    if (auto detach = value.getDefiningOp<DetachOp>())
      value = detach.getOperand();
    Value loaded = LoadOp::create(atStart, store.getLoc(), value.getType(),
                                  view.name, store.getPart());
    store.erase();
    if (levels.of(value) != levelOf(view) ||
        value.getDefiningOp()->getNumOperands() == 0)
      continue;
    // The forward kernel may have taken cheaper recipes. So an extreme is sure
    // to equal one of this kernel's values only if it is found again.
    auto reduce = value.getDefiningOp<ReduceOp>();
    bool isExtreme = reduce && reduce.getCombiner() != Combiner::Add;
    value.replaceUsesWithIf(loaded, [&](OpOperand &use) {
      return !isExtreme || !isa<arith::CmpFOp>(use.getOwner());
    });
  }
}

/// A view that was in place, or an output, gives way to its gradient.
static void redirectCoverTests(KernelOp kernel) {
  for (CoversOp covers : kernel.getOps<CoversOp>())
    if (covers.getView().isWritten())
      covers.setViewName(gradientName(covers.getViewName()));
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
  for (CoversOp covers : kernel.getOps<CoversOp>())
    read.insert(covers.getViewName());
  // Tables and indices also decide which rows are written.
  auto isNeeded = [&](const View &view) {
    return view.isWritten() || read.contains(view.name) ||
           view.indexing == Indexing::Table || view.holdsIndices();
  };
  // One input must have all rows and columns, to give the gradients a shape.
  // The gradient of a row's sum, or of a step, reads no such input.
  auto givesShape = llvm::make_filter_range(signature.views, [&](auto &view) {
    return view.isRead() && !isBroadcast(view, signature);
  });
  // Where no single input has them, all of them together do.
  if (givesShape.empty())
    return success();
  if (llvm::none_of(givesShape, isNeeded))
    read.insert(givesShape.begin()->name);
  kernel.replaceViews(llvm::filter_to_vector<1>(signature.views, isNeeded));
  return success();
}

LogicalResult lw::differentiate(KernelOp kernel,
                                const GradientOptions &options) {
  StandardFloats standardFloats;
  // A whole function's derivative does not overflow where its steps' do.
  recogniseFunctions(kernel);
  Signature forward = kernel.getSignature(), backward = forward;
  backward.name += "_backward";
  Result<std::vector<View>> views = backwardViews(forward, options);
  if (failed(report(kernel.getLoc(), views.status())))
    return failure();
  backward.views = *views;
  redirectCoverTests(kernel);
  if (failed(report(kernel.getLoc(),
                    validate(backward).in("in the backward kernel"))))
    return failure();
  // For a while, the body uses the views of both kernels.
  std::vector<View> both = forward.views;
  llvm::copy_if(backward.views, std::back_inserter(both),
                [&](const View &view) { return !forward.findView(view.name); });
  kernel.replaceViews(both);
  if (failed(GradientBuilder(kernel, backward).replaceStores(forward)))
    return failure();
  loadSavedValues(kernel);
  kernel.setSymName(backward.name);
  kernel.replaceViews(backward.views);
  canonicalizeOrder(kernel);
  return dropUnreadInputs(kernel);
}

namespace {
struct Differentiate : lw::impl::DifferentiatePassBase<Differentiate> {
  using Base::Base;

  void runOnOperation() override {
    GradientOptions options = {{unreduced.begin(), unreduced.end()},
                               {omitted.begin(), omitted.end()},
                               {summed.begin(), summed.end()}};
    for (KernelOp kernel : getOperation().getOps<KernelOp>()) {
      for (const std::string &warning :
           findLostGradients(kernel.getSignature(), options))
        emitWarning(kernel.getLoc(), warning);
      if (failed(differentiate(kernel, options)))
        return signalPassFailure();
    }
  }
};
} // namespace
