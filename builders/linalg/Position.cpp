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

/// Removes `index % size` from `index`, and returns it.
static std::optional<Index> takeMinor(Index &index, int64_t size) {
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

int64_t importer::chooseWidth(ArrayRef<int64_t> shape,
                              ArrayRef<Index> indices) {
  int64_t width = shape.empty() ? 1 : std::max<int64_t>(shape.back(), 0);
  for (const Index &index : indices) {
    for (const Digit &digit : index) {
      if (digit.level > 0 || digit.isFixed())
        continue;
      if (digit.divisor > 1)
        width = std::gcd(width, digit.divisor);
      if (!digit.dynamic)
        width = std::gcd(width, digit.divisor * digit.extent);
    }
  }
  return width;
}

/// Removes the kernel's column from the end of `index`, if it is there.
static bool takeColumn(Index &index, int64_t width) {
  if (width == 1)
    return !index.empty();
  Digit column = {.extent = std::max<int64_t>(width, 1), .dynamic = width == 0};
  if (!index.empty() && index.back() == column) {
    index.pop_back();
    return true;
  }
  Index rest = index;
  if (width == 0 || takeMinor(rest, width) != Index{column})
    return false;
  index = rest;
  return true;
}

/// Removes a last digit that picks one of two parts, and returns the part.
static std::optional<unsigned> takePart(Index &index) {
  if (index.empty() || !index.back().isFixed() || index.back().extent != 2)
    return std::nullopt;
  unsigned part = index.back().fixed;
  index.pop_back();
  return part;
}

static Result<std::vector<RowTerm>>
mapRows(const Index &rows, const Index &outputRows, int64_t width) {
  int rowLevel = width == 0 ? 1 : 0;
  int64_t rowSize = std::max<int64_t>(width, 1);
  std::vector<RowTerm> terms;
  int64_t room = int64_t{1} << 40;
  for (const Digit &digit : rows) {
    if (digit.isFixed())
      return unsupported("is sliced, and not into the halves or the even and "
                         "odd elements of its rows");
    if (digit.level < rowLevel || (digit.level == 0 && digit.divisor < rowSize))
      return unsupported("is transposed: its last dimension is not the "
                         "output's");
    if (digit.level > rowLevel ||
        (digit.dynamic && (!terms.empty() || outputRows.size() > 1)))
      return unsupported("is broadcast or transposed in a way that depends on "
                         "a dynamic dimension other than the first and last");
    terms.push_back({digit.divisor / rowSize, digit.extent});
    room /= digit.dynamic ? 1 : digit.extent;
  }
  // A dynamic batch never wraps around, so any large extent does.
  if (rows.front().dynamic)
    terms.front().extent = room;
  return terms;
}

Result<unsigned> importer::fitView(View &view, const Index &index, Index output,
                                   int64_t width) {
  if (index == output)
    return 0;
  takeColumn(output, width);
  Index rows = index;
  std::optional<unsigned> part = takePart(rows);
  bool hasColumns = takeColumn(rows, width) || (part && width == 1);
  if (!hasColumns) {
    rows = index;
    part.reset();
  } else if (part) {
    view.access = Access::Adjacent;
  } else {
    part = takePart(rows);
    view.access = part ? Access::Halves : Access::Plain;
  }

  rows = flatten({rows});
  if (rows.empty())
    view.indexing = hasColumns ? Indexing::Column : Indexing::Single;
  else
    view.indexing = hasColumns ? Indexing::Element : Indexing::Row;
  if (!rows.empty() && rows != output) {
    LW_ASSIGN(view.rowMap, mapRows(rows, output, width));
  }
  return part.value_or(0);
}
