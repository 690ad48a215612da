// Each of a launch's sizes is read from the first tensor that shows it. Then
// every tensor must have the shape that those sizes give it.

#include "runtime/Binder.h"
#include "support/Text.h"

#include <algorithm>
#include <utility>

using namespace lanewise;

static Shape shapeOf(const Runs &runs) {
  Shape shape;
  for (const Run &run : runs)
    shape.push_back(run.size);
  return shape;
}

//===----------------------------------------------------------------------===//
// Sizes
//===----------------------------------------------------------------------===//

bool Binder::isKnown(const Formula &size) const {
  if (size.isVariable())
    return binding.origins[size.index()].has_value();
  return size.constant() ||
         std::ranges::all_of(size.variables(), [&](size_t variable) {
           return binding.origins[variable].has_value();
         });
}

/// `size` is a product. If just one of its factors is unknown, this sets it.
void Binder::learn(const Formula &size, const Run &run) {
  size_t variable = size.isVariable() ? size.index() : 0;
  if (!size.isVariable()) {
    std::vector<size_t> unknown = size.variables();
    std::erase_if(unknown, [&](size_t each) {
      return binding.origins[each].has_value();
    });
    if (unknown.size() != 1)
      return;
    variable = unknown.front();
  }
  if (binding.origins[variable])
    return;
  binding.values[variable] = 1;
  int64_t factor = std::max<int64_t>(evaluate(size), 1);
  binding.values[variable] = run.size / factor;
  binding.origins[variable] = {run.origin.tensor, run.origin.dimension,
                               run.origin.divisor * factor};
}

bool Binder::mayBroadcast(const IndexMap &map) const {
  return fitting == Fitting::Flexible && (!map.isWritten() || map.isSummed) &&
         !map.group && !map.holdsIndices && !map.lookup &&
         map.callersShape.empty();
}

bool Binder::hasCallersShape(const IndexMap &map) const {
  return !map.callersShape.empty() &&
         (usesDynamicShapes ||
          std::ranges::all_of(map.callersShape, [](const Formula &size) {
            return size.constant().has_value();
          }));
}

/// Moves the size of each dimension `_` into the one before it. Strides are
/// lost.
static void joinSizes(const IndexMap &map, Runs &runs) {
  if (runs.size() != map.callersShape.size())
    return;
  for (size_t place = runs.size(); place-- > 1;) {
    if (map.callersShape[place].print() != "_")
      continue;
    runs[place - 1].size *= std::exchange(runs[place].size, 1);
    runs[place - 1].origin.dimension = -1;
  }
}

Status Binder::learnCallersShapes() {
  // One tensor may give a factor of a product in a tensor before it.
  for (bool isChecking : {false, false, true}) {
    for (size_t index = 0; index < operands.size(); ++index) {
      const IndexMap &map = layout.tensors[index];
      if (!hasCallersShape(map) || (!operands[index] && !isChecking))
        continue;
      const std::vector<Formula> &sizes = map.callersShape;
      if (isChecking && !std::ranges::all_of(sizes, [&](const Formula &size) {
            return isKnown(size);
          }))
        return invalidArgument(formatText(
            "no input has all the sizes that the shape of '{0}' needs",
            map.name));
      if (!operands[index])
        continue;
      Runs runs = runsOf(*operands[index], index);
      bool fits = runs.size() == sizes.size();
      joinSizes(map, runs);
      std::vector<std::string> wanted;
      for (size_t place = 0; place < sizes.size(); ++place) {
        const Formula &size = sizes[place];
        if (fits)
          learn(size, runs[place]);
        fits = fits && (!isKnown(size) || evaluate(size) == runs[place].size);
        wanted.push_back(isKnown(size) ? std::to_string(evaluate(size))
                                       : size.print());
      }
      if (!fits)
        return wrongShape(index,
                          "the kernel takes [" + listChoices(wanted) + "]");
    }
  }
  return {};
}

