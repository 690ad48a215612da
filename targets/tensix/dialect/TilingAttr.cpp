#include "targets/tensix/dialect/TilingAttr.h"

#include "ir/Diagnostics.h"
#include "ir/Levels.h"
#include "ir/layout/IndexMap.h"
#include "support/Text.h"
#include "targets/tensix/dialect/Dialect.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::sfpu;
using namespace lanewise::tensix;

/// More than any Dst holds, and few enough that sums of them cannot overflow.
constexpr int kMaxColumns = 1 << 16;

LogicalResult PlaceAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                StringAttr, unsigned, int column, bool, bool) {
  if (column < 0 || column > kMaxColumns)
    return emitError() << "column must be from 0 to " << kMaxColumns;
  return success();
}

LogicalResult TilingAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                 CellFormat mode, int columns, int step, bool,
                                 bool, sfpu::Stage, int kept, int partial,
                                 ArrayRef<PlaceAttr>, ArrayRef<PlaceAttr>) {
  if (mode == CellFormat::Bits)
    return emitError() << "mode must be bf16 or fp32";
  if (columns < 1 || columns > kMaxColumns)
    return emitError() << "columns must be from 1 to " << kMaxColumns;
  if (step != 1 && step != 2)
    return emitError() << "step must be 1 or 2";
  if (partial < 0 || kept < partial || kept > kMaxColumns)
    return emitError() << "partial and kept must rise from 0 to at most "
                       << kMaxColumns;
  return success();
}

void tensix::setTiling(lw::KernelOp kernel, const Tiling &tiling) {
  MLIRContext *context = kernel.getContext();
  auto toAttr = [&](const Placement &placement) {
    return PlaceAttr::get(
        context, StringAttr::get(context, kernel.getView(placement.view).name),
        placement.part, placement.column, placement.natural, placement.negated);
  };
  const DstLayout &layout = tiling.layout;
  kernel->setAttr(
      kTilingAttrName,
      TilingAttr::get(
          context,
          layout.mode == DstMode::BF16 ? CellFormat::Bfloat : CellFormat::Float,
          layout.columns, tiling.columnStep(), tiling.byRows, layout.takesSpans,
          sfpu::Stage(layout.stage), layout.keptSlots, layout.partialSlots,
          llvm::map_to_vector(layout.inputs, toAttr),
          llvm::map_to_vector(layout.outputs, toAttr)));
}

static Result<std::vector<Placement>>
readPlaces(lw::KernelOp kernel, ArrayRef<PlaceAttr> places, int step) {
  std::vector<Placement> placements;
  for (PlaceAttr place : places) {
    std::optional<unsigned> view = kernel.findViewIndex(place.getView());
    if (!view || place.getPart() >= kernel.getView(*view).parts())
      return invalidArgument(
          formatText("the tiling places part {0} of {1}, which no view has",
                     place.getPart(), quote(place.getView().str())));
    placements.push_back({*view, place.getPart(), place.getColumn(), step,
                          place.getWholeTiles(), place.getNegated()});
  }
  return placements;
}

Result<Tiling> tensix::getTiling(lw::KernelOp kernel) {
  auto attr = kernel->getAttrOfType<TilingAttr>(kTilingAttrName);
  if (!attr)
    return invalidArgument("the kernel's sfpu.tiling must be a #sfpu.tiling");
  DstLayout layout{.mode = attr.getMode() == CellFormat::Bfloat ? DstMode::BF16
                                                                : DstMode::FP32,
                   .columns = attr.getColumns(),
                   .takesSpans = attr.getSpans(),
                   .step = attr.getStep(),
                   .stage = StageKind(attr.getStage()),
                   .keptSlots = attr.getKept(),
                   .partialSlots = attr.getPartial()};
  LW_ASSIGN(layout.inputs,
            readPlaces(kernel, attr.getInputs(), attr.getStep()));
  LW_ASSIGN(layout.outputs,
            readPlaces(kernel, attr.getOutputs(), attr.getStep()));
  layout.countTiles();
  return Tiling{std::move(layout), attr.getByRows()};
}

bool tensix::needsRows(lw::KernelOp kernel) {
  return llvm::any_of(*kernel.getBody(), [](Operation &op) {
    auto random = dyn_cast<lw::RandomOp>(op);
    return isa<RowOp>(op) ||
           (random && random.getGenerator() == lw::Generator::Threefry);
  });
}

