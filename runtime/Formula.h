// Arithmetic that a launcher does, as data: the host evaluates it, and C
// headers and manifests print it, so the three cannot disagree.

#ifndef LANEWISE_RUNTIME_FORMULA_H
#define LANEWISE_RUNTIME_FORMULA_H

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace lanewise::simt {

using NamedValues = std::map<std::string, uint64_t, std::less<>>;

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
  explicit Formula(std::string name) : name(std::move(name)) {}
  Formula(Op op, std::vector<Formula> operands)
      : op(op), operands(std::move(operands)) {}

  /// `values` holds every name that the formula uses.
  uint64_t evaluate(const NamedValues &values) const;

  /// The formula with each name replaced. `meanings` holds them all.
  Formula substitute(const std::map<std::string, Formula> &meanings) const;

  /// Builds a T from the leaves up, with a function for each kind of node.
  template <typename T>
  T fold(auto &&onNumber, auto &&onName, auto &&onOp) const {
    if (operands.empty())
      return isName() ? onName(name) : onNumber(number);
    std::vector<T> folded;
    folded.reserve(operands.size());
    for (const Formula &operand : operands)
      folded.push_back(operand.fold<T>(onNumber, onName, onOp));
    return onOp(op, folded);
  }

  /// The names that it uses, from left to right.
  std::vector<std::string> names() const;
  bool isName() const { return !name.empty(); }

  /// An expression in both C and Python. In C, every name must be a uint64_t.
  /// `functionPrefix` goes before the function names above, and
  /// `namePrefix` before every other name.
  std::string print(std::string_view functionPrefix = "",
                    std::string_view namePrefix = "") const;

private:
  uint64_t number = 0;
  std::string name;
  Op op = Op::Add;
  std::vector<Formula> operands;
};

} // namespace lanewise::simt

#endif // LANEWISE_RUNTIME_FORMULA_H
