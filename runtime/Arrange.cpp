#include "runtime/Arrange.h"

#include <algorithm>
#include <numeric>

using namespace lanewise;

/// Puts every tensor's runs in the order of the first result's strides, if they
/// all have runs of the same sizes.
static void orderByResult(const Layout &layout, std::span<Runs> all) {
  // A sum may lack an axis, so the first tensor with all of them stands in.
  auto isFull = [](const Runs &runs) {
    return std::ranges::all_of(
        runs, [](const Run &run) { return run.size == 1 || run.stride != 0; });
  };
  auto first = all.begin() +
               (std::ranges::find_if(layout.tensors, &IndexMap::isWritten) -
                layout.tensors.begin());
  if (!isFull(*first))
    first = std::ranges::find_if(all, isFull);
  if (first == all.end())
    return;
  const Runs &result = *first;
  auto stride = [](const Run &run) { return std::abs(run.stride); };
  if (std::ranges::is_sorted(coalesce(result), std::greater(), stride))
    return;
  std::vector<size_t> order(result.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(), [&](size_t axis) {
    return std::pair(stride(result[axis]), ~axis);
  });
  if (!std::ranges::all_of(all, [&](const Runs &runs) {
        return std::ranges::equal(runs, result, {}, &Run::size, &Run::size);
      }))
    return;
  for (Runs &runs : all) {
    Runs before = runs;
    for (size_t axis = 0; axis < order.size(); ++axis)
      runs[axis] = before[order[axis]];
  }
}

/// The sizes of the fewest axes that none of `all` has a break within. A tensor
/// whose breaks do not line up with the others' is left out, to be copied.
static Sizes findAxes(std::span<Runs> all, int64_t elements,
                      std::vector<size_t> &needCopies) {
  // Each cut is the number of elements in some innermost axes.
  Sizes cuts = {1};
  if (elements > 1)
    cuts.push_back(elements);
  for (size_t index = 0; index < all.size(); ++index) {
    if (all[index].size() < 2)
      continue;
    Sizes wider = cuts;
    int64_t inner = 1;
    for (size_t place = all[index].size(); place-- > 1;)
      wider.push_back(inner *= all[index][place].size);
    std::ranges::sort(wider);
    wider.erase(std::unique(wider.begin(), wider.end()), wider.end());
    if (std::ranges::adjacent_find(wider, [](int64_t lower, int64_t upper) {
          return upper % lower != 0;
        }) == wider.end()) {
      cuts = std::move(wider);
    } else {
      needCopies.push_back(index);
      all[index].clear();
    }
  }
  Sizes axes;
  for (size_t place = cuts.size(); place-- > 1;)
    axes.push_back(cuts[place] / cuts[place - 1]);
  return axes;
}

/// The stride of `runs` along each of `axes`, which divide them.
static Sizes refine(const Runs &runs, const Sizes &axes) {
  Sizes strides;

  strides.resize(axes.size());
  size_t axis = axes.size();
  for (size_t place = runs.size(); place-- > 0;)
    for (int64_t inner = 1; inner < runs[place].size; inner *= axes[axis])
      strides[--axis] = runs[place].stride * inner;
  return strides;
}

static bool isFlat(const Sizes &digits, const Sizes &strides) {
  for (size_t digit = 1; digit < digits.size(); ++digit)
    if (strides[digit - 1] != strides[digit] * digits[digit])
      return false;
  return true;
}

/// Adds what one tensor needs to the change of its view.
static void noteChange(Variant::Change &change, const IndexMap &map,
                       const Sizes &digits, const Sizes &strides, bool isFree,
                       bool hasHeads) {
  const Dimension *dimension = map.inner();
  int64_t inner = strides.back();
  change.takesDigits |= !isFlat(digits, strides);
  change.gainsRows |=
      !map.has(Source::Row) &&
      std::any_of(strides.begin(), strides.end() - 1, std::identity());
  if (!dimension) {
    change.gainsColumns |= isFree && inner != 0;
    change.isStrided |= isFree && inner != 0 && inner != 1;
  } else if (inner == 0 && dimension->follows(Source::Channel) &&
             (!map.isWritten() || map.isSummed) && !hasHeads && !map.lookup &&
             map.channels.parts == 1) {
    // With heads, the view would then cover a whole head's further columns.
    change.losesColumns = true;
  } else {
    change.isStrided |= inner != 1 && !dimension->stride.isVariable();
  }
}

