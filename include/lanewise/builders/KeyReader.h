// Typed access to the key=value settings of a spec.

#ifndef LANEWISE_BUILDERS_KEYREADER_H
#define LANEWISE_BUILDERS_KEYREADER_H

#include "lanewise/support/ElementType.h"

#include <initializer_list>
#include <map>
#include <vector>

namespace lanewise {

/// Values as they are typed on a command line. A list is "1,2,3".
using KeyMap = std::map<std::string, std::string, std::less<>>;

/// A key that a kernel takes, as `lanewise list` shows it.
struct KeyInfo {
  std::string name;
  std::string accepts;
  /// Empty where there is no fixed default.
  std::string defaultValue;
};

/// Like the builder, it keeps its first error and carries on with defaults, so
/// that callers check once. The keys asked for are the valid ones: ask for all
/// of a kernel's keys, whatever their values.
class KeyReader {
public:
  explicit KeyReader(KeyMap keys) : given(std::move(keys)) {}

  bool has(std::string_view key) const { return given.contains(key); }

  bool flag(std::string_view key, bool fallback);
  int64_t integer(std::string_view key, int64_t fallback, int64_t min,
                  int64_t max);
  int64_t integerChoice(std::string_view key, int64_t fallback,
                        std::initializer_list<int64_t> allowed);
  /// Any finite number.
  double number(std::string_view key, double fallback);
  double number(std::string_view key, double fallback, double min, double max);
  std::optional<double> optionalNumber(std::string_view key);
  /// Empty if the key is absent.
  std::vector<double> numbers(std::string_view key);
  std::vector<int64_t> integers(std::string_view key, int64_t min, int64_t max);
  std::vector<std::string> names(std::string_view key);

  std::string text(std::string_view key, std::string_view fallback);
  ElementType type(std::string_view key, ElementType fallback,
                   std::initializer_list<ElementType> allowed);
  std::optional<ElementType>
  optionalType(std::string_view key,
               std::initializer_list<ElementType> allowed);

  /// `names` spells the enumerators of `Enum`, in order.
  template <typename Enum>
  Enum choice(std::string_view key, Enum fallback,
              const std::vector<std::string> &names) {
    return static_cast<Enum>(
        choiceIndex(key, static_cast<size_t>(fallback), names));
  }

  /// Records an error about a value, or about a combination of them.
  void reject(std::string message);

  /// The first key that was never asked for, or else the first error.
  Status finish() const;

  const std::vector<KeyInfo> &knownKeys() const { return known; }
  /// The given keys, each value in its one standard spelling.
  const KeyMap &standardKeys() const { return given; }

private:
  template <typename T, typename Parse, typename Print>
  std::optional<T> read(std::string_view key, std::string accepts,
                        const std::optional<T> &fallback, Parse parse,
                        Print print);
  std::optional<ElementType>
  readType(std::string_view key, std::optional<ElementType> fallback,
           std::initializer_list<ElementType> allowed);
  size_t choiceIndex(std::string_view key, size_t fallback,
                     const std::vector<std::string> &names);

  KeyMap given;
  std::vector<KeyInfo> known;
  Status error;
};

} // namespace lanewise

#endif // LANEWISE_BUILDERS_KEYREADER_H
