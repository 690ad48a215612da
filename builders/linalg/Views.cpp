#include "builders/linalg/Views.h"

#include "builders/linalg/Element.h"
#include "ir/Diagnostics.h"
#include "ir/ViewSyntax.h"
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
  /// Whether no view is strided, and no dynamic size picks a view's row.
  bool isCheap = true;

  void applyTo(ImportedKernel &imported);

private:
  struct Entry {
    View view;
    ViewSource source;
  };
  bool agree(const Entry &first, const Entry &second) const;

  std::string nameOf(Value source, unsigned number);
  Result<unsigned> fit(Entry &entry, Value tensor, const Position &position);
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
Result<unsigned> ViewAssigner::fit(Entry &entry, Value tensor,
                                   const Position &position) {
  auto &[view, source] = entry;
  Index index = flatten(position);
  if (!coversShape(index, shapeOf(tensor)))
    return unsupported("does not have the size that it is cast to");
  LW_ASSIGN(Fit fit, frame.fit(view, index, /*mayStride=*/isCalled));
  isCheap &= !fit.dependsOnSizes && !view.strided;
  source.strides = fit.strides;
  for (const Index &own : position)
    source.shape.push_back(own == merged ? Extent(1, {"_"})
                                         : frame.sizeOf(own));
  if (isCalled || frame.batches.empty())
    return fit.part;
  // A launcher's batches are [batches, heads, rows..., channels].
  auto has = [&](size_t dim, const Index &axis) {
    Index own = position[dim];
    std::erase_if(own, std::mem_fn(&Digit::isFixed));
    return !isFlat(position, position.size()) &&
           flatten({own}) == flatten({axis});
  };
  if ((view.batched && !has(0, frame.batches)) ||
      (!view.heads.empty() && (position.size() < 2 || !has(1, frame.heads))) ||
      (llvm::is_contained({Indexing::Element, Indexing::Column},
                          view.indexing) &&
       !has(position.size() - 1, columnOf(frame.width))))
    return unsupported("does not have its dimensions in the kernel's order");
  return fit.part;
}

/// A call reads its sizes from the shapes, which must then agree as well.
bool ViewAssigner::agree(const Entry &first, const Entry &second) const {
  return first.view == second.view &&
         first.source.strides == second.source.strides &&
         (!isCalled || first.source.shape == second.source.shape);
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
  Entry entry = {*view, {number, false}};
  Result<unsigned> part = fit(entry, read.source, read.position);
  if (!part.ok())
    return refuse(part.status().message());
  Entry &known = entries.try_emplace({false, number}, entry).first->second;
  if (!agree(known, entry))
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
  Entry entry = {*view, {number, isResult}};
  Result<unsigned> part = fit(entry, write.target, write.position);
  if (!part.ok())
    return emitError(write.target.getLoc(), "cannot compile an output that ")
           << part.status().message();
  if (isRead) {
    known->second.view.role = Role::InPlace;
    if (!agree(known->second, entry))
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

void ViewAssigner::applyTo(ImportedKernel &imported) {
  // Layers of different sizes can share a kernel that has no shapes. But `run`
  // learns a row map's sizes from them, where they are in the views' order.
  bool keepsShapes =
      !isCalled || (!isCheap && llvm::none_of(entries, [](const auto &entry) {
        return entry.second.view.strided;
      }));
  std::vector<View> views;
  for (auto [view, source] : llvm::make_second_range(entries)) {
    if (!keepsShapes)
      view.shape.clear();
    else if (view.shape.empty())
      lw::setShape(view, source.shape);
    views.push_back(view);
    imported.sources.push_back(source);
  }
  for (const Index &axis :
       {frame.batches, frame.rows, frame.heads, columnOf(frame.width)})
    imported.sizes.push_back(frame.sizeOf(axis));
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
  Index output = flatten(outputPosition(domain.shape));
  Frame plain(output,
              accesses.width.value_or(chooseWidth(domain.shape, positions)),
              positions);
  auto apply = [&](const Frame &frame, bool mustBeCheap = false) {
    ViewAssigner assigner(function, accesses, frame, isCalled);
    if (failed(assigner.run()) || (mustBeCheap && !assigner.isCheap))
      return false;
    assigner.applyTo(imported);
    imported.isCheap = assigner.isCheap && frame.width == plain.width;
    return true;
  };

  // A launcher is simplest in the plain frame. But batches and heads come
  // before run-time sizes, for which threads have to divide.
  std::vector<Frame> frames =
      isCalled ? plain.followStrides() : std::vector{plain};
  if (const Position &dims = positions.back(); !isCalled && dims.size() > 1)
    for (const Index &heads : {Index(), dims[1]})
      if (std::optional<Frame> frame = plain.withLeading(dims[0], heads))
        frames.push_back(*frame);
  {
    ScopedDiagnosticHandler quiet(function.getContext(), [](Diagnostic &) {});
    // A launcher's tensors have no inner stride. But with one column, a row map
    // can transpose the last dimension too.
    if (llvm::any_of(frames,
                     [&](const Frame &frame) {
                       return apply(frame, /*mustBeCheap=*/!isCalled);
                     }) ||
        apply(plain) ||
        (!isCalled && !accesses.width && apply({output, 1, positions})))
      return success();
  }
  // The plain frame's objection is the one that users can follow.
  return success(apply(plain));
}
