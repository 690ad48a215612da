// Where a tensor's elements lie. A kernel runs over four axes: batches, rows,
// heads and columns. Each tensor has a map from those axes to its dimensions,
// and an element's offset is the sum, over them, of a place times a stride.
//
//   input "x" : bf16 halves
//     row * row_stride_x + (column + part * width)
//
//   input "m" : f32 by row row_map [n0 mod n1]
//     (row / n0 % n1) * row_stride_m
//
//   output "c" : bf16 scatter "slots" or skip
//     slots[row] / page_size * page_stride_c +
//     slots[row] % page_size * row_stride_c + column
//
// An input is broadcast along any axis that none of its dimensions follows, and
// a summed output is summed along it.
// Sizes and strides are formulas over the parameters of a launch, so the same
// map gives a thread its addresses, a launcher its checks, and a caller the
// shapes that it must pass. Only Clauses.cpp reads a view's clauses for this.

#ifndef LANEWISE_IR_LAYOUT_INDEXMAP_H
#define LANEWISE_IR_LAYOUT_INDEXMAP_H

#include "lanewise/ir/Signature.h"
#include "support/Formula.h"

#include <array>
#include <set>

namespace lanewise {

/// What picks the place along a dimension.
enum class Source {
  Batch,
  Row,
  /// The head's number within its own group.
  Head,
  Column,
  /// The column and the part together: see `Channels`.
  Channel,
  /// The index that another tensor holds for the row: see `Lookup`.
  Held,
  /// Which of a row's indices is wanted, in the tensor that holds them.
  Component,
};

/// A value for each Source.
struct Point {
  std::array<int64_t, 7> values = {};

  int64_t &operator[](Source source) { return values[size_t(source)]; }
  int64_t operator[](Source source) const { return values[size_t(source)]; }
};

struct Dimension {
  /// `source / divisor % modulus`.
  struct Digit {
    Formula divisor = 1;
    std::optional<Formula> modulus;
  };

  Source source;
  Formula size;
  /// In elements. It is a parameter, or else 1.
  Formula stride = 1;
  /// The place is the mixed-radix number with these digits, most significant
  /// first. Without any, it is the source itself.
  std::vector<Digit> digits;

  bool follows(Source axis) const { return source == axis && digits.empty(); }
};

/// The channel of a column is `first + column * columnStep() + part *
/// partStep(width)`.
struct Channels {
  unsigned parts = 1;
  /// Whether a column's parts are neighbours. Otherwise a part's columns are.
  bool interleaved = false;
  int64_t first = 0;
  /// The channels of a head, or 0 in a tensor without heads.
  int64_t total = 0;
  /// Whether the head's other channels make columns after the kernel's width.
  bool whole = false;

  unsigned columnStep() const { return interleaved ? parts : 1; }
  int64_t partStep(int64_t width) const { return interleaved ? 1 : width; }
  int64_t countColumns(int64_t width) const {
    return whole ? total / parts : width;
  }
  int64_t at(int64_t width, int64_t column, unsigned part) const;
};

/// An index out of range skips a store. A load gives NaN for one that is too
/// large, and takes a negative one for padding.
struct Lookup {
  /// Which of the layout's tensors holds the indices.
  size_t indices = 0;
  /// The first index that is too large.
  Formula limit;
  /// For each column, which of the row's indices it takes. Empty means 0.
  std::vector<int64_t> components;
  /// Whether padding leaves the whole row unwritten. Otherwise it loads the
  /// view's fallback.
  bool skipsRow = false;

  /// Those that any column takes.
  std::set<int64_t> listComponents() const;
};

/// The digit `row / low % (high / low)`. The outermost one has no `high`.
struct RowRange {
  Formula low = 1;
  std::optional<Formula> high;
  /// Whether a tensor's dimensions have it.
  bool isKept = false;
};

/// For two products, whether the first divides the second for all sizes.
bool divides(const Formula &first, const Formula &second);

struct IndexMap {
  std::string name;
  /// The view that it belongs to, by its name and its place in the signature.
  std::string viewName;
  size_t view = 0;
  /// Empty if the tensor serves every group of heads.
  std::optional<size_t> group;
  ElementType type = ElementType::F32;
  Role role = Role::Input;
  bool holdsIndices = false;
  bool isSummed = false;
  /// The parameter that holds its address.
  Formula data;
  /// Outermost first.
  std::vector<Dimension> dimensions;
  Channels channels;
  /// Set if a dimension's source is Held.
  std::optional<Lookup> lookup;
  /// If not empty, callers hold the same elements in this shape.
  std::vector<Formula> callersShape;

