// Finds the host element behind each Dst cell, from the views' address maps.

#include "targets/tensix/run/Packing.h"

#include "runtime/TensorLayout.h"
#include "targets/tensix/isa/FloatBits.h"

#include <bit>
#include <cmath>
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

/// Ties go away from zero, as in the packer. A NaN stays one, as it is in Dst.
uint16_t roundToBf16(uint32_t bits) {
  constexpr uint32_t kHalfStep = 0x8000, kQuiet = 0x400000;
  if (bits << 16 == 0)
    return bits >> 16;
  return (std::isnan(std::bit_cast<float>(bits)) ? bits | kQuiet
                                                 : bits + kHalfStep) >>
         16;
}

void narrow(ElementType type, std::byte *element, uint32_t bits) {
  if (type == ElementType::BF16)
    write(element, roundToBf16(bits));
  else if (type == ElementType::Bool)
    write<uint8_t>(element, bits != 0);
  else
    write(element, bits);
}

int cellShift(DstMode mode) { return mode == DstMode::BF16 ? 16 : 0; }

int64_t applyDigits(const Dimension &dimension, int64_t coordinate) {
  int64_t place = dimension.digits.empty() ? coordinate : 0;
  for (RowTerm digit : dimension.digits)
    place = place * digit.extent + coordinate / digit.divisor % digit.extent;
  return place;
}

int64_t strideOf(const Dimension &dimension, Buffer buffer) {
  return dimension.stride == Stride::One ? 1
                                         : strideIn(buffer, dimension.stride);
}

} // namespace

/// Evenly spaced channels of a tensor, and the Dst columns that hold them.
struct Packer::Span {
  int64_t channel = 0;
  int64_t channelStep = 1;
  int64_t column = 0;
  int64_t columnStep = 1;
  int64_t count = 0;
};

Packer::Packer(const DstLayout &layout, const Signature &signature,
               const Launch &launch)
    : layout(layout), launch(launch), headSets(findHeadSets(signature)),
      tiles(layout.dataTiles) {
  for (const View &view : signature.views) {
    BoundView bound{addressMapOf(view, signature), view.type};
    for (const TensorSlice &tensor : bound.map.tensors)
      bound.buffers.push_back(&launch.buffers.find(tensor.name)->second);
    if (bound.map.lookup)
      bound.indices = signature.findView(bound.map.lookup->indices) -
                      signature.views.data();
    for (auto [cell, number] : llvm::zip(bound.fallback, view.fallback))
      cell = std::bit_cast<uint32_t>(static_cast<float>(number));
    views.push_back(std::move(bound));
  }
}

std::vector<int64_t> Packer::headCounts() const {
  std::vector<int64_t> counts;
  counts.reserve(headSets.size());
  for (const HeadSet &set : headSets)
    counts.push_back(launch.buffers.find(set.leader)->second.heads);
  return counts.empty() ? std::vector<int64_t>{1} : counts;
}

int64_t Packer::lookUp(const BoundView &view, const Strip &strip,
                       int64_t axis) const {
  const BoundView &indices = views[view.indices];
  const std::byte *index = firstChannel(indices, strip, axis);
  return indices.type == ElementType::I32 ? read<int32_t>(index)
                                          : read<int64_t>(index);
}

bool Packer::isInTable(const BoundView &view, const Strip &strip) const {
  if (!view.map.lookup)
    return true;
  auto isInside = [&](int64_t axis) {
    int64_t index = lookUp(view, strip, axis);
    return index >= 0 && index < view.buffers.front()->tableRows;
  };
  const std::vector<int64_t> &axes = view.map.lookup->axes;
  return axes.empty() ? isInside(0) : llvm::all_of(axes, isInside);
}

bool Packer::isInTables(const Strip &strip) const {
  return llvm::all_of(views, [&](const BoundView &view) {
    return isInTable(view, strip) || !view.map.lookup->skipsRow;
  });
}

/// The strip's element in channel 0 of the view's tensor.
std::byte *Packer::firstChannel(const BoundView &view, const Strip &strip,
                                int64_t axis) const {
  auto valueOf = [&](Coordinate coordinate) -> int64_t {
    switch (coordinate) {
    case Coordinate::Row:
      return strip.row;
    case Coordinate::Head:
      return strip.head;
    case Coordinate::Axis:
      return axis;
    case Coordinate::Lookup:
      return lookUp(view, strip, axis);
    case Coordinate::Batch:
      return strip.batch;
    case Coordinate::Group:
      return view.map.groupSize ? strip.column / view.map.groupSize : 0;
    default:
      return 0;
    }
  };
  const Buffer &buffer = *view.buffers[view.tensorOf(strip)];
  int64_t offset = 0;
  for (const Dimension &dimension : view.map.dimensions)
    offset += applyDigits(dimension, valueOf(dimension.coordinate)) *
              strideOf(dimension, buffer);
  return static_cast<std::byte *>(buffer.data) + offset * byteSize(view.type);
}

