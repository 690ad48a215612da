// Finds the host element behind each Dst cell, from the index maps.

#include "targets/tensix/run/Packing.h"

#include "lowering/sfpu/Arithmetic.h"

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
  if (type == ElementType::I64)
    return std::clamp<int64_t>(read<int64_t>(element), INT32_MIN, INT32_MAX);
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

} // namespace

/// Evenly spaced channels of a tensor, and the Dst columns that hold them.
struct Packer::Span {
  int64_t channel = 0;
  int64_t channelStep = 1;
  int64_t column = 0;
  int64_t columnStep = 1;
  int64_t count = 0;
};

static float fold(const std::array<float, kVectorRows> &terms) {
  return (terms[0] + terms[1]) + (terms[2] + terms[3]);
}

void Packer::Sum::add(float term, const Strip &strip) {
  std::array<int64_t, 3> own = {strip.batch, strip.head, strip.row / kTileSide};
  if (place && place != own)
    finish();
  place = own;
  rows[strip.row % kVectorRows] += term;
}

float Packer::Sum::finish() {
  tiles[tileCount++ % kVectorRows] += fold(std::exchange(rows, {}));
  return fold(tiles);
}

Packer::Packer(const DstLayout &layout, const Signature &signature,
               const Layout &maps, const Launch &launch)
    : layout(layout), signature(signature), maps(maps), launch(launch),
      width(get(maps.width)), tiles(layout.dataTiles) {}

int64_t Packer::lookUp(const IndexMap &map, const Strip &strip,
                       int64_t component) const {
  const IndexMap &indices = maps.tensors[map.lookup->indices];
  const std::byte *index = firstChannel(indices, strip, component);
  return indices.type == ElementType::I32 ? read<int32_t>(index)
                                          : read<int64_t>(index);
}

Packer::Reach Packer::findReach(const IndexMap &map, const Strip &strip) const {
  if (!map.lookup)
    return Reach::Inside;
  Reach reach = Reach::Inside;
  for (int64_t component : map.lookup->listComponents()) {
    int64_t index = lookUp(map, strip, component);
    if (index < 0)
      return Reach::Padding;
    if (index >= get(map.lookup->limit))
      reach = Reach::PastEnd;
  }
  return reach;
}

bool Packer::isWritten(const Strip &strip) const {
  return llvm::none_of(maps.tensors, [&](const IndexMap &map) {
    return findReach(map, strip) == Reach::Padding && map.lookup->skipsRow;
  });
}

/// The strip's element in channel 0 of the tensor.
std::byte *Packer::firstChannel(const IndexMap &map, const Strip &strip,
                                int64_t component) const {
  Point point;
  point[Source::Batch] = strip.batch;
  point[Source::Row] = strip.row;
  point[Source::Head] = strip.head;
  point[Source::Column] = strip.column;
  point[Source::Component] = component;
  if (map.lookup)
    point[Source::Held] = lookUp(map, strip, component);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): arguments are plain words.
  return reinterpret_cast<std::byte *>(get(map.data)) +
         map.offsetOf(point, launch.arguments) * byteSize(map.type);
}

/// The longest span from the strip's column `first` on.
Packer::Span Packer::locate(const Placement &placement, const Strip &strip,
                            int first) const {
  const IndexMap &map = mapOf(placement, strip);
  int64_t column = strip.column + first;
  Span span{.channelStep = 0,
            .column = placement.column + placement.step * first,
            .columnStep = placement.step,
            .count = std::min<int64_t>(layout.columns - first, width - column)};
  // A whole head's further columns need not be evenly spaced.
  if (column >= width)
    span.count = 1;
  if (!map.has(Source::Channel))
    return span;
  if (map.lookup && !map.lookup->components.empty())
    span.count = 1;
  span.channelStep = map.channels.columnStep();
  span.channel = map.channels.at(width, column, placement.part);
  if (!placement.natural)
    return span;

  // All of the head's channels that share these tiles come along.
  auto [firstTile, lastTile] = layout.tileRange(placement);
  int64_t before = std::min(span.column - firstTile * kTileSide, span.channel);
  int64_t after = std::min((lastTile + 1) * kTileSide - span.column,
                           map.channels.total - span.channel);
  return {.channel = span.channel - before,
          .column = span.column - before,
          .count = before + after};
}

/// `visit` gets a strip, a cell and its element. For a cell that has none, it
/// gets null and the number that stands for the element.
template <typename Visitor>
void Packer::forEachCell(const Placement &placement,
                         llvm::ArrayRef<Strip> strips, Visitor visit) {
  const std::vector<double> &fallback =
      signature.views[placement.view].fallback;
  for (auto [row, strip] : llvm::enumerate(strips)) {
    const IndexMap &map = mapOf(placement, strip);
    llvm::ArrayRef<int64_t> components;
    if (map.lookup)
      components = map.lookup->components;
    const Dimension *inner = map.find(Source::Channel);
    int64_t channelBytes = inner ? get(inner->stride) * byteSize(map.type) : 0;
    int64_t all = inner || maps.heads.empty() ? map.channels.countColumns(width)
                                              : maps.heads[strip.group].columns;
    int64_t covered =
        std::clamp<int64_t>(all - strip.column, 0, layout.columns);
    Reach reach = findReach(map, strip);
    int64_t columns = reach == Reach::Inside ? covered : 0;
    for (int first = columns; first < layout.columns && !placement.natural;
         ++first) {
      size_t column = placement.column + placement.step * first;
      visit(strip,
            tiles[column / kTileSide][row * kTileSide + column % kTileSide],
            nullptr,
            reach == Reach::PastEnd && first < covered ? NAN
            : fallback.empty() ? 0.0F
                               : static_cast<float>(fallback[placement.part]));
    }
    for (int first = 0; first < columns;) {
      Span span = locate(placement, strip, first);
      std::byte *data = firstChannel(
          map, strip,
          components.empty() ? 0 : components[strip.column + first]);
      for (int64_t index = 0; index < span.count; ++index) {
        size_t column = span.column + index * span.columnStep;
        visit(strip,
              tiles[column / kTileSide][row * kTileSide + column % kTileSide],
              data + (span.channel + index * span.channelStep) * channelBytes,
              0);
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
    forEachCell(
        placement, strips,
        [=](const Strip &, uint32_t &cell, std::byte *element, float missing) {
          cell = ((element ? widen(type, element)
                           : std::bit_cast<uint32_t>(missing)) ^
                  flip) >>
                 shift;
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
    const View &view = signature.views[placement.view];
    forEachCell(
        placement, strips,
        [&](const Strip &strip, uint32_t cell, std::byte *element, float) {
          if (element && view.summed)
            sums[element].add(std::bit_cast<float>(cell), strip);
          else if (element)
            narrow(view.type, element, cell << shift);
        });
  }
}

void Packer::writeSums() {
  for (const IndexMap &map : maps.tensors) {
    if (!signature.views[map.view].summed ||
        llvm::none_of(layout.outputs, [&](const Placement &placement) {
          return placement.view == map.view && placement.part == 0;
        }))
      continue;
    const Dimension &channels = map.dimensions.back();
    for (int64_t channel = 0; channel < get(channels.size); ++channel) {
      std::byte *element = firstChannel(map, {}, 0) +
                           channel * get(channels.stride) * byteSize(map.type);
      narrow(map.type, element,
             std::bit_cast<uint32_t>(sums[element].finish()));
    }
  }
}

} // namespace lanewise::tensix