Status Binder::splitTensor(size_t index) {
  const IndexMap &map = layout.tensors[index];
  TensorRef declared;
  if (!operands[index])
    for (const Formula &size : map.callersShape)
      declared.shape.push_back(evaluate(size));
  Runs runs = runsOf(operands[index] ? *operands[index] : declared, index);
  Split &result = splits[index].emplace();
  int64_t head = map.channels.total;
  auto isPlainInput = [&](const IndexMap &each) {
    return mayBroadcast(each) && each.isDense() && layout.heads.empty();
  };
  // Batches and their heads keep the dimensions that they have.
  size_t kept = map.has(Source::Batch) ? 1 + map.has(Source::Head) : 0;
  if (hasCallersShape(map) && (!map.group || kept > 0) && !map.holdsIndices &&
      runs.size() >= kept && isKnown(layout.width) &&
      std::ranges::count(map.dimensions, Source::Row, &Dimension::source) < 2) {
    // A row may span several of the caller's dimensions, or a part of one.
    const Dimension *channel = map.find(Source::Channel);
    if (evaluate(layout.width) == 0)
      joinSizes(map, runs);
    Runs rest(runs.begin() + kept, runs.end());
    rest = channel ? endWithRun(rest, evaluate(channel->size),
                                binding.tensors[index].needsCopy)
                   : coalesce(rest);
    // Without its one row, a batch would be taken for the rows.
    if (rest.empty() && map.has(Source::Row))
      rest.emplace_back();
    runs.resize(kept);
    runs.insert(runs.end(), rest.begin(), rest.end());
    for (Run &run : runs)
      run.origin = {index};
    result.isReshaped = true;
  } else if (int last = map.isDense(); fitting == Fitting::Flexible &&
                                       map.has(Source::Head) && !map.lookup &&
                                       std::cmp_equal(runs.size(), last + 1) &&
                                       runs.back().size % head == 0) {
    // Serving engines hold heads as [tokens, heads * head_dim], and a weight
    // for each head as [heads * head_dim].
    Run all = runs.back();
    runs.back() = {all.size / head, all.stride * head, {index, last, head}};
    runs.push_back({head, all.stride});
  } else if (isPlainInput(map) && map.has(Source::Batch)) {
    // Inputs line up from their last dimension, so one that has fewer
    // dimensions than another lacks the batch.
    size_t rank = map.dimensions.size();
    for (size_t other = 0; other < operands.size(); ++other)
      if (operands[other] && isPlainInput(layout.tensors[other]))
        rank = std::max(rank, operands[other]->shape.size());
    runs.insert(runs.begin(), rank - runs.size(), Run());
  }
  return split(map, runs, result) ? Status() : refuseShape(index);
}

Status Binder::measure(size_t index) {
  const IndexMap &map = layout.tensors[index];
  LW_TRY(splitTensor(index));
  const Split &own = *splits[index];
  for (size_t place = 0; place < own.each.size(); ++place) {
    const Dimension &dimension = map.dimensions[place];
    const Run &run = own.each[place];
    if (dimension.size == layout.rows) {
      // What is written, or has heads, cannot be made larger to suit an input.
      if (!rowsFrom || (map.isDense() && !mayBroadcast(map) &&
                        mayBroadcast(layout.tensors[*rowsFrom]))) {
        rowAxes = map.holdsIndices ? Runs{run} : own.rows;
        if (!map.isDense() && rowAxes.size() > 1 && rowAxes.back().size == 1)
          rowAxes.pop_back();
        rowsFrom = index;
      } else if (map.isDense() && mayBroadcast(layout.tensors[*rowsFrom])) {
        widen(rowAxes, own.rows);
      }
    } else if (dimension.follows(Source::Channel)) {
      if (isKnown(layout.width) ||
          (run.size == 1 && mayBroadcast(map) && map.channels.parts == 1))
        continue;
      if (run.size % map.channels.parts != 0)
        return wrongShape(index,
                          "its last dimension holds pairs, and must be even");
      learn(layout.width, {run.size / map.channels.parts,
                           0,
                           {index, run.origin.dimension,
                            run.origin.divisor * map.channels.parts}});
    } else if (dimension.size.isVariable() &&
               (dimension.source != Source::Batch || run.size != 1)) {
      learn(dimension.size,
            {run.size, 0, {index, run.origin.dimension, run.origin.divisor}});
    }
  }
  return {};
}

