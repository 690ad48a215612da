// The inputs that a kernel is checked on. They are the same on every run.

#ifndef LANEWISE_VERIFY_CHECK_SAMPLES_H
#define LANEWISE_VERIFY_CHECK_SAMPLES_H

#include "lanewise/verify/check/Check.h"
#include "verify/check/Views.h"

namespace lanewise::check {

/// The input whose bit patterns are swept: x, or the gate. Null if none is.
const View *sweptView(const Signature &signature);

/// One launch.
struct Trial {
  enum class Values {
    /// The swept view takes bit patterns in turn; the others are Ordinary.
    Sweep,
    /// Of the sizes where activations bend.
    Ordinary,
    AnyBits,
    /// Zeros, infinities, NaN, and where functions overflow or switch.
    Edges,
    /// Ordinary, but each row has a size of its own, and a few have an edge. Of
    /// the other kinds, nearly every row would reduce to NaN.
    ScaledRows,
  };

  Values values;
  /// Of each batch.
  int64_t rows;
  int64_t width;
  /// How many samples the trials before this one hold.
  uint64_t first;
  /// Picks the scalars and the strides.
  unsigned variant;
};

struct SamplePlan {
  std::vector<Trial> trials;
  uint64_t samples = 0;
  /// How many different values the sweep takes.
  uint64_t sweptValues = 0;
  /// Whether the swept view takes every bit pattern of its type.
  bool isExhaustive = false;
};

/// What reductions ask of the samples.
struct Grouping {
  /// Whether any result depends on other columns than its own.
  bool sharesColumns = false;
  /// Widths must be multiples of this.
  int64_t widthStep = 1;
};

Result<SamplePlan> planSamples(const Signature &signature,
                               const CheckOptions &options, Grouping grouping);

Sizes sampleSizes(const Signature &signature, const Trial &trial);

/// The outputs, if they are wanted, are zeros. Summed ones have other values,
/// which a kernel must not add to.
TensorMap sampleTensors(const Signature &signature, const Trial &trial,
                        bool withOutputs = false);

/// `given`, and a value for each other scalar that is worth varying.
Settings sampleScalars(const Signature &signature, const Trial &trial,
                       Settings given);

/// How many unused elements to put after each row.
int64_t sampleGap(const Signature &signature, const Trial &trial);

} // namespace lanewise::check

#endif // LANEWISE_VERIFY_CHECK_SAMPLES_H
