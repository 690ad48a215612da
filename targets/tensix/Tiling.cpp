#include "targets/tensix/Tiling.h"

#include "ir/layout/IndexMap.h"
#include "support/Text.h"
#include "llvm/ADT/Sequence.h"

namespace lanewise::tensix {

std::pair<int, int> DstLayout::tileRange(const Placement &placement) const {
  int lastColumn = placement.column + placement.step * (columns - 1);
  return {placement.column / kTileSide, lastColumn / kTileSide};
}

std::set<int> DstLayout::tilesOf(llvm::ArrayRef<Placement> placements) const {
  std::set<int> tiles;
  for (const Placement &placement : placements)
    for (auto [tile, last] = tileRange(placement); tile <= last; ++tile)
      tiles.insert(tile);
  return tiles;
}

/// Four slots fill a tile of 32-bit cells, which lies over two of 16-bit cells.
constexpr int kSlotsPerTile = 4;

int DstLayout::tilesOfSlots(int slots) const {
  return llvm::divideCeilSigned(slots, kSlotsPerTile) *
         (mode == DstMode::BF16 ? 2 : 1);
}

int DstLayout::reservedTiles(bool stores) const {
  return tilesOfSlots(keptSlots) +
         (stores || stage == StageKind::Row ? 0 : tilesOfSlots(partialSlots));
}

int DstLayout::addressOfSlot(int slot, bool isIncoming) const {
  if (isIncoming)
    slot += llvm::alignTo(keptSlots, kSlotsPerTile);
  return slot / kSlotsPerTile * kTileAddresses +
         slot % kSlotsPerTile / 2 * kDstColumns + slot % 2 * kVectorAddresses;
}

void DstLayout::countTiles() {
  dataTiles = reservedTiles(!outputs.empty());
  for (const Placement &placement : llvm::concat<Placement>(inputs, outputs))
    dataTiles = std::max(dataTiles, tileRange(placement).second + 1);
}

/// The even columns go first: groups that share a vector then come together.
std::vector<ColumnGroup> Tiling::groups() const {
  if (!byRows)
    return {{}};
  int columnsPerLane = 2 / columnStep();
  std::vector<ColumnGroup> result;
  for (int parity : llvm::seq(columnsPerLane)) {
    for (int first = parity; first < layout.columns;
         first += kRowLanes * columnsPerLane) {
      int lanes =
          llvm::divideCeilSigned(layout.columns - first, columnsPerLane);
      result.push_back({first, std::min(kRowLanes, lanes)});
    }
  }
  return result;
}

Result<DstMode> chooseMode(const Signature &signature) {
  using enum ElementType;
  DstChoice choice = signature.options.dstMode;
  DstMode mode = choice == DstChoice::FP32 ? DstMode::FP32 : DstMode::BF16;
  if (!signature.options.deviceScalars.empty())
    return unsupported("the SFPU has no device_scalars: it cannot read memory, "
                       "and takes scalars as arguments");
  Layout maps = layoutOf(signature);
  for (const View &view : signature.views) {
    const IndexMap &map = maps.firstOf(view.name);
    if (map.lookup && map.isWritten())
      return unsupported(
          formatText("the SFPU has no scattered stores, which {0} and kv_cache "
                     "need: it writes only to Dst",
                     quote(view.name)));
    if (maps.rowCounts && &map == &maps.tensors[*maps.rowCounts])
      return unsupported(
          formatText("the SFPU has no counts of rows, which {0} and "
                     "experts=true need: it cannot read memory",
                     quote(view.name)));
    if (view.holdsIndices())
      continue;
    if (view.summed && (view.indexing != Indexing::Column || view.batched))
      return unsupported(formatText(
          "the SFPU sums only across all rows, into a value for each column, "
          "and {0} is summed in another way",
          quote(view.name)));
    if (!llvm::is_contained({BF16, F32, I32, Bool}, view.type) &&
        (view.type != I64 || view.isWritten()))
      return unsupported(formatText(
          "the SFPU has no {0}, the type of {1}; valid choices: bf16, f32",
          nameOf(view.type), quote(view.name)));
    if (!view.summed && (view.type == BF16 || view.type == Bool))
      continue;
    if (choice == DstChoice::BF16)
      return unsupported(formatText(
          "dst_mode=bf16 cannot hold {0}, which is "
          "{1}; valid choices: auto, fp32",
          quote(view.name), view.summed ? "summed in f32" : nameOf(view.type)));
    mode = DstMode::FP32;
  }
  return mode;
}

bool fillsTiles(const DstLayout &layout) {
  return llvm::all_of(
      llvm::concat<const Placement>(layout.inputs, layout.outputs),
      [&](const Placement &placement) {
        return layout.columns * placement.step == kTileSide &&
               placement.column % kTileSide < placement.step;
      });
}

/// `side` says whether these are the inputs or the outputs.
static Status validateSide(const DstLayout &layout, const Signature &signature,
                           Role side) {
  bool isInput = side == Role::Input;
  llvm::ArrayRef<Placement> placements =
      isInput ? layout.inputs : layout.outputs;
  for (auto [index, view] : llvm::enumerate(signature.views)) {
    bool isNeeded =
        (isInput ? view.isRead() : view.isWritten()) && !view.holdsIndices();
    for (unsigned part : llvm::seq(view.parts())) {
      int count =
          llvm::count_if(placements, [&, at = index](const Placement &each) {
            return each.view == at && each.part == part;
          });
      if (count != int(isNeeded) &&
          (count != 0 || layout.stage == StageKind::Whole))
        return invalidArgument(formatText("the tiling has {0} places for part "
                                          "{1} of {2} as an {3}, and needs {4}",
                                          count, part, quote(view.name),
                                          nameOf(side), int(isNeeded)));
    }
  }
  std::set<int> taken;
  if (llvm::any_of(placements, [&](const Placement &placement) {
        return placement.column / kTileSide <
               layout.reservedTiles(!layout.outputs.empty());
      }))
    return invalidArgument("the tiling puts a view over the kept slots");
  for (const Placement &placement : placements) {
    const View &view = signature.views[placement.view];
    for (int column : llvm::seq(layout.columns))
      if (!taken.insert(placement.column + placement.step * column).second)
        return invalidArgument(
            formatText("the tiling puts {0} over another {1}", quote(view.name),
                       nameOf(side)));
    if (placement.natural && !layoutOf(signature).firstOf(view.name).group)
      return invalidArgument(
          formatText("the tiling takes whole tiles of {0}, which has no heads",
                     quote(view.name)));
    if (placement.negated && (!isInput || !isFloat(view.type)))
      return invalidArgument("the tiling can negate only an input of floats");
  }
  return {};
}

Status validate(const Tiling &tiling, const Signature &signature) {
  const DstLayout &layout = tiling.layout;
  LW_ASSIGN(DstMode needed, chooseMode(signature));
  if (needed == DstMode::FP32 && layout.mode != needed)
    return invalidArgument(
        "a kernel with 32-bit tensors or dst_mode=fp32 needs Dst in fp32");
  if (layout.dataTiles > dstTileCount(layout.mode))
    return unsupported(
        formatText("the kernel's tensors need {0} tiles at once, and Dst holds "
                   "{1} of this type",
                   layout.dataTiles, dstTileCount(layout.mode)));
  LW_TRY(validateSide(layout, signature, Role::Input));
  LW_TRY(validateSide(layout, signature, Role::Output));
  if (!tiling.byRows && !fillsTiles(layout))
    return invalidArgument("a tiling whose parts do not each fill one tile "
                           "must go by rows");
  return {};
}

llvm::ArrayRef<Scalar> drawScalars(const Signature &signature) {
  return llvm::ArrayRef(signature.scalars).drop_until([](const Scalar &scalar) {
    return scalar.type == ElementType::I64;
  });
}

} // namespace lanewise::tensix
