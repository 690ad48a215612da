#include "builders/linalg/Views.h"

#include "builders/linalg/ElementTracer.h"
#include "ir/AddressMap.h"
#include "ir/Diagnostics.h"
#include "mlir/IR/TypeUtilities.h"
#include "support/Text.h"

#include <map>

using namespace mlir;
using namespace lanewise;
using namespace lanewise::importer;

static constexpr StringLiteral nameAttrName = "lw.name";

static std::string nameOr(Attribute name, std::string fallback) {
  auto text = dyn_cast_or_null<StringAttr>(name);
  return text ? text.str() : std::move(fallback);
}

std::string importer::argumentName(FunctionOpInterface function,
                                   unsigned number) {
  return nameOr(function.getArgAttr(number, nameAttrName),
                formatText("arg{0}", number));
}

FailureOr<ElementType> importer::viewType(Value value) {
  using enum ElementType;
  Type type = getElementTypeOrSelf(value);
  if (type.isSignlessInteger(1) || type.isSignlessInteger(32))
    return type.isInteger(1) ? Bool : I32;
  if (auto real = dyn_cast<FloatType>(type))
    for (ElementType known : {BF16, F16, F32, F8E4M3FN, F8E4M3FNUZ, F8E5M2})
      if (&real.getFloatSemantics() == floatSemantics(known))
        return known;
  return emitError(value.getLoc(), "cannot compile elements of type ")
         << type << "; a kernel takes f32, bf16, f16, i32 and i1, and can "
         << "also give fp8";
}

/// Whether all rows are contiguous and one stride apart, as far as is known.
static bool hasRowLayout(MemRefType type) {
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  if (failed(type.getStridesAndOffset(strides, offset)))
    return false;
  // The stride that the next dimension to the left must have, if any.
  int64_t wanted = ShapedType::kDynamic;
  for (auto [dim, stride] : llvm::enumerate(llvm::reverse(strides))) {
    int64_t extent = type.getDimSize(type.getRank() - 1 - dim);
    if (extent == 1)
      continue;
    int64_t expected = dim == 0 ? 1 : wanted;
    if (ShapedType::isStatic(stride) && ShapedType::isStatic(expected) &&
        stride != expected)
      return false;
    if (dim == 0 || ShapedType::isDynamic(stride) ||
        ShapedType::isDynamic(extent) ||
        llvm::MulOverflow(stride, extent, wanted))
      wanted = ShapedType::kDynamic;
  }
  return true;
}

static FailureOr<View> createView(Value value, std::string name, Role role) {
  FailureOr<ElementType> type = viewType(value);
  if (failed(type))
    return failure();
  if (auto memref = dyn_cast<MemRefType>(value.getType());
      memref && !hasRowLayout(memref))
    return emitError(value.getLoc(), "cannot compile the layout of ")
           << memref << ": rows must be contiguous, and evenly spaced";
  View view = {.name = std::move(name), .type = *type, .role = role};
  if (ShapedType::isStaticShape(shapeOf(value)))
    view.shape = shapeOf(value).vec();
  return view;
}

/// Casts through dynamic shapes can hide that two sizes differ.
static bool coversShape(const Index &index, ArrayRef<int64_t> shape) {
  double elements = 1;
  for (const Digit &digit : index)
    elements *= digit.extent;
  return ShapedType::isDynamicShape(shape) ||
         llvm::any_of(index, std::mem_fn(&Digit::dynamic)) ||
         elements == ShapedType::getNumElements(shape);
}

namespace {
class ViewAssigner {
public:
  ViewAssigner(FunctionOpInterface function, ArrayRef<Read> reads,
               ArrayRef<Write> writes);

  LogicalResult addRead(Read read);
  LogicalResult addWrite(Write write);
  void applyTo(lw::KernelOp kernel);

private:
  std::string nameOfInput(unsigned number);

