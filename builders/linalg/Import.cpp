// Imports a function over each domain in turn, until one fits.

#include "lanewise/builders/linalg/Import.h"

#include "builders/linalg/BodyImporter.h"
#include "builders/linalg/HostOps.h"
#include "builders/linalg/Roundings.h"
#include "ir/Idioms.h"
#include "lanewise/support/Version.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "support/FloatEnvironment.h"
#include "llvm/ADT/SetOperations.h"

namespace lanewise {
#define GEN_PASS_DEF_IMPORTLINALGPASS
#include "lanewise/builders/linalg/Passes.h.inc"
} // namespace lanewise

using namespace mlir;
using namespace lanewise;
using namespace lanewise::importer;

/// Replaces each call of a function whose body is one block by that block.
static LogicalResult inlineCalls(Operation *function, Operation *scope) {
  SmallVector<CallOpInterface> calls;
  size_t ops = 0;
  auto collect = [&](Operation *op) {
    ++ops;
    if (auto call = dyn_cast<CallOpInterface>(op))
      calls.push_back(call);
  };
  function->walk(collect);
  SymbolTableCollection symbols;
  while (!calls.empty()) {
    CallOpInterface call = calls.pop_back_val();
    auto name = dyn_cast<SymbolRefAttr>(call.getCallableForCallee());
    auto callee =
        name ? symbols.lookupNearestSymbolFrom<FunctionOpInterface>(scope, name)
             : nullptr;
    if (!callee || !callee.getFunctionBody().hasOneBlock() ||
        !callee.front().getTerminator()->hasTrait<OpTrait::ReturnLike>() ||
        callee.getArgumentTypes() != call.getArgOperands().getTypes() ||
        callee.getResultTypes() != call->getResultTypes())
      continue;
    if (ops > maxSteps)
      return call.emitOpError("cannot be compiled: it is recursive, or makes "
                              "more than ")
             << maxSteps << " ops";
    OpBuilder builder(call);
    IRMapping values;
    values.map(callee.getArguments(), call.getArgOperands());
    for (Operation &op : callee.front().without_terminator())
      builder.clone(op, values)->walk(collect);
    call->replaceAllUsesWith(llvm::map_to_vector(
        callee.front().getTerminator()->getOperands(),
        [&](Value result) { return values.lookup(result); }));
    call.erase();
  }
  return success();
}

/// A memref argument that is written, or a result with its number.
using Output = std::pair<Value, std::optional<unsigned>>;

static FailureOr<SmallVector<Output>> findOutputs(FunctionOpInterface function,
                                                  const ElementTracer &tracer) {
  SmallVector<Output> outputs;
  for (BlockArgument argument : function.getArguments())
    if (tracer.isWritten(argument))
      outputs.emplace_back(argument, std::nullopt);
  Operation *end = function.front().getTerminator();
  // Bufferization returns the argument that it has written.
  for (auto [number, value] : llvm::enumerate(end->getOperands()))
    if (!isa<BlockArgument>(value) || !tracer.isWritten(value))
      outputs.emplace_back(value, number);
  if (outputs.empty())
    return emitError(function.getLoc(), "cannot compile a function that has no "
                                        "result and writes no argument");
  for (Value value : llvm::make_first_range(outputs)) {
    if (!isa<ShapedType>(value.getType()))
      return end->emitOpError("cannot be compiled: a kernel gives tensors or "
                              "memrefs, not ")
             << value.getType();
    if (failed(verifyShape(value)))
      return failure();
  }
  return outputs;
}

/// The views with columns that `root` reads, short of any reduction.
static DenseSet<StringRef> findRowsRead(Operation *root) {
  DenseSet<StringRef> views;
  SetVector<Operation *> ops;
  ops.insert(root);
  for (size_t next = 0; next < ops.size(); ++next) {
    if (auto load = dyn_cast<lw::LoadOp>(ops[next]);
        load && llvm::is_contained({Indexing::Element, Indexing::Column},
                                   load.getView().indexing))
      views.insert(load.getViewName());
    for (Value operand : ops[next]->getOperands())
      if (!operand.getDefiningOp<lw::ReduceOp>())
        ops.insert(operand.getDefiningOp());
  }
  return views;
}

