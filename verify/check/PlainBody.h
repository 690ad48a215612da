// A kernel's body as plain data.

#ifndef LANEWISE_VERIFY_CHECK_PLAINBODY_H
#define LANEWISE_VERIFY_CHECK_PLAINBODY_H

#include "verify/check/Functions.h"
#include "verify/check/Reference.h"

#include <array>

namespace lanewise {
class Kernel;
} // namespace lanewise

namespace lanewise::check {

// clang-format off
enum class OpKind {
  Load, Store, TruncatingStore, Constant, FloatScalar, IntScalar,
  Threefry, Philox, HardwareRandom,
  Add, Sub, Mul, Div, Fma, Neg, Abs, CopySign, Round,
  Minimum, Maximum, MinNum, MaxNum,
  Compare, UnsignedCompare, Select,
  AddInt, SubInt, And, Or, Xor, ShiftLeft, ShiftRight, ShiftRightSigned,
  Identity, FloatToBits, BitsToFloat, IntToFloat, FloatToInt,
  Rcp, Pow, Call,
  ColumnIndex, Covers, Detach, Tolerate, ReduceAdd, ReduceMax, ReduceMin,
};
// clang-format on

/// A comparison is the set of orders for which it holds.
enum Order : unsigned { Less = 1, Equal = 2, Greater = 4, Unordered = 8 };

struct PlainOp {
  OpKind kind;
  /// Places of earlier nodes.
  std::vector<size_t> operands;
  /// A constant, a view's cell, a draw's stream, a set of Orders, a relative
  /// error, or the size of a reduction's groups, which is 0 for a row or head.
  /// Integers are signed, and booleans are 0 or 1.
  double immediate = 0;
  std::string scalarName;
  const Function *callee = nullptr;
  /// For a load: how far rounding may have taken it from the true value.
  double relativeError = 0, absoluteError = 0;

  bool isStore() const {
    return kind == OpKind::Store || kind == OpKind::TruncatingStore;
  }
  bool isReduction() const { return kind >= OpKind::ReduceAdd; }
};

using PlainBody = std::vector<PlainOp>;

/// The body as it was built, before any lowering.
Result<PlainBody> readPlainBody(const Kernel &kernel);

} // namespace lanewise::check

#endif // LANEWISE_VERIFY_CHECK_PLAINBODY_H
