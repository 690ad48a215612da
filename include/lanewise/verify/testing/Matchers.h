// GoogleTest matchers for goldens and tensors. They are all in this header, so
// that the library itself does not link GoogleTest.

#ifndef LANEWISE_VERIFY_TESTING_MATCHERS_H
#define LANEWISE_VERIFY_TESTING_MATCHERS_H

#include "lanewise/verify/testing/Compare.h"
#include "lanewise/verify/testing/Fill.h"
#include "lanewise/verify/testing/Snapshot.h"

#include <gmock/gmock.h>

#include <cstdlib>

namespace lanewise {

inline void PrintTo(const Tensor &tensor, std::ostream *stream) {
  *stream << nameOf(tensor.type()) << " tensor " << formatShape(tensor.shape());
}
inline void PrintTo(const PaddedMatrix &matrix, std::ostream *stream) {
  *stream << "padded " << ::testing::PrintToString(matrix.storage);
}

namespace detail {

/// LANEWISE_UPDATE_GOLDENS=1 makes the matchers rewrite their goldens.
inline GoldenMode goldenModeFromEnvironment() {
  const char *value = std::getenv("LANEWISE_UPDATE_GOLDENS");
  return value && std::string_view(value) == "1" ? GoldenMode::Update
                                                 : GoldenMode::Check;
}

/// Matches a `Subject` for which `judge` gives a report that passed.
template <typename Subject, typename Judge>
class ReportMatcher {
public:
  using is_gtest_matcher = void;

  ReportMatcher(std::string description, Judge judge)
      : description(std::move(description)), judge(std::move(judge)) {}

  bool MatchAndExplain(const Subject &subject, std::ostream *stream) const {
    auto report = judge(subject);
    if (stream)
      *stream << "\n"
              << (report.ok() ? report->describe() : report.status().message());
    return report.ok() && report->passed();
  }
  void DescribeTo(std::ostream *stream) const { *stream << description; }
  void DescribeNegationTo(std::ostream *stream) const {
    *stream << "not (" << description << ")";
  }

private:
  std::string description;
  Judge judge;
};

template <typename Subject, typename Judge>
auto matchReport(std::string description, Judge judge) {
  return ReportMatcher<Subject, Judge>(std::move(description),
                                       std::move(judge));
}

} // namespace detail

/// Text that equals the file at `path`.
inline auto MatchesGolden(const std::string &path, bool dependsOnLlvm = false) {
  return detail::matchReport<std::string>(
      "matches the golden " + path, [=](const std::string &text) {
        return checkGolden({path, text, dependsOnLlvm},
                           detail::goldenModeFromEnvironment());
      });
}

/// The path of a folder for which `lanewise snapshot` passes.
inline auto MatchesSnapshots() {
  return detail::matchReport<std::string>(
      "holds specs that match their goldens", [](const std::string &folder) {
        return checkSnapshots(folder, detail::goldenModeFromEnvironment());
      });
}

inline auto TensorNear(const Tensor &expected, TensorTolerance tolerance = {}) {
  return detail::matchReport<Tensor>(
      "is near the " + ::testing::PrintToString(expected),
      [=](const Tensor &actual) {
        return compareTensors(actual, expected, tolerance);
      });
}

/// A tensor whose elements at `layout` are near those of `expected` at
/// `expectedLayout`.
inline auto MatrixNear(const MatrixLayout &layout, const Tensor &expected,
                       const MatrixLayout &expectedLayout,
                       TensorTolerance tolerance = {}) {
  return detail::matchReport<Tensor>(
      "is near the matrices in the " + ::testing::PrintToString(expected),
      [=](const Tensor &actual) {
        return compareMatrices(actual, layout, expected, expectedLayout,
                               tolerance);
      });
}

// NOLINTBEGIN: GoogleMock's macro chooses the names.
/// A PaddedMatrix that was not written out of bounds.
MATCHER(HasIntactBorder, "") {
  Status status = arg.checkBorder();
  *result_listener << status.message();
  return status.ok();
}
// NOLINTEND

} // namespace lanewise

#endif // LANEWISE_VERIFY_TESTING_MATCHERS_H
