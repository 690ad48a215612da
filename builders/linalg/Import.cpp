// Works backwards from one element of each output to the arguments. Whatever
// lies between is fused, and ops that no output needs are never looked at.

#include "lanewise/builders/linalg/Import.h"

#include "builders/linalg/ElementTracer.h"
#include "builders/linalg/ScalarOps.h"
#include "builders/linalg/Views.h"
#include "ir/Diagnostics.h"
#include "ir/Idioms.h"
#include "lanewise/support/Version.h"
#include "mlir/IR/Matchers.h"

#include <map>

namespace lanewise {
#define GEN_PASS_DEF_IMPORTLINALGPASS
#include "lanewise/builders/linalg/Passes.h.inc"
} // namespace lanewise

using namespace mlir;
using namespace lanewise;
using namespace lanewise::importer;

/// Visits to elements plus ops made. Transposes can make them exponential in
/// the size of the function.
static constexpr size_t maxSteps = 200000;

namespace {
class BodyImporter : OpBuilder::Listener {
public:
  BodyImporter(FunctionOpInterface function, ElementTracer tracer, Block *body)
      : function(function), tracer(std::move(tracer)),
        builder(
            ImplicitLocOpBuilder::atBlockEnd(function.getLoc(), body, this)) {}

  LogicalResult importOutputs();

  SmallVector<Read> reads;
  SmallVector<Write> writes;

private:
  /// An element whose value is wanted, and the op that wants it.
  struct Request {
    Element element;
    Location user;
  };
  using Key = std::tuple<const void *, Operation *, Position>;

  static Key keyOf(const Element &element) {
    bool isMemory = isa<BaseMemRefType>(element.value.getType());
    return {element.value.getAsOpaquePointer(),
            isMemory ? element.reader : nullptr, element.position};
  }

  void notifyOperationInserted(Operation *, OpBuilder::InsertPoint) override {
    ++steps;
  }

  LogicalResult importOutput(Value target, std::optional<unsigned> number);
  LogicalResult evaluate(const Request &request);
  LogicalResult advance(SmallVectorImpl<Request> &pending);
  FailureOr<BodyValue> importLeaf(const Request &request);
  FailureOr<BodyValue> importScalar(BlockArgument argument);

  FunctionOpInterface function;
  ElementTracer tracer;
  ImplicitLocOpBuilder builder;
  std::map<Key, BodyValue> known;
  size_t steps = 0;
};
} // namespace

FailureOr<BodyValue> BodyImporter::importScalar(BlockArgument argument) {
  Type type = argument.getType();
  bool isReal = isa<Float64Type, Float32Type, BFloat16Type, Float16Type>(type);
  if (!isReal && !type.isSignlessInteger(32) && !type.isSignlessInteger(1))
    return emitError(argument.getLoc(), "cannot compile a scalar of type ")
           << type << "; it must be a float, an i32 or an i1";
  Scalar scalar = {argumentName(function, argument.getArgNumber()),
                   isReal ? ElementType::F32 : ElementType::I32};
  Value value = lw::ScalarOp::create(builder, scalar);
  if (type.isInteger(1))
    value = arith::CmpIOp::create(builder, arith::CmpIPredicate::ne, value,
                                  arith::ConstantIntOp::create(builder, 0, 32));
  return BodyValue{value};
}

FailureOr<BodyValue> BodyImporter::importLeaf(const Request &request) {
  Value value = request.element.value;
  if (Attribute constant; matchPattern(value, m_Constant(&constant)))
    return importConstant(builder, constant);
  if (Operation *op = value.getDefiningOp()) {
    if (hasEffect<MemoryEffects::Allocate>(op) ||
        op->getName().getStringRef() == "tensor.empty")
      return emitError(request.user, "cannot compile a read of an element "
                                     "that has not been written");
    InFlightDiagnostic error =
        op->emitOpError("cannot be compiled in a kernel");
    if (op->getName().getDialectNamespace() == "tosa")
      error << "; it must first go through tosa-to-linalg";
    return error;
  }

  auto argument = cast<BlockArgument>(value);
  if (!isa<ShapedType>(argument.getType()))
    return importScalar(argument);
  FailureOr<ElementType> type = viewType(argument);
  if (failed(type))
    return failure();
  auto load = lw::LoadOp::create(
      builder, request.user, lw::getBodyType(builder.getContext(), *type), "");
  reads.push_back({argument, flatten(request.element.position), load});
  return BodyValue{load};
}

