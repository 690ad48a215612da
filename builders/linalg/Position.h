// Which element of a tensor is meant, in terms of the element being written.
//
// An index is a mixed-radix number whose digits are cut out of the output's
// index. Reshapes regroup digits, broadcasts drop them and transposes reorder
// them, so the digits that reach an argument say which view it needs.

#ifndef LANEWISE_BUILDERS_LINALG_POSITION_H
#define LANEWISE_BUILDERS_LINALG_POSITION_H

#include "lanewise/ir/Signature.h"
#include "mlir/Support/LLVM.h"

#include <compare>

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

/// How many columns a kernel can have if its output has `shape` and it reads at
/// `indices`: the last dimension, or less. 0 stands for a dynamic one.
int64_t chooseWidth(mlir::ArrayRef<int64_t> shape,
                    mlir::ArrayRef<Index> indices);

/// Sets the access, indexing and row map with which `view` gives the element at
/// `index`, and returns the part. An error completes "the argument ...".
Result<unsigned> fitView(View &view, const Index &index, Index output,
                         int64_t width);

} // namespace lanewise::importer

#endif // LANEWISE_BUILDERS_LINALG_POSITION_H
