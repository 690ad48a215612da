// The cosines and sines that a RoPE kernel reads: computed in double precision,
// scaled by the amplitude, and rounded once, to nearest even.

#ifndef LANEWISE_BUILDERS_ROPE_ROPETABLE_H
#define LANEWISE_BUILDERS_ROPE_ROPETABLE_H

#include "lanewise/builders/rope/RopeConfig.h"
#include "lanewise/support/Tensor.h"

namespace lanewise {

inline constexpr int64_t maxRopeTableBytes = int64_t{1} << 30;

/// The positions that a table has rows for.
class RopePositions {
public:
  /// 0, 1, ..., count - 1, on every axis.
  static RopePositions first(int64_t count) { return {count, {}}; }
  /// `values` is [axes, rows]; with one axis, it stands for all of them. It
  /// must outlive this object.
  static RopePositions listed(std::span<const int64_t> values, int axes = 1) {
    return {std::ssize(values) / std::max(axes, 1), values};
  }

  int64_t rows() const { return rowCount; }
  int axes() const { return values.empty() ? 1 : values.size() / rowCount; }
  int64_t at(int axis, int64_t row) const {
    return values.empty() ? row : values[axis % axes() * rowCount + row];
  }
  /// One more than the largest position. Scaling that depends on the sequence
  /// length takes this one, unless the configuration gives its own.
  int64_t sequenceLength() const;

private:
  RopePositions(int64_t rowCount, std::span<const int64_t> values)
      : rowCount(rowCount), values(rowCount == 0 ? values.first(0) : values) {}

  int64_t rowCount;
  std::span<const int64_t> values;
};

/// The layout of GPUs and the CPU, [rows, R]: R/2 cosines, then R/2 sines.
Result<Tensor> buildRopeTable(const RopeConfig &config, ElementType type,
                              const RopePositions &positions);

/// Each is [blocks, 32, R], so that y = x * cos + partner(x) * sin in every
/// column: a column holds its own pair's value, and the sine is negated in the
/// pair's first column. Rows that only fill the last block rotate by nothing.
struct TensixRopeTables {
  Tensor cos;
  Tensor sin;
};

Result<TensixRopeTables> buildTensixRopeTables(const RopeConfig &config,
                                               ElementType type,
                                               const RopePositions &positions);

} // namespace lanewise

#endif // LANEWISE_BUILDERS_ROPE_ROPETABLE_H
