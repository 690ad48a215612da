#include "builders/linalg/Position.h"

#include "mlir/IR/BuiltinTypeInterfaces.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"

#include <numeric>

using namespace lanewise;
using namespace lanewise::importer;
using mlir::ArrayRef;
using mlir::ShapedType;

Position importer::outputPosition(ArrayRef<int64_t> shape) {
  Position position(shape.size());
  Digit next;
  for (size_t dim : llvm::reverse(llvm::seq(shape.size()))) {
    if (ShapedType::isDynamic(shape[dim])) {
      position[dim] = {{1, next.divisor, next.level, true}};
      next = {.level = next.level + 1};
    } else if (shape[dim] > 1) {
      position[dim] = {{shape[dim], next.divisor, next.level}};
      next.divisor *= shape[dim];
    }
  }
  return position;
}

static bool areNeighbours(const Digit &major, const Digit &minor) {
  return !major.isFixed() && !minor.isFixed() && !minor.dynamic &&
         major.level == minor.level &&
         major.divisor == minor.divisor * minor.extent;
}

Index importer::flatten(const Position &position) {
  Index flat;
  for (const Index &index : position) {
    for (const Digit &digit : index) {
      if (flat.empty() || !areNeighbours(flat.back(), digit)) {
        flat.push_back(digit);
        continue;
      }
      flat.back().extent *= digit.extent;
      flat.back().divisor = digit.divisor;
    }
  }
  return flat;
}

std::optional<Index> importer::takeMinor(Index &index, int64_t size) {
  Index taken;
  while (size > 1) {
    if (index.empty())
      return std::nullopt;
    Digit &last = index.back();
    if (!last.dynamic && size % last.extent == 0) {
      size /= last.extent;
      taken.insert(taken.begin(), last);
      index.pop_back();
      continue;
    }
    // A dynamic digit that is all that is left must be a multiple of `size`.
    bool divides =
        last.extent % size == 0 || (last.dynamic && index.size() == 1);
    if (last.isFixed() || !divides)
      return std::nullopt;
    taken.insert(taken.begin(), {size, last.divisor, last.level});
    last.extent /= std::gcd(last.extent, size);
    last.divisor *= std::exchange(size, 1);
  }
  return taken;
}

/// Removes the `size` most significant values from `index`, and returns them.
static std::optional<Index> takeMajor(Index &index, int64_t size) {
  Index taken;
  while (size > 1) {
    if (index.empty() || index.front().dynamic)
      return std::nullopt;
    Digit &first = index.front();
    if (size % first.extent == 0) {
      size /= first.extent;
      taken.push_back(first);
      index.erase(index.begin());
      continue;
    }
    if (first.isFixed() || first.extent % size != 0)
      return std::nullopt;
    first.extent /= size;
    taken.push_back(
        {std::exchange(size, 1), first.divisor * first.extent, first.level});
  }
  return taken;
}

Position importer::regroup(const Position &position, ArrayRef<int64_t> shape) {
  Index flat = flatten(position), rest = flat;
  if (shape.empty())
    return {};
  if (llvm::count(shape, ShapedType::kDynamic) > 1)
    return {flat};
  // The dynamic dimension, or else the first, gets what the others leave.
  size_t open =
      (llvm::find(shape, ShapedType::kDynamic) - shape.begin()) % shape.size();
  Position grouped(shape.size());
  auto fill = [&](auto dims, auto take) {
    return llvm::all_of(dims, [&](size_t dim) {
      std::optional<Index> taken = take(rest, shape[dim]);
      grouped[dim] = taken.value_or(Index());
      return taken.has_value();
    });
  };
  if (!fill(llvm::seq(open), takeMajor) ||
      !fill(llvm::reverse(llvm::seq(open + 1, shape.size())), takeMinor))
    return {flat};
  grouped[open] = rest;
  return grouped;
}

static llvm::SmallVector<size_t> nonUnitDims(ArrayRef<int64_t> shape) {
  return llvm::filter_to_vector(llvm::seq(shape.size()),
                                [&](size_t dim) { return shape[dim] != 1; });
}

Position importer::reassociate(const Position &position, ArrayRef<int64_t> from,
                               ArrayRef<int64_t> to) {
  auto fromDims = nonUnitDims(from), toDims = nonUnitDims(to);
  if (position.size() != from.size() || fromDims.size() != toDims.size())
    return regroup(position, to);
  Position moved(to.size());
  for (auto [fromDim, toDim] : llvm::zip_equal(fromDims, toDims))
    moved[toDim] = position[fromDim];
  return moved;
}
