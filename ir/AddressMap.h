// Where a view's elements lie. A view's clauses are spellings of one map from
// (row, head, column, part) to an element, and everything that computes an
// address or a shape reads the map, not the clauses.
//
// An element's offset is the sum, over its tensor's dimensions, of a place
// times a stride. `input "x" : bf16 halves` is
//
//   row * row_stride + (column + part * width) * 1

#ifndef LANEWISE_IR_ADDRESSMAP_H
#define LANEWISE_IR_ADDRESSMAP_H

#include "lanewise/ir/Signature.h"

namespace lanewise {

/// What gives the place along a dimension.
enum class Coordinate {
  Row,
  /// Counted within the head's own group.
  Head,
  /// From the column and the part: see `Channels`.
  Channel,
  /// Which of a row's indices is wanted. Only an index view has it.
  Axis,
  /// The index that another view holds for the row: see `Lookup`.
  Lookup,
};

/// The launch argument that holds a dimension's stride, in elements.
enum class Stride { One, Row, Head };

struct Dimension {
  Coordinate coordinate;
  Stride stride = Stride::One;
  /// If not empty, the place is the mixed-radix number whose digits, most
  /// significant first, are `coordinate / divisor % extent`.
  std::vector<RowTerm> digits;
};

/// channel = column * columnStep + part * partStep(width)
struct Channels {
  unsigned parts = 1;
  /// Whether a column's parts are neighbours. Otherwise a part's columns are.
  bool interleaved = false;

  unsigned columnStep() const { return interleaved ? parts : 1; }
  int64_t partStep(int64_t width) const { return interleaved ? 1 : width; }
  int64_t count(int64_t width) const { return parts * width; }
};

/// A tensor behind a view, and the view's place among its channels.
struct TensorSlice {
  std::string name;
  int64_t firstChannel = 0;
  /// All of the tensor's, or 0 if it has only the view's.
  int64_t channels = 0;
};

/// An index that is negative, or not below the tensor's count of rows, is out
/// of range. Then nothing of that row of the kernel is written.
struct Lookup {
  /// The view that holds the indices.
  std::string indices;
  /// Each column's axis. Empty means axis 0 for all.
  std::vector<int64_t> axes;
};

struct AddressMap {
  /// One, or one for each group of heads.
  std::vector<TensorSlice> tensors;
  /// Of each of those tensors, outermost first. The view is broadcast along
  /// any coordinate that has no dimension.
  std::vector<Dimension> dimensions;
  Channels channels;
  /// Set if a dimension has Coordinate::Lookup.
  std::optional<Lookup> lookup;

  /// Null if there is none.
  const Dimension *find(Coordinate coordinate) const;
  const Dimension *find(Stride stride) const;
  bool has(auto coordinateOrStride) const { return find(coordinateOrStride); }
  /// Whether the view serves lookups, and so never reaches the body.
  bool holdsIndices() const { return has(Coordinate::Axis); }
  /// Whether each row has elements of its own, in the order of the rows.
  bool followsRows() const;
  /// Whether each row and column has an element of its own.
  bool isDense() const { return followsRows() && has(Coordinate::Channel); }
};

/// `view` is one of the signature's.
AddressMap addressMapOf(const View &view, const Signature &signature);

/// How many indices each row has in the index view of that name.
int64_t countAxes(std::string_view indices, const Signature &signature);

} // namespace lanewise

#endif // LANEWISE_IR_ADDRESSMAP_H
