#include "builders/Conversion.h"

using namespace lanewise;

static Value saturateToInteger(Builder &b, Value x) {
  Value fits = b.less(b.abs(x), 0x1p31);
  Value beyond =
      b.select(b.greater(x, 0), b.integer(INT32_MAX),
               b.select(b.less(x, 0), b.integer(INT32_MIN), b.integer(0)));
  return b.select(fits, b.toInt(b.select(fits, x, 0)), beyond);
}

Value lanewise::convert(Builder &b, Value value, ValueType wanted) {
  using enum ValueType;
  ValueType given = b.typeOf(value).value_or(wanted);
  if (given == wanted)
    return value;
  auto number = [&](ValueType type, int32_t whole) {
    return type == F32 ? b.constant(whole) : b.integer(whole);
  };
  if (given == Bool)
    return b.select(value, number(wanted, 1), number(wanted, 0));
  if (wanted == Bool)
    return b.notEqual(value, number(given, 0));
  return wanted == F32 ? b.toFloat(value) : saturateToInteger(b, value);
}

ValueType lanewise::valueTypeOf(ElementType type) {
  if (isFloat(type) || isQuantized(type))
    return ValueType::F32;
  return type == ElementType::Bool ? ValueType::Bool : ValueType::I32;
}