  /// The innermost dimension with that source, or null.
  const Dimension *find(Source source) const;
  /// The dimension whose elements are neighbours unless the view is strided.
  /// Null in a tensor that has none.
  const Dimension *inner() const;
  bool has(Source source) const { return find(source) != nullptr; }
  bool isWritten() const { return role != Role::Input; }
  /// Whether the caller gives its contents, as for an input or a cache.
  bool isGiven() const { return role != Role::Output || lookup.has_value(); }
  /// Whether one dimension has a place for each row, in their order.
  bool followsRows() const;
  /// Whether each row and column has an element of its own.
  bool isDense() const { return followsRows() && has(Source::Channel); }
  /// The row, cut into the digits that the tensor has and those between them,
  /// innermost first. Its digits must nest, as those of a summed view do.
  std::vector<RowRange> cutRows() const;
  /// How many columns share an element, where 0 stands for the whole row.
  int64_t sharingColumns() const;
  /// How many channels in a row are neighbours in memory, or 0 for all.
  int64_t neighbouringChannels() const;

  /// In elements, given the value of each of the launch's parameters.
  int64_t offsetOf(const Point &point,
                   std::span<const uint64_t> arguments) const;
};

/// One group of the heads that a kernel runs over.
struct HeadSet {
  /// The first of the group's tensors, which `count` is named after.
  std::string leader;
  Formula count;
  /// The most columns that any of its tensors has.
  int64_t columns = 0;
};

struct LaunchParameter {
  enum Kind {
    Data,
    Size,
    Stride,
    Workspace,
    Scalar,
    ScalarAddress,
    Derived,
    /// Says which part of a launch's work one call of the code does.
    Stage
  };

  Kind kind = Data;
  /// What launchers and manifests call it, such as "row_stride" or "rows".
  std::string word;
  /// The tensor or scalar that it belongs to, if any.
  std::string owner;
  /// "row_stride_x". No choice of a user's names makes two of these equal.
  std::string name;
  /// I64, I32 or F32. For Data, the type of the elements.
  ElementType type = ElementType::I64;

  bool isAddress() const {
    return kind == Data || kind == Workspace || kind == ScalarAddress;
  }
};

/// A kernel's axes and maps. A variable in any of its formulas is an index
/// into `parameters`.
struct Layout {
  /// In the order in which a launcher takes them.
  std::vector<LaunchParameter> parameters;
  Formula batches = 1;
  Formula rows;
  /// Empty in a kernel without heads.
  std::vector<HeadSet> heads;
  Formula width;
  /// The run-time sizes n0, n1 and so on that digits of the row use.
  std::vector<Formula> sizes;
  /// Sizes that only `callersShape` uses. They are no parameters, and their
  /// indices follow those of the parameters.
  std::vector<Formula> shapeSizes;
  std::vector<IndexMap> tensors;
  /// The tensor that holds each batch's number of rows, if there is one.
  std::optional<size_t> rowCounts;
  /// The summed tensors that lack an axis, and so have several terms for an
  /// element. If there are any, a launch takes the address of a `workspace`.
  std::vector<size_t> sums;
  Formula workspace;
  /// The parameter of each of the signature's scalars.
  std::vector<Formula> scalars;
  /// The scalar that gives the first row's number to random draws, if any.
  std::optional<size_t> drawOffset;
  /// Whether each result depends only on the elements at its own place. Then
  /// results can lie in memory in any order.
  bool isElementwise = false;
  /// Whether a group's heads are laid end to end, and reduced as one row.
  bool joinsHeads = false;

  /// The view's tensor for a group of heads, or null if it has none.
  const IndexMap *find(std::string_view view, size_t group) const;
  const IndexMap &firstOf(std::string_view view) const;
  bool isSum(const IndexMap &map) const;
  /// How many of a group's first columns the view has, in a fixed width.
  int64_t countColumns(std::string_view view, size_t group) const;
  /// How many indices each row has in a tensor that holds indices.
  static int64_t countComponents(const IndexMap &indices);
  /// Whether rows and columns are alike to the kernel, so that a launch may
  /// divide the elements among them as it likes.
  bool hasFreeAxes() const {
    return isElementwise && !drawOffset && width.isVariable();
  }
};

/// `signature` must be valid.
Layout layoutOf(const Signature &signature);

} // namespace lanewise

#endif // LANEWISE_IR_LAYOUT_INDEXMAP_H
