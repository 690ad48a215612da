// Builds a kernel from C++, with nothing of MLIR in sight.
//
//   Builder b("scaled_silu");
//   ViewRef x = b.input("x"), y = b.output("y");
//   b.store(y, b.mul(b.silu(b.load(x)), 2.0));
//   Result<Kernel> kernel = b.finish();

#ifndef LANEWISE_BUILDERS_BUILDER_H
#define LANEWISE_BUILDERS_BUILDER_H

#include "lanewise/builders/Kernel.h"
#include "lanewise/builders/Operator.h"

#include <memory>

namespace lanewise {

/// Names something of one builder. It is null by default, and after an error.
template <typename Tag>
struct Handle {
  explicit operator bool() const { return builder != 0; }
  bool operator==(const Handle &) const = default;

  /// No two builders of a process share a number, so a stale handle is caught.
  uint64_t builder = 0;
  uint32_t index = 0;
};

/// An f32, i32 or boolean in the body.
using Value = Handle<struct ValueTag>;
using ViewRef = Handle<struct ViewTag>;

/// A value, or a number that stands for an f32 constant.
struct Operand {
  Operand(Value value) : value(value) {}
  Operand(double number) : number(number) {}

  Value value;
  std::optional<double> number;
};

/// The first error sticks, with the place of the call that caused it. Every
/// later call does nothing and gives a null handle, so check once, at `finish`.
/// Nothing throws or aborts.
///
/// The kernel's text depends on its dataflow and on the order in which its
/// views are declared, not on the order of any other calls.
class Builder {
public:
  using At = SourceLocation;

  explicit Builder(std::string_view name, const KernelOptions &options = {},
                   At at = {});
  Builder(const Builder &) = delete;
  Builder &operator=(const Builder &) = delete;
  ~Builder();

  Result<Kernel> finish(At at = {});
  const Status &status() const { return error; }
  /// Records an error of the caller's own, unless there already is one.
  void fail(StatusCode code, std::string message, At at = {});

  // Views. They become the kernel's arguments in the order declared.

  ViewRef declare(View view, At at = {});
  ViewRef input(std::string_view name, ElementType type = ElementType::BF16,
                Access access = Access::Plain, At at = {}) {
    return declare({std::string(name), type, Role::Input, access}, at);
  }
  ViewRef output(std::string_view name, ElementType type = ElementType::BF16,
                 Access access = Access::Plain, At at = {}) {
    return declare({std::string(name), type, Role::Output, access}, at);
  }

  Value load(const ViewRef &view, unsigned part = 0, At at = {});
  /// In `add(load(input("a")), load(input("b")))`, the C++ compiler would
  /// choose the order of the arguments. Declare each view in a statement.
  Value load(ViewRef &&view, unsigned part = 0, At at = {}) = delete;

  void store(ViewRef view, Operand value, unsigned part = 0,
             StoreRounding rounding = StoreRounding::Nearest, At at = {});

  // Leaves.

  Value constant(double value, At at = {});
  Value integer(int32_t value, At at = {});
  Value boolean(bool value, At at = {});
  /// A run-time f32 or i32.
  Value scalar(const Scalar &scalar, At at = {});
  /// An i32 of 16 random bits, or 31 from Rng::Hardware. The kernel gains the
  /// scalars seed, offset and column_offset. One stream gives one value.
  Value random(Rng rng = Rng::Threefry, uint32_t stream = 0, At at = {});

  /// The index of the current column, from 0, as an i32.
  Value column(At at = {});

  /// Whether `view` has the current column. Only whole heads make columns that
  /// some view lacks.
  Value covers(ViewRef view, At at = {});

  // Reductions. Every column of the scope gets the result.

  Value reduce(Combiner combiner, Operand x, Scope scope, At at = {});
  Value sum(Operand x, Scope scope = Scope::row(), At at = {}) {
    return reduce(Combiner::Add, x, scope, at);
  }
  Value mean(Operand x, Scope scope = Scope::row(), At at = {}) {
    Value total = sum(x, scope, at);
    return div(total, sum(1, scope, at), at);
  }
  /// The largest magnitude.
  Value amax(Operand x, Scope scope = Scope::row(), At at = {}) {
    return reduce(Combiner::Max, abs(x, at), scope, at);
  }

  /// The mean of the squared distances from the mean.
  Value variance(Operand x, Scope scope = Scope::row(), At at = {});

  // These subtract the maximum first, so no finite input overflows.

  Value softmax(Operand x, Scope scope = Scope::row(), At at = {});
  Value logSoftmax(Operand x, Scope scope = Scope::row(), At at = {});
  Value logSumExp(Operand x, Scope scope = Scope::row(), At at = {});

  /// For a value that reductions make the same throughout a row, a head or each
  /// group of columns: that scope.
  std::optional<Scope> scopeOf(Value value) const;

  // Operators.

  /// `x`, which may be computed with this relative error whatever uses it.
  Value tolerate(Operand x, double relativeError, At at = {});

