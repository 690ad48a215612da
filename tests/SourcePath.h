// Where tests find the files of the checkout.

#ifndef LANEWISE_TESTS_SOURCEPATH_H
#define LANEWISE_TESTS_SOURCEPATH_H

#include <string>

namespace lanewise {

/// The absolute path of `relative`, which starts at the checkout's root.
std::string sourcePath(const std::string &relative);

} // namespace lanewise

#endif // LANEWISE_TESTS_SOURCEPATH_H
