// Orders and merges the axes of a launch by the strides of its tensors.
//
// Take x of shape [N, C, H, W], times w of shape [C, 1, 1]. If x is row-major,
// H and W merge into the columns, the rows have the digits N and C, and w has
// one value for a row. If x is channels-last, N, H and W merge into the rows, C
// is the columns, and w is the same for every row. Each of these is a *variant*
// of the kernel, with the same body and other views.

#ifndef LANEWISE_RUNTIME_ARRANGE_H
#define LANEWISE_RUNTIME_ARRANGE_H

#include "runtime/Runs.h"

namespace lanewise {

/// How a launch's strides differ from what a kernel's views say.
struct Variant {
  struct Change {
    bool gainsRows = false;
    bool gainsColumns = false;
    bool losesRows = false;
    bool losesColumns = false;
    /// No single stride steps through the rows.
    bool takesDigits = false;
    bool isStrided = false;
    /// A stride of 0 broadcasts an input, but a summed output must lose the
    /// dimension. This has a bit for each digit of the row, outermost first.
    uint32_t lostDigits = 0;
    bool losesBatch = false;

    auto operator<=>(const Change &) const = default;
  };

  /// One for each view, or none if nothing changes.
  std::vector<Change> views;
  /// The digits of the row, or 0 if no view takes them.
  size_t digits = 0;

  auto operator<=>(const Variant &) const = default;
};

struct Arrangement {
  Variant variant;
  /// The sizes of the row's digits, outermost first.
  Sizes digits;
  int64_t width = 0;
  /// For each tensor: its stride along each digit, and then its inner stride.
  llvm::SmallVector<Sizes, 6> strides;
  /// The tensors that no variant can follow. They need dense copies.
  std::vector<size_t> needCopies;
};

/// Only with `mayMoveColumns` can the columns merge with rows or change places.
Arrangement arrange(const Layout &layout, const Binding &binding,
                    bool mayMoveColumns);

std::vector<View> viewsOf(const Variant &variant, const Signature &declared);

/// Fills in the launches of one variant.
class LaunchWriter {
public:
  LaunchWriter(const Layout &declared, Layout variant);

  /// `scalars` has the bits or the address of each of the signature's.
  Launch write(const Binding &binding, const Arrangement &arrangement,
               const Operands &operands,
               std::span<const uint64_t> scalars) const;
  const Layout &layout() const { return variant; }

private:
  Layout variant;
  bool declaresSizes;
  /// Each parameter that the declared kernel has too, and its place there.
  std::vector<std::pair<size_t, size_t>> inherited;
};

} // namespace lanewise

#endif // LANEWISE_RUNTIME_ARRANGE_H