/// One call serves every group of heads.
static Status checkHeadsAlike(const Signature &signature) {
  Layout maps = layoutOf(signature);
  for (const View &view : signature.views) {
    if (maps.joinsHeads || view.perHead)
      return unsupported("the SFPU takes one head at a time, so it has no "
                         "reduction over all heads, and no weight for each");
    if (maps.heads.size() > 1 &&
        maps.countColumns(view.name, 0) != maps.countColumns(view.name, 1))
      return unsupported(formatText("the SFPU runs one program on all heads, "
                                    "but those of {0} differ in size",
                                    quote(view.name)));
  }
  return {};
}

Result<int> tensix::findSpanColumns(lw::KernelOp kernel) {
  Signature signature = kernel.getSignature();
  LW_TRY(checkHeadsAlike(signature));
  int64_t width = signature.options.width;
  SmallVector<int64_t, 2> levels = lw::findSharedLevels(kernel);
  if (std::vector<HeadSet> heads = layoutOf(signature).heads; !heads.empty())
    return levels.empty() && heads.front().columns == width
               ? 0
               : heads.front().columns;
  if (levels.empty())
    return 0;
  if (levels.size() > 1)
    return unsupported(
        "the SFPU has no reductions over groups of two sizes in one kernel");
  if (levels.back() == lw::Levels::wholeRow)
    return width == 0 || width > kMaxColumns ? kAnyWidth : int(width);
  if (signature.readsColumn)
    return unsupported(
        "the SFPU has no column's index beside reductions over groups");
  return levels.back();
}

/// Whether all that the body reads and writes has a place.
static Status validatePlaces(lw::KernelOp kernel, const DstLayout &layout) {
  auto lacks = [&](auto access, ArrayRef<Placement> placements) {
    return llvm::none_of(placements, [&](const Placement &each) {
      return kernel.getView(each.view).name == access.getViewName() &&
             each.part == access.getPart();
    });
  };
  for (Operation &op : *kernel.getBody())
    if (TypeSwitch<Operation *, bool>(&op)
            .Case([&](lw::LoadOp load) { return lacks(load, layout.inputs); })
            .Case(
                [&](lw::StoreOp store) { return lacks(store, layout.outputs); })
            .Case<RecallOp, KeepOp>([&](auto access) {
              return int(access.getSlot()) >= (access.getIncoming()
                                                   ? layout.partialSlots
                                                   : layout.keptSlots);
            })
            .Default(false))
      return invalidArgument(
          formatText("the tiling has no place for what a {0} needs",
                     op.getName().getStringRef()));
  return {};
}

Status tensix::validateTilingOf(lw::KernelOp kernel) {
  Signature signature = kernel.getSignature();
  // MLIR verifies an op's attributes before the op.
  LW_TRY(validate(signature));
  LW_ASSIGN(Tiling tiling, getTiling(kernel));
  LW_TRY(validate(tiling, signature));
  LW_TRY(validatePlaces(kernel, tiling.layout));
  bool isStage = tiling.layout.stage != StageKind::Whole;
  if ((isStage || signature.readsColumn) && !tiling.byRows)
    return invalidArgument("a stage, or a kernel that reads the column's "
                           "index, must go by rows");
  LW_ASSIGN(int span, isStage ? Result<int>(0) : findSpanColumns(kernel));
  bool takesSpans = tiling.layout.takesSpans && tiling.byRows &&
                    tiling.layout.columns == span;
  if (span == kAnyWidth)
    return invalidArgument("a kernel that reduces rows of any width must be "
                           "cut into stages");
  if (span > 0 && !takesSpans)
    return invalidArgument(formatText(
        "the tiling must go by rows, and take spans of {0} columns", span));
  if (needsRows(kernel) && !tiling.byRows)
    return invalidArgument("a kernel that draws threefry bits must go by rows");
  if (needsRows(kernel) &&
      (tiling.layout.columns != kTileSide || tiling.columnStep() != 1))
    return invalidArgument("a kernel that draws threefry bits must take 32 "
                           "neighbouring columns at a time");
  return {};
}

LogicalResult SfpuDialect::verifyOperationAttribute(Operation *op,
                                                    NamedAttribute attribute) {
  auto kernel = dyn_cast<lw::KernelOp>(op);
  if (!kernel || attribute.getName() != kTilingAttrName)
    return op->emitOpError("cannot have the attribute ") << attribute.getName();
  if (failed(kernel.verifyInvariants()))
    return failure();
  return report(op->getLoc(), validateTilingOf(kernel));
}
