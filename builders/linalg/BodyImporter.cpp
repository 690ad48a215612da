#include "builders/linalg/BodyImporter.h"

#include "builders/linalg/IndexFolder.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::importer;

BodyImporter::BodyImporter(FunctionOpInterface function,
                           const ElementTracer &tracer, const Domain &domain,
                           Block *body, bool exactCasts)
    : function(function), tracer(tracer), domain(domain),
      builder(ImplicitLocOpBuilder::atBlockEnd(function.getLoc(), body, this)),
      exactCasts(exactCasts) {}

BodyImporter::Key BodyImporter::keyOf(const Element &element) {
  bool isMemory = isa<BaseMemRefType>(element.value.getType());
  return {element.value.getAsOpaquePointer(),
          isMemory ? element.reader : nullptr, element.position};
}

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

/// What a comparison or a cast of the loops' indices gives, if that is known.
static Attribute foldIndexUse(const Element &element) {
  if (!isa_and_nonnull<arith::CmpIOp, arith::IndexCastOp, arith::IndexCastUIOp>(
          element.value.getDefiningOp()))
    return {};
  std::optional<int64_t> number =
      foldToConstant(element.value, element.position);
  return number ? IntegerAttr::get(element.value.getType(), *number)
                : Attribute();
}

FailureOr<BodyValue> BodyImporter::importLeaf(const Request &request) {
  Value value = request.element.value;
  Attribute constant = foldIndexUse(request.element);
  matchPattern(value, m_Constant(&constant));
  if (auto splat = dyn_cast_or_null<SplatElementsAttr>(constant))
    constant = splat.getSplatValue<Attribute>();
  if (constant && !isa<ElementsAttr>(constant))
    return importConstant(builder, constant);
  if (Operation *op = value.getDefiningOp(); op && !constant) {
    if (hasEffect<MemoryEffects::Allocate>(op) || isNamed(op, "tensor.empty"))
      return emitError(request.user, "cannot compile a read of an element "
                                     "that has not been written");
    InFlightDiagnostic error =
        op->emitOpError("cannot be compiled in a kernel");
    if (op->getName().getDialectNamespace() == "tosa")
      error << "; it must first go through tosa-to-linalg";
    return error;
  }

  if (!isa<ShapedType>(value.getType()))
    return importScalar(cast<BlockArgument>(value));
  FailureOr<ElementType> type = viewType(value);
  if (failed(type))
    return failure();
  auto load = lw::LoadOp::create(
      builder, request.user, lw::getBodyType(builder.getContext(), *type), "");
  accesses.reads.push_back({value, request.element.position, load});
  return BodyValue{load};
}

/// The number of dynamic digits, and the product of all extents.
static std::pair<int, double> countValues(const Index &index) {
  std::pair<int, double> count = {0, 1};
  for (const Digit &digit : index)
    if (!digit.isFixed())
      count = {count.first + digit.dynamic, count.second * digit.extent};
  return count;
}

/// The starting value, and then the term of each part of the row.
FailureOr<SmallVector<Element>>
BodyImporter::findTerms(const Reduction &reduction, const Position &loops) {
  auto [parts, width] = domain.splitRow(reduction.extent);
  Index output = flatten(outputPosition(domain.shape));
  auto isOfRows = [&](const Digit &digit) {
    return digit.isFixed() || digit.level > 0 ||
           (width > 0 && digit.divisor % width == 0);
  };
  bool hasDynamicRows =
      !domain.shape.empty() && ShapedType::isDynamic(domain.shape.back());
  bool fillsRows =
      width <= 1 || (!output.empty() && output.back().extent % width == 0);
  if (accesses.width.value_or(width) != width || !fillsRows ||
      hasDynamicRows != (width == 0) || !takeColumn(output, width) ||
      !llvm::all_of(flatten(loops), isOfRows) ||
      // A whole row for each element of a broadcast would be far too slow.
      (domain.givesOneForEachRow &&
       countValues(flatten(loops)) != countValues(output)))
    return reduction.op->emitOpError("cannot be compiled: it must reduce the "
                                     "last dimension of the kernel's rows");
  accesses.width = width;

  FailureOr<Element> start = readBy(reduction.op, *reduction.start, loops);
  if (failed(start))
    return failure();
  SmallVector<Element> terms = {*start};
  for (const Index &part : parts) {
    Element iteration = {{}, loops};
    iteration.position[reduction.loop] = part;
    terms.push_back(iteration.of(reduction.term));
  }
  return terms;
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
  std::optional<Reduction> reduction = Reduction::endingIn(element.value);
  SmallVector<Element> needs;
  if (source->value) {
    needs.push_back(*source);
  } else if (reduction) {
    auto terms = findTerms(*reduction, element.position);
    if (failed(terms))
      return failure();
    needs = std::move(*terms);
  } else if (op && op->hasTrait<OpTrait::Elementwise>() &&
             op->getNumResults() == 1 && op->getNumRegions() == 0 &&
             !foldIndexUse(element)) {
    for (Value operand : op->getOperands())
      needs.push_back(element.of(operand));
  }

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
  FailureOr<BodyValue> result =
      source->value   ? operands.front()
      : needs.empty() ? importLeaf(request)
      : reduction     ? importReduction(builder, op, operands)
                      : importOp(builder, op, operands, exactCasts);
  if (failed(result))
    return failure();
  if (Type type = getElementTypeOrSelf(element.value);
      type.isFloat(16) && matchPattern(result->value, m_Constant()))
    constantError = std::max(constantError, type.isBF16() ? 0x1p-8 : 0x1p-11);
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
  std::vector<Position> parts = domain.positionsIn(shapeOf(target));
  if (parts.empty())
    return emitError(target.getLoc(),
                     "cannot compile outputs of different sizes in one kernel");
  Operation *end = function.front().getTerminator();
  for (const Position &position : parts) {
    Element element = {target, position, end};
    if (!known.contains(keyOf(element)) &&
        failed(evaluate({element, end->getLoc()})))
      return failure();
    const BodyValue &result = known.at(keyOf(element));
    auto store = lw::StoreOp::create(
        builder, target.getLoc(),
        result.unrounded ? result.unrounded : result.value, "");
    accesses.writes.push_back({target, number, position, store});
  }
  return success();
}
