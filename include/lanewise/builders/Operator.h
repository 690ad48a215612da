// The operations that a body is built from.

#ifndef LANEWISE_BUILDERS_OPERATOR_H
#define LANEWISE_BUILDERS_OPERATOR_H

#include <span>
#include <string_view>

namespace lanewise {

enum class ValueType { F32, I32, Bool };

/// The numbers are part of the C API, and never change.
enum class Operator {
  // On two f32 or two i32.
  Add,
  Sub,
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  // On f32.
  Mul,
  Div,
  Fma,
  Neg,
  Abs,
  CopySign,
  Min,
  Max,
  MinNum,
  MaxNum,
  RoundToBf16 = 34,
  // On two i32 or two booleans.
  And,
  Or,
  Xor,
  // On an i32, by a constant.
  ShiftLeft,
  ShiftRight,
  ShiftRightSigned,
  // Between f32 and i32.
  Bitcast,
  ToFloat,
  ToInt,
  // On a boolean, and two values of one type.
  Select,

// The whole functions, on f32: Exp, Tanh, Gelu and so on.
#define LW_FUNCTION(number, Name, NAME, method, name, arity, Op)               \
  Name = (number),
#include "lanewise/ir/Functions.def"
};

struct OperatorInfo {
  Operator op;
  /// As errors and expressions spell it.
  std::string_view name;
  unsigned arity;
  /// Whether the operands, a select's condition aside, may have each type.
  bool takesF32, takesI32, takesBool;
};

/// In the order of the enumerators.
std::span<const OperatorInfo> allOperators();

} // namespace lanewise

#endif // LANEWISE_BUILDERS_OPERATOR_H
