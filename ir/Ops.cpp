// Builders, accessors and custom syntax of the lw ops.

#include "ir/PinnedScalars.h"
#include "ir/ViewSyntax.h"
#include "lanewise/ir/Dialect.h"

#include <cmath>
#include <map>

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::lw;

static ParseResult parseViews(OpAsmParser &parser, ArrayAttr &views) {
  SmallVector<Attribute> parsed;
  ParseResult result =
      parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren, [&] {
        View view;
        ParseResult viewResult = parseView(parser, view);
        parsed.push_back(ViewAttr::get(parser.getContext(), view));
        return viewResult;
      });
  views = parser.getBuilder().getArrayAttr(parsed);
  return result;
}

static void printViews(OpAsmPrinter &printer, Operation *, ArrayAttr views) {
  printer << '(';
  llvm::interleave(
      views.getAsRange<ViewAttr>(), printer,
      [&](ViewAttr view) {
        printer.printNewline();
        printer << "    ";
        printView(printer, view.getValue());
      },
      ",");
  printer << ')';
}

/// Keeps `{}` a block, so that the verifier can say what it lacks.
static ParseResult parseBody(OpAsmParser &parser, Region &region) {
  if (parser.parseRegion(region))
    return failure();
  if (region.empty())
    region.emplaceBlock();
  return success();
}

static void printBody(OpAsmPrinter &printer, Operation *, Region &region) {
  printer.printRegion(region);
}

#define GET_OP_CLASSES
#include "ir/Ops.cpp.inc"

static ArrayAttr getViewArray(MLIRContext *context, ArrayRef<View> views) {
  return ArrayAttr::get(
      context, llvm::map_to_vector(views, [&](const View &view) -> Attribute {
        return ViewAttr::get(context, view);
      }));
}

static ArrayAttr getNameArray(MLIRContext *context,
                              ArrayRef<std::string> names) {
  if (names.empty())
    return nullptr;
  SmallVector<StringRef> sorted(names.begin(), names.end());
  llvm::sort(sorted);
  sorted.erase(llvm::unique(sorted), sorted.end());
  return Builder(context).getStrArrayAttr(sorted);
}

void KernelOp::build(OpBuilder &builder, OperationState &state, StringRef name,
                     ArrayRef<View> views, const KernelOptions &options) {
  auto unitIf = [&](bool set) { return set ? builder.getUnitAttr() : nullptr; };
  Properties &properties = state.getOrAddProperties<Properties>();
  properties.sym_name = builder.getStringAttr(name);
  properties.views = getViewArray(builder.getContext(), views);
  properties.fast = unitIf(options.accuracy == Accuracy::Fast);
  properties.assume_finite = unitIf(options.assumeFinite);
  properties.aligned = unitIf(options.aligned);
  properties.replay_slots = builder.getI32IntegerAttr(options.replaySlots);
  properties.width = builder.getI64IntegerAttr(options.width);
  properties.device_scalars =
      getNameArray(builder.getContext(), options.deviceScalars);
  if (options.dstMode != DstChoice::Auto)
    properties.dst_mode = builder.getStringAttr(nameOf(options.dstMode));
  state.addRegion()->emplaceBlock();
}

KernelOptions KernelOp::getOptions() {
  std::vector<std::string> deviceScalars;
  if (ArrayAttr names = getDeviceScalarsAttr())
    for (StringRef name : names.getAsValueRange<StringAttr>())
      deviceScalars.push_back(name.str());
  return {.accuracy = getFast() ? Accuracy::Fast : Accuracy::Accurate,
          .assumeFinite = getAssumeFinite(),
          .aligned = getAligned(),
          .replaySlots = static_cast<int>(getReplaySlots()),
          .width = static_cast<int64_t>(getWidth()),
          .deviceScalars = std::move(deviceScalars),
          .dstMode = !getDstMode()            ? DstChoice::Auto
                     : getDstMode() == "bf16" ? DstChoice::BF16
                                              : DstChoice::FP32};
}

static SmallVector<std::pair<StringRef, Type>> getPinnedScalars(KernelOp op) {
  SmallVector<std::pair<StringRef, Type>> pinned;
  if (auto types = op->getAttrOfType<DictionaryAttr>(scalarsAttrName))
    for (NamedAttribute entry : types)
      if (auto type = dyn_cast<TypeAttr>(entry.getValue()))
        pinned.emplace_back(entry.getName(), type.getValue());
  return pinned;
}