/// Takes out of a summed view whatever its tensor does not step through.
static void noteSum(Variant::Change &change, const IndexMap &map,
                    const Sizes &strides) {
  uint32_t all = (1u << (strides.size() - 1)) - 1, lost = 0;
  for (size_t digit = 0; digit + 1 < strides.size(); ++digit)
    lost |= uint32_t{strides[digit] == 0} << digit;
  change.losesRows = map.has(Source::Row) && lost == all && all != 0;
  change.lostDigits = lost == all ? 0 : lost;
}

Arrangement lanewise::arrange(const Layout &layout, const Binding &binding,
                              bool mayMoveColumns) {
  auto rows = static_cast<int64_t>(layout.rows.evaluate(binding.values));
  Arrangement result = {
      .width = static_cast<int64_t>(layout.width.evaluate(binding.values))};
  size_t count = binding.tensors.size();
  if (rows == 0 || result.width == 0) {
    result.digits = {rows};
    result.strides.assign(count, Sizes{0, 1});
    return result;
  }

  bool isFree = mayMoveColumns && layout.hasFreeAxes();
  llvm::SmallVector<Runs, 6> all(count);
  for (size_t index = 0; index < count; ++index) {
    const BoundTensor &tensor = binding.tensors[index];
    if (tensor.needsCopy)
      result.needCopies.push_back(index);
    if (tensor.rows)
      all[index] = *tensor.rows;
    if (isFree && !tensor.rows)
      for (const Run &axis : binding.rowAxes)
        all[index].push_back({axis.size});
    if (isFree)
      all[index].push_back(
          {result.width, layout.tensors[index].has(Source::Channel)
                             ? tensor.innerStride
                             : 0});
  }
  if (isFree)
    orderByResult(layout, all);
  for (size_t index = 0; index < count; ++index) {
    all[index] = coalesce(all[index]);
    // A kernel that has digits of its own has no names left for more.
    if (all[index].size() > 1 && !layout.sizes.empty()) {
      result.needCopies.push_back(index);
      all[index].clear();
    }
  }

  result.digits =
      findAxes(all, rows * (isFree ? result.width : 1), result.needCopies);

  for (const Runs &runs : all)
    result.strides.push_back(refine(runs, result.digits));
  // The innermost axis becomes the columns.
  isFree &= !result.digits.empty();
  if (isFree) {
    result.width = result.digits.back();
    result.digits.pop_back();
  }

  llvm::SmallVector<Variant::Change, 12> changes(layout.tensors.back().view +
                                                 1);
  for (size_t index = 0; index < count; ++index) {
    const IndexMap &map = layout.tensors[index];
    const BoundTensor &tensor = binding.tensors[index];
    Sizes &strides = result.strides[index];
    // In a tensor of indices, it is the rows that would be neighbours.
    if (map.holdsIndices && tensor.rows)
      strides.push_back(strides.empty() || !isFlat(result.digits, strides)
                            ? 1
                            : strides.back());
    else if (!isFree)
      strides.push_back(tensor.innerStride);
    noteChange(changes[map.view], map, result.digits, strides, isFree,
               !layout.heads.empty());
    // A weight stays in the caches only if the kernel knows that it is one.
    if (mayMoveColumns && !map.isWritten() && map.isDense() && !map.group &&
        strides.size() > 1 && std::ranges::count(result.needCopies, index) == 0)
      changes[map.view].losesRows =
          std::all_of(strides.begin(), strides.end() - 1, std::logical_not());
    if (map.isSummed && !map.group) {
      changes[map.view].losesBatch = tensor.repeatsBatch;
      if (isFree || tensor.rows)
        noteSum(changes[map.view], map, strides);
    }
    if (changes[map.view].takesDigits)
      result.variant.digits = result.digits.size();
  }
  if (std::ranges::count(changes, Variant::Change()) < std::ssize(changes))
    result.variant.views.assign(changes.begin(), changes.end());
  return result;
}

