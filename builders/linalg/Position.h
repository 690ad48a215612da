// Which element of a tensor is meant, in terms of the element being written.
//
// An index is a mixed-radix number whose digits are cut out of the output's
// index. Reshapes regroup digits, broadcasts drop them and transposes reorder
// them, so the digits that reach an argument say which view it needs.

#ifndef LANEWISE_BUILDERS_LINALG_POSITION_H
#define LANEWISE_BUILDERS_LINALG_POSITION_H

#include "mlir/Support/LLVM.h"

#include <compare>
#include <optional>
#include <vector>

namespace lanewise::importer {

/// `index / divisor % extent`, where `index` is the output's row-major index
/// after its last `level` dynamic dimensions have been divided out.
struct Digit {
  int64_t extent = 1;
  int64_t divisor = 1;
  int level = 0;
  /// The extent is multiplied by that of the next dynamic dimension.
  bool dynamic = false;
  /// If not negative, the digit is this constant: a slice has picked it.
  int64_t fixed = -1;

  bool isFixed() const { return fixed >= 0; }
  auto operator<=>(const Digit &) const = default;
};

/// Most significant first, with no digit of extent 1.
using Index = std::vector<Digit>;

/// One index for each dimension. After a reshape that cuts across digits it is
/// *flat* instead: one row-major index for all of the dimensions.
using Position = std::vector<Index>;

/// The element of an output that is being written.
Position outputPosition(mlir::ArrayRef<int64_t> shape);

/// The row-major index, with neighbouring digits merged.
Index flatten(const Position &position);

/// The same row-major index in a tensor of another shape.
Position regroup(const Position &position, mlir::ArrayRef<int64_t> shape);

/// `regroup` across an op that only splits or only joins dimensions. Dynamic
/// dimensions then survive where it does no more than add or drop ones.
Position reassociate(const Position &position, mlir::ArrayRef<int64_t> from,
                     mlir::ArrayRef<int64_t> to);

/// Removes `index % size` from `index`, and returns it.
std::optional<Index> takeMinor(Index &index, int64_t size);

} // namespace lanewise::importer

#endif // LANEWISE_BUILDERS_LINALG_POSITION_H
