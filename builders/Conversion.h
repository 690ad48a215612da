// Converts between the three types of a body, as C does.

#ifndef LANEWISE_BUILDERS_CONVERSION_H
#define LANEWISE_BUILDERS_CONVERSION_H

#include "lanewise/builders/Builder.h"

namespace lanewise {

/// Unlike in C, a float that no i32 holds saturates, and NaN gives 0.
Value convert(Builder &b, Value value, ValueType wanted);

/// The type of what a body stores to a view of `type`.
ValueType valueTypeOf(ElementType type);

} // namespace lanewise

#endif // LANEWISE_BUILDERS_CONVERSION_H
