#include "builders/linalg/Region.h"

#include "builders/linalg/CallBuilder.h"
#include "builders/linalg/HostOps.h"
#include "builders/linalg/Loops.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::importer;

/// The operands of `op`, and what its body takes from outside.
static SetVector<Value> valuesUsedBy(Operation *op) {
  SetVector<Value> values(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), values);
  return values;
}

// A move that others need is done twice. Other ops give their result to them.
bool HostRegion::isNeededOutside(Value value) const {
  return llvm::any_of(value.getUsers(), [&](Operation *user) {
    Operation *own = root()->getBlock()->findAncestorOpInBlock(*user);
    return !ops.contains(own) || isa<tensor::DimOp>(own) || stays.contains(own);
  });
}

bool HostRegion::canTake(Operation *producer) const {
  // The importer would refuse it too, but only after a look at all before it.
  if (auto op = dyn_cast<linalg::LinalgOp>(producer); op && !mayBeOverRows(op))
    return false;
  OpKind kind = classify(producer);
  // A matmul can round as it writes, and then half as much is written and read.
  if (kind == OpKind::Narrowing &&
      producer->getOperand(0).getDefiningOp<linalg::ContractionOpInterface>())
    return false;
  if (kind == OpKind::Foreign || kind == OpKind::Helper ||
      !isMemoryEffectFree(producer))
    return false;
  // Whoever else needs the result must be able to wait for the call.
  return kind == OpKind::Move ||
         llvm::all_of(producer->getUsers(), [&](Operation *user) {
           Operation *own = root()->getBlock()->findAncestorOpInBlock(*user);
           return !own || root()->isBeforeInBlock(own) ||
                  (ops.contains(own) && !stays.contains(own));
         });
}

HostRegion::HostRegion(Operation *root) { add(root); }

void HostRegion::add(Operation *op) {
  ops.insert(op);
  // An op on memrefs may see other contents anywhere else.
  if (!isMemoryEffectFree(op))
    return;
  for (Value value : valuesUsedBy(op))
    if (Operation *producer = value.getDefiningOp();
        producer && producer->getBlock() == root()->getBlock())
      producers.insert(producer);
}

size_t HostRegion::take(size_t count, Test mayTake) {
  size_t taken = 0;
  while (taken < count && !producers.empty()) {
    Operation *producer = producers.extract(producers.begin()).value();
    if (!canTake(producer) || !mayTake(producer))
      continue;
    add(producer);
    ++taken;
    if (classify(producer) == OpKind::Move &&
        llvm::any_of(producer->getResults(),
                     [&](Value result) { return isNeededOutside(result); }))
      stays.insert(producer);
  }
  return taken;
}

// Each import reads the whole region. So the region doubles between imports,
// and a batch that fails is halved until one producer is left to refuse.
void HostRegion::grow(bool exactCasts, Test mayTake) {
  constexpr size_t mostRefusals = 32;
  size_t suspects = 0;
  for (size_t refusals = 0; refusals < mostRefusals;) {
    auto before = std::tuple(ops, stays, producers);
    size_t taken = take(suspects ? (suspects + 1) / 2 : ops.size(), mayTake);
    if (taken == 0)
      return;
    if (succeeded(import(exactCasts))) {
      suspects -= std::min(suspects, taken);
      continue;
    }
    Operation *last = ops.back();
    std::tie(ops, stays, producers) = std::move(before);
    suspects = taken > 1 ? taken : 0;
    if (taken == 1) {
      producers.erase(last);
      ++refusals;
    }
  }
}

bool HostRegion::hasWork() const {
  return llvm::any_of(
      ops, [](Operation *op) { return classify(op) == OpKind::Work; });
}

namespace {
/// Copies ops into a function, whose arguments are what they use.
class FunctionMaker {
public:
  explicit FunctionMaker(Operation *root)
      : builder(root->getContext()),
        function(func::FuncOp::create(root->getLoc(), "region",
                                      builder.getFunctionType({}, {}))),
        passesScalars(isMemoryEffectFree(root)) {
    builder.setInsertionPointToEnd(function->addEntryBlock());
  }

  void copy(Operation *op) {
    for (Value value : valuesUsedBy(op))
      provide(value);
    builder.clone(*op, copies);
  }

  func::FuncOp finish(ArrayRef<Value> outputs) {
    auto results = llvm::map_to_vector(
        outputs, [&](Value output) { return copies.lookup(output); });
    func::ReturnOp::create(builder, function->getLoc(), results);
    function->setType(builder.getFunctionType(
        function->front().getArgumentTypes(), ValueRange(results)));
    return *function;
  }

  SmallVector<Value> inputs;

private:
  void provide(Value value) {
    if (copies.contains(value))
      return;
    if (Operation *op = value.getDefiningOp();
        op && classify(op) == OpKind::Helper)
      return copy(op);
    // A kernel's scalars must be finite, and a host's need not be.
    Type type = value.getType();
    bool isBoxed = passesScalars && type.isIntOrFloat();
    Value argument = function->front().addArgument(
        isBoxed ? RankedTensorType::get({}, type) : type, value.getLoc());
    if (isBoxed)
      argument = tensor::ExtractOp::create(builder, value.getLoc(), argument,
                                           ValueRange());
    copies.map(value, argument);
    inputs.push_back(value);
  }

  OpBuilder builder;
  OwningOpRef<func::FuncOp> function;
  bool passesScalars;
  IRMapping copies;
};
} // namespace

LogicalResult HostRegion::import(bool exactCasts) {
  FunctionMaker maker(root());
  SmallVector<Value> results;
  for (Operation *op : llvm::reverse(ops)) {
    maker.copy(op);
    for (Value result : op->getResults())
      if ((op == root() || classify(op) != OpKind::Move) &&
          isNeededOutside(result))
        results.push_back(result);
  }
  FailureOr<ImportedKernel> kernel =
      importFunction(maker.finish(results), root(), "region",
                     {.isCalled = true, .exactCasts = exactCasts});
  if (failed(kernel) ||
      failed(CallBuilder(root(), *kernel, maker.inputs, results).verify()))
    return failure();
  imported = std::move(*kernel);
  inputs = std::move(maker.inputs);
  outputs = std::move(results);
  return success();
}

lw::CallOp HostRegion::replaceByCall(StringRef name,
                                     function_ref<void(Operation *)> erasing) {
  lw::CallOp call = CallBuilder(root(), imported, inputs, outputs).build(name);
  for (auto [output, result] : llvm::zip_equal(outputs, call.getResults()))
    output.replaceUsesWithIf(result, [&](OpOperand &use) {
      Operation *user =
          call->getBlock()->findAncestorOpInBlock(*use.getOwner());
      return !user || call->isBeforeInBlock(user);
    });

  SetVector<Operation *> helpers;
  auto eraseIfUnused = [&](Operation *op) {
    if (!op->use_empty())
      return;
    for (Value value : valuesUsedBy(op))
      if (Operation *helper = value.getDefiningOp();
          helper && classify(helper) == OpKind::Helper)
        helpers.insert(helper);
    erasing(op);
    op->erase();
  };
  for (Operation *op : ops.takeVector())
    eraseIfUnused(op);
  while (!helpers.empty())
    eraseIfUnused(helpers.pop_back_val());
  return call;
}
