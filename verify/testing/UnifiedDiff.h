// The difference between two texts, as `diff -u` shows it.

#ifndef LANEWISE_VERIFY_TESTING_UNIFIEDDIFF_H
#define LANEWISE_VERIFY_TESTING_UNIFIEDDIFF_H

#include <string>
#include <string_view>

namespace lanewise {

/// Empty if the texts are equal.
std::string unifiedDiff(std::string_view oldName, std::string_view oldText,
                        std::string_view newName, std::string_view newText);

} // namespace lanewise

#endif // LANEWISE_VERIFY_TESTING_UNIFIEDDIFF_H
