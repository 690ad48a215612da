// What a kernel ought to store, worked out with no help from the lowering.

#ifndef LANEWISE_VERIFY_CHECK_REFERENCE_H
#define LANEWISE_VERIFY_CHECK_REFERENCE_H

#include "lanewise/runtime/Launch.h"
#include "verify/check/Interval.h"

#include <bit>
#include <functional>
#include <memory>
#include <span>

namespace lanewise::check {

/// Values are passed in arrays with a cell for each part of each view.
constexpr size_t cellOf(size_t viewIndex, unsigned part) {
  return 2 * viewIndex + part;
}

/// Absent if there is no such view or part.
inline std::optional<size_t>
findCell(const Signature &signature, std::string_view name, unsigned part = 0) {
  const View *view = signature.findView(name);
  if (!view || part >= view->parts())
    return std::nullopt;
  return cellOf(view - signature.views.data(), part);
}

/// One run of a kernel's body.
struct Instance {
  int64_t row;
  int64_t column;
  /// By cell.
  std::span<const double> loaded;
  const ScalarValues &scalars;
  /// Whether a subnormal sum of inputs counts as zero.
  bool flushes = false;
};

/// The value of an f32 scalar, or `fallback` if the kernel has none of that
/// name.
inline double floatScalar(const ScalarValues &scalars, std::string_view name,
                          double fallback) {
  auto found = scalars.find(name);
  return found == scalars.end()
             ? fallback
             : std::bit_cast<float>(static_cast<uint32_t>(found->second));
}

/// The same number of cells for each column.
template <typename T>
class Grid {
public:
  void reset(int64_t columns, size_t cellsPerColumn) {
    step = cellsPerColumn;
    cells.assign(columns * step, T());
  }

  int64_t columns() const { return cells.size() / step; }
  size_t cellsPerColumn() const { return step; }
  std::span<T> operator[](int64_t column) {
    return {&cells[column * step], step};
  }
  std::span<const T> operator[](int64_t column) const {
    return {&cells[column * step], step};
  }

  std::vector<T> cells;

private:
  size_t step = 1;
};

/// The runs of a body on neighbouring columns. If the body reduces, they are
/// all those of a row or head, or of all heads in turn.
struct Row {
  int64_t index = 0;
  int64_t firstColumn = 0;
  /// After this many columns, the next head begins.
  int64_t headColumns = INT64_MAX;
  /// By cell.
  Grid<double> loaded;
  ScalarValues scalars;
  /// By cell: how many of the first columns its view has.
  std::vector<int64_t> covered;
  bool flushes = false;

  int64_t columns() const { return loaded.columns(); }
  Instance operator[](int64_t column) const {
    return {index, (firstColumn + column) % headColumns, loaded[column],
            scalars, flushes};
  }

  /// Calls `visit` with the start and the end of each group of `size` columns.
  /// A size of 0 makes one group.
  void forEachGroup(int64_t size, auto visit) const {
    size = size > 0 ? size : columns();
    for (int64_t start = 0; start < columns(); start += size)
      visit(start, std::min(start + size, columns()));
  }
};

/// What is promised about one stored element.
struct Expected {
  enum class Kind {
    /// `value`, within the type's limit in ULP or within `slack`.
    Rounded,
    /// `value` itself. The two zeros count as equal.
    Exact,
    PositiveZero,
    /// Anything within `bounds`: there is no one true value to measure from.
    Bounded,
    Unspecified,
  };

  double value = 0;
  Kind kind = Kind::Rounded;
  double slack = 0;
  /// The result may never leave it.
  Interval range;
  /// What the error bounds of the kernel's steps allow before the store.
  std::optional<Interval> bounds;
  /// For dropout whose mask cannot be known.
  bool mayBeDropped = false;
  /// A step overflows or underflows f32, though its true value is a number.
  bool leavesRange = false;
  /// Any NaN that `bounds` allow comes from that, in a way that the contract
  /// exempts, such as an overflowed product times zero.
  bool nanIsExempt = false;
  /// Another answer that the contract allows just as well.
  std::shared_ptr<const Expected> alternative;
};

/// Fills the cells of the written views, in a grid like the row's own.
using Reference = std::function<void(const Row &, Grid<Expected> &)>;

/// The inputs of a backward kernel that its forward kernel saved. They are
/// computed, since they must agree with the other inputs.
struct Saved {
  /// Their places among the views.
  std::vector<size_t> views;
  /// The forward inputs that the kernel does not take. They are sampled all the
  /// same, and their cells follow the kernel's own.
  std::vector<View> sources;
  /// Fills the cells of `views`.
  Reference values;

  Signature extend(Signature signature) const {
    signature.views.insert(signature.views.end(), sources.begin(),
                           sources.end());
    return signature;
  }
};

} // namespace lanewise::check

#endif // LANEWISE_VERIFY_CHECK_REFERENCE_H