  FunctionOpInterface function;
  bool hasOneInput, hasOneOutput;
  Index output;
  int64_t width;
  /// By argument number. Results follow the arguments.
  std::map<unsigned, View> views;
};
} // namespace

ViewAssigner::ViewAssigner(FunctionOpInterface function, ArrayRef<Read> reads,
                           ArrayRef<Write> writes)
    : function(function),
      hasOneInput(llvm::all_equal(llvm::map_range(
          reads, [](const Read &read) { return read.argument; }))),
      hasOneOutput(writes.size() == 1) {
  ArrayRef<int64_t> shape = shapeOf(writes.front().target);
  output = flatten(outputPosition(shape));
  width = chooseWidth(shape, llvm::map_to_vector(reads, [](const Read &read) {
                        return read.index;
                      }));
}

std::string ViewAssigner::nameOfInput(unsigned number) {
  return nameOr(function.getArgAttr(number, nameAttrName),
                hasOneInput ? "x" : argumentName(function, number));
}

LogicalResult ViewAssigner::addRead(Read read) {
  unsigned number = read.argument.getArgNumber();
  auto refuse = [&](StringRef reason) {
    return emitError(read.load.getLoc(), "cannot compile this use of argument ")
           << number << ": it " << reason;
  };
  FailureOr<View> view =
      createView(read.argument, nameOfInput(number), Role::Input);
  if (failed(view))
    return failure();
  if (!coversShape(read.index, shapeOf(read.argument)))
    return refuse("does not have the size that it is cast to");
  Result<unsigned> part = fitView(*view, read.index, output, width);
  if (!part.ok())
    return refuse(part.status().message());
  if (views.try_emplace(number, *view).first->second != *view)
    return refuse("is also read with another indexing; pass it twice");
  read.load.setViewName(view->name);
  read.load.setPart(*part);
  return report(read.argument.getLoc(), validate(*view));
}

LogicalResult ViewAssigner::addWrite(Write write) {
  unsigned number = 0;
  std::string name;
  if (write.resultNumber) {
    number = function.getNumArguments() + *write.resultNumber;
    name = nameOr(function.getResultAttr(*write.resultNumber, nameAttrName),
                  hasOneOutput ? "y" : formatText("y{0}", *write.resultNumber));
  } else {
    number = cast<BlockArgument>(write.target).getArgNumber();
    name = nameOr(function.getArgAttr(number, nameAttrName),
                  hasOneOutput ? "y" : argumentName(function, number));
  }
  FailureOr<View> created = createView(write.target, name, Role::Output);
  if (failed(created))
    return failure();
  if (flatten(outputPosition(shapeOf(write.target))) != output)
    return emitError(write.target.getLoc(),
                     "cannot compile outputs of different sizes in one kernel");

  auto [entry, isNew] = views.try_emplace(number, *created);
  View &view = entry->second;
  if (!isNew && (!addressMapOf(view, {}).isDense() || view.parts() != 1))
    return emitError(write.target.getLoc(),
                     "cannot compile an argument that is written, and read at "
                     "other elements");
  view.role = isNew ? Role::Output : Role::InPlace;
  write.store.setViewName(view.name);
  return report(write.target.getLoc(), validate(view));
}

void ViewAssigner::applyTo(lw::KernelOp kernel) {
  kernel.replaceViews(llvm::to_vector<1>(llvm::make_second_range(views)));
  kernel.setWidth(width);
}

LogicalResult importer::assignViews(lw::KernelOp kernel,
                                    FunctionOpInterface function,
                                    ArrayRef<Read> reads,
                                    ArrayRef<Write> writes) {
  ViewAssigner assigner(function, reads, writes);
  for (const Read &read : reads)
    if (failed(assigner.addRead(read)))
      return failure();
  for (const Write &write : writes)
    if (failed(assigner.addWrite(write)))
      return failure();
  assigner.applyTo(kernel);
  return success();
}