/// Evaluates the last request if all it needs is known; if not, asks for that.
LogicalResult BodyImporter::advance(SmallVectorImpl<Request> &pending) {
  Request request = pending.back();
  const Element &element = request.element;
  if (failed(verifyShape(element.value)))
    return failure();
  FailureOr<Element> source = tracer.sourceOf(element);
  if (failed(source))
    return failure();

  Operation *op = element.value.getDefiningOp();
  SmallVector<Element> needs;
  if (source->value)
    needs.push_back(*source);
  else if (op && op->hasTrait<OpTrait::Elementwise>() &&
           op->getNumResults() == 1 && op->getNumRegions() == 0)
    for (Value operand : op->getOperands())
      needs.push_back(ElementTracer::operandOf(element, operand));

  // Blame for a bad read goes to the op that loops, not to its block argument.
  Operation *looping = source->reader ? source->reader : element.reader;
  Location user = looping ? looping->getLoc() : request.user;
  SmallVector<BodyValue> operands;
  for (const Element &need : needs) {
    auto found = known.find(keyOf(need));
    if (found == known.end()) {
      pending.push_back({need, user});
      return success();
    }
    operands.push_back(found->second);
  }

  builder.setLoc(element.value.getLoc());
  FailureOr<BodyValue> result = source->value ? operands.front()
                                : needs.empty()
                                    ? importLeaf(request)
                                    : importOp(builder, op, operands);
  if (failed(result))
    return failure();
  known.emplace(keyOf(element), *result);
  pending.pop_back();
  return success();
}

LogicalResult BodyImporter::evaluate(const Request &request) {
  SmallVector<Request> pending = {request};
  while (!pending.empty()) {
    if (++steps > maxSteps)
      return emitError(function.getLoc(), "cannot compile a function that "
                                          "needs more than ")
             << maxSteps << " steps to import";
    if (failed(advance(pending)))
      return failure();
  }
  return success();
}

LogicalResult BodyImporter::importOutput(Value target,
                                         std::optional<unsigned> number) {
  Operation *end = function.front().getTerminator();
  if (!isa<ShapedType>(target.getType()))
    return end->emitOpError("cannot be compiled: a kernel gives tensors or "
                            "memrefs, not ")
           << target.getType();
  if (failed(verifyShape(target)))
    return failure();
  Element element = {target, outputPosition(shapeOf(target)), end};
  if (!known.contains(keyOf(element)) &&
      failed(evaluate({element, end->getLoc()})))
    return failure();
  const BodyValue &result = known.at(keyOf(element));
  auto store = lw::StoreOp::create(
      builder, target.getLoc(),
      result.unrounded ? result.unrounded : result.value, "");
  writes.push_back({target, number, store});
  return success();
}

LogicalResult BodyImporter::importOutputs() {
  for (BlockArgument argument : function.getArguments())
    if (tracer.isWritten(argument) &&
        failed(importOutput(argument, std::nullopt)))
      return failure();
  for (OpOperand &result : function.front().getTerminator()->getOpOperands()) {
    // Bufferization returns the argument that it has written.
    Value value = result.get();
    if (!(isa<BlockArgument>(value) && tracer.isWritten(value)) &&
        failed(importOutput(value, result.getOperandNumber())))
      return failure();
  }
  if (writes.empty())
    return emitError(function.getLoc(), "cannot compile a function that has no "
                                        "result and writes no argument");
  return success();
}

FailureOr<lw::KernelOp> lanewise::importLinalg(FunctionOpInterface function,
                                               ModuleOp module,
                                               StringRef name) {
  if (!function.getFunctionBody().hasOneBlock())
    return emitError(function.getLoc(),
                     "cannot compile a function unless its body is one block");
  FailureOr<ElementTracer> tracer = ElementTracer::analyze(function.front());
  if (failed(tracer))
    return failure();

  auto builder = OpBuilder::atBlockEnd(module.getBody());
  OwningOpRef<lw::KernelOp> kernel = lw::KernelOp::create(
      builder, function.getLoc(), name, ArrayRef<View>(), KernelOptions());
  BodyImporter body(function, std::move(*tracer), kernel->getBody());
  if (failed(body.importOutputs()) ||
      failed(assignViews(*kernel, function, body.reads, body.writes)) ||
      failed(report(function.getLoc(), validate(kernel->getSignature()))))
    return failure();
  lw::recogniseFunctions(*kernel);
  return kernel.release();
}

namespace {
struct ImportLinalg : lanewise::impl::ImportLinalgPassBase<ImportLinalg> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    for (auto function :
         llvm::make_early_inc_range(module.getOps<FunctionOpInterface>())) {
      if (function.isExternal())
        continue;
      if (failed(importLinalg(function, module, function.getName())))
        return signalPassFailure();
      function.erase();
    }
    module->setAttr(lw::versionAttrName,
                    Builder(module).getI32IntegerAttr(formatVersion));
  }
};
} // namespace
