// What the compiler knows of each whole function, whatever the target.

#ifndef LANEWISE_IR_FUNCTIONFACTS_H
#define LANEWISE_IR_FUNCTIONFACTS_H

#include "ir/FloatRange.h"
#include "ir/Symbolic.h"

#include <functional>
#include <numbers>

namespace lanewise::lw {

/// A fact that depends on the operands. It is made from a callable that takes
/// one argument for each, or from a value that always holds.
template <typename Result, typename Operand>
class Rule {
public:
  template <typename Given>
  Rule(Given given)
      : rule([given](llvm::ArrayRef<Operand> operands) -> Result {
          if constexpr (std::is_same_v<Given, Result>)
            return given;
          else if constexpr (std::is_invocable_v<Given, Operand>)
            return given(operands[0]);
          else
            return given(operands[0], operands[1]);
        }) {}

  Result operator()(llvm::ArrayRef<Operand> operands) const {
    return rule(operands);
  }

private:
  std::function<Result(llvm::ArrayRef<Operand>)> rule;
};

struct FunctionFacts {
  /// The results, NaN included, of every recipe for operands in these ranges.
  Rule<FloatRange, FloatRange> range;
  /// The derivative by each operand, in a form that does not cancel. A
  /// function that is flat between its steps has none. A slope of the form
  /// select(c, 0, s) cuts the gradient off where c holds.
  std::vector<Rule<Symbolic, Symbolic>> slopes;
  /// A relative error in an operand is no larger in the result, so the operand
  /// may have a share of the error budget.
  Rule<bool, FloatRange> dampsErrors = false;
  /// The result is NaN whenever an operand is.
  bool keepsNaN = true;
};

/// Null unless `op` is one of those in lanewise/ir/Functions.def.
const FunctionFacts *findFacts(mlir::Operation *op);

const FunctionFacts &factsOfCurve(Curve curve);

/// A sine or cosine has a short recipe up to this size of angle. Beyond it,
/// GPUs and the CPU take a long one, and the SFPU gives NaN.
inline constexpr float largestNearAngle = 0x1p14;

/// gelu_tanh(x) = x * sigmoid(x * (geluLinear + geluCubic * x^2)).
inline constexpr double geluLinear =
    2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
inline constexpr double geluCubic = 0.044715 * geluLinear;

} // namespace lanewise::lw

#endif // LANEWISE_IR_FUNCTIONFACTS_H
