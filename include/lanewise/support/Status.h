// How Lanewise reports errors: as values, never by throwing or aborting.

#ifndef LANEWISE_SUPPORT_STATUS_H
#define LANEWISE_SUPPORT_STATUS_H

#include <optional>
#include <source_location>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace lanewise {

/// The numbers are part of the C API.
enum class StatusCode {
  Ok = 0,
  InvalidArgument = 1,
  TypeMismatch = 2,
  NullValue = 3,
  ForeignValue = 4,
  DuplicateName = 5,
  UseAfterFinish = 6,
  /// Valid input that the chosen target cannot do.
  Unsupported = 7,
  IoError = 8,
  /// A fault in Lanewise, not in its input.
  Internal = 9,
};

/// A place in the caller's source. As a default argument, it is the call site.
struct SourceLocation {
  SourceLocation(std::source_location here = std::source_location::current())
      : file(here.file_name()), line(here.line()) {}
  SourceLocation(const char *file, unsigned line) : file(file), line(line) {}

  const char *file;
  unsigned line;
};

class [[nodiscard]] Status {
public:
  Status() = default;
  Status(StatusCode code, std::string message,
         SourceLocation location = {"", 0})
      : statusCode(code), text(std::move(message)), sourceFile(location.file),
        sourceLine(location.line) {}

  bool ok() const { return statusCode == StatusCode::Ok; }
  StatusCode code() const { return statusCode; }
  const std::string &message() const { return text; }
  /// Where a builder was misused; empty and 0 for other errors.
  const std::string &file() const { return sourceFile; }
  unsigned line() const { return sourceLine; }

  /// The message, led by the source location if there is one.
  std::string toString() const;
  /// The same error, with "`place`: " before its message.
  Status in(std::string_view place) const;

private:
  StatusCode statusCode = StatusCode::Ok;
  std::string text;
  std::string sourceFile;
  unsigned sourceLine = 0;
};

inline Status invalidArgument(std::string message) {
  return {StatusCode::InvalidArgument, std::move(message)};
}
inline Status unsupported(std::string message) {
  return {StatusCode::Unsupported, std::move(message)};
}
inline Status internalError(const std::string &message) {
  return {StatusCode::Internal, "internal error: " + message};
}

/// A value, or the error that prevented it. Test `ok()` before dereferencing.
template <typename T>
class [[nodiscard]] Result {
public:
  Result(Status failure) : error(std::move(failure)) {}
  template <typename U = T>
    requires std::is_convertible_v<U, T> &&
             (!std::is_same_v<std::remove_cvref_t<U>, Status>)
  Result(U &&result) : value(std::in_place, std::forward<U>(result)) {}

  bool ok() const { return value.has_value(); }
  const Status &status() const { return error; }

  T &operator*() & { return *value; }
  const T &operator*() const & { return *value; }
  T operator*() && { return *std::move(value); }
  T *operator->() { return &*value; }
  const T *operator->() const { return &*value; }

private:
  std::optional<T> value;
  Status error;
};

} // namespace lanewise

/// Returns from the enclosing function if `expression` is a failed Status.
#define LW_TRY(expression)                                                     \
  do {                                                                         \
    if (::lanewise::Status lwStatus = (expression); !lwStatus.ok())            \
      return lwStatus;                                                         \
  } while (false)

/// `LW_ASSIGN(auto x, f());` takes a Result's value, or returns its error.
#define LW_ASSIGN(target, expression)                                          \
  LW_ASSIGN_THROUGH(LW_JOIN(lwResult, __LINE__), target, expression)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define LW_ASSIGN_THROUGH(result, target, expression)                          \
  auto result = (expression);                                                  \
  if (!result.ok())                                                            \
    return result.status();                                                    \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
#define LW_JOIN(a, b) LW_JOIN_EXPANDED(a, b)
#define LW_JOIN_EXPANDED(a, b) a##b

#endif // LANEWISE_SUPPORT_STATUS_H
