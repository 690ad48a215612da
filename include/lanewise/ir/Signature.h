// What a kernel takes and gives, as plain data with nothing of MLIR in it.
//
// A body runs once for each (batch, row, head, column). Views say which tensor
// elements that instance reads and writes. A view's clauses spell index maps
// (ir/layout/IndexMap.h), which are what the compiler and the runtime read.

#ifndef LANEWISE_IR_SIGNATURE_H
#define LANEWISE_IR_SIGNATURE_H

#include "lanewise/support/ElementType.h"

#include <cstdint>
#include <limits>
#include <map>
#include <vector>

namespace lanewise {

enum class Role { Input, Output, InPlace };

/// Where in a row the parts of a view lie, for a kernel `width` columns wide.
enum class Access {
  /// One part, at `column`.
  Plain,
  /// Part 0 at `column`, part 1 at `width + column`.
  Halves,
  /// Part 0 at `2 * column`, part 1 at `2 * column + 1`.
  Adjacent,
};

/// What picks a view's element. Element, Row and Group views may be written,
/// and so may Column and Single views that are summed.
enum class Indexing {
  /// [rows, parts * width], with a run-time row stride.
  Element,
  /// [parts * width]: the same row for all rows, as a bias is.
  Column,
  /// [rows], with a run-time row stride: one value for a whole row.
  Row,
  /// One value for the whole kernel.
  Single,
  /// [table rows, parts * width], with a run-time row stride. The kernel's
  /// Position view picks the row. A negative position is padding: nothing of
  /// that row of the kernel is written, unless the table has a fallback. A
  /// position past the table's end loads NaN.
  Table,
  /// [axes, rows] of i32 or i64, with a run-time stride between axes. The body
  /// cannot load it.
  Position,
  /// [rows, groups], with run-time strides: one value for each `groupSize`
  /// columns.
  Group,
  /// [slots] of i32 or i64: where scattered views put each row. It has a length
  /// of its own, and a row past that has no slot. The body cannot load it.
  Slot,
  /// [batches] of i32: how many rows each batch has. Later rows are neither
  /// read nor written. The body cannot load it.
  Count,
};

/// A tensor [rows, heads, headDim], with a run-time head count, row stride and
/// head stride. The view covers `parts * width` channels from `offset`.
struct HeadGroup {
  /// Empty if the view has no tensor for this group of heads.
  std::string name;
  int64_t headDim = 0;
  int64_t offset = 0;
  /// The head's other channels, in order, make further columns after `width`,
  /// and are shared out among the parts as the view's access says.
  bool whole = false;

  bool operator==(const HeadGroup &) const = default;
};

/// A number that may depend on the launch: `factor`, times each of the run-time
/// sizes in `names`. Those are "width", and "n0", "n1" and so on.
struct Extent {
  Extent(int64_t factor = 1, std::vector<std::string> names = {})
      : factor(factor), names(std::move(names)) {}

  int64_t factor;
  std::vector<std::string> names;

  /// "32 * n0".
  std::string print() const;
  bool operator==(const Extent &) const = default;
};

/// One digit of the kernel's row: `row / divisor % extent`.
struct RowTerm {
  Extent divisor;
  /// 0 in a first digit that never wraps around.
  Extent extent;

  bool operator==(const RowTerm &) const = default;
};

struct View {
  std::string name;
  ElementType type = ElementType::BF16;
  Role role = Role::Input;
  Access access = Access::Plain;
  Indexing indexing = Indexing::Element;
  /// If not empty, the view stands for these tensors (one or two), and the
  /// kernel runs over the heads of the first, then of the second. It needs a
  /// fixed width, and only views with heads may be written. Indexed by column,
  /// each tensor is one [headDim] for all heads of its group. Views without
  /// heads are the same for every head.
  std::vector<HeadGroup> heads;
  /// For a table: each column's position axis. Empty means axis 0 for all.
  std::vector<int64_t> axes;
  /// For a view with rows. If not empty, the view's row is the mixed-radix
  /// number that has these digits, most significant first.
  std::vector<RowTerm> rowMap;
  /// The tensor's shape as callers hold it, where that is fixed. Code
  /// generation ignores it.
  std::vector<int64_t> shape;
  /// For a float input: on Tensix, take the type of the written view instead.
  bool typeFollowsTarget = false;

