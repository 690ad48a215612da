#include "builders/linalg/Views.h"

#include "builders/linalg/Element.h"
#include "ir/Diagnostics.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"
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
  Type type = getElementTypeOrSelf(value);
  if (std::optional<ElementType> known = lw::getViewType(type))
    return *known;
  return emitError(value.getLoc(), "cannot compile elements of type ")
         << type << "; a kernel takes f32, bf16, f16, fp8, i32 and i1";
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

/// Empty for what is no constant, or one whose data is left out of the module.
static std::string contentsOf(Value value) {
  Attribute constant;
  matchPattern(value, m_Constant(&constant));
  ArrayRef<char> bytes;
  if (auto resource = dyn_cast_or_null<DenseResourceElementsAttr>(constant))
    bytes = resource.getData();
  if (auto dense = dyn_cast_or_null<DenseElementsAttr>(constant)) {
    // MLIR packs these eight to a byte.
    if (dense.getElementType().isInteger(1))
      return {dense.value_begin<bool>(), dense.value_end<bool>()};
    bytes = dense.getRawData();
  }
  return {bytes.begin(), bytes.end()};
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
  if (role == Role::Input)
    view.contents = contentsOf(value);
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
/// Tries one frame.
class ViewAssigner {
public:
  ViewAssigner(FunctionOpInterface function, const Accesses &accesses,
               const Frame &frame, bool isCalled)
      : function(function), accesses(accesses), frame(frame),
        isCalled(isCalled) {}

  LogicalResult run();
  /// Whether the frame spares threads the divisions of a row map, and has heads
  /// only so that they can share a table.
  bool isCheap() const;
  void applyTo(ImportedKernel &imported);

private:
  struct Entry {
    View view;
    ViewSource source;
  };

  std::string nameOf(Value source, unsigned number);
  Result<unsigned> fit(Entry &entry, Value tensor);
  LogicalResult add(Read read);
  LogicalResult add(Write write);

  FunctionOpInterface function;
  const Accesses &accesses;
  const Frame &frame;
  bool isCalled;
  SetVector<Value> constants;
  /// By whether it is a result, and its number.
  std::map<std::pair<bool, unsigned>, Entry> entries;
};
} // namespace

std::string ViewAssigner::nameOf(Value source, unsigned number) {
  if (!isa<BlockArgument>(source))
    return formatText("constant{0}", number - function.getNumArguments());
  bool isAlone = llvm::all_of(accesses.reads, [&](const Read &read) {
    return read.source == source || !isa<BlockArgument>(read.source);
  });
  return nameOr(function.getArgAttr(number, nameAttrName),
                isAlone ? "x" : argumentName(function, number));
}

/// Gives the part. An error completes "the argument ...".
Result<unsigned> ViewAssigner::fit(Entry &entry, Value tensor) {
  auto &[view, source] = entry;
  Index index = flatten(source.position);
  if (!coversShape(index, shapeOf(tensor)))
    return unsupported("does not have the size that it is cast to");
  LW_ASSIGN(Fit fit, frame.fit(view, index));
  source.strides = fit.strides;
  if (!isCalled && !frame.batches.empty() &&
      !frame.isInOrder(view, source.position))
    return unsupported("does not start with its batches and heads");
  if (isCalled || view.batched)
    view.shape.clear();
  return fit.part;
}

LogicalResult ViewAssigner::add(Read read) {
  auto argument = dyn_cast<BlockArgument>(read.source);
  if (!argument)
    constants.insert(read.source);
  unsigned number = argument ? argument.getArgNumber()
                             : function.getNumArguments() +
                                   llvm::find(constants, read.source) -
                                   constants.begin();
  auto refuse = [&](StringRef reason) {
    return emitError(read.load.getLoc(), "cannot compile this use of ")
           << (argument ? formatText("argument {0}", number) : "a constant")
           << ": it " << reason;
  };
  FailureOr<View> view =
      createView(read.source, nameOf(read.source, number), Role::Input);
  if (failed(view))
    return failure();
  Entry entry = {*view, {number, false, read.position}};
  Result<unsigned> part = fit(entry, read.source);
  if (!part.ok())
    return refuse(part.status().message());
  Entry &known = entries.try_emplace({false, number}, entry).first->second;
  if (known.view != entry.view || known.source.strides != entry.source.strides)
    return refuse("is also read with another indexing; pass it twice");
  read.load.setViewName(entry.view.name);
  read.load.setPart(*part);
  return report(read.source.getLoc(), validate(entry.view));
}

