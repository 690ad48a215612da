// Which tensor elements each run of a body reads and writes.

#ifndef LANEWISE_VERIFY_CHECK_ELEMENTS_H
#define LANEWISE_VERIFY_CHECK_ELEMENTS_H

#include "lanewise/support/Tensor.h"
#include "verify/check/Views.h"

namespace lanewise::check {

/// Which run of a body over a row or head.
struct Place {
  int64_t batch = 0;
  int64_t row = 0;
  int64_t head = 0;
};

/// One part of one view, for one head group, over dense tensors.
class Elements {
public:
  Elements(const Signature &signature, size_t viewIndex, unsigned part,
           size_t group, const Sizes &sizes, const TensorMap &tensors);

  /// How many of the first columns it has.
  int64_t columns() const;

  /// Whether it is a table without a fallback, and a position is negative.
  bool skipsRow(Place place) const {
    return view.fallback.empty() && hasPosition(place, INT64_MIN, 0);
  }
  /// What stands for the element where `indexOf` gives none.
  double getMissing(Place place, int64_t column) const;

  /// Counts values, which may be narrower than the tensor's elements. Absent
  /// past its columns, outside its table, or without a slot.
  std::optional<size_t> indexOf(Place place, int64_t column) const;

  // A value of `from`, which is `tensor` or a run's copy of it.
  uint64_t getBits(const Tensor &from, size_t index) const;
  double get(const Tensor &from, size_t index) const;
  /// Copies that value back from `tensor`.
  void restore(Tensor &copy, size_t index) const;
  /// "x", or "x[1]" for a part of a view with two.
  std::string label() const;

  const View &view;
  const unsigned part;
  const size_t cell;
  const std::string name;
  const Tensor &tensor;

private:
  /// Whether it is a table, and a position is in [from, to).
  bool hasPosition(Place place, int64_t from, int64_t to) const;
  bool isOutsideTable(Place place) const;
  int64_t readIndex(Place place, int64_t axis) const;
  int64_t rowOf(Place place, int64_t column) const;
  int64_t channelOf(int64_t column) const;
  std::optional<size_t> scatter(Place place, int64_t channel) const;

  const Sizes &sizes;
  /// Without heads, the view is taken as one head of its own channels.
  HeadGroup slice;
  int64_t heads = 1;
  /// Its positions or slots, and their view.
  const Tensor *indices = nullptr;
  const View *holder = nullptr;
  int64_t axes = 1;
};

} // namespace lanewise::check

#endif // LANEWISE_VERIFY_CHECK_ELEMENTS_H
