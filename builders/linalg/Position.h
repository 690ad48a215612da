// Which element of a tensor is meant, in terms of the element being written.
//
// An index is a mixed-radix number whose digits are cut out of the output's
// index. Reshapes regroup digits, broadcasts drop them and transposes reorder
// them, so the digits that reach an argument say which view it needs.

#ifndef LANEWISE_BUILDERS_LINALG_POSITION_H
#define LANEWISE_BUILDERS_LINALG_POSITION_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/SmallVector.h"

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

/// One index for each dimension. A reshape may cut across digits. Then the
/// first of the dimensions that it makes has the row-major index of them all,
/// the others have `merged`, and the position is *flat*.
using Position = std::vector<Index>;

inline const Index merged = {{.fixed = 0}};

/// Whether any of a tensor's `rank` dimensions lacks an index of its own.
bool isFlat(const Position &position, size_t rank);

/// The element of an output that is being written.
Position outputPosition(mlir::ArrayRef<int64_t> shape);

/// The row-major index, with neighbouring digits merged.
Index flatten(const Position &position);

/// The same row-major index in a tensor of another shape.
Position regroup(const Position &position, mlir::ArrayRef<int64_t> shape);

/// `regroup` across an op that only splits or only joins dimensions. Each of
/// `groups` is one dimension on one side, and several on the other.
Position reassociate(const Position &position, mlir::ArrayRef<int64_t> shape,
                     mlir::ArrayRef<mlir::SmallVector<int64_t, 2>> groups);

/// Removes `index % size` from `index`, and returns it.
std::optional<Index> takeMinor(Index &index, int64_t size);

} // namespace lanewise::importer

#endif // LANEWISE_BUILDERS_LINALG_POSITION_H