/// The longest span from the strip's column `first` on.
Packer::Span Packer::locate(const Placement &placement, const Strip &strip,
                            int first) const {
  const BoundView &view = views[placement.view];
  int64_t column = strip.column + first;
  Span span{.channelStep = 0,
            .column = placement.column + placement.step * first,
            .columnStep = placement.step,
            .count = std::min<int64_t>(layout.columns - first,
                                       launch.width - column)};
  // A whole head's further columns need not be evenly spaced.
  if (column >= launch.width)
    span.count = 1;
  if (!view.map.has(Coordinate::Channel))
    return span;
  if (view.map.lookup && !view.map.lookup->axes.empty())
    span.count = 1;
  const TensorSlice &tensor = view.map.tensors[view.tensorOf(strip)];
  span.channelStep = view.map.channels.columnStep();
  span.channel =
      view.map.channelOf(strip.group, launch.width, column, placement.part);
  if (!placement.natural)
    return span;

  // All of the head's channels that share these tiles come along.
  auto [firstTile, lastTile] = layout.tileRange(placement);
  int64_t before = std::min(span.column - firstTile * kTileSide, span.channel);
  int64_t after = std::min((lastTile + 1) * kTileSide - span.column,
                           tensor.channels - span.channel);
  return {.channel = span.channel - before,
          .column = span.column - before,
          .count = before + after};
}

/// `visit` gets a null element for a cell that has none.
template <typename Visitor>
void Packer::forEachCell(const Placement &placement,
                         llvm::ArrayRef<Strip> strips, Visitor visit) {
  const BoundView &view = views[placement.view];
  llvm::ArrayRef<int64_t> axes;
  if (view.map.lookup)
    axes = view.map.lookup->axes;
  int64_t elementBytes = byteSize(view.type);
  for (auto [row, strip] : llvm::enumerate(strips)) {
    int64_t width = view.map.has(Coordinate::Channel) || headSets.empty()
                        ? view.map.countColumns(strip.group, launch.width)
                        : headSets[strip.group].columns;
    int64_t columns =
        isInTable(view, strip)
            ? std::min<int64_t>(layout.columns, width - strip.column)
            : 0;
    for (int first = columns; first < layout.columns && !placement.natural;
         ++first) {
      size_t column = placement.column + placement.step * first;
      visit(tiles[column / kTileSide][row * kTileSide + column % kTileSide],
            nullptr);
    }
    for (int first = 0; first < columns;) {
      Span span = locate(placement, strip, first);
      std::byte *data = firstChannel(
          view, strip, axes.empty() ? 0 : axes[strip.column + first]);
      for (int64_t index = 0; index < span.count; ++index) {
        size_t column = span.column + index * span.columnStep;
        visit(tiles[column / kTileSide][row * kTileSide + column % kTileSide],
              data + (span.channel + index * span.channelStep) * elementBytes);
      }
      first += span.count;
    }
  }
}

void Packer::copyIn(llvm::ArrayRef<Strip> strips, Dst &dst) {
  int shift = cellShift(layout.mode);
  for (const Placement &placement : layout.inputs) {
    ElementType type = views[placement.view].type;
    uint32_t flip = placement.negated ? kSignBit : 0;
    uint32_t fallback = views[placement.view].fallback[placement.part];
    forEachCell(placement, strips, [=](uint32_t &cell, std::byte *element) {
      cell = ((element ? widen(type, element) : fallback) ^ flip) >> shift;
    });
  }
  for (int tile : layout.tilesOf(layout.inputs))
    dst.writeTile(layout.mode, tile, tiles[tile]);
}

void Packer::copyOut(llvm::ArrayRef<Strip> strips, const Dst &dst) {
  for (int tile : layout.tilesOf(layout.outputs))
    tiles[tile] = dst.readTile(layout.mode, tile);
  int shift = cellShift(layout.mode);
  for (const Placement &placement : layout.outputs) {
    ElementType type = views[placement.view].type;
    forEachCell(placement, strips, [=](uint32_t cell, std::byte *element) {
      if (element)
        narrow(type, element, cell << shift);
    });
  }
}

} // namespace lanewise::tensix