/// A page's slots may be spread over several dimensions.
Status Binder::settlePageSize() {
  for (auto [index, map] : llvm::enumerate(layout.tensors)) {
    if (!splits[index] || !map.lookup || !map.isWritten())
      continue;
    int64_t slots = 1;
    for (auto [dimension, run] :
         llvm::drop_begin(llvm::zip_equal(map.dimensions, splits[index]->each)))
      slots *= dimension.source == Source::Held ? run.size : 1;
    const Formula &pageSize = map.dimensions.front().digits.front().divisor;
    learn(pageSize, {slots, 0, {index}});
    if (slots != evaluate(pageSize) &&
        !map.find(Source::Held)->size.isVariable())
      return wrongShape(index,
                        formatText("a page has {0} slots", evaluate(pageSize)));
  }
  return {};
}

Status Binder::settleSizes() {
  LW_TRY(settlePageSize());
  // A size that only 1 has stood for so far is 1.
  for (size_t index = 0; index < splits.size(); ++index)
    for (const Formula *size : {&layout.width, &layout.batches})
      if (splits[index] && size->isVariable() &&
          layout.tensors[index].has(size == &layout.width ? Source::Channel
                                                          : Source::Batch))
        learn(*size, {1, 0, {index}});
  if (!isKnown(layout.width))
    return invalidArgument(
        "no input of this kernel has columns, so its width is unknown");
  // Where every tensor has the rows in digits, the fullest one has them all.
  if (!rowsFrom)
    for (size_t index = 0; index < splits.size(); ++index) {
      Runs digits;
      for (size_t place = 0;
           splits[index] && place < splits[index]->each.size(); ++place)
        if (layout.tensors[index].dimensions[place].source == Source::Row)
          digits.push_back(splits[index]->each[place]);
      if (digits.size() > rowAxes.size())
        rowAxes = digits;
    }
  if (layout.batches.isVariable())
    learn(layout.batches, {});
  learn(layout.rows, {countElements(rowAxes), 0, {rowsFrom.value_or(0)}});
  for (const Formula &size : layout.sizes)
    if (!isKnown(size))
      return invalidArgument("no tensor's shape gives " + size.print());

  return {};
}

//===----------------------------------------------------------------------===//
// Strides
//===----------------------------------------------------------------------===//

Status Binder::fitRows(size_t index) {
  const IndexMap &map = layout.tensors[index];
  const Split &own = *splits[index];
  const Dimension &dimension = map.dimensions[*own.rowDimension];
  BoundTensor &bound = binding.tensors[index];
  int64_t count = countElements(own.rows), rows = evaluate(layout.rows);
  if (!dimension.digits.empty() || (count != rows && map.holdsIndices)) {
    if (count != evaluate(dimension.size) &&
        (rows > 0 || dimension.digits.empty()))
      return refuseShape(index);
    Runs flat = coalesce(own.rows);
    bound.needsCopy |= flat.size() > 1 && count > 0;
    int64_t stride = flat.empty() ? 0 : flat.back().stride;
    if (&dimension != map.inner())
      binding.values[dimension.stride.index()] = stride;
    else if (count > 1)
      bound.innerStride = stride;
    return {};
  }

  // A tensor without columns broadcasts as if it had one.
  Runs given = own.rows;
  bool hasColumn = map.has(Source::Channel) || map.has(Source::Column);
  if (!hasColumn && !given.empty() && given.back().size == 1)
    given.pop_back();
  if (count == rows ||
      (mayBroadcast(map) &&
       (hasColumn || given.size() < own.rows.size() || count == 1)))
    bound.rows = broadcastTo(given, rowAxes);
  if (bound.rows)
    return {};
  // Among inputs that broadcast, [10] does not go with [2, 5].
  if (count != rows || (map.isDense() && mayBroadcast(map) &&
                        mayBroadcast(layout.tensors[*rowsFrom])))
    return refuseShape(index);
  bound.rows = own.rows;
  if (rows == 0 || hasCallersShape(map))
    return {};
  const Runs &other = finest ? splits[*finest]->rows : rowAxes;
  if (!areNested(own.rows, other))
    return wrongShape(
        index, formatText("the {0} of '{1}' have shape {2}",
                          layout.heads.empty() ? "rows" : "tokens",
                          layout.tensors[finest.value_or(*rowsFrom)].name,
                          formatShape(shapeOf(other))));
  if (own.rows.size() > other.size())
    finest = index;
  return {};
}

