// Where a view's elements lie. A view's clauses are spellings of one map from
// (batch, row, head, column, part) to an element, and everything that computes
// an address or a shape reads the map, not the clauses.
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
  Batch,
  /// The column, divided by `AddressMap::groupSize`.
  Group,
  /// The row's slot divided by the page size, and the remainder.
  Page,
  Place,
  /// The channel divided by `AddressMap::chunk`. Channel is then the remainder.
  Chunk,
  /// The row, in a tensor that has a length of its own.
  Entry,
};

/// The launch argument that holds a dimension's stride, in elements.
enum class Stride { One, Row, Head, Batch, Group, Page };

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
  /// Empty if the view has no tensor for this group of heads.
  std::string name;
  int64_t firstChannel = 0;
  /// All of the tensor's, or 0 if it has only the view's.
  int64_t channels = 0;
  /// Whether its other channels make columns after the kernel's width.
  bool whole = false;
};

/// An index that is negative, or not below the tensor's count of rows, is out
/// of range.
struct Lookup {
  /// The view that holds the indices.
  std::string indices;
  /// Each column's axis. Empty means axis 0 for all.
  std::vector<int64_t> axes;
  /// Whether an index out of range leaves the kernel's row unwritten. If not,
  /// the view's fallback is loaded.
  bool skipsRow = true;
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
  /// For Coordinate::Group. 0 stands for the whole row.
  int64_t groupSize = 0;
  /// For Coordinate::Chunk.
  int64_t chunk = 0;

  /// Null if there is none.
  const Dimension *find(Coordinate coordinate) const;
  const Dimension *find(Stride stride) const;
  bool has(auto coordinateOrStride) const { return find(coordinateOrStride); }
  bool isScattered() const { return has(Coordinate::Page); }
  /// Whether it has a tensor for each group of heads.
  bool isGrouped() const {
    return tensors.front().channels > 0 || tensors.size() > 1;
  }
  /// The one that a group of heads uses.
  const TensorSlice &tensorOf(size_t group) const {
    return tensors[isGrouped() ? group : 0];
  }
  /// How many of the first columns of a group of heads the view has.
  int64_t countColumns(size_t group, int64_t width) const;
  /// Where in its tensor one of those columns has `part`.
  int64_t channelOf(size_t group, int64_t width, int64_t column,
                    unsigned part) const;
  /// Whether each row has elements of its own, in the order of the rows.
  bool followsRows() const;
  /// Whether each row and column has an element of its own.
  bool isDense() const { return followsRows() && has(Coordinate::Channel); }
};

/// `view` is one of the signature's.
AddressMap addressMapOf(const View &view, const Signature &signature);

/// The heads that a kernel runs over, one group after the other.
struct HeadSet {
  /// The first of the group's tensors, which their number is named after.
  std::string leader;
  /// The most that any view has.
  int64_t columns = 0;
};

/// Empty for a kernel without heads.
std::vector<HeadSet> findHeadSets(const Signature &signature);

/// How many indices each row has in the index view of that name.
int64_t countAxes(std::string_view indices, const Signature &signature);

} // namespace lanewise

#endif // LANEWISE_IR_ADDRESSMAP_H
