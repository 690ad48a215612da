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
#include "ir/layout/IndexMap.h"
#include "support/Text.h"
#include "targets/tensix/dialect/TilingAttr.h"
#include "targets/tensix/select/Passes.h"

namespace lanewise::tensix {

#define GEN_PASS_DEF_TILEPASS
#include "targets/tensix/select/Passes.h.inc"

/// What a body that moves lanes may need for spills.
constexpr int kSpareTiles = 2;

static int tilesFor(int columns) {
  return llvm::divideCeilSigned(columns, kTileSide);
}

/// Each part has tiles to itself, and outputs replace inputs from the first.
static DstLayout layOutApart(const Signature &signature, DstMode mode,
                             int span = 0) {
  DstLayout layout{
      .mode = mode, .columns = span ? span : kTileSide, .takesSpans = span > 0};
  int stride = tilesFor(layout.columns) * kTileSide;
  for (auto [index, view] : llvm::enumerate(signature.views)) {
    if (view.holdsIndices())
      continue;
    for (unsigned part : llvm::seq(view.parts())) {
      auto addTo = [&, number = unsigned(index)](std::vector<Placement> &list) {
        list.push_back({number, part, int(list.size()) * stride});
      };
      if (view.isRead())
        addTo(layout.inputs);
      if (view.isWritten())
        addTo(layout.outputs);
    }
  }
  layout.countTiles();
  return layout;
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
                   .columns = comesInTiles ? kTileSide / step : width};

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

static DstLayout layOut(const Signature &signature, DstMode mode) {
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
  return layOutApart(signature, mode);
}

static Status checkSupport(const Signature &signature) {
  if (signature.readsColumn)
    return unsupported("the SFPU does not have the column's index (lw.column)");
  for (const View &view : signature.views)
    if (view.summed)
      return unsupported(formatText("the SFPU cannot sum across rows, as the "
                                    "summed output {0} needs",
                                    quote(view.name)));
  return {};
}

static Status tile(lw::KernelOp kernel) {
  Signature signature = kernel.getSignature();
  LW_TRY(checkSupport(signature));
  LW_ASSIGN(DstMode mode, chooseMode(signature));
  LW_ASSIGN(int span, findSpanColumns(kernel));
  DstLayout layout =
      span ? layOutApart(signature, mode, span) : layOut(signature, mode);
  Tiling tiling{layout, span > 0 || needsRows(kernel) || !fillsTiles(layout)};
  LW_TRY(validate(tiling, signature));
  setTiling(kernel, tiling);
  return validateTilingOf(kernel);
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
