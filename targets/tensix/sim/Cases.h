// Runs a file of simulator cases: raw SFPU programs, one JSON object a line.
// docs/simulator.md gives the format.

#ifndef LANEWISE_TARGETS_TENSIX_SIM_CASES_H
#define LANEWISE_TARGETS_TENSIX_SIM_CASES_H

#include "lanewise/support/Status.h"
#include "targets/tensix/isa/Instruction.h"

namespace lanewise::tensix {

/// These keep the largest file to a few seconds.
inline constexpr int kMaxCases = 20'000;
inline constexpr int64_t kMaxCycles = 5'000'000;
inline constexpr size_t kMaxReportBytes = size_t{32} << 20;

struct CaseReport {
  /// Each case that gave no final state, with it filled in, one to a line.
  std::string completedCases;
  /// A line for each register, row or other value that is not as expected.
  std::string differences;
  /// Cases that gave a final state, and those of them that reached it.
  int compared = 0;
  int matched = 0;
  int64_t cycles = 0;
};

/// An error names the line, and the case once its name is known.
Result<CaseReport> runCases(llvm::StringRef text, Chip chip);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_SIM_CASES_H
