#include "builders/linalg/Frame.h"

#include "llvm/ADT/STLExtras.h"

#include <numeric>
#include <set>

using namespace lanewise;
using namespace lanewise::importer;
using mlir::ArrayRef;

/// A wider row is no attention head, and wants more than one team of threads.
static constexpr int64_t maxHeadColumns = 512;

int64_t importer::chooseWidth(ArrayRef<int64_t> shape,
                              ArrayRef<Position> positions) {
  int64_t width = shape.empty() ? 1 : std::max<int64_t>(shape.back(), 0);
  for (const Position &position : positions) {
    for (const Digit &digit : flatten(position)) {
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

Index importer::columnOf(int64_t width) {
  if (width == 1)
    return {};
  return {{.extent = std::max<int64_t>(width, 1), .dynamic = width == 0}};
}

bool importer::takeColumn(Index &index, int64_t width) {
  Index column = columnOf(width), rest = index;
  if (column.empty())
    return true;
  if (!index.empty() && index.back() == column.front()) {
    index.pop_back();
    return true;
  }
  if (width == 0 || takeMinor(rest, width) != column)
    return false;
  index = rest;
  return true;
}

//===----------------------------------------------------------------------===//
// Frames
//===----------------------------------------------------------------------===//

/// Where a digit starts in the output's index. Later places weigh more.
using Place = std::pair<int, int64_t>;

static Place placeOf(const Digit &digit) {
  return {digit.level, digit.divisor};
}

/// `index`, with no digit that runs across `cut` unless it cannot be split.
static Index cutAt(const Index &index, Place cut) {
  Index result;
  for (const Digit &digit : index) {
    Index major = {digit};
    std::optional<Index> minor;
    if (int64_t size = cut.second / digit.divisor;
        digit.level == cut.first && cut.second % digit.divisor == 0 &&
        size > 1 && digit.extent % size == 0 &&
        (digit.dynamic || digit.extent > size))
      minor = takeMinor(major, size);
    llvm::append_range(result, major);
    llvm::append_range(result, minor.value_or(Index()));
  }
  return result;
}

std::vector<Frame> Frame::enumerate(Index output, int64_t width,
                                    ArrayRef<Position> positions) {
  takeColumn(output, width);
  std::vector<Frame> frames = {{.rows = output, .width = width}};
  for (const Position &position : positions)
    for (const Index &index : position)
      for (const Digit &digit : index)
        output = cutAt(output, placeOf(digit));
  auto digits = [&](size_t from, size_t to) {
    return flatten({Index(output.begin() + from, output.begin() + to)});
  };
  size_t end = output.size();
  auto addHeadsAfter = [&](size_t start) {
    if (width == 0 || width > maxHeadColumns)
      return;
    for (size_t cut = start + 1; cut < end; ++cut) {
      Index outer = digits(start, cut), inner = digits(cut, end);
      frames.push_back({digits(0, start), inner, outer, width});
      frames.push_back({digits(0, start), outer, inner, width});
    }
  };
  addHeadsAfter(0);
  for (size_t cut = 1; cut < end; ++cut)
    frames.push_back({digits(0, cut), digits(cut, end), {}, width});
  for (size_t cut = 1; cut < end; ++cut)
    addHeadsAfter(cut);
  return frames;
}

//===----------------------------------------------------------------------===//
// Views
//===----------------------------------------------------------------------===//

/// Removes a last digit that picks one of two parts, and returns the part.
static std::optional<unsigned> takePart(Index &index) {
  if (index.empty() || !index.back().isFixed() || index.back().extent != 2)
    return std::nullopt;
  unsigned part = index.back().fixed;
  index.pop_back();
  return part;
}

/// Removes the column and the part from `index`. Empty if it has no column.
static std::optional<unsigned> takeChannel(View &view, Index &index,
                                           int64_t width) {
  Index rest = index;
  std::optional<unsigned> part = takePart(rest);
  if (!takeColumn(rest, width))
    return std::nullopt;
  view.access = Access::Adjacent;
  if (!part) {
    part = takePart(rest);
    view.access = part ? Access::Halves : Access::Plain;
  }
  index = rest;
  return part.value_or(0);
}

static Result<std::vector<RowTerm>>
mapRows(const Index &rows, const Index &outputRows, int64_t width) {
  int rowLevel = width == 0 ? 1 : 0;
  int64_t rowSize = std::max<int64_t>(width, 1);
  std::vector<RowTerm> terms;
  int64_t room = int64_t{1} << 40;
  for (const Digit &digit : rows) {
    if (digit.level > rowLevel ||
        (digit.dynamic && (!terms.empty() || outputRows.size() > 1)))
      return unsupported("is broadcast or transposed in a way that depends on "
                         "too many dynamic dimensions");
    terms.push_back({digit.divisor / rowSize, digit.extent});
    room /= digit.dynamic ? 1 : digit.extent;
  }
  // A dynamic batch never wraps around, so any large extent does.
  if (rows.front().dynamic)
    terms.front().extent = room;
  return terms;
}

namespace {
/// The digits of a tensor's index that one loop gives.
struct Run {
  Index digits;
  Index stride;
};
} // namespace

/// The digits of `index` that start at a place in [from, to). They must stand
/// together. `inner` is what follows `index` in its tensor.
static Result<Run> findRun(const Index &index, const Index &inner, Place from,
                           Place to) {
  auto isWithin = [&](const Digit &digit) {
    return placeOf(digit) >= from && placeOf(digit) < to;
  };
  auto first = llvm::find_if(index, isWithin);
  auto last = std::find_if_not(first, index.end(), isWithin);
  if (std::any_of(last, index.end(), isWithin))
    return unsupported("is transposed across the kernel's loops");
  if (first == last)
    return Run();
  return Run{flatten({Index(first, last)}),
             flatten({Index(last, index.end()), inner})};
}

Result<Fit> Frame::fit(View &view, const Index &index) const {
  Index outer = index;
  std::optional<unsigned> part = takeChannel(view, outer, width);
  bool isLone = outer.empty() && view.access == Access::Plain;
  // With one column, only a tensor that is broadcast lacks it.
  if (width == 1 && isLone && !rows.empty())
    part.reset();
  for (const Digit &digit : outer) {
    if (digit.isFixed())
      return unsupported("is sliced, and not into the halves or the even and "
                         "odd elements of its rows");
    if (digit.level == 0 && (width == 0 || digit.divisor % width != 0))
      return unsupported("is transposed: its last dimension is not the "
                         "output's");
  }

  std::set<Place> starts = {{INT32_MAX, 0}};
  for (const Index *loop : {&batches, &rows, &heads})
    if (!loop->empty())
      outer = cutAt(outer, *starts.insert(placeOf(loop->back())).first);
  Index inner = part ? columnOf(width) : Index();
  if (view.access != Access::Plain)
    inner.push_back({.extent = 2, .fixed = 0});
  auto runOf = [&](const Index &loop) -> Result<Run> {
    if (loop.empty())
      return Run{.stride = inner};
    Place start = placeOf(loop.back());
    Place end = *starts.upper_bound(start);
    LW_ASSIGN(Run run, findRun(outer, inner, start, end));
    // A digit that could not be cut would run on into the next loop.
    for (const Digit &digit : run.digits)
      if (digit.level == end.first &&
          (digit.dynamic || end.second % (digit.divisor * digit.extent) != 0))
        return unsupported("is reshaped across the kernel's loops");
    if (!run.digits.empty() && run.digits != loop &&
        (&loop != &rows || !heads.empty()))
      return unsupported("is broadcast within a batch or a head");
    return run;
  };
  LW_ASSIGN(Run ownBatches, runOf(batches));
  LW_ASSIGN(Run ownRows, runOf(rows));
  LW_ASSIGN(Run ownHeads, runOf(heads));

  bool hasRows = !ownRows.digits.empty() ||
                 (rows.empty() && (view.isWritten() || (part && isLone)));
  view.indexing = hasRows ? (part ? Indexing::Element : Indexing::Row)
                          : (part ? Indexing::Column : Indexing::Single);
  view.batched = !ownBatches.digits.empty();
  if (hasRows && ownRows.digits != rows) {
    LW_ASSIGN(view.rowMap, mapRows(ownRows.digits, rows, width));
  }
  Fit fit = {part.value_or(0)};
  if (view.batched)
    fit.strides.push_back(ownBatches.stride);
  if (hasRows)
    fit.strides.push_back(ownRows.stride);
  if (ownHeads.digits.empty())
    return fit;
  if (view.indexing != Indexing::Element)
    return unsupported("varies with the head, but not the row and the column");
  view.heads = {{view.name, view.parts() * width}};
  fit.strides.push_back(ownHeads.stride);
  return fit;
}

bool Frame::isInOrder(const View &view, const Position &position) const {
  auto has = [&](size_t dim, const Index &loop) {
    return dim + 1 < position.size() && position[dim] == loop;
  };
  // Only the last dimension may hold columns, as no fixed shape says otherwise.
  Index rest = position.empty() ? Index() : flatten({position.back()});
  View copy = view;
  bool hasColumns =
      view.indexing == Indexing::Element || view.indexing == Indexing::Column;
  if (hasColumns && (!takeChannel(copy, rest, width) || !rest.empty()))
    return false;
  if (!view.heads.empty())
    return view.batched && has(0, batches) && has(1, heads);
  return !view.batched || has(0, batches) ||
         (!hasColumns && position.front() == batches);
}
