// Which tensor elements each run of a body reads and writes.

#ifndef LANEWISE_VERIFY_CHECK_ELEMENTS_H
#define LANEWISE_VERIFY_CHECK_ELEMENTS_H

#include "lanewise/runtime/Launch.h"
#include "lanewise/support/Tensor.h"

namespace lanewise::check {

/// One part of one view, for one head group, over dense tensors.
class Elements {
public:
  Elements(const Signature &signature, size_t viewIndex, unsigned part,
           size_t group, const Launch &launch, const TensorMap &tensors);

  /// Absent if the row's position is outside the table.
  std::optional<size_t> indexOf(int64_t row, int64_t head,
                                int64_t column) const;
  /// "x", or "x[1]" for a part of a view with two.
  std::string label() const;

  const View &view;
  const unsigned part;
  const size_t slot;
  const std::string name;
  const Tensor &tensor;

private:
  std::optional<int64_t> rowOf(int64_t row, int64_t column) const;

  const Launch &launch;
  const Buffer &buffer;
  const Tensor *positions = nullptr;
  int64_t firstColumn = 0, columnStep = 0;
};

} // namespace lanewise::check

#endif // LANEWISE_VERIFY_CHECK_ELEMENTS_H