std::vector<View> lanewise::viewsOf(const Variant &variant,
                                    const Signature &declared) {
  using enum Indexing;
  // n0 is the size of the innermost digit. The outermost needs none.
  std::vector<RowTerm> digits;
  Extent divisor;
  for (size_t digit = 0; digit < variant.digits; ++digit) {
    std::string size = "n" + std::to_string(digit);
    digits.insert(
        digits.begin(),
        {divisor, digit + 1 < variant.digits ? Extent(1, {size}) : 0});
    divisor.names.push_back(size);
  }

  std::vector<View> views = declared.views;
  for (size_t index = 0; index < variant.views.size(); ++index) {
    const Variant::Change &change = variant.views[index];
    View &view = views[index];
    if (change.gainsRows || change.gainsColumns || change.losesRows ||
        change.losesColumns) {
      bool hasRows =
          !change.losesRows && (change.gainsRows || view.indexing == Element ||
                                view.indexing == Row);
      bool hasColumns = !change.losesColumns &&
                        (change.gainsColumns || view.indexing == Element ||
                         view.indexing == Column);
      view.indexing = hasRows ? (hasColumns ? Element : Row)
                              : (hasColumns ? Column : Single);
      view.strided &= hasColumns;
    }
    view.strided |= change.isStrided;
    view.batched &= !change.losesBatch;
    view.stridedRows |= change.takesDigits;
    for (size_t digit = 0; change.takesDigits && digit < digits.size(); ++digit)
      if ((change.lostDigits >> digit & 1) == 0)
        view.rowMap.push_back(digits[digit]);
  }
  // The shapes have been checked, and their sizes' names are used again above.
  for (View &view : views) {
    view.shape.clear();
    view.dynamicShape.clear();
    view.contents.clear();
  }
  return views;
}

LaunchWriter::LaunchWriter(const Layout &declared, Layout layout)
    : variant(std::move(layout)), declaresSizes(!declared.sizes.empty()) {
  for (size_t index = 0; index < variant.parameters.size(); ++index)
    if (auto found = std::ranges::find(declared.parameters,
                                       variant.parameters[index].name,
                                       &LaunchParameter::name);
        found != declared.parameters.end())
      inherited.emplace_back(index, found - declared.parameters.begin());
}

Launch LaunchWriter::write(const Binding &binding,
                           const Arrangement &arrangement,
                           const Operands &operands,
                           std::span<const uint64_t> scalars) const {
  assert(scalars.size() == variant.scalars.size() && "one for each scalar");
  Launch launch = {std::vector<uint64_t>(variant.parameters.size())};
  auto set = [&](const Formula &parameter, uint64_t value) {
    if (parameter.isVariable())
      launch.arguments[parameter.index()] = value;
  };
  for (auto [own, declared] : inherited)
    launch.arguments[own] = binding.values[declared];
  const Sizes &digits = arrangement.digits;
  set(variant.rows,
      std::reduce(digits.begin(), digits.end(), int64_t{1}, std::multiplies()));
  set(variant.width, arrangement.width);
  for (size_t size = 0; size < variant.sizes.size() && !declaresSizes; ++size)
    set(variant.sizes[size], digits[digits.size() - 1 - size]);
  for (size_t index = 0; index < scalars.size(); ++index)
    set(variant.scalars[index], scalars[index]);

  for (size_t index = 0; index < operands.size(); ++index) {
    if (!operands[index])
      continue;
    const IndexMap &map = variant.tensors[index];
    const Sizes &strides = arrangement.strides[index];
    set(map.data, reinterpret_cast<uintptr_t>(operands[index]->data));
    bool takesDigits = arrangement.variant.digits > 0 &&
                       arrangement.variant.views[map.view].takesDigits;
    size_t digit = 0;
    for (const Dimension &dimension : map.dimensions) {
      if (!dimension.stride.isVariable())
        continue;
      if (&dimension == map.inner())
        set(dimension.stride, strides.back());
      else if (dimension.follows(Source::Row))
        set(dimension.stride, digits.empty() ? 0 : strides[digits.size() - 1]);
      else if (dimension.source == Source::Row && takesDigits) {
        while (map.isSummed && strides[digit] == 0)
          ++digit;
        set(dimension.stride, strides[digit++]);
      }
    }
  }
  return launch;
}