  /// `x`, which differentiation treats as a constant.
  Value detach(Operand x, At at = {});

  Value apply(Operator op, std::span<const Operand> operands, At at = {});
  Value apply(Operator op, std::initializer_list<Operand> operands,
              At at = {}) {
    return apply(op, std::span(operands.begin(), operands.size()), at);
  }
  /// Empty for a value that is not this builder's.
  std::optional<ValueType> typeOf(Value value) const;

#define LANEWISE_ARITY_1(method, op)                                           \
  Value method(Operand x, At at = {}) { return apply(Operator::op, {x}, at); }
#define LANEWISE_ARITY_2(method, op)                                           \
  Value method(Operand a, Operand b, At at = {}) {                             \
    return apply(Operator::op, {a, b}, at);                                    \
  }

  // On two f32 or two i32. Of the comparisons, only notEqual holds for NaN.
  LANEWISE_ARITY_2(add, Add)
  LANEWISE_ARITY_2(sub, Sub)
  LANEWISE_ARITY_2(equal, Equal)
  LANEWISE_ARITY_2(notEqual, NotEqual)
  LANEWISE_ARITY_2(less, Less)
  LANEWISE_ARITY_2(lessEqual, LessEqual)
  LANEWISE_ARITY_2(greater, Greater)
  LANEWISE_ARITY_2(greaterEqual, GreaterEqual)

  // On f32. min and max keep a NaN; minNum and maxNum give the other operand.
  LANEWISE_ARITY_2(mul, Mul)
  LANEWISE_ARITY_2(div, Div)
  LANEWISE_ARITY_2(copySign, CopySign)
  LANEWISE_ARITY_2(min, Min)
  LANEWISE_ARITY_2(max, Max)
  LANEWISE_ARITY_2(minNum, MinNum)
  LANEWISE_ARITY_2(maxNum, MaxNum)
  LANEWISE_ARITY_1(neg, Neg)
  LANEWISE_ARITY_1(abs, Abs)
  LANEWISE_ARITY_1(roundToBf16, RoundToBf16)

// The whole functions, on f32: exp, tanh, gelu and so on.
#define LW_FUNCTION(number, Name, NAME, method, name, arity, Op)               \
  LANEWISE_ARITY_##arity(method, Name)
#include "lanewise/ir/Functions.def"

  // On two i32 or two booleans.
  LANEWISE_ARITY_2(bitAnd, And)
  LANEWISE_ARITY_2(bitOr, Or)
  LANEWISE_ARITY_2(bitXor, Xor)

  // On an i32, by an `integer` from 0 to 31.
  LANEWISE_ARITY_2(shiftLeft, ShiftLeft)
  LANEWISE_ARITY_2(shiftRight, ShiftRight)
  LANEWISE_ARITY_2(shiftRightSigned, ShiftRightSigned)

  // Between f32 and i32. toInt truncates, and its result must fit.
  LANEWISE_ARITY_1(bitcast, Bitcast)
  LANEWISE_ARITY_1(toFloat, ToFloat)
  LANEWISE_ARITY_1(toInt, ToInt)

#undef LANEWISE_ARITY_1
#undef LANEWISE_ARITY_2

  Value fma(Operand a, Operand b, Operand c, At at = {}) {
    return apply(Operator::Fma, {a, b, c}, at);
  }
  Value select(Value condition, Operand ifTrue, Operand ifFalse, At at = {}) {
    return apply(Operator::Select, {condition, ifTrue, ifFalse}, at);
  }

  // Made of the operators above.

  /// 1 / (1 + exp2(-log2(e) x)), op for op as AMD's rocke has it.
  Value sigmoidViaExp2(Operand x, At at = {});
  /// (e - 1) / (e + 1) with e = exp2(2 log2(e) x), op for op as rocke has it.
  /// It gives NaN from x = 44.36 and loses accuracy near 0; `tanh` does not.
  Value tanhViaExp2(Operand x, At at = {});

  /// What is left of x / y, with the sign of x, as in C. It is NaN if the
  /// quotient is above 2^57.
  Value fmod(Operand x, Operand y, At at = {});
  /// The same with the sign of y, as Python's `%` gives it.
  Value remainder(Operand x, Operand y, At at = {});

  struct Dropped {
    /// x / (1 - p) where kept, and +0 elsewhere.
    Value value;
    Value kept;
  };
  /// `p`, from 0 to 1, is usually a scalar.
  Dropped dropout(Operand x, Operand p, Rng rng = Rng::Threefry,
                  uint32_t stream = 0, At at = {});

private:
  class Body;

  /// Runs `step` on the body, and keeps its error. After one, it gives null.
  template <typename T, typename Step>
  T attempt(At at, Step step);

  /// Null once finished.
  std::unique_ptr<Body> body;
  Status error;
};

} // namespace lanewise

#endif // LANEWISE_BUILDERS_BUILDER_H
