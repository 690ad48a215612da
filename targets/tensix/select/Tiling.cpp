#include "targets/tensix/select/Tiling.h"

#include "support/Text.h"
#include "llvm/ADT/Sequence.h"

namespace lanewise::tensix {

/// What a body that moves lanes may need for spills.
constexpr int kSpareTiles = 2;

static Result<DstMode> chooseMode(const Signature &signature) {
  using enum ElementType;
  DstMode mode = DstMode::BF16;
  for (const View &view : signature.views) {
    if (view.indexing == Indexing::Position)
      continue;
    if (!llvm::is_contained({BF16, F32, I32, Bool}, view.type))
      return unsupported(formatText(
          "the SFPU has no {0}, the type of {1}; valid choices: bf16, f32",
          nameOf(view.type), quote(view.name)));
    if (view.type == F32 || view.type == I32)
      mode = DstMode::FP32;
  }
  return mode;
}

static int tilesFor(int columns) {
  return llvm::divideCeilSigned(columns, kTileSide);
}

/// Each part has a tile to itself, and outputs replace inputs from the first.
static DstLayout layOutApart(const Signature &signature, DstMode mode) {
  DstLayout layout{.mode = mode};
  for (auto [index, view] : llvm::enumerate(signature.views)) {
    if (view.indexing == Indexing::Position)
      continue;
    for (unsigned part : llvm::seq(view.parts())) {
      auto addTo = [&, number = unsigned(index)](std::vector<Placement> &list) {
        list.push_back({number, part, int(list.size()) * kTileSide});
      };
      if (view.isRead())
        addTo(layout.inputs);
      if (view.isWritten())
        addTo(layout.outputs);
    }
    if (!view.heads.empty())
      layout.resultTiles = view.parts();
  }
  layout.dataTiles = std::max(layout.inputs.size(), layout.outputs.size());
  return layout;
}

/// A head's tiles come as they are, and are worked on in place. A table's
/// second part is taken from where the Tensix RoPE tables have the sine.
static DstLayout layOutHead(const Signature &signature, const View &head,
                            DstMode mode) {
  bool isAdjacent = head.access == Access::Adjacent;
  int step = isAdjacent ? 2 : 1;
  int width = signature.options.width;
  bool comesInTiles = width * step % kTileSide == 0;
  DstLayout layout{.mode = mode,
                   .columns = comesInTiles ? kTileSide / step : width};

  unsigned headIndex = &head - signature.views.data();
  for (unsigned part : llvm::seq(head.parts()))
    layout.outputs.push_back({headIndex, part,
                              int(part) * (isAdjacent ? 1 : layout.columns),
                              step, /*natural=*/true});
  layout.inputs = layout.outputs;
  layout.dataTiles = layout.resultTiles =
      tilesFor(head.parts() * layout.columns);

  for (auto [index, view] : llvm::enumerate(signature.views)) {
    if (index == headIndex || view.indexing == Indexing::Position)
      continue;
    for (unsigned part : llvm::seq(view.parts())) {
      bool isSine = view.indexing == Indexing::Table && part == 1;
      layout.inputs.push_back(
          {.view = unsigned(index),
           .part = part,
           .column = layout.dataTiles * kTileSide + (isSine && isAdjacent),
           .step = step,
           .negated = isSine && !isAdjacent && !comesInTiles});
      layout.dataTiles += tilesFor(step * layout.columns);
    }
  }
  return layout;
}

static DstLayout layOut(const Signature &signature, DstMode mode) {
  auto startsOnTile = [](const HeadGroup &group) {
    return group.offset % kTileSide == 0;
  };
  for (const View &view : signature.views) {
    if (view.heads.empty() || !llvm::all_of(view.heads, startsOnTile))
      continue;
    DstLayout layout = layOutHead(signature, view, mode);
    int spare = layout.columns % kDstColumns == 0 ? 0 : kSpareTiles;
    if (layout.dataTiles + spare <= dstTileCount(mode))
      return layout;
  }
  return layOutApart(signature, mode);
}

/// The even columns go first: groups that share a vector then come together.
static std::vector<ColumnGroup> groupColumns(int columns, int step) {
  int columnsPerLane = 2 / step;
  std::vector<ColumnGroup> groups;
  for (int parity : llvm::seq(columnsPerLane))
    for (int first = parity; first < columns; first += kDstColumns / step)
      groups.push_back({first, std::min<int>(kRowLanes, llvm::divideCeilSigned(
                                                            columns - first,
                                                            columnsPerLane))});
  return groups;
}

Result<Tiling> chooseTiling(const Signature &signature, bool needsRows) {
  LW_ASSIGN(DstMode mode, chooseMode(signature));
  DstLayout layout = layOut(signature, mode);
  if (layout.dataTiles > dstTileCount(mode))
    return unsupported(
        formatText("the kernel's tensors need {0} tiles at once, and Dst holds "
                   "{1} of this type",
                   layout.dataTiles, dstTileCount(mode)));
  int step = layout.outputs.front().step;
  if (!needsRows && layout.columns * step == kTileSide)
    return Tiling{layout, false, {{}}, kVectorAddresses * step};
  return Tiling{layout, true, groupColumns(layout.columns, step), kVectorRows};
}

} // namespace lanewise::tensix
