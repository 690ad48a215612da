#include "builders/linalg/Frame.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>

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
  if (width == 1 || index.empty())
    return width == 1;
  // The width divides the last digit even if that is dynamic.
  Index rest = {index.back()};
  if (rest == columnOf(width))
    rest.clear();
  else if (width == 0 || takeMinor(rest, width) != columnOf(width))
    return false;
  index.pop_back();
  llvm::append_range(index, rest);
  return true;
}

Frame::Frame(Index output, int64_t width, ArrayRef<Position> positions)
    : width(width), cuts({{0, std::max<int64_t>(width, 1)}}) {
  for (const Position &position : positions)
    for (const Index &index : position)
      for (const Digit &digit : index)
        if (!digit.isFixed())
          cuts.insert({{digit.level, digit.divisor},
                       {digit.level, digit.divisor * digit.extent}});
  takeColumn(output, width);
  rows = cut(output);
  for (const Position &position : positions)
    indices.push_back(cut(flatten(position)));
}

/// `index`, with no digit that runs across a cut unless it cannot be split.
Index Frame::cut(Index index) const {
  for (auto [level, divisor] : cuts) {
    for (size_t at = index.size(); at-- > 0;) {
      Index major = {index[at]};
      const Digit &digit = index[at];
      int64_t size = divisor / digit.divisor;
      if (digit.isFixed() || digit.level != level ||
          divisor % digit.divisor != 0 || size < 2 ||
          digit.extent % size != 0 || (!digit.dynamic && digit.extent == size))
        continue;
      index[at] = takeMinor(major, size)->front();
      index.insert(index.begin() + at, major.front());
    }
  }
  return index;
}

std::vector<Frame> Frame::followStrides() const {
  std::vector<Index> axes;
  for (const Digit &digit : rows) {
    auto runsOn = [&](const Index &index) {
      auto major = llvm::find(index, axes.back().back());
      auto minor = llvm::find(index, digit);
      return minor == index.end() ? major == minor : minor - major == 1;
    };
    if (axes.empty() || !llvm::all_of(indices, runsOn))
      axes.emplace_back();
    axes.back().push_back(digit);
  }
  std::vector<Frame> frames;
  auto add = [&](const Index &outer, const Index &middle, const Index &inner) {
    Frame &frame = frames.emplace_back(*this);
    std::tie(frame.batches, frame.rows, frame.heads) =
        std::tie(outer, middle, inner);
  };
  if (axes.size() < 2 || axes.size() > 3)
    return frames;
  // An axis is worth making the heads if they can then share a table.
  for (auto [head, row] : {std::pair(-2, -1), {-1, -2}})
    if (width > 0 && width <= maxHeadColumns &&
        llvm::any_of(indices, [&](const Index &index) {
          return llvm::is_contained(index, axes.end()[row].front()) &&
                 !llvm::is_contained(index, axes.end()[head].front()) &&
                 !llvm::is_contained(rows, index.back());
        }))
      add(axes.size() == 3 ? axes[0] : Index(), axes.end()[row],
          axes.end()[head]);
  if (axes.size() == 2)
    add(axes[0], axes[1], {});
  return frames;
}

std::optional<Frame> Frame::withLeading(const Index &outer,
                                        const Index &inner) const {
  Frame frame = *this;
  for (const Index &axis :
       {frame.batches = cut(outer), frame.heads = cut(inner)}) {
    if (axis.size() >= frame.rows.size() ||
        !std::equal(axis.begin(), axis.end(), frame.rows.begin()))
      return std::nullopt;
    frame.rows.erase(frame.rows.begin(), frame.rows.begin() + axis.size());
  }
  if (outer.empty() ||
      (!inner.empty() && (width == 0 || width > maxHeadColumns)))
    return std::nullopt;
  return frame;
}

/// Validation refuses a factor long before it saturates.
static Extent operator*(Extent product, const Extent &other) {
  product.factor = static_cast<int64_t>(std::min<uint64_t>(
      llvm::SaturatingMultiply<uint64_t>(product.factor, other.factor),
      INT64_MAX));
  llvm::append_range(product.names, other.names);
  llvm::sort(product.names);
  return product;
}

/// The size nk counts the elements of level k in units that all of its cuts
/// divide, so that no extent needs a fraction.
Extent Frame::sizeOf(const Index &index) const {
  Extent size;
  for (const Digit &digit : index) {
    if (!digit.dynamic) {
      size = size * digit.extent;
      continue;
    }
    Extent unit = {1,
                   {digit.level == 0 && width == 0
                        ? "width"
                        : "n" + std::to_string(digit.level)}};
    for (auto [level, divisor] : cuts)
      if (level == digit.level)
        unit = unit * (divisor / std::gcd(unit.factor, divisor));
    unit.factor /= digit.divisor;
    size = size * unit;
  }
  return size;
}

