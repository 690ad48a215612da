#include "builders/linalg/Domain.h"

#include "builders/linalg/ElementTracer.h"
#include "builders/linalg/Frame.h"
#include "builders/linalg/Loops.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::importer;

static Index indexOf(ArrayRef<int64_t> shape) {
  return flatten(outputPosition(shape));
}

/// Orders shapes by their dynamic dimensions, and then by their size.
static std::pair<size_t, double> weigh(ArrayRef<int64_t> shape) {
  double elements = 1;
  for (int64_t extent : shape)
    elements *= std::max<int64_t>(extent, 1);
  return {llvm::count(shape, ShapedType::kDynamic), elements};
}

/// `shape` with half the elements in each row. A row is the last dimension, or
/// for halves also the last two if the first of those is 2.
static std::optional<std::vector<int64_t>> halve(ArrayRef<int64_t> shape,
                                                 size_t rowDims) {
  if (shape.size() < rowDims)
    return std::nullopt;
  std::vector<int64_t> halved = shape;
  int64_t &extent = halved[shape.size() - rowDims];
  if (extent < 2 || extent % 2 != 0 || (rowDims > 1 && extent != 2))
    return std::nullopt;
  extent /= 2;
  return halved;
}

std::vector<Domain> Domain::enumerate(Operation *function,
                                      ArrayRef<Value> outputs) {
  ArrayRef<int64_t> largest =
      shapeOf(*llvm::max_element(outputs, [](Value a, Value b) {
        return weigh(shapeOf(a)) < weigh(shapeOf(b));
      }));
  std::vector<Domain> domains = {{largest}};
  for (auto [rowDims, access] : {std::pair(1, Access::Halves),
                                 {2, Access::Halves},
                                 {1, Access::Adjacent}}) {
    std::optional<std::vector<int64_t>> halved = halve(largest, rowDims);
    // Pairs that fill the last dimension have their columns in the one before.
    if (halved && halved->back() == 1 && halved->size() > 1)
      halved->pop_back();
    if (halved)
      domains.push_back({*halved, access});
  }
  SetVector<int64_t, SmallVector<int64_t>, std::set<int64_t>> reduced;
  function->walk([&](Operation *op) {
    if (op->getNumResults() == 1)
      if (auto reduction = Reduction::endingIn(op->getResult(0)))
        reduced.insert(reduction->extent);
  });
  for (int64_t extent : reduced) {
    domains.push_back({.shape = largest, .givesOneForEachRow = true});
    domains.back().shape.push_back(extent);
  }
  // A dynamic dimension has digits only where a reshape shows them.
  function->walk([&](Operation *op) {
    if (isReshape(op) && succeeded(verifyShape(op->getOperand(0))) &&
        llvm::is_contained(llvm::map_range(outputs, shapeOf),
                           shapeOf(op->getResult(0))) &&
        ShapedType::isDynamicShape(shapeOf(op->getResult(0))) &&
        shapeOf(op->getOperand(0)).size() > shapeOf(op->getResult(0)).size())
      domains.push_back({.shape = shapeOf(op->getOperand(0)), .origin = op});
  });
  return domains;
}

/// Makes `columns` the index of one part's elements in their row.
static void addPart(Index &columns, Access access, int64_t part) {
  columns.insert(access == Access::Halves ? columns.begin() : columns.end(),
                 {.extent = 2, .fixed = part});
}

std::vector<Position> Domain::positionsIn(ArrayRef<int64_t> output) const {
  if (origin && output == shapeOf(origin->getResult(0))) {
    Position joined =
        moveAcross(origin, outputPosition(shape), origin->getResult(0));
    return std::vector(!isFlat(joined, output.size()), joined);
  }
  Index all = indexOf(shape);
  if (access == Access::Plain) {
    if (indexOf(output) == all)
      return {outputPosition(output)};
    std::vector<int64_t> widened = output;
    widened.push_back(shape.empty() ? 1 : shape.back());
    Position position = outputPosition(widened);
    if (flatten(position) != all)
      return {};
    position.pop_back();
    return {position};
  }
  for (size_t rowDims : {1, 2}) {
    std::optional<std::vector<int64_t>> halved = halve(output, rowDims);
    if (!halved || indexOf(*halved) != all ||
        (access == Access::Halves ? halved->back() != shape.back()
                                  : rowDims > 1))
      continue;
    std::vector<Position> parts(2, outputPosition(*halved));
    for (auto [part, position] : llvm::enumerate(parts))
      addPart(position[output.size() - rowDims], access, part);
    return parts;
  }
  return std::vector(indexOf(output) == all, outputPosition(output));
}

std::pair<std::vector<Index>, int64_t> Domain::splitRow(int64_t extent) const {
  int64_t width = std::max<int64_t>(extent, 0);
  if (access == Access::Plain || width % 2 != 0 || width / 2 != shape.back())
    return {{columnOf(width)}, width};
  std::vector<Index> parts(2, columnOf(width / 2));
  for (auto [part, index] : llvm::enumerate(parts))
    addPart(index, access, part);
  return {parts, width / 2};
}
