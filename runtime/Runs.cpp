#include "runtime/Runs.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

using namespace lanewise;

Runs lanewise::runsOf(const TensorRef &tensor, size_t index) {
  Runs runs(tensor.shape.size());
  int64_t dense = 1;
  for (size_t place = runs.size(); place-- > 0;) {
    runs[place] = {tensor.shape[place],
                   tensor.strides.empty() ? dense : tensor.strides[place],
                   {index, static_cast<int>(place)}};
    dense *= std::max<int64_t>(tensor.shape[place], 1);
  }
  return runs;
}

int64_t lanewise::countElements(std::span<const Run> runs) {
  int64_t count = 1;
  for (const Run &run : runs)
    count *= run.size;
  return count;
}

Runs lanewise::coalesce(std::span<const Run> runs) {
  Runs joined;
  for (const Run &run : runs) {
    if (run.size == 1)
      continue;
    if (!joined.empty() && joined.back().stride == run.size * run.stride)
      joined.back() = {joined.back().size * run.size, run.stride};
    else
      joined.push_back({run.size, run.stride});
  }
  return joined;
}

Runs lanewise::endWithRun(Runs runs, int64_t size, bool &needsCopy) {
  if (size == 0) {
    // Empty rows cannot be counted by division. They end at the last 0.
    while (!runs.empty() && runs.pop_back_val().size != 0)
      continue;
    return {{countElements(runs)}, {0, 1}};
  }
  int64_t count = countElements(runs);
  runs = coalesce(runs);
  if (count % size != 0)
    return runs;
  if (runs.empty() || runs.back().size % size != 0) {
    needsCopy |= count > 1;
    runs = {{count, 1}};
  }
  Run inner = {size, runs.back().stride};
  runs.back() = {runs.back().size / size, inner.stride * size};
  runs.push_back(inner);
  return runs;
}

bool lanewise::areNested(const Runs &first, const Runs &second) {
  std::set<int64_t> cuts[] = {{1}, {1}};
  for (size_t which : {0, 1})
    for (const Run &run : which ? second : first)
      cuts[which].insert(*cuts[which].rbegin() * run.size);
  return std::ranges::includes(cuts[0], cuts[1]) ||
         std::ranges::includes(cuts[1], cuts[0]);
}

std::optional<Runs> lanewise::broadcastTo(const Runs &own, const Runs &all) {
  Runs aligned(all.size());
  for (size_t back = 1; back <= std::max(own.size(), all.size()); ++back) {
    Run given = back <= own.size() ? own[own.size() - back] : Run();
    int64_t wanted = back <= all.size() ? all[all.size() - back].size : 1;
    if (given.size != wanted && given.size != 1)
      return std::nullopt;
    if (back <= all.size())
      aligned[aligned.size() - back] = {
          wanted, given.size == wanted ? given.stride : 0};
  }
  return aligned;
}

void lanewise::widen(Runs &all, const Runs &own) {
  Runs wider = all;
  if (own.size() > wider.size())
    wider.insert(wider.begin(), own.size() - wider.size(), Run());
  for (size_t back = 1; back <= own.size(); ++back)
    if (wider[wider.size() - back].size == 1)
      wider[wider.size() - back] = own[own.size() - back];
  if (broadcastTo(own, wider))
    all = std::move(wider);
}

static bool isRowMajor(const Sizes &strides, const Shape &shape) {
  int64_t dense = 1;
  for (size_t axis = shape.size(); axis-- > 0; dense *= shape[axis])
    if (shape[axis] > 1 && strides[axis] != dense)
      return false;
  return true;
}

Shape lanewise::layOutLike(std::span<const Sizes> inputs, const Shape &shape) {
  auto compare = [&](size_t inner, size_t outer) {
    for (const Sizes &strides : inputs) {
      if (strides[inner] == 0 || strides[outer] == 0)
        continue;
      if (strides[inner] != strides[outer])
        return strides[inner] <=> strides[outer];
      if (shape[inner] > shape[outer])
        return std::strong_ordering::greater;
    }
    return std::strong_ordering::equal;
  };
  llvm::SmallVector<size_t, 6> order(shape.size());
  std::iota(order.rbegin(), order.rend(), 0);
  bool isSorted = std::ranges::all_of(
      inputs, [&](const Sizes &input) { return isRowMajor(input, shape); });
  // An insertion sort from the innermost, which skips pairs that none orders.
  for (size_t next = 1; next < order.size() && !isSorted; ++next) {
    for (size_t moving = next, other = next; other-- > 0;) {
      std::strong_ordering verdict = compare(order[other], order[moving]);
      if (verdict < 0)
        break;
      if (verdict > 0)
        std::swap(order[other], order[std::exchange(moving, other)]);
    }
  }
  Shape strides(shape.size());
  int64_t dense = 1;
  for (size_t axis : order) {
    strides[axis] = dense;
    dense *= std::max<int64_t>(shape[axis], 1);
  }
  return strides;
}

bool lanewise::isImplied(const Dimension &dimension) {
  return dimension.size.constant() == 1 &&
         (dimension.source == Source::Component ||
          (dimension.source == Source::Channel && !dimension.digits.empty() &&
           dimension.digits.front().modulus));
}

/// Puts back a dimension of 1 that callers may leave out: an input's only
/// batch, or a cache's only head. Takes away an implied one that they gave.
static void settleOptional(const IndexMap &map, Runs &runs) {
  std::optional<size_t> place;
  size_t rank = 0;
  for (const Dimension &dimension : map.dimensions) {
    if (dimension.source == Source::Batch
            ? (!map.isWritten() || map.isSummed) &&
                  map.dimensions.size() + !map.holdsIndices > 1
            : dimension.source == Source::Head && map.lookup)
      place = rank;
    rank += !isImplied(dimension);
  }
  if (map.has(Source::Batch) && isImplied(map.dimensions.front()) &&
      runs.size() > rank && runs.front().size == 1)
    runs.erase(runs.begin());
  if (place && runs.size() + 1 == rank)
    runs.insert(runs.begin() + *place, Run());
}

bool lanewise::split(const IndexMap &map, Runs &runs, Split &result) {
  settleOptional(map, runs);
  if (std::ranges::count(map.dimensions, Source::Row, &Dimension::source) == 1)
    result.rowDimension = map.find(Source::Row) - map.dimensions.data();
  bool hasRows = result.rowDimension.has_value();
  size_t single = map.dimensions.size() - hasRows -
                  std::ranges::count_if(map.dimensions, isImplied);
  if (runs.empty() && single > 0)
    runs.emplace_back();
  // Where the rows would be, there may be dimensions of 1.
  size_t rowsAt = map.has(Source::Batch) && !map.holdsIndices;
  for (size_t place : {rowsAt, size_t{0}})
    while (!hasRows && runs.size() > single && runs[place].size == 1)
      runs.erase(runs.begin() + place);
  // Without a dimension of rows, the heads could be mistaken for them.
  size_t least = single + (hasRows && map.has(Source::Head));
  if (runs.size() < least || (!hasRows && runs.size() > single))
    return false;

  const Run *next = runs.begin();
  for (const Dimension &dimension : map.dimensions) {
    if (result.each.size() == result.rowDimension) {
      result.rows.assign(next, next + (runs.size() - single));
      next += runs.size() - single;
      result.each.push_back({countElements(result.rows)});
    } else {
      result.each.push_back(isImplied(dimension) ? Run() : *next++);
    }
  }
  return true;
}
