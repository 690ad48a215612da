// A scalar's value, as a program holds it.

#ifndef LANEWISE_RUNTIME_NUMBER_H
#define LANEWISE_RUNTIME_NUMBER_H

#include <cstdint>
#include <variant>

namespace lanewise {

/// A seed has 64 bits, which a double cannot hold.
using Number = std::variant<double, int64_t, uint64_t>;

} // namespace lanewise

#endif // LANEWISE_RUNTIME_NUMBER_H