  /// For a Group view. 0 makes the whole row one group.
  int64_t groupSize = 0;

  /// The tensor has a leading dimension of batches, with a run-time stride.
  bool batched = false;

  /// For an Element output: the Slot view that says where each row goes. The
  /// tensor is [pages, page size, ...] with run-time strides, and keeps what is
  /// not written. A slot that is out of range skips this view's store alone.
  std::string scatter;

  /// For a scattered view with heads. If not 0, the tensor is
  /// [pages, heads, headDim / chunk, page size, chunk].
  int64_t chunk = 0;

  /// What each part loads where the view has no element: past its columns, or
  /// at a negative position. Empty gives zeros past the columns.
  std::vector<double> fallback;

  /// For an input that is a constant of the host's: its little-endian bytes.
  /// A launch takes the tensor like any other, and `run` supplies it.
  std::string contents;

  /// Each digit of `rowMap` is a dimension of its own, with a run-time stride.
  /// Only then may the view be written.
  bool stridedRows = false;
  /// The dimension whose elements would be neighbours has a run-time stride.
  bool strided = false;
  /// In place of `shape`, where that depends on the launch.
  std::vector<Extent> dynamicShape;

  /// For a float output that is indexed by element, column, row or single. It
  /// may lack any axis, or digit of the row, as a broadcast input may. Each of
  /// its elements gets the sum of all values that are stored to it, which is
  /// formed in f32 and rounded once.
  bool summed = false;
  /// For an output: the backward kernel takes this tensor as an input, and
  /// loads from it the value that was stored, instead of computing that again.
  bool saved = false;
  /// With `chunk`: the chunks are runs of a page's slots instead, so the tensor
  /// is [pages, heads, page size / chunk, headDim, chunk].
  bool chunksSlots = false;
  /// For a view with heads that is indexed by column: each head has elements of
  /// its own, so each tensor is [heads, headDim].
  bool perHead = false;

  unsigned parts() const { return access == Access::Plain ? 1 : 2; }
  bool isRead() const { return role != Role::Output; }
  bool isWritten() const { return role != Role::Input; }
  /// Whether it only says where other views' elements are.
  bool holdsIndices() const {
    return indexing == Indexing::Position || indexing == Indexing::Slot ||
           indexing == Indexing::Count;
  }
  bool operator==(const View &) const = default;
};

/// The columns that a reduction combines. The last group of a row may be short.
struct Scope {
  enum class Kind { Row, Head, Group, Heads };

  static Scope row() { return {Kind::Row}; }
  static Scope head() { return {Kind::Head}; }
  static Scope group(int64_t columns) { return {Kind::Group, columns}; }
  /// All of a row's heads in one tensor, such as those of q.
  static Scope heads() { return {Kind::Heads}; }

  bool operator==(const Scope &) const = default;

