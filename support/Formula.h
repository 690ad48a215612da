// Arithmetic on a launch's arguments, as data. The host evaluates it, kernels
// compute it, and C headers and manifests print it, so they cannot disagree.

#ifndef LANEWISE_SUPPORT_FORMULA_H
#define LANEWISE_SUPPORT_FORMULA_H

#include <cassert>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace lanewise {

/// An expression on unsigned 64-bit integers.
class Formula {
public:
  enum class Op {
    Add,
    Subtract,
    Multiply,
    ShiftLeft,
    ShiftRight,
    BitAnd,
    /// A comparison gives 1 or 0.
    Equal,
    AtMost,
    /// `min(a, b)`.
    Min,
    /// `max(a, b)`.
    Max,
    /// `ceil_div(a, b)`: a / b, rounded up. b is never 0.
    CeilDiv,
    /// `ceil_log2(a)`: the least n from 0 to 64 with a <= 2^n.
    CeilLog2,
    /// `magnitude(a)`: the absolute value of `a` read as a signed number.
    Magnitude,
  };

  Formula(uint64_t number = 0) : number(number) {}
  /// An operation on constants is folded, and so is one that changes nothing.
  Formula(Op op, std::vector<Formula> operands);
  /// The value at `index` in the list that `evaluate` is given.
  static Formula variable(std::string name, size_t index);

  uint64_t evaluate(std::span<const uint64_t> values) const {
    return !operands.empty() ? evaluateOp(values)
           : isVariable()    ? values[number]
                             : number;
  }

  /// Builds a T from the leaves up, with a function for each kind of node. A
  /// variable is given as its index.
  template <typename T>
  T fold(auto &&onNumber, auto &&onVariable, auto &&onOp) const {
    if (operands.empty())
      return isVariable() ? onVariable(number) : onNumber(number);
    std::vector<T> folded;
    folded.reserve(operands.size());
    for (const Formula &operand : operands)
      folded.push_back(operand.fold<T>(onNumber, onVariable, onOp));
    return onOp(op, folded);
  }

  std::optional<uint64_t> constant() const {
    return operands.empty() && !isVariable() ? std::optional(number)
                                             : std::nullopt;
  }
  bool isVariable() const { return !name.empty(); }
  size_t index() const {
    assert(isVariable() && "only a variable has an index");
    return number;
  }
  /// The indices of the variables that it uses, from left to right.
  std::vector<size_t> variables() const;

  /// An expression in both C and Python. In C, every name must be a uint64_t.
  /// `functionPrefix` goes before the function names above, and
  /// `namePrefix` before every other name.
  std::string print(std::string_view functionPrefix = "",
                    std::string_view namePrefix = "") const;

  bool operator==(const Formula &) const = default;
  friend Formula operator+(Formula a, Formula b) {
    return {Op::Add, {std::move(a), std::move(b)}};
  }
  friend Formula operator*(Formula a, Formula b) {
    return {Op::Multiply, {std::move(a), std::move(b)}};
  }
  friend Formula ceilDiv(Formula a, Formula b) {
    return {Op::CeilDiv, {std::move(a), std::move(b)}};
  }

private:
  uint64_t evaluateOp(std::span<const uint64_t> values) const;

  /// A constant's value, or a variable's index.
  uint64_t number = 0;
  std::string name;
  Op op = Op::Add;
  std::vector<Formula> operands;
};

} // namespace lanewise

#endif // LANEWISE_SUPPORT_FORMULA_H
