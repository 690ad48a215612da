#include "ir/AddressMap.h"

#include <algorithm>

using namespace lanewise;

const Dimension *AddressMap::find(Coordinate coordinate) const {
  auto found =
      std::ranges::find(dimensions, coordinate, &Dimension::coordinate);
  return found == dimensions.end() ? nullptr : &*found;
}

const Dimension *AddressMap::find(Stride stride) const {
  auto found = std::ranges::find(dimensions, stride, &Dimension::stride);
  return found == dimensions.end() ? nullptr : &*found;
}

bool AddressMap::followsRows() const {
  const Dimension *row = find(Coordinate::Row);
  return row && row->digits.empty();
}

static std::vector<Dimension> dimensionsOf(const View &view) {
  Dimension row = {Coordinate::Row, Stride::Row, view.rowMap};
  Dimension channel = {Coordinate::Channel};
  switch (view.indexing) {
  case Indexing::Element:
    if (view.heads.empty())
      return {row, channel};
    return {row, {Coordinate::Head, Stride::Head}, channel};
  case Indexing::Column:
    return {channel};
  case Indexing::Row:
    return {row};
  case Indexing::Table:
    return {{Coordinate::Lookup, Stride::Row}, channel};
  case Indexing::Position:
    return {{Coordinate::Axis, Stride::Row}, {Coordinate::Row}};
  case Indexing::Single:
    break;
  }
  return {};
}

AddressMap lanewise::addressMapOf(const View &view,
                                  const Signature &signature) {
  AddressMap map = {
      .dimensions = dimensionsOf(view),
      .channels = {view.parts(), view.access == Access::Adjacent}};
  for (const HeadGroup &group : view.heads)
    map.tensors.push_back({group.name, group.offset, group.headDim});
  if (view.heads.empty())
    map.tensors.push_back({view.name});
  if (map.has(Coordinate::Lookup))
    map.lookup = {signature.findView(Indexing::Position)->name, view.axes};
  return map;
}

int64_t lanewise::countAxes(std::string_view indices,
                            const Signature &signature) {
  int64_t count = 1;
  for (const View &view : signature.views)
    if (auto lookup = addressMapOf(view, signature).lookup;
        lookup && lookup->indices == indices)
      for (int64_t axis : lookup->axes)
        count = std::max(count, axis + 1);
  return count;
}
