#include "runtime/TensorLayout.h"

#include "runtime/Abi.h"

#include <cstdlib>

using namespace lanewise;
using namespace lanewise::simt;
using enum Formula::Op;

static Formula argument(ArgumentKind kind, std::string_view owner = "") {
  return Formula(argumentName(kind, owner));
}

/// `count` elements for each `per` columns, the last of which may be fewer.
static Formula scaleWidth(const Signature &signature, uint64_t count,
                          uint64_t per) {
  if (uint64_t fixed = signature.options.width)
    return (fixed * count + per - 1) / per;
  Formula size = argument(ArgumentKind::Width);
  if (count > 1)
    size = Formula(Multiply, {count, size});
  return per > 1 ? Formula(CeilDiv, {size, per}) : size;
}

static Formula measureRun(const TensorLayout &tensor,
                          const Signature &signature) {
  const AddressMap &map = tensor.map;
  if (!map.has(Coordinate::Channel))
    return 1;
  if (map.chunk > 0)
    return map.chunk;
  if (const TensorSlice &slice = map.tensors[tensor.headGroup]; slice.whole)
    return slice.channels;
  return scaleWidth(signature, map.channels.parts,
                    packingOf(tensor.view->type));
}

static Formula countRows(const std::vector<RowTerm> &digits) {
  Formula rows = argument(ArgumentKind::Rows);
  if (digits.empty())
    return rows;
  // Where the batch size is dynamic, the first extent is only an upper bound.
  uint64_t extent = digits.front().extent, divisor = digits.front().divisor;
  Formula first(Min, {extent, {CeilDiv, {rows, divisor}}});
  uint64_t others = 1;
  for (size_t index = 1; index < digits.size(); ++index)
    others *= digits[index].extent;
  return others == 1 ? first : Formula(Multiply, {first, others});
}

static Formula sizeOf(const Dimension &dimension, const TensorLayout &tensor,
                      const Signature &signature) {
  const AddressMap &map = tensor.map;
  int64_t channels = map.tensors[tensor.headGroup].channels;
  switch (dimension.coordinate) {
  case Coordinate::Row:
    return countRows(dimension.digits);
  case Coordinate::Head:
    return argument(ArgumentKind::Heads, tensor.leader);
  case Coordinate::Channel:
    return channels > 0 && map.chunk == 0 ? channels : tensor.run;
  case Coordinate::Chunk:
    return channels / map.chunk;
  case Coordinate::Group:
    return map.groupSize > 0 ? scaleWidth(signature, 1, map.groupSize) : 1;
  case Coordinate::Batch:
    return argument(ArgumentKind::Batches);
  case Coordinate::Page:
    return argument(ArgumentKind::Pages);
  case Coordinate::Place:
    return argument(ArgumentKind::PageSize);
  case Coordinate::Entry:
    return argument(ArgumentKind::Length, tensor.name);
  case Coordinate::Axis:
    return countAxes(tensor.name, signature);
  case Coordinate::Lookup:
    return argument(ArgumentKind::TableRows, tensor.name);
  }
  std::abort();
}

int64_t &lanewise::strideIn(Buffer &buffer, Stride stride) {
  int64_t *strides[] = {&buffer.rowStride, &buffer.headStride,
                        &buffer.batchStride, &buffer.groupStride,
                        &buffer.pageStride};
  return *strides[static_cast<int>(stride) - static_cast<int>(Stride::Row)];
}

std::vector<TensorLayout> lanewise::layoutsOf(const Signature &signature) {
  std::vector<HeadSet> headSets = findHeadSets(signature);
  std::vector<TensorLayout> layouts;
  for (const View &view : signature.views) {
    AddressMap map = addressMapOf(view, signature);
    for (size_t group = 0; group < map.tensors.size(); ++group) {
      TensorLayout tensor = {map.tensors[group].name, &view, map, group};
      if (tensor.name.empty())
        continue;
      if (map.isGrouped())
        tensor.leader = headSets[group].leader;
      tensor.run = measureRun(tensor, signature);
      for (const Dimension &dimension : map.dimensions)
        tensor.shape.push_back(
            {dimension, sizeOf(dimension, tensor, signature)});
      layouts.push_back(std::move(tensor));
    }
  }
  return layouts;
}
