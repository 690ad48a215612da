#include "support/Formula.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

using namespace lanewise;

Formula::Formula(Op op, std::vector<Formula> given)
    : op(op), operands(std::move(given)) {
  auto isConstant = [](const Formula &each) { return bool(each.constant()); };
  bool commutes = op == Op::Add || op == Op::Multiply;
  uint64_t neutral = op != Op::Add;
  if (std::ranges::all_of(operands, isConstant))
    *this = evaluateOp({});
  else if ((commutes || op == Op::CeilDiv) && operands.back() == neutral)
    *this = Formula(operands.front());
  else if (commutes && operands.front() == neutral)
    *this = Formula(operands.back());
}

Formula Formula::variable(std::string name, size_t index) {
  Formula result = index;
  result.name = std::move(name);
  return result;
}

uint64_t Formula::evaluateOp(std::span<const uint64_t> values) const {
  uint64_t a = operands.front().evaluate(values);
  uint64_t b = operands.size() > 1 ? operands.back().evaluate(values) : 0;
  switch (op) {
  case Op::Add:
    return a + b;
  case Op::Subtract:
    return a - b;
  case Op::Multiply:
    return a * b;
  case Op::ShiftLeft:
    return a << b;
  case Op::ShiftRight:
    return a >> b;
  case Op::BitAnd:
    return a & b;
  case Op::Equal:
    return a == b;
  case Op::AtMost:
    return a <= b;
  case Op::Min:
    return std::min(a, b);
  case Op::Max:
    return std::max(a, b);
  case Op::CeilDiv:
    return a / b + (a % b != 0);
  case Op::CeilLog2:
    return a == 0 ? 0 : std::bit_width(a - 1);
  case Op::Magnitude:
    return std::min(a, -a);
  }
  std::abort();
}

std::vector<size_t> Formula::variables() const {
  if (isVariable())
    return {number};
  std::vector<size_t> found;
  for (const Formula &operand : operands)
    std::ranges::copy(operand.variables(), std::back_inserter(found));
  return found;
}

std::string Formula::print(std::string_view functionPrefix,
                           std::string_view namePrefix) const {
  if (operands.empty())
    return name.empty() ? std::to_string(number)
                        : std::string(namePrefix) + name;
  static constexpr const char *spellings[] = {
      " + ",  " - ", " * ", " << ",     " >> ",      " & ",      " == ",
      " <= ", "min", "max", "ceil_div", "ceil_log2", "magnitude"};
  auto isInfix = [](const Formula &formula) {
    return !formula.operands.empty() && formula.op < Op::Min;
  };
  std::vector<std::string> texts;
  for (const Formula &operand : operands) {
    std::string text = operand.print(functionPrefix, namePrefix);
    texts.push_back(isInfix(*this) && isInfix(operand) ? "(" + text + ")"
                                                       : text);
  }
  const char *spelling = spellings[static_cast<int>(op)];
  if (isInfix(*this))
    return texts.front() + spelling + texts.back();
  return std::string(functionPrefix) + spelling + "(" + texts.front() +
         (texts.size() > 1 ? ", " + texts.back() : "") + ")";
}