/// Two dynamic sizes are known to be equal only if one tensor has them both.
static LogicalResult verifyDynamicRows(lw::KernelOp kernel) {
  if (kernel.getWidth() != 0 || kernel.getOps<lw::ReduceOp>().empty())
    return success();
  std::optional<DenseSet<StringRef>> shared;
  for (Operation &op : kernel.getOps()) {
    auto store = dyn_cast<lw::StoreOp>(op);
    if (store ? store.getView().indexing != Indexing::Element
              : !isa<lw::ReduceOp>(op))
      continue;
    shared = shared ? llvm::set_intersection(*shared, findRowsRead(&op))
                    : findRowsRead(&op);
    if (shared->empty())
      return emitError(op.getLoc(), "cannot compile a reduction of a dynamic "
                                    "size that may not be the output's");
  }
  return success();
}

FailureOr<ImportedKernel> importer::importFunction(FunctionOpInterface original,
                                                   Operation *scope,
                                                   StringRef name,
                                                   ImportOptions options) {
  StandardFloats standardFloats;
  if (!original.getFunctionBody().hasOneBlock())
    return emitError(original.getLoc(),
                     "cannot compile a function unless its body is one block");
  OwningOpRef<Operation *> copy = original->clone();
  auto function = cast<FunctionOpInterface>(*copy);
  if (failed(inlineCalls(function, scope)) ||
      failed(decomposeSoftmaxes(function)))
    return failure();
  FailureOr<ElementTracer> tracer = ElementTracer::analyze(function.front());
  if (failed(tracer))
    return failure();
  FailureOr<SmallVector<Output>> outputs = findOutputs(function, *tracer);
  if (failed(outputs))
    return failure();

  size_t steps = 0;
  auto importOver = [&](const Domain &domain) -> FailureOr<ImportedKernel> {
    OpBuilder builder(function.getContext());
    ImportedKernel imported = {lw::KernelOp::create(
        builder, function.getLoc(), name, ArrayRef<View>(), KernelOptions())};
    lw::KernelOp kernel = *imported.kernel;
    tracer->origin = domain.origin;
    BodyImporter body(function, *tracer, domain, kernel.getBody(),
                      options.exactCasts);
    bool hasBody = llvm::all_of(*outputs, [&](const Output &output) {
      return succeeded(body.importOutput(output.first, output.second));
    });
    steps = hasBody ? SIZE_MAX : body.steps;
    if (!hasBody ||
        failed(assignViews(imported, function, domain, body.accesses,
                           options.isCalled)) ||
        failed(kernel.verifyRegions()) || failed(verifyDynamicRows(kernel)))
      return failure();
    lw::recogniseFunctions(kernel, body.constantError);
    settleRoundings(kernel);
    return imported;
  };

  // The attempt that came furthest has the error that is worth reading.
  Domain furthest;
  {
    ScopedDiagnosticHandler quiet(function.getContext(), [](Diagnostic &) {});
    std::vector<Domain> domains = Domain::enumerate(
        function, llvm::to_vector(llvm::make_first_range(*outputs)));
    furthest = domains.front();
    size_t mostSteps = 0;
    FailureOr<ImportedKernel> costly = failure();
    for (const Domain &domain : domains) {
      FailureOr<ImportedKernel> imported = importOver(domain);
      if (succeeded(imported) && imported->isCheap)
        return imported;
      if (failed(costly))
        costly = std::move(imported);
      if (steps > mostSteps) {
        mostSteps = steps;
        furthest = domain;
      }
    }
    if (succeeded(costly))
      return costly;
  }
  return importOver(furthest);
}

FailureOr<lw::KernelOp> lanewise::importLinalg(FunctionOpInterface function,
                                               ModuleOp module,
                                               StringRef name) {
  FailureOr<ImportedKernel> imported =
      importFunction(function, function, name, {});
  if (failed(imported))
    return failure();
  module.push_back(*imported->kernel);
  return imported->kernel.release();
}

namespace {
struct ImportLinalg : lanewise::impl::ImportLinalgPassBase<ImportLinalg> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto functions = llvm::filter_to_vector(
        module.getOps<FunctionOpInterface>(),
        [](FunctionOpInterface function) { return !function.isExternal(); });
    // A private function that is called becomes part of its callers. Kernels
    // wait outside, so that callees are found by their names until the end.
    OwningOpRef<ModuleOp> kernels = lw::createModule(getContext());
    for (FunctionOpInterface function : functions)
      if ((!function.isPrivate() || function.symbolKnownUseEmpty(module)) &&
          failed(importLinalg(function, *kernels, function.getName())))
        return signalPassFailure();
    for (FunctionOpInterface function : functions)
      function.erase();
    module.getBody()->getOperations().splice(
        module.end(), kernels->getBody()->getOperations());
    module->setAttr(lw::versionAttrName,
                    Builder(module).getI32IntegerAttr(formatVersion));
  }
};
} // namespace
