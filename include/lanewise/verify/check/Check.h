// Measures a compiled kernel against a reference in double precision, and
// judges it by the numerical contract (docs/accuracy.md).

#ifndef LANEWISE_VERIFY_CHECK_CHECK_H
#define LANEWISE_VERIFY_CHECK_CHECK_H

#include "lanewise/verify/run/Run.h"

#include <functional>

namespace lanewise {

struct CheckOptions {
  /// The size of the main set of samples. From 65,536 up, a 16-bit input takes
  /// every value.
  uint64_t samples = 1 << 17;
  /// Every value of an f32 input too.
  bool exhaustive = false;
  /// Scalars that are not given here take several values in turn.
  Settings settings;
  /// Called after each launch. It may throw, to end the check.
  std::function<void(uint64_t done, uint64_t total)> onProgress;
};

enum class CheckFault {
  Inaccurate,
  NotExact,
  OutOfRange,
  UnexpectedNan,
  LostNan,
  StrayWrite,
  /// Too few results of some output could be compared with a true value.
  Unmeasured,
};

/// One stored element, and what it was computed from.
struct CheckSample {
  /// Loaded elements, then scalars.
  std::vector<std::pair<std::string, double>> inputs;
  std::string output;
  double result = 0;
  double reference = 0;
};

struct CheckTally {
  uint64_t count = 0;
  double worstError = 0;
  /// Where the error was worst; for a fault without a size, the smallest input.
  std::optional<CheckSample> sample;
};

/// The worst error over a narrow range of the swept input.
struct ErrorBin {
  double input;
  double ulps;
  bool hasFault;
};

struct CheckReport {
  bool passed() const { return faults.empty(); }

  std::string kernel, target;
  /// What was executed, and what it was compared with.
  std::string method, reference;
  /// Whether approximate instructions also ran at their documented worst.
  bool ranWorstCases = false;

  /// The input that is swept, if one is, and how many of its values it took.
  std::string sweptInput;
  ElementType sweptType = ElementType::F32;
  uint64_t sweptValues = 0;
  bool isExhaustive = false;

  /// Stored elements. Those in no tally below were exact or special values.
  uint64_t results = 0;
  /// Of the first float output. Absent with accuracy=fast.
  std::optional<double> ulpLimit;
  /// Results that are measured in ULP, and not excused.
  CheckTally ulps;
  /// Results that are past their limit, but within their steps' bounds. Each is
  /// in `overflows` or in `cancellations`.
  uint64_t excused = 0;
  /// Results for which the contract allows an absolute error that is wider than
  /// the limit in ULP. Their error is a share of that allowance.
  CheckTally allowances;
  /// The largest |result - reference| / max(|reference|, 1).
  double scaledError = 0;
  /// Results about which the contract says nothing.
  uint64_t unspecified = 0;
  std::map<CheckFault, CheckTally> faults;
  /// In order of the input.
  std::vector<ErrorBin> profile;
  /// Excused because a step overflows or underflows f32.
  CheckTally overflows;
  /// Excused because steps cancel, or magnify each other's rounding. In ULP.
  CheckTally cancellations;
  /// Results that were held to a finite true value, and not excused.
  uint64_t measured = 0;
};

/// An error means that the check could not run, not that it failed.
Result<CheckReport> checkKernel(const Kernel &kernel, std::string_view target,
                                const CheckOptions &options = {});
/// Judges whatever `runner` executes by what `kernel` ought to give.
Result<CheckReport> checkKernel(const Kernel &kernel, Runner &runner,
                                const CheckOptions &options = {});

std::string printCheckText(const CheckReport &report);
std::string printCheckJson(const CheckReport &report);
/// What redraws a progress bar on a terminal's line. Empty if the bar would not
/// change.
std::string printCheckProgress(uint64_t done, uint64_t total);
/// An SVG chart of error against input.
Result<std::string> printCheckPlot(const CheckReport &report);

} // namespace lanewise

#endif // LANEWISE_VERIFY_CHECK_CHECK_H
