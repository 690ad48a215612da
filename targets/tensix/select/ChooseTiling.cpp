// Gives each part of each view its place in Dst.
//
//   lw.kernel @silu_and_mul(input "x" : bf16 halves, output "y" : bf16)
//
// gains
//
//   sfpu.tiling = #sfpu.tiling<mode = bf16, columns = 32
//       in [<view = "x", column = 0>, <view = "x", part = 1, column = 32>]
//       out [<view = "y", column = 0>]>

#include "ir/Diagnostics.h"
#include "ir/Levels.h"
#include "ir/layout/IndexMap.h"
#include "support/Text.h"
#include "targets/tensix/dialect/TilingAttr.h"
#include "targets/tensix/select/Passes.h"
#include "targets/tensix/select/Stages.h"

namespace lanewise::tensix {

#define GEN_PASS_DEF_TILEPASS
#include "targets/tensix/select/Passes.h.inc"

/// What a body that moves lanes may need for spills.
constexpr int kSpareTiles = 2;

static int tilesFor(int columns) {
  return llvm::divideCeilSigned(columns, kTileSide);
}

/// Each part has tiles to itself, and outputs replace inputs from the first.
/// With a step of 2, the parts of an interleaved view share theirs instead, and
/// lie as they do in the tensor. So does the sine of a RoPE table.
static DstLayout placeApart(lw::KernelOp kernel, DstLayout layout) {
  Signature signature = kernel.getSignature();
  Layout maps = layoutOf(signature);
  int firstTile = layout.reservedTiles(!kernel.getOps<lw::StoreOp>().empty());
  auto place = [&](unsigned index, std::vector<Placement> &list) {
    const View &view = signature.views[index];
    for (unsigned part : llvm::seq(view.parts())) {
      bool isOdd = layout.step == 2 && part == 1;
      int tile =
          list.empty() ? firstTile : layout.tileRange(list.back()).second + 1;
      int column = isOdd && maps.firstOf(view.name).channels.interleaved
                       ? list.back().column
                       : tile * kTileSide;
      list.push_back({index, part, column + isOdd, layout.step});
    }
  };
  auto isNeeded = [&](const View &view, auto accesses) {
    return layout.stage == StageKind::Whole
               ? !view.holdsIndices()
               : llvm::any_of(accesses, [&](auto access) {
                   return access.getViewName() == view.name;
                 });
  };
  for (auto [index, view] : llvm::enumerate(signature.views)) {
    if (view.isRead() && isNeeded(view, kernel.getOps<lw::LoadOp>()))
      place(index, layout.inputs);
    if (view.isWritten() && isNeeded(view, kernel.getOps<lw::StoreOp>()))
      place(index, layout.outputs);
  }
  layout.countTiles();
  return layout;
}

/// Adjacent columns share a lane, so interleaved heads can stay as they are.
static int chooseStep(const Signature &signature) {
  Layout maps = layoutOf(signature);
  auto liesInPairs = [](const IndexMap &map) {
    return !map.group ||
           (map.channels.interleaved && map.channels.first % kTileSide == 0);
  };
  return !maps.heads.empty() && !signature.draws() &&
                 llvm::all_of(maps.tensors, liesInPairs)
             ? 2
             : 1;
}

static DstLayout layOutApart(lw::KernelOp kernel, DstMode mode, int span = 0) {
  auto withStep = [&](int step) {
    return placeApart(kernel, {.mode = mode,
                               .columns = span ? span : kTileSide / step,
                               .takesSpans = span > 0,
                               .step = step});
  };
  DstLayout layout = withStep(chooseStep(kernel.getSignature()));
  return layout.dataTiles <= dstTileCount(mode) ? layout : withStep(1);
}

/// A head's tiles come as they are, and are worked on in place. A table's
/// second part is taken from where the Tensix RoPE tables have the sine.
static DstLayout layOutHead(const Signature &signature, unsigned head,
                            DstMode mode) {
  Layout maps = layoutOf(signature);
  Channels channels = maps.firstOf(signature.views[head].name).channels;
  int step = channels.columnStep();
  int width = signature.options.width;
  bool comesInTiles = width * step % kTileSide == 0;
  DstLayout layout{.mode = mode,
                   .columns = comesInTiles ? kTileSide / step : width,
                   .step = step};

  for (unsigned part : llvm::seq(channels.parts))
    layout.outputs.push_back({head, part,
                              int(part * channels.partStep(layout.columns)),
                              step, /*natural=*/true});
  layout.inputs = layout.outputs;
  layout.countTiles();

  for (auto [index, view] : llvm::enumerate(signature.views)) {
    const IndexMap &map = maps.firstOf(view.name);
    if (index == head || view.holdsIndices())
      continue;
    for (unsigned part : llvm::seq(map.channels.parts)) {
      bool isSine = map.lookup && part == 1;
      layout.inputs.push_back(
          {.view = unsigned(index),
           .part = part,
           .column =
               layout.dataTiles * kTileSide + (isSine && channels.interleaved),
           .step = step,
           .negated = isSine && !channels.interleaved && !comesInTiles});
      layout.dataTiles += tilesFor(step * layout.columns);
    }
  }
  return layout;
}

static DstLayout layOut(lw::KernelOp kernel, DstMode mode) {
  Signature signature = kernel.getSignature();
  Layout maps = layoutOf(signature);
  bool writesOne =
      llvm::count_if(signature.views, std::mem_fn(&View::isWritten)) == 1;
  for (auto [index, view] : llvm::enumerate(signature.views)) {
    auto startsOnTile = [&](const IndexMap &map) {
      return map.viewName != view.name ||
             (map.has(Source::Head) && map.channels.first % kTileSide == 0);
    };
    if (view.role != Role::InPlace || !writesOne ||
        !llvm::all_of(maps.tensors, startsOnTile))
      continue;
    DstLayout layout = layOutHead(signature, index, mode);
    int spare = layout.columns % kDstColumns == 0 ? 0 : kSpareTiles;
    if (layout.dataTiles + spare <= dstTileCount(mode))
      return layout;
  }
  return layOutApart(kernel, mode);
}

static Status apply(lw::KernelOp kernel, const Tiling &tiling) {
  LW_TRY(validate(tiling, kernel.getSignature()));
  setTiling(kernel, tiling);
  return validateTilingOf(kernel);
}

static Status tileInStages(lw::KernelOp kernel, DstMode mode) {
  Signature signature = kernel.getSignature();
  if (llvm::any_of(kernel.getOps<lw::RandomOp>(), [](lw::RandomOp draw) {
        return draw.getGenerator() == lw::Generator::Hardware;
      }))
    return unsupported("rng=hardware cannot draw the same bits in each pass "
                       "over a row; valid choices: threefry");
  for (std::string_view name : {kWidthScalar, kFirstColumnScalar})
    if (signature.findScalar(name) || signature.findView(name))
      return unsupported(
          formatText("the SFPU needs the name {0} for itself", quote(name)));

  int step = chooseStep(signature);
  Stages stages = splitIntoStages(kernel, kTileSide / step);
  for (auto [stage, kind] : stages.kernels) {
    DstLayout layout{.mode = mode,
                     .columns = kTileSide / step,
                     .step = step,
                     .stage = kind,
                     .keptSlots = stages.keptSlots,
                     .partialSlots = stages.partialSlots};
    // One vector has a lane for each of a slot's values.
    if (!layout.sweeps())
      std::tie(layout.columns, layout.step) = std::pair(kRowLanes, 2);
    LW_TRY(apply(stage, {placeApart(stage, layout), /*byRows=*/true}));
  }
  return {};
}

static Status tile(lw::KernelOp kernel) {
  Signature signature = kernel.getSignature();
  LW_ASSIGN(DstMode mode, chooseMode(signature));
  LW_ASSIGN(int span, findSpanColumns(kernel));
  if (span == kAnyWidth || (span == 0 && signature.readsColumn))
    return tileInStages(kernel, mode);
  DstLayout layout =
      span ? layOutApart(kernel, mode, span) : layOut(kernel, mode);
  if (span && layout.dataTiles > dstTileCount(mode) &&
      llvm::equal(lw::findSharedLevels(kernel),
                  llvm::ArrayRef(lw::Levels::wholeRow)))
    return tileInStages(kernel, mode);
  return apply(kernel,
               {layout, span > 0 || needsRows(kernel) || !fillsTiles(layout)});
}

namespace {
struct TileKernels : impl::TilePassBase<TileKernels> {
  void runOnOperation() override {
    for (lw::KernelOp kernel : getOperation().getOps<lw::KernelOp>())
      if (!kernel->hasAttr(kTilingAttrName) &&
          failed(report(kernel.getLoc(), tile(kernel))))
        return signalPassFailure();
  }
};
} // namespace

} // namespace lanewise::tensix