Status Binder::fitTensor(size_t index) {
  const IndexMap &map = layout.tensors[index];
  const Split &own = *splits[index];
  for (size_t place = 0; place < own.each.size(); ++place) {
    if (place == own.rowDimension) {
      LW_TRY(fitRows(index));
      continue;
    }
    const Dimension &dimension = map.dimensions[place];
    const Run &run = own.each[place];
    bool isRepeated = run.size != evaluate(dimension.size);
    bool mayRepeat = dimension.source == Source::Batch
                         ? (!map.isWritten() || mayBroadcast(map)) &&
                               index != layout.rowCounts
                         : dimension.follows(Source::Channel) &&
                               mayBroadcast(map) && map.channels.parts == 1;
    if (isRepeated && (run.size != 1 || !mayRepeat))
      return refuseShape(index);
    // Any stride will do for a single element, and 0 is aligned.
    int64_t stride = run.size == 1 ? 0 : run.stride;
    if (&dimension != map.inner())
      binding.values[dimension.stride.index()] = stride;
    else if (isRepeated || run.size > 1)
      binding.tensors[index].innerStride = stride;
    if (dimension.source == Source::Batch)
      binding.tensors[index].repeatsBatch = isRepeated;
  }
  return {};
}

//===----------------------------------------------------------------------===//
// Outputs
//===----------------------------------------------------------------------===//

Shape Binder::measureOutput(size_t index) {
  const IndexMap &map = layout.tensors[index];
  auto &made = binding.tensors[index].shape;
  Shape shape;
  shape.reserve(map.dimensions.size() + rowAxes.size());
  auto add = [&](OutputDimension dimension, int64_t size) {
    made.push_back(dimension);
    shape.push_back(size);
  };
  if (hasCallersShape(map)) {
    for (const Formula &size : map.callersShape)
      add({std::nullopt, &size}, evaluate(size));
    return shape;
  }
  // An output's shape must not depend on an input's strides.
  bool isFlat = rowsFrom && splits[*rowsFrom]->isReshaped && rowAxes.size() > 1;
  for (const Dimension &dimension : map.dimensions) {
    if (!dimension.follows(Source::Row) || isFlat)
      add({dimension.source, &dimension.size}, evaluate(dimension.size));
    else
      for (const Run &axis : rowAxes)
        add({Source::Row}, axis.size);
  }
  // Tensors of no dimensions give another.
  if (shape.size() == 1 && rowsFrom && shape.front() == 1 &&
      std::ranges::all_of(layout.tensors,
                          [&](const IndexMap &input) {
                            const auto &operand =
                                operands[&input - layout.tensors.data()];
                            return !input.isGiven() || !input.isDense() ||
                                   operand->shape.empty();
                          }) &&
      operands[*rowsFrom] && operands[*rowsFrom]->shape.empty()) {
    made.clear();
    shape.clear();
  }
  return shape;
}

Shape Binder::layOutLikeInputs(const Shape &shape) const {
  llvm::SmallVector<Sizes, 4> inputs;
  for (size_t index = 0; index < operands.size(); ++index) {
    const IndexMap &map = layout.tensors[index];
    const BoundTensor &input = binding.tensors[index];
    if (!map.isGiven() || !input.rows || input.rows->size() + 1 != shape.size())
      continue;
    Sizes &strides = inputs.emplace_back();
    for (const Run &run : *input.rows)
      strides.push_back(std::abs(run.stride));
    const Run &columns = splits[index]->each.back();
    strides.push_back(map.has(Source::Channel) && columns.size == shape.back()
                          ? std::abs(columns.stride)
                          : 0);
  }
  return layOutLike(inputs, shape);
}

