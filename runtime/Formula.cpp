#include "runtime/Formula.h"

#include <bit>
#include <cstdlib>

using namespace lanewise::simt;

uint64_t Formula::evaluate(const NamedValues &values) const {
  if (operands.empty())
    return name.empty() ? number : values.at(name);
  uint64_t a = operands.front().evaluate(values);
  uint64_t b = operands.back().evaluate(values);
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

Formula
Formula::substitute(const std::map<std::string, Formula> &meanings) const {
  Formula result = isName() ? meanings.at(name) : *this;
  for (size_t index = 0; index < operands.size(); ++index)
    result.operands[index] = operands[index].substitute(meanings);
  return result;
}

std::vector<std::string> Formula::names() const {
  if (isName())
    return {name};
  std::vector<std::string> found;
  for (const Formula &operand : operands)
    for (std::string &used : operand.names())
      found.push_back(std::move(used));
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
