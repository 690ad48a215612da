#include "verify/check/Elements.h"

#include "verify/check/Reference.h"
#include "verify/check/Views.h"

using namespace lanewise;
using namespace lanewise::check;

Elements::Elements(const Signature &signature, size_t viewIndex, unsigned part,
                   size_t group, const Launch &launch, const TensorMap &tensors)
    : view(signature.views[viewIndex]), part(part),
      cell(cellOf(viewIndex, part)), name(tensorName(view, group)),
      tensor(tensors.at(name)), launch(launch),
      slice(view.heads.empty() ? HeadGroup{name, rowLength(view, launch.width)}
                               : view.heads[group]),
      heads(std::max<int64_t>(launch.buffers.at(name).heads, 1)) {
  if (view.type == ElementType::F4E2M1)
    slice.headDim *= 2;
  if (view.indexing != Indexing::Table && view.scatter.empty())
    return;
  const View &source = *signature.findView(
      view.scatter.empty() ? Indexing::Position : Indexing::Slot);
  indices = &tensors.at(source.name);
  indicesAreBatched = source.batched;
  axes = view.scatter.empty() ? positionAxisCount(signature) : 1;
}

int64_t Elements::columns() const {
  if (!hasColumns(view))
    return INT64_MAX;
  return slice.whole ? slice.headDim / view.parts() : launch.width;
}

/// Indices are [axes, batches, length], and -1 past their length.
int64_t Elements::readIndex(Place place, int64_t axis) const {
  int64_t batches = indicesAreBatched ? launch.batches : 1;
  int64_t length = indices->size() / (axes * batches);
  if (place.row >= length)
    return -1;
  return indices->getInteger((axis * batches + place.batch % batches) * length +
                             place.row);
}

bool Elements::isOutsideTable(Place place) const {
  if (view.indexing != Indexing::Table)
    return false;
  for (int64_t axis = 0; axis < axes; ++axis)
    if (int64_t position = readIndex(place, axis);
        position < 0 || position >= tensor.shape()[0])
      return true;
  return false;
}

int64_t Elements::rowOf(Place place, int64_t column) const {
  if (view.indexing == Indexing::Column || view.indexing == Indexing::Single)
    return 0;
  if (view.indexing == Indexing::Table)
    return readIndex(place, view.axes.empty() ? 0 : view.axes[column]);
  int64_t mapped = view.rowMap.empty() ? place.row : 0;
  for (RowTerm term : view.rowMap)
    mapped = mapped * term.extent + place.row / term.divisor % term.extent;
  return mapped;
}

int64_t Elements::channelOf(int64_t column) const {
  if (!hasColumns(view))
    return view.groupSize > 0 ? column / view.groupSize : 0;
  auto among = [&](int64_t count, int64_t which) {
    return view.access == Access::Adjacent ? 2 * which + part
                                           : which + part * count;
  };
  if (column < launch.width)
    return slice.offset + among(launch.width, column);
  int64_t other = among(columns() - launch.width, column - launch.width);
  return other < slice.offset ? other : other + view.parts() * launch.width;
}

std::optional<size_t> Elements::scatter(Place place, int64_t channel) const {
  int64_t target = readIndex(place, 0);
  if (target < 0 || target >= launch.pages * launch.pageSize)
    return std::nullopt;
  if (view.chunk == 0)
    return (target * heads + place.head) * slice.headDim + channel;
  int64_t head = target / launch.pageSize * heads + place.head;
  int64_t chunk = (head * slice.headDim + channel) / view.chunk;
  return (chunk * launch.pageSize + target % launch.pageSize) * view.chunk +
         channel % view.chunk;
}

std::optional<size_t> Elements::indexOf(Place place, int64_t column) const {
  if (column >= columns() || isOutsideTable(place))
    return std::nullopt;
  int64_t channel = channelOf(column);
  int64_t head =
      view.heads.empty() || view.indexing == Indexing::Column ? 0 : place.head;
  if (!view.scatter.empty())
    return scatter(place, channel);
  int64_t row = rowOf(place, column);
  int64_t run =
      view.batched
          ? (place.batch * heads + head) * rowsOfView(view, launch.rows) + row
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