std::vector<RowTerm> Frame::mapRows(const Index &own, bool mayMerge) const {
  std::vector<RowTerm> terms;
  for (const Digit &digit : own) {
    Extent divisor = digit.divisor, extent = sizeOf({digit});
    for (int level = width == 0 ? 1 : 0; level < digit.level; ++level)
      divisor = divisor * sizeOf({{.level = level, .dynamic = true}});
    divisor.factor /= std::max<int64_t>(width, 1);
    if (mayMerge && !terms.empty() && terms.back().divisor == divisor * extent)
      terms.back() = {divisor, terms.back().extent * extent};
    else
      terms.push_back({divisor, extent});
  }
  // The rows' own first digit never wraps around.
  if (own.front().dynamic && own.front().level == rows.front().level)
    terms.front().extent = 0;
  return terms;
}

static bool liesBelow(const Digit &digit, const Digit &other) {
  return digit.level == other.level
             ? !digit.dynamic &&
                   other.divisor % (digit.divisor * digit.extent) == 0
             : digit.level < other.level;
}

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

Result<Fit> Frame::fit(View &view, const Index &index, bool mayStride) const {
  Index outer = index;
  std::optional<unsigned> part = takeChannel(view, outer, width);
  bool isLone = outer.empty() && view.access == Access::Plain;
  // With one column, only a tensor that is broadcast lacks it.
  if (width == 1 && isLone && !rows.empty())
    part.reset();
  if (llvm::any_of(outer, std::mem_fn(&Digit::isFixed)))
    return unsupported("is sliced, and not into the halves or the even and "
                       "odd elements of its rows");
  outer = cut(outer);
  Extent channels = part ? sizeOf(columnOf(width)) * view.parts() : 1;
  auto strideBefore = [&](Index::const_iterator next) {
    return sizeOf(Index(next, outer.cend())) * channels;
  };
  // An axis's digits must stand together. They are fixed once it has them.
  auto take = [&](const Index &axis) -> std::optional<Extent> {
    auto found = std::ranges::search(outer, axis);
    for (Digit &digit : found)
      digit.fixed = 0;
    return found ? std::optional(strideBefore(found.end())) : std::nullopt;
  };
  std::optional<Extent> batchStride = take(batches), headStride = take(heads);
  std::optional<Extent> innerStride =
      mayStride && !part ? take(columnOf(width)) : std::nullopt;

  Index own;
  std::vector<Extent> rowStrides;
  for (auto digit = outer.cbegin(); digit != outer.cend(); ++digit) {
    if (digit->isFixed())
      continue;
    if (digit->level == 0 && (width == 0 || digit->divisor % width != 0))
      return unsupported("is transposed: its last dimension is not the "
                         "output's");
    if (!batches.empty() && !liesBelow(*digit, batches.back()))
      return unsupported("is broadcast or reshaped across a batch");
    view.stridedRows |= !own.empty() && digit[-1].isFixed();
    own.push_back(*digit);
    rowStrides.push_back(strideBefore(digit + 1));
  }
  bool hasColumns = part || innerStride;
  bool hasRows =
      !own.empty() || (rows.empty() && (view.isWritten() || (part && isLone)));
  Fit fit = {part.value_or(0)};
  if (view.stridedRows || (!own.empty() && flatten({own}) != flatten({rows}))) {
    view.rowMap = mapRows(own, !view.stridedRows);
    fit.dependsOnSizes = llvm::any_of(own, [&](const Digit &digit) {
      return digit.level > (width == 0) ||
             (digit.dynamic &&
              (&digit != own.data() || flatten({rows}).size() > 1));
    });
  }
  if (!heads.empty() &&
      (!view.rowMap.empty() || (headStride && !(hasRows && hasColumns))))
    return unsupported("does not follow the kernel's heads");

  view.indexing = hasRows ? (hasColumns ? Indexing::Element : Indexing::Row)
                          : (hasColumns ? Indexing::Column : Indexing::Single);
  view.batched = batchStride.has_value();
  view.strided = innerStride.has_value();
  if (headStride)
    view.heads = {{view.name, view.parts() * width}};
  if (hasRows && !view.stridedRows)
    rowStrides = {own.empty() ? channels : rowStrides.back()};
  if (batchStride)
    fit.strides.push_back(*batchStride);
  llvm::append_range(fit.strides, rowStrides);
  for (const std::optional<Extent> &stride : {innerStride, headStride})
    if (stride)
      fit.strides.push_back(*stride);
  return fit;
}
