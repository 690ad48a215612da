#include "verify/check/Elements.h"

#include "verify/check/Reference.h"

#include <algorithm>
#include <cmath>

using namespace lanewise;
using namespace lanewise::check;

Elements::Elements(const Signature &signature, size_t viewIndex, unsigned part,
                   size_t group, const Sizes &sizes, const TensorMap &tensors)
    : view(signature.views[viewIndex]), part(part),
      cell(cellOf(viewIndex, part)), name(tensorName(view, group)),
      tensor(tensors.at(name)), sizes(sizes),
      slice(view.heads.empty() ? HeadGroup{name, rowLength(view, sizes.width)}
                               : view.heads[group]),
      heads(countsHeads(view) ? sizes.heads[group] : 1) {
  if (view.type == ElementType::F4E2M1)
    slice.headDim *= 2;
  if (view.indexing != Indexing::Table && view.scatter.empty())
    return;
  holder = signature.findView(view.scatter.empty() ? Indexing::Position
                                                   : Indexing::Slot);
  indices = &tensors.at(holder->name);
  axes = view.scatter.empty() ? positionAxisCount(signature) : 1;
}

int64_t Elements::columns() const {
  if (!hasColumns(view))
    return INT64_MAX;
  return slice.whole ? slice.headDim / view.parts() : sizes.width;
}

/// Indices are [axes, batches, length], and -1 past their length.
int64_t Elements::readIndex(Place place, int64_t axis) const {
  int64_t batches = holder->batched ? sizes.batches : 1;
  int64_t length = indices->size() / (axes * batches);
  int64_t row = mapRow(*holder, sizes, place.row);
  if (row >= length)
    return -1;
  return indices->getInteger((axis * batches + place.batch % batches) * length +
                             row);
}

bool Elements::hasPosition(Place place, int64_t from, int64_t to) const {
  if (view.indexing != Indexing::Table)
    return false;
  for (int64_t axis = 0; axis < axes; ++axis)
    if (int64_t position = readIndex(place, axis);
        position >= from && position < to &&
        (view.axes.empty() || std::ranges::count(view.axes, axis) > 0))
      return true;
  return false;
}

bool Elements::isOutsideTable(Place place) const {
  return hasPosition(place, INT64_MIN, 0) ||
         (view.indexing == Indexing::Table &&
          hasPosition(place, sizes.named.at("table_rows"), INT64_MAX));
}

double Elements::getMissing(Place place, int64_t column) const {
  if (column < columns() && isOutsideTable(place) &&
      !hasPosition(place, INT64_MIN, 0))
    return NAN;
  return view.fallback.empty() ? 0 : view.fallback[part];
}

int64_t Elements::rowOf(Place place, int64_t column) const {
  if (view.indexing == Indexing::Column || view.indexing == Indexing::Single)
    return 0;
  if (view.indexing == Indexing::Table)
    return readIndex(place, view.axes.empty() ? 0 : view.axes[column]);
  return mapRow(view, sizes, place.row);
}

int64_t Elements::channelOf(int64_t column) const {
  if (!hasColumns(view))
    return view.groupSize > 0 ? column / view.groupSize : 0;
  auto among = [&](int64_t count, int64_t which) {
    return view.access == Access::Adjacent ? 2 * which + part
                                           : which + part * count;
  };
  if (column < sizes.width)
    return slice.offset + among(sizes.width, column);
  int64_t other = among(columns() - sizes.width, column - sizes.width);
  return other < slice.offset ? other : other + view.parts() * sizes.width;
}

std::optional<size_t> Elements::scatter(Place place, int64_t channel) const {
  int64_t target = readIndex(place, 0), pageSize = sizes.named.at("page_size");
  if (target < 0 || target >= sizes.named.at("pages") * pageSize)
    return std::nullopt;
  if (view.chunk == 0 && view.indexing != Indexing::Row)
    return (target * heads + place.head) * slice.headDim + channel;
  int64_t head = target / pageSize * heads + place.head;
  int64_t slot = head * pageSize + target % pageSize;
  if (view.indexing == Indexing::Row)
    return slot;
  if (view.chunksSlots)
    return (slot / view.chunk * slice.headDim + channel) * view.chunk +
           slot % view.chunk;
  int64_t chunk = (head * slice.headDim + channel) / view.chunk;
  return (chunk * pageSize + target % pageSize) * view.chunk +
         channel % view.chunk;
}

std::optional<size_t> Elements::indexOf(Place place, int64_t column) const {
  if (column >= columns() || isOutsideTable(place))
    return std::nullopt;
  int64_t channel = channelOf(column);
  int64_t head = countsHeads(view) ? place.head : 0;
  if (!view.scatter.empty())
    return scatter(place, channel);
  int64_t row = rowOf(place, column);
  int64_t run =
      view.batched
          ? (place.batch * heads + head) * rowsOfView(view, sizes) + row
          : row * heads + head;
  return run * slice.headDim + channel;
}

uint64_t Elements::getBits(const Tensor &from, size_t index) const {
  if (view.type != ElementType::F4E2M1)
    return from.getBits(index);
  return from.getBits(index / 2) >> index % 2 * 4 & 0xF;
}

double Elements::get(const Tensor &from, size_t index) const {
  if (view.type != ElementType::F4E2M1)
    return from.get(index);
  constexpr double sizes[] = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
  uint64_t bits = getBits(from, index);
  return bits < 8 ? sizes[bits] : -sizes[bits - 8];
}

void Elements::restore(Tensor &copy, size_t index) const {
  if (view.type != ElementType::F4E2M1)
    return copy.setBits(index, tensor.getBits(index));
  uint64_t change = getBits(copy, index) ^ getBits(tensor, index);
  copy.setBits(index / 2, copy.getBits(index / 2) ^ change << index % 2 * 4);
}

std::string Elements::label() const {
  return view.parts() == 1 ? name : name + "[" + std::to_string(part) + "]";
}
