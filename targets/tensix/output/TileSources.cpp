#include "targets/tensix/output/TileSources.h"

#include "ir/layout/IndexMap.h"
#include "llvm/ADT/Sequence.h"

#include <map>

namespace lanewise::tensix {

std::optional<int64_t> TileSource::wholeTile() const {
  std::set<int64_t> shifts;
  for (auto [cell, column] : llvm::enumerate(columns))
    if (column)
      shifts.insert(*column - int64_t(cell));
  if (shifts.size() != 1 || *shifts.begin() % kTileSide != 0 ||
      advance % kTileSide != 0 || divisor != 1 || fill || negated)
    return std::nullopt;
  return *shifts.begin() / kTileSide;
}

bool isRopeTable(const View &view, const Signature &signature) {
  Layout maps = layoutOf(signature);
  const IndexMap &map = maps.firstOf(view.name);
  return map.lookup && map.channels.parts == 2 && !maps.heads.empty() &&
         !signature.findView("cos") && !signature.findView("sin");
}

std::string tensorOf(const View &view, unsigned part, size_t group,
                     const Signature &signature) {
  if (isRopeTable(view, signature))
    return part == 0 ? "cos" : "sin";
  Layout maps = layoutOf(signature);
  const IndexMap *map = maps.find(view.name, group);
  return map ? map->name : "";
}

namespace {
/// One placement, for one group of heads.
class PlacedPart {
public:
  PlacedPart(const DstLayout &layout, const Placement &placement, size_t group,
             const Signature &signature, std::optional<int64_t> firstColumn);

  /// What all of its tiles have in common.
  TileSource source() const;
  /// The tensor's column at a column of Dst, in call 0.
  std::optional<int64_t> columnAt(int dstColumn) const;
  /// Whether the view has all of the call's columns that lie in the tile.
  bool covers(int tile) const {
    return placement.column + placement.step * covered >=
           (tile + 1) * kTileSide;
  }

private:
  const DstLayout &layout;
  const Placement &placement;
  size_t group;
  const Signature &signature;
  const View &view;
  Layout maps;
  IndexMap map;
  bool hasHeads;
  /// Without heads the width may be unknown, so it is left to the caller.
  int64_t width;
  /// Of one call's columns, those that the view has.
  int64_t covered;
  std::optional<int64_t> firstColumn;
};
} // namespace

PlacedPart::PlacedPart(const DstLayout &layout, const Placement &placement,
                       size_t group, const Signature &signature,
                       std::optional<int64_t> firstColumn)
    : layout(layout), placement(placement), group(group), signature(signature),
      view(signature.views[placement.view]), maps(layoutOf(signature)),
      map(*maps.find(view.name, group)), hasHeads(!maps.heads.empty()),
      width(hasHeads ? signature.options.width : 0), covered(layout.columns),
      firstColumn(firstColumn) {
  // A pair's cosine is read at its first channel, and its sine at its second,
  // where no table negates it.
  if (isRopeTable(view, signature))
    map.channels.interleaved =
        llvm::find_if(maps.tensors, [](const IndexMap &each) {
          return each.group.has_value();
        })->channels.interleaved;
  if (hasHeads && map.has(Source::Channel))
    covered = std::clamp<int64_t>(
        map.channels.countColumns(width) - firstColumn.value_or(0), 0, covered);
}

TileSource PlacedPart::source() const {
  TileSource source{.tensor = tensorOf(view, placement.part, group, signature),
                    .view = &view,
                    .negated = placement.negated};
  if ((layout.takesSpans || firstColumn) && covered < layout.columns &&
      view.isRead())
    source.fill = view.fallback.empty() ? 0 : view.fallback[placement.part];
  if (map.sharingColumns() > 1) {
    source.advance = layout.columns;
    source.divisor = map.sharingColumns();
  }
  if (!map.has(Source::Channel) || firstColumn)
    return source;
  int64_t step = map.channels.columnStep();
  if (signature.options.width == 0 || signature.options.width > layout.columns)
    source.advance = layout.columns * step;
  if (!hasHeads && map.channels.parts > step)
    source.half = placement.part;
  if (hasHeads && !placement.natural && source.advance > 0)
    source.end = map.channels.at(width, width - 1, placement.part) + 1;
  return source;
}

std::optional<int64_t> PlacedPart::columnAt(int dstColumn) const {
  int distance = dstColumn - placement.column;
  if (placement.natural) {
    int64_t channel = map.channels.at(width, 0, placement.part) + distance;
    return channel < map.channels.total ? std::optional(channel) : std::nullopt;
  }
  int column = distance / placement.step;
  if (distance < 0 || distance % placement.step != 0 || column >= covered)
    return std::nullopt;
  if (!map.has(Source::Channel))
    return map.sharingColumns() > 1 ? column : 0;
  return hasHeads ? map.channels.at(width, firstColumn.value_or(0) + column,
                                    placement.part)
                  : column * map.channels.columnStep() +
                        (map.channels.interleaved ? placement.part : 0);
}

std::vector<TileSource> findTileSources(const DstLayout &layout,
                                        llvm::ArrayRef<Placement> placements,
                                        size_t group,
                                        const Signature &signature,
                                        std::optional<int64_t> firstColumn) {
  std::map<int, TileSource> sources;
  for (const Placement &placement : placements) {
    PlacedPart part(layout, placement, group, signature, firstColumn);
    auto [first, last] = layout.tileRange(placement);
    for (int tile : llvm::seq(first, last + 1)) {
      // The parts of an interleaved view share their tiles.
      TileSource own = part.source();
      TileSource &source = sources.try_emplace(tile, own).first->second;
      source.tile = tile;
      source.end = std::max(source.end, own.end);
      for (auto [cell, column] : llvm::enumerate(source.columns))
        if (auto found = part.columnAt(tile * kTileSide + int(cell)))
          column = found;
      if (part.covers(tile))
        source.fill.reset();
    }
  }
  auto inOrder = llvm::make_second_range(sources);
  return {inOrder.begin(), inOrder.end()};
}

} // namespace lanewise::tensix
