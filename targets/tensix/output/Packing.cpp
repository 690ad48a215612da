// Finds the host element behind each Dst cell, for every kind of view.

#include "targets/tensix/output/Packing.h"

#include "targets/tensix/sim/Arithmetic.h"
#include "llvm/ADT/SmallSet.h"

#include <cstring>

namespace lanewise::tensix {
namespace {

template <typename T>
T read(const std::byte *element) {
  T value;
  std::memcpy(&value, element, sizeof value);
  return value;
}

template <typename T>
void write(std::byte *element, T value) {
  std::memcpy(element, &value, sizeof value);
}

/// An element as a 32-bit cell. A 16-bit cell is the high half of that.
uint32_t widen(ElementType type, const std::byte *element) {
  if (type == ElementType::BF16)
    return uint32_t{read<uint16_t>(element)} << 16;
  if (type == ElementType::Bool)
    return read<uint8_t>(element) != 0 ? kOne : 0;
  return read<uint32_t>(element);
}

void narrow(ElementType type, std::byte *element, uint32_t bits) {
  if (type == ElementType::BF16)
    write<uint16_t>(element, bits >> 16);
  else if (type == ElementType::Bool)
    write<uint8_t>(element, bits != 0);
  else
    write(element, bits);
}

int cellShift(DstMode mode) { return mode == DstMode::BF16 ? 16 : 0; }

int64_t mapRow(const View &view, int64_t row) {
  int64_t mapped = view.rowMap.empty() ? row : 0;
  for (RowTerm term : view.rowMap)
    mapped = mapped * term.extent + row / term.divisor % term.extent;
  return mapped;
}

llvm::SmallSet<int, 16> tilesOf(const DstLayout &layout,
                                llvm::ArrayRef<Placement> placements) {
  llvm::SmallSet<int, 16> tiles;
  for (const Placement &placement : placements)
    for (auto [tile, last] = tileRange(layout, placement); tile <= last; ++tile)
      tiles.insert(tile);
  return tiles;
}

} // namespace

std::pair<int, int> tileRange(const DstLayout &layout,
                              const Placement &placement) {
  int lastColumn = placement.column + placement.step * (layout.columns - 1);
  return {placement.column / kTileSide, lastColumn / kTileSide};
}

/// Evenly spaced elements of a buffer, and the Dst columns that hold them.
struct Packer::Span {
  int64_t element = 0;
  int64_t elementStep = 1;
  int64_t column = 0;
  int64_t columnStep = 1;
  int64_t count = 0;
};

Packer::Packer(const DstLayout &layout, const Signature &signature,
               const Launch &launch)
    : layout(layout), signature(signature), launch(launch),
      tiles(layout.dataTiles) {}

const Buffer &Packer::bufferOf(const View &view, const Strip &strip) const {
  return launch.buffers
      .find(view.heads.empty() ? view.name : strip.group->name)
      ->second;
}

int64_t Packer::positionOf(int64_t row, int64_t axis) const {
  const View &view = *signature.findView(Indexing::Position);
  const Buffer &buffer = bufferOf(view, {});
  const std::byte *position =
      static_cast<const std::byte *>(buffer.data) +
      (axis * buffer.rowStride + row) * byteSize(view.type);
  return view.type == ElementType::I32 ? read<int32_t>(position)
                                       : read<int64_t>(position);
}

bool Packer::isInTables(int64_t row) const {
  return llvm::all_of(signature.views, [&](const View &view) {
    if (view.indexing != Indexing::Table)
      return true;
    auto isInside = [&](int64_t axis) {
      int64_t position = positionOf(row, axis);
      return position >= 0 && position < bufferOf(view, {}).tableRows;
    };
    return view.axes.empty() ? isInside(0) : llvm::all_of(view.axes, isInside);
  });
}

/// The element that starts the row, or the head, that `column` is read from.
int64_t Packer::rowStart(const View &view, const Strip &strip,
                         int64_t column) const {
  const Buffer &buffer = bufferOf(view, strip);
  if (view.indexing == Indexing::Column || view.indexing == Indexing::Single)
    return 0;
  if (view.indexing == Indexing::Table)
    return positionOf(strip.row, view.axes.empty() ? 0 : view.axes[column]) *
           buffer.rowStride;
  return mapRow(view, strip.row) * buffer.rowStride +
         (view.heads.empty() ? 0 : strip.head * buffer.headStride);
}

/// The longest span from the strip's column `first` on.
Packer::Span Packer::locate(const Placement &placement, const Strip &strip,
                            int first) const {
  const View &view = signature.views[placement.view];
  int64_t column = strip.column + first;
  int64_t start = rowStart(view, strip, column);
  Span span{.element = start,
            .elementStep = 0,
            .column = placement.column + placement.step * first,
            .columnStep = placement.step,
            .count = std::min<int64_t>(layout.columns - first,
                                       launch.width - column)};
  if (view.indexing == Indexing::Row || view.indexing == Indexing::Single)
    return span;
  if (!view.axes.empty())
    span.count = 1;
  bool isAdjacent = view.access == Access::Adjacent;
  span.elementStep = isAdjacent ? 2 : 1;
  int64_t channel = (view.heads.empty() ? 0 : strip.group->offset) +
                    column * span.elementStep +
                    placement.part * (isAdjacent ? 1 : launch.width);
  span.element += channel;
  if (!placement.natural || view.heads.empty())
    return span;

  // All of the head's channels that share these tiles come along.
  auto [firstTile, lastTile] = tileRange(layout, placement);
  int64_t before = std::min(span.column - firstTile * kTileSide, channel);
  int64_t after = std::min((lastTile + 1) * kTileSide - span.column,
                           strip.group->headDim - channel);
  return {.element = span.element - before,
          .column = span.column - before,
          .count = before + after};
}

template <typename Visitor>
void Packer::forEachCell(const Placement &placement,
                         llvm::ArrayRef<Strip> strips, Visitor visit) {
  const View &view = signature.views[placement.view];
  int64_t elementBytes = byteSize(view.type);
  for (auto [row, strip] : llvm::enumerate(strips)) {
    auto *data = static_cast<std::byte *>(bufferOf(view, strip).data);
    int64_t columns =
        std::min<int64_t>(layout.columns, launch.width - strip.column);
    for (int first = 0; first < columns;) {
      Span span = locate(placement, strip, first);
      for (int64_t index = 0; index < span.count; ++index) {
        size_t column = span.column + index * span.columnStep;
        visit(tiles[column / kTileSide][row * kTileSide + column % kTileSide],
              data + (span.element + index * span.elementStep) * elementBytes);
      }
      first += span.count;
    }
  }
}

void Packer::copyIn(llvm::ArrayRef<Strip> strips, Dst &dst) {
  int shift = cellShift(layout.mode);
  for (const Placement &placement : layout.inputs) {
    ElementType type = signature.views[placement.view].type;
    uint32_t flip = placement.negated ? kSignBit : 0;
    forEachCell(placement, strips, [=](uint32_t &cell, std::byte *element) {
      cell = (widen(type, element) ^ flip) >> shift;
    });
  }
  for (int tile : tilesOf(layout, layout.inputs))
    dst.writeTile(layout.mode, tile, tiles[tile]);
}

void Packer::copyOut(llvm::ArrayRef<Strip> strips, const Dst &dst) {
  for (int tile : tilesOf(layout, layout.outputs))
    tiles[tile] = dst.readTile(layout.mode, tile);
  int shift = cellShift(layout.mode);
  for (const Placement &placement : layout.outputs) {
    ElementType type = signature.views[placement.view].type;
    forEachCell(placement, strips, [=](uint32_t cell, std::byte *element) {
      narrow(type, element, cell << shift);
    });
  }
}

} // namespace lanewise::tensix