static void findRepeatedOutputs(KernelOp kernel, Signature &signature) {
  using Stored = std::array<std::pair<Value, bool>, 2>;
  DenseMap<StringRef, Stored> stored;
  for (StoreOp store : kernel.getOps<StoreOp>())
    if (store.getPart() < Stored().size())
      stored[store.getViewName()][store.getPart()] = {store.getValue(),
                                                      store.getTruncate()};
  // An output that copies an input repeats that.
  for (LoadOp load : kernel.getOps<LoadOp>())
    if (const View *view = signature.findView(load.getViewName());
        view && view->role == Role::Input && load.getPart() < Stored().size())
      stored[load.getViewName()][load.getPart()] = {load, false};
  for (const View &view : signature.views) {
    if (view.role != Role::Output || !view.scatter.empty())
      continue;
    auto first = llvm::find_if(signature.views, [&](const View &other) {
      if (other.role == Role::InPlace ||
          stored.lookup(other.name) != stored.lookup(view.name))
        return false;
      View renamed = other;
      renamed.name = view.name;
      renamed.role = view.role;
      return renamed == view;
    });
    if (first != signature.views.end() && first->name != view.name)
      signature.repeatedOutputs[view.name] = first->name;
  }
}

Signature KernelOp::getSignature() {
  Signature signature{.name = getSymName().str(), .options = getOptions()};
  for (ViewAttr view : getViews().getAsRange<ViewAttr>())
    signature.views.push_back(view.getValue());

  signature.reduces = !getOps<ReduceOp>().empty();
  signature.joinsHeads = llvm::any_of(getOps<ReduceOp>(), [](ReduceOp op) {
    return op.getScope() == Scope::heads();
  });
  signature.readsColumn = !getOps<ColumnOp>().empty();
  findRepeatedOutputs(*this, signature);

  std::map<StringRef, Scalar> scalars;
  for (ScalarOp op : getOps<ScalarOp>())
    scalars.emplace(op.getScalarName(), op.getScalar());
  bool draws = !getOps<RandomOp>().empty();
  for (auto [name, type] : getPinnedScalars(*this)) {
    draws |= type.isInteger(64);
    scalars.emplace(name, Scalar{name.str(), type.isF32() ? ElementType::F32
                                                          : ElementType::I32});
  }
  if (draws && (*this)->hasAttr(scalarsAttrName))
    for (StringRef name : {seedScalar, offsetScalar, columnOffsetScalar})
      scalars.erase(name);
  llvm::append_range(signature.scalars, llvm::make_second_range(scalars));
  if (draws)
    llvm::append_values(
        signature.scalars, Scalar{std::string(seedScalar), ElementType::I64, 0},
        Scalar{std::string(offsetScalar), ElementType::I64, 0},
        Scalar{std::string(columnOffsetScalar), ElementType::I32, 0, 0});
  for (Scalar &scalar : signature.scalars)
    scalar.isOnDevice =
        llvm::is_contained(signature.options.deviceScalars, scalar.name);
  return signature;
}

void KernelOp::replaceDeviceScalars(ArrayRef<std::string> names) {
  setDeviceScalarsAttr(getNameArray(getContext(), names));
}

void KernelOp::replaceViews(ArrayRef<View> views) {
  setViewsAttr(getViewArray(getContext(), views));
}

std::optional<unsigned> KernelOp::findViewIndex(StringRef name) {
  for (unsigned index : llvm::seq<unsigned>(getViews().size()))
    if (getView(index).name == name)
      return index;
  return std::nullopt;
}

const View &KernelOp::getView(unsigned index) {
  return cast<ViewAttr>(getViews()[index]).getValue();
}

const View &LoadOp::getView() {
  return getParentOp().getView(*getParentOp().findViewIndex(getViewName()));
}

const View &StoreOp::getView() {
  return getParentOp().getView(*getParentOp().findViewIndex(getViewName()));
}

const View &CoversOp::getView() {
  return getParentOp().getView(*getParentOp().findViewIndex(getViewName()));
}

void ReduceOp::build(OpBuilder &builder, OperationState &state,
                     Combiner combiner, Value operand, Scope scope) {
  build(builder, state, static_cast<CombinerKind>(combiner), operand,
        static_cast<ScopeKind>(scope.kind), scope.columns);
}

Scope ReduceOp::getScope() {
  return {static_cast<Scope::Kind>(getOver()),
          static_cast<int64_t>(getColumns())};
}

bool ReduceOp::isCount() {
  return getCombiner() == Combiner::Add &&
         matchPattern(getOperand(), m_OneFloat());
}

void ScalarOp::build(OpBuilder &builder, OperationState &state,
                     const Scalar &scalar) {
  auto bound = [&](double value) {
    return std::isinf(value) ? nullptr : builder.getF64FloatAttr(value);
  };
  build(builder, state, getBodyType(builder.getContext(), scalar.type),
        scalar.name,
        scalar.defaultValue ? builder.getF64FloatAttr(*scalar.defaultValue)
                            : nullptr,
        bound(scalar.min), bound(scalar.max));
}

Scalar ScalarOp::getScalar() {
  Scalar scalar{getScalarName().str(),
                getType().isF32() ? ElementType::F32 : ElementType::I32};
  if (FloatAttr value = getDefaultValueAttr())
    scalar.defaultValue = value.getValueAsDouble();
  if (FloatAttr min = getMinAttr())
    scalar.min = min.getValueAsDouble();
  if (FloatAttr max = getMaxAttr())
    scalar.max = max.getValueAsDouble();
  return scalar;
}
