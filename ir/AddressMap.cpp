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

int64_t AddressMap::countColumns(size_t group, int64_t width) const {
  const TensorSlice &tensor = tensorOf(group);
  if (tensor.name.empty())
    return 0;
  return tensor.whole ? tensor.channels / channels.parts : width;
}

int64_t AddressMap::channelOf(size_t group, int64_t width, int64_t column,
                              unsigned part) const {
  int64_t first = tensorOf(group).firstChannel;
  if (column < width)
    return first + column * channels.columnStep() +
           part * channels.partStep(width);
  int64_t other = (column - width) * channels.columnStep() +
                  part * channels.partStep(countColumns(group, width) - width);
  return other < first ? other : other + channels.count(width);
}

static std::vector<Dimension> dimensionsOfElements(const View &view) {
  Dimension row = {Coordinate::Row, Stride::Row, view.rowMap};
  Dimension head = {Coordinate::Head, Stride::Head};
  Dimension page = {Coordinate::Page, Stride::Page};
  Dimension place = {Coordinate::Place, Stride::Row};
  Dimension channel = {Coordinate::Channel};
  if (view.chunk > 0)
    return {page, head, {Coordinate::Chunk, Stride::Group}, place, channel};
  std::vector<Dimension> dimensions = {row, channel};
  if (!view.scatter.empty())
    dimensions = {page, place, channel};
  // Attention holds a batch as [heads, tokens, head_dim].
  if (!view.heads.empty())
    dimensions.insert(view.batched ? dimensions.begin() : dimensions.end() - 1,
                      head);
  return dimensions;
}

static std::vector<Dimension> dimensionsOf(const View &view) {
  Dimension row = {Coordinate::Row, Stride::Row, view.rowMap};
  Dimension channel = {Coordinate::Channel};
  switch (view.indexing) {
  case Indexing::Element:
    return dimensionsOfElements(view);
  case Indexing::Group:
    return {row, {Coordinate::Group, Stride::Group}};
  case Indexing::Slot:
    return {{Coordinate::Entry}};
  case Indexing::Count:
    return {{Coordinate::Batch}};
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
  AddressMap map = {.dimensions = dimensionsOf(view),
                    .channels = {view.parts(), view.access == Access::Adjacent},
                    .groupSize = view.groupSize,
                    .chunk = view.chunk};
  if (view.batched)
    map.dimensions.insert(map.dimensions.begin() + map.has(Coordinate::Axis),
                          {Coordinate::Batch, Stride::Batch});
  for (const HeadGroup &group : view.heads)
    map.tensors.push_back(
        {group.name, group.offset, group.headDim, group.whole});
  if (view.heads.empty())
    map.tensors.push_back({view.name});
  if (map.has(Coordinate::Lookup))
    map.lookup = {signature.findView(Indexing::Position)->name, view.axes,
                  view.fallback.empty()};
  return map;
}

std::vector<HeadSet> lanewise::findHeadSets(const Signature &signature) {
  std::vector<HeadSet> sets;
  for (const View &view : signature.views) {
    AddressMap map = addressMapOf(view, signature);
    if (!map.isGrouped())
      continue;
    sets.resize(map.tensors.size());
    for (size_t group = 0; group < sets.size(); ++group) {
      HeadSet &set = sets[group];
      if (set.leader.empty() && map.has(Coordinate::Head))
        set.leader = map.tensors[group].name;
      set.columns = std::max(set.columns,
                             map.countColumns(group, signature.options.width));
    }
  }
  return sets;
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
