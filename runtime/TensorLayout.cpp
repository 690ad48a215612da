#include "runtime/TensorLayout.h"

#include "runtime/Abi.h"

#include <cstdlib>

using namespace lanewise;
using namespace lanewise::simt;
using enum Formula::Op;

static Formula argument(ArgumentKind kind, std::string_view owner = "") {
  return Formula(argumentName(kind, owner));
}

static Formula countChannels(const Channels &channels, int64_t fixedWidth) {
  if (fixedWidth > 0)
    return channels.count(fixedWidth);
  Formula width = argument(ArgumentKind::Width);
  return channels.parts == 1 ? width
                             : Formula(Multiply, {channels.parts, width});
}

static Formula countRows(const std::vector<RowTerm> &digits) {
  Formula rows = argument(ArgumentKind::Rows);
  if (digits.empty())
    return rows;
  // Where the batch size is dynamic, the first extent is only an upper bound.
  Formula first(
      Min, {digits.front().extent, {CeilDiv, {rows, digits.front().divisor}}});
  uint64_t others = 1;
  for (size_t index = 1; index < digits.size(); ++index)
    others *= digits[index].extent;
  return others == 1 ? first : Formula(Multiply, {first, others});
}

static Formula sizeOf(const Dimension &dimension, const TensorLayout &tensor,
                      const Signature &signature) {
  switch (dimension.coordinate) {
  case Coordinate::Row:
    return countRows(dimension.digits);
  case Coordinate::Head:
    return argument(ArgumentKind::Heads, tensor.name);
  case Coordinate::Channel:
    if (int64_t channels = tensor.map.tensors[tensor.headGroup].channels)
      return channels;
    return tensor.run;
  case Coordinate::Axis:
    return countAxes(tensor.name, signature);
  case Coordinate::Lookup:
    return argument(ArgumentKind::TableRows, tensor.name);
  }
  std::abort();
}

std::vector<TensorLayout> lanewise::layoutsOf(const Signature &signature) {
  std::vector<TensorLayout> layouts;
  for (const View &view : signature.views) {
    AddressMap map = addressMapOf(view, signature);
    for (size_t group = 0; group < map.tensors.size(); ++group) {
      TensorLayout tensor = {map.tensors[group].name, &view, map, group};
      if (map.has(Coordinate::Channel))
        tensor.run = countChannels(map.channels, signature.options.width);
      for (const Dimension &dimension : map.dimensions)
        tensor.shape.push_back(
            {dimension, sizeOf(dimension, tensor, signature)});
      layouts.push_back(std::move(tensor));
    }
  }
  return layouts;
}
