// GoogleTest helpers for Status and Result.

#ifndef LANEWISE_TESTS_STATUSMATCHERS_H
#define LANEWISE_TESTS_STATUSMATCHERS_H

#include "lanewise/support/Status.h"

#include <gmock/gmock.h>

#include <stdexcept>

namespace lanewise {

inline void PrintTo(const Status &status, std::ostream *stream) {
  *stream << (status.ok() ? "ok" : status.toString());
}
template <typename T>
void PrintTo(const Result<T> &result, std::ostream *stream) {
  PrintTo(result.status(), stream);
}

inline Status statusOf(const Status &status) { return status; }
template <typename T>
Status statusOf(const Result<T> &result) {
  return result.status();
}

/// The value. An error throws, which GoogleTest reports as a failure.
template <typename T>
T valueOf(Result<T> result) {
  if (!result.ok())
    throw std::runtime_error(result.status().toString());
  return *std::move(result);
}

// NOLINTBEGIN: GoogleMock's macros choose the names.
MATCHER(IsOk, "") { return statusOf(arg).ok(); }
MATCHER_P(FailsWith, text, "") {
  return !statusOf(arg).ok() &&
         statusOf(arg).message().find(text) != std::string::npos;
}
// NOLINTEND

} // namespace lanewise

#endif // LANEWISE_TESTS_STATUSMATCHERS_H