Status Binder::addOutput(size_t index) {
  const IndexMap &map = layout.tensors[index];
  TensorRef made = {storageType(map.type), measureOutput(index)};
  LW_TRY(tensorByteSize(made.type, made.shape).status());
  if (operands[index] && operands[index]->shape != made.shape &&
      !mayBroadcast(map))
    return wrongShape(index, "the kernel gives " + formatShape(made.shape));
  if (!operands[index]) {
    made.strides = fitting == Fitting::Flexible && layout.isElementwise &&
                           map.isDense() && !hasCallersShape(map)
                       ? layOutLikeInputs(made.shape)
                       : layOutLike({}, made.shape);
    operands[index] = std::move(made);
  }
  LW_TRY(splitTensor(index));
  return fitTensor(index);
}

bool lanewise::isEmpty(const Layout &layout, const Binding &binding) {
  return std::ranges::any_of(
      std::array{&layout.batches, &layout.rows, &layout.width},
      [&](const Formula *size) { return size->evaluate(binding.values) == 0; });
}

bool lanewise::hasGaps(const IndexMap &map, const Layout &layout,
                       bool isEmpty) {
  if (map.isSummed && isEmpty)
    return true;
  if (layout.isSum(map) && !map.group)
    return false;
  auto skipsRows = [](const IndexMap &other) {
    return other.lookup && other.lookup->skipsRow;
  };
  bool skipsChannels =
      map.group && !map.channels.whole &&
      std::cmp_greater(map.channels.total,
                       map.channels.parts * *layout.width.constant());
  return !map.isGiven() && (skipsChannels || layout.rowCounts ||
                            std::ranges::any_of(layout.tensors, skipsRows));
}

bool lanewise::isLeftOut(const IndexMap &map, const Layout &layout,
                         const Operands &operands) {
  return map.group.value_or(0) > 0 &&
         std::ranges::none_of(layout.tensors, [&](const IndexMap &other) {
           return other.group == map.group && other.isGiven() &&
                  other.has(Source::Head) &&
                  operands[&other - layout.tensors.data()];
         });
}

Status Binder::bind() {
  llvm::SmallVector<size_t, 12> inputs, outputs;
  for (size_t index = 0; index < operands.size(); ++index) {
    const IndexMap &map = layout.tensors[index];
    if (isLeftOut(map, layout, operands)) {
      operands[index].reset();
      continue;
    }
    if (map.isGiven() && !operands[index])
      return invalidArgument(formatText("tensor '{0}' is missing", map.name));
    if (operands[index])
      LW_TRY(checkOperand(index));
    (map.isGiven() ? inputs : outputs).push_back(index);
  }
  // A shape with run-time sizes is one way to hold the kernel's rows. Unless
  // the kernel takes those sizes, the rows themselves are another.
  if (Status shapes = learnCallersShapes(); !shapes.ok()) {
    usesDynamicShapes = false;
    std::ranges::fill(binding.origins, std::nullopt);
    if (!layout.sizes.empty() || !learnCallersShapes().ok())
      return shapes;
  }
  // A tensor that is broadcast sets a size only if no other does.
  for (bool isDense : {true, false}) {
    for (size_t index : inputs)
      if (layout.tensors[index].isDense() == isDense)
        LW_TRY(measure(index));
    for (size_t index : outputs)
      if (layout.tensors[index].isDense() == isDense &&
          hasCallersShape(layout.tensors[index]))
        LW_TRY(measure(index));
  }
  LW_TRY(settleSizes());
  for (size_t index : inputs) {
    if (hasCallersShape(layout.tensors[index]))
      LW_TRY(splitTensor(index));
    LW_TRY(fitTensor(index));
  }
  for (size_t index : outputs)
    LW_TRY(addOutput(index));
  return {};
}

Result<Binding>
lanewise::bindOperands(const Layout &layout, Operands &operands,
                       Fitting fitting,
                       std::span<const std::string_view> typeKeys) {
  assert(operands.size() == layout.tensors.size() && "one for each tensor");
  // One variable is returned on every path, so that its lists are not moved.
  Result<Binding> result = Binding();
  if (Status status =
          Binder(layout, operands, fitting, typeKeys, *result).bind();
      !status.ok())
    result = status;
  return result;
}
