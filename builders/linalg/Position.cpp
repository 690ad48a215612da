#include "builders/linalg/Position.h"

#include "mlir/IR/BuiltinTypeInterfaces.h"
#include "llvm/ADT/Sequence.h"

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

bool importer::isFlat(const Position &position, size_t rank) {
  return position.size() != rank || llvm::is_contained(position, merged);
}

static bool areNeighbours(const Digit &major, const Digit &minor) {
  return !major.isFixed() && !minor.isFixed() && !minor.dynamic &&
         major.level == minor.level &&
         major.divisor == minor.divisor * minor.extent;
}

Index importer::flatten(const Position &position) {
  Index flat;
  for (const Index &index : position) {
    if (index == merged)
      continue;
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
  if (shape.empty())
    return {};
  Position flat(shape.size(), merged);
  Index rest = flat.front() = flatten(position);
  if (llvm::count(shape, ShapedType::kDynamic) > 1)
    return flat;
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
    return flat;
  grouped[open] = rest;
  return grouped;
}

Position importer::reassociate(const Position &position,
                               ArrayRef<int64_t> shape,
                               ArrayRef<mlir::SmallVector<int64_t, 2>> groups) {
  if (groups.empty() || llvm::is_contained(position, merged))
    return regroup(position, shape);
  Position moved;
  for (auto [dim, group] : llvm::enumerate(groups)) {
    if (position.size() > shape.size()) {
      moved.push_back(
          flatten(ArrayRef(position).slice(group.front(), group.size())));
      continue;
    }
    Index whole = flatten({position[dim]});
    Position split = regroup({whole}, shape.slice(group.front(), group.size()));
    // Beside other dynamic dimensions, a digit gives up only known factors.
    if (llvm::count(shape, ShapedType::kDynamic) > 1 &&
        flatten(split) != whole) {
      llvm::fill(split, merged);
      split.front() = whole;
    }
    llvm::append_range(moved, split);
  }
  return moved;
}