  Kind kind = Kind::Row;
  /// 0 unless it is a group.
  int64_t columns = 0;
};

inline constexpr int64_t maxGroupSize = 1 << 16;

/// Each gives NaN if any of its values is NaN.
enum class Combiner { Add, Max, Min };

/// A run-time value: F32, I32, or I64 (which is unsigned).
struct Scalar {
  std::string name;
  ElementType type = ElementType::F32;
  std::optional<double> defaultValue;
  /// What callers promise. Scalars are always finite.
  double min = -std::numeric_limits<double>::infinity();
  double max = std::numeric_limits<double>::infinity();
  /// Set in a signature for the scalars in KernelOptions::deviceScalars.
  bool isOnDevice = false;
};

enum class Accuracy { Accurate, Fast };
enum class Rng { Threefry, Philox, Hardware };
enum class StoreRounding { Nearest, Truncate };
/// What Dst holds on Tensix. Auto is the narrower mode that fits every tensor.
enum class DstChoice { Auto, BF16, FP32 };

struct KernelOptions {
  Accuracy accuracy = Accuracy::Accurate;
  /// No input is NaN or infinite.
  bool assumeFinite = false;
  /// Every row starts on 16 bytes and is made of whole vectors.
  bool aligned = false;
  /// How much of the Tensix replay buffer may be used: 16 or 32.
  int replaySlots = 16;
  /// The number of columns, or 0 if it is a run-time value.
  int64_t width = 0;
  /// The scalars that a launch passes by their address in device memory.
  std::vector<std::string> deviceScalars;
  /// With FP32, bf16 results are left for the packer to round.
  DstChoice dstMode = DstChoice::Auto;
};

/// Which float inputs a backward kernel gives gradients for, beside those that
/// have an element for every row and column.
struct GradientOptions {
  /// Broadcast inputs whose gradient is stored for every row and column. The
  /// caller sums it.
  std::vector<std::string> unreduced;
  /// Inputs that need none.
  std::vector<std::string> omitted;
  /// Inputs whose gradient is a summed view, of the input's own shape.
  std::vector<std::string> summed;
};

/// The scalars that a kernel gains by drawing random bits.
inline constexpr std::string_view seedScalar = "seed";
inline constexpr std::string_view offsetScalar = "offset";
inline constexpr std::string_view columnOffsetScalar = "column_offset";

struct Signature {
  std::string name;
  /// In the order declared, which is the order of the arguments.
  std::vector<View> views;
  /// The body's own by name, then seed, offset and column_offset if it draws.
  std::vector<Scalar> scalars;
  KernelOptions options;
  /// Scalars that the forward kernel takes, and this backward kernel does not
  /// need. Settings for them are ignored, so that one set serves both.
  std::vector<std::string> ignoredScalars;
  /// Whether the body combines the values of several columns.
  bool reduces = false;
  /// For each tensor of a library kernel whose type a key sets, that key.
  std::map<std::string, std::string, std::less<>> typeKeys;
  /// Whether the body uses the column's index, so that an element's results
  /// depend on its place in the row.
  bool readsColumn = false;
  /// For each output that always equals an input or an earlier output, the name
  /// of the first such. The gradients of a sum's two terms are an example.
  std::map<std::string, std::string, std::less<>> repeatedOutputs;
  /// Whether the body's reductions go over all heads of a group.
  bool joinsHeads = false;

  /// Null if there is none.
  const View *findView(std::string_view viewName) const;
  const View *findView(Indexing indexing) const;
  const Scalar *findScalar(std::string_view scalarName) const;

  bool isBatched() const;
  /// Whether the body draws random bits.
  bool draws() const;
};

/// The spellings of an enum's values, in order, as IR, keys and manifests have
/// them.
const std::vector<std::string> &namesOf(Role);
const std::vector<std::string> &namesOf(Access);
const std::vector<std::string> &namesOf(Indexing);
const std::vector<std::string> &namesOf(Accuracy);
const std::vector<std::string> &namesOf(DstChoice);
const std::vector<std::string> &namesOf(Rng);
const std::vector<std::string> &namesOf(Combiner);
const std::vector<std::string> &namesOf(Scope::Kind);

template <typename Enum>
  requires requires { namesOf(Enum()); }
const std::string &nameOf(Enum value) {
  return namesOf(value)[static_cast<size_t>(value)];
}

/// Names end up in symbols, headers and file names. So they must be letters,
/// digits and single underscores, start with a letter, and be no keyword of C
/// or C++. `what` says what is being named.
Status validateName(std::string_view what, std::string_view name);
Status validate(const View &view);
Status validate(const Scalar &scalar);
Status validate(const KernelOptions &options);
Status validateCounts(size_t views, size_t scalars);
/// All of the above, and how the parts fit together.
Status validate(const Signature &signature);

} // namespace lanewise

#endif // LANEWISE_IR_SIGNATURE_H
