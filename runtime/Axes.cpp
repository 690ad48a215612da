#include "runtime/Axes.h"

#include <algorithm>

using namespace lanewise;
using simt::Formula;

GivenAxes lanewise::axesOf(const std::string &name, const TensorRef &tensor) {
  GivenAxes axes(tensor.shape.size());
  int64_t dense = 1;
  for (size_t index = axes.size(); index-- > 0;) {
    axes[index] = {
        tensor.shape[index],
        tensor.strides.empty() ? dense : tensor.strides[index],
        Formula("shapes['" + name + "'][" + std::to_string(index) + "]")};
    dense *= tensor.shape[index];
  }
  return axes;
}

Shape lanewise::shapeOf(const GivenAxes &axes) {
  Shape shape;
  for (const GivenAxis &axis : axes)
    shape.push_back(axis.size);
  return shape;
}

GivenAxis lanewise::flatten(const GivenAxes &axes) {
  if (axes.empty())
    return {};
  GivenAxis flat = axes.front();
  for (const GivenAxis &inner : std::span(axes).subspan(1))
    flat = {flat.size * inner.size,
            inner.size == 1 ? flat.stride : inner.stride,
            {Formula::Op::Multiply, {flat.formula, inner.formula}}};
  return flat;
}

bool lanewise::isFlat(const GivenAxes &axes) {
  int64_t next = flatten(axes).stride;
  for (size_t place = axes.size(); place-- > 0;) {
    if (axes[place].size > 1 && axes[place].stride != next)
      return false;
    next *= axes[place].size;
  }
  return true;
}

bool lanewise::isRows(const Extent &extent) {
  return extent.dimension.coordinate == Coordinate::Row ||
         extent.dimension.coordinate == Coordinate::Entry;
}

bool lanewise::isImplied(const Extent &extent, const TensorLayout &tensor) {
  Coordinate coordinate = extent.dimension.coordinate;
  return (coordinate == Coordinate::Axis && extent.size.evaluate({}) == 1) ||
         (coordinate == Coordinate::Channel && tensor.map.chunk == 1);
}

bool lanewise::mayBroadcast(const Extent &extent, const TensorLayout &tensor) {
  return extent.dimension.stride == Stride::Batch && !tensor.view->isWritten();
}

/// Puts back a dimension of 1 that may be left out: that of such a batch, or of
/// a cache's single head.
static void restoreOptional(const TensorLayout &tensor, GivenAxes &axes) {
  std::optional<size_t> place;
  size_t rank = 0;
  for (const Extent &extent : tensor.shape) {
    if (mayBroadcast(extent, tensor) ||
        (extent.dimension.stride == Stride::Head && tensor.map.isScattered()))
      place = rank;
    rank += !isImplied(extent, tensor);
  }
  if (tensor.view->batched && isImplied(tensor.shape.front(), tensor) &&
      axes.size() > rank && axes.front().size == 1)
    axes.erase(axes.begin());
  if (place && axes.size() + 1 == rank)
    axes.emplace(axes.begin() + *place);
}

std::optional<SplitAxes> lanewise::split(const TensorLayout &tensor,
                                         GivenAxes axes) {
  restoreOptional(tensor, axes);
  size_t single =
      std::ranges::count_if(tensor.shape, [&](const Extent &extent) {
        return !isRows(extent) && !isImplied(extent, tensor);
      });
  if (axes.empty() && single > 0)
    axes.emplace_back();
  bool hasRows = std::ranges::any_of(tensor.shape, isRows);
  // Where the rows would be, there may be dimensions of 1.
  size_t rowsAt = tensor.view->batched && !tensor.view->holdsIndices();
  for (size_t place : {rowsAt, size_t{0}})
    while (!hasRows && axes.size() > single && axes[place].size == 1)
      axes.erase(axes.begin() + place);
  // Without a dimension of rows, the heads could be mistaken for them.
  size_t least = single + (hasRows && tensor.map.has(Coordinate::Head));
  if (axes.size() < least || (!hasRows && axes.size() > single))
    return std::nullopt;
  SplitAxes pieces;
  auto next = axes.begin();
  for (const Extent &extent : tensor.shape) {
    size_t count =
        isRows(extent) ? axes.size() - single : !isImplied(extent, tensor);
    pieces.emplace_back(next, next + count);
    next += count;
  }
  return pieces;
}