LogicalResult ViewAssigner::add(Write write) {
  bool isResult = write.resultNumber.has_value();
  unsigned number = isResult ? *write.resultNumber
                             : cast<BlockArgument>(write.target).getArgNumber();
  bool isAlone = llvm::all_of(accesses.writes, [&](const Write &other) {
    return other.target == write.target &&
           other.resultNumber == write.resultNumber;
  });
  std::string name =
      isResult ? nameOr(function.getResultAttr(number, nameAttrName),
                        isAlone ? "y" : formatText("y{0}", number))
               : nameOr(function.getArgAttr(number, nameAttrName),
                        isAlone ? "y" : argumentName(function, number));
  auto known = entries.find({isResult, number});
  bool isRead = known != entries.end() && known->second.view.isRead();
  FailureOr<View> view =
      createView(write.target, isRead ? known->second.view.name : name,
                 isRead ? Role::InPlace : Role::Output);
  if (failed(view))
    return failure();
  Entry entry = {*view, {number, isResult, write.position}};
  Result<unsigned> part = fit(entry, write.target);
  if (!part.ok())
    return emitError(write.target.getLoc(), "cannot compile an output that ")
           << part.status().message();
  if (isRead) {
    known->second.view.role = Role::InPlace;
    if (known->second.view != entry.view ||
        known->second.source.strides != entry.source.strides)
      return emitError(write.target.getLoc(),
                       "cannot compile an argument that is written, and read "
                       "at other elements");
  }
  entries[{isResult, number}] = entry;
  write.store.setViewName(entry.view.name);
  write.store.setPart(*part);
  return report(write.target.getLoc(), validate(entry.view));
}

LogicalResult ViewAssigner::run() {
  auto isAdded = [&](const auto &access) { return succeeded(add(access)); };
  return success(llvm::all_of(accesses.reads, isAdded) &&
                 llvm::all_of(accesses.writes, isAdded));
}

bool ViewAssigner::isCheap() const {
  bool sharesTable = false;
  for (const Entry &entry : llvm::make_second_range(entries)) {
    if (!entry.view.rowMap.empty())
      return false;
    sharesTable |=
        entry.view.heads.empty() && entry.view.indexing == Indexing::Element;
  }
  return frame.heads.empty() || sharesTable;
}

void ViewAssigner::applyTo(ImportedKernel &imported) {
  std::vector<View> views;
  for (const Entry &entry : llvm::make_second_range(entries)) {
    views.push_back(entry.view);
    imported.sources.push_back(entry.source);
  }
  imported.frame = frame;
  imported.kernel->replaceViews(views);
  imported.kernel->setWidth(frame.width);
  if (!frame.heads.empty())
    for (lw::ReduceOp reduce : imported.kernel->getOps<lw::ReduceOp>())
      reduce.setOver(lw::ScopeKind::Head);
}

LogicalResult importer::assignViews(ImportedKernel &imported,
                                    FunctionOpInterface function,
                                    const Domain &domain,
                                    const Accesses &accesses, bool isCalled) {
  std::vector<Position> positions;
  for (const Read &read : accesses.reads)
    positions.push_back(read.position);
  for (const Write &write : accesses.writes)
    positions.push_back(write.position);
  std::vector<Frame> frames = Frame::enumerate(
      flatten(outputPosition(domain.shape)),
      accesses.width.value_or(chooseWidth(domain.shape, positions)), positions);

  auto applyFirstFit = [&](bool mustBeCheap) {
    ScopedDiagnosticHandler quiet(function.getContext(), [](Diagnostic &) {});
    for (const Frame &frame : frames) {
      if (!isCalled && frame.batches.empty() && !frame.heads.empty())
        continue;
      ViewAssigner assigner(function, accesses, frame, isCalled);
      if (succeeded(assigner.run()) && (!mustBeCheap || assigner.isCheap())) {
        assigner.applyTo(imported);
        return true;
      }
    }
    return false;
  };
  // Without a call, the plain frame comes first: it keeps a launcher simplest.
  if ((isCalled && applyFirstFit(/*mustBeCheap=*/true)) ||
      applyFirstFit(/*mustBeCheap=*/false))
    return success();
  // The plain frame's objection is the one that users can follow.
  return ViewAssigner(function, accesses, frames.front(), isCalled).run();
}
