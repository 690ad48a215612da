// Builds sfpu ops, in the form that is cheapest on the chip.

#ifndef LANEWISE_TARGETS_TENSIX_SELECT_SFPUBUILDER_H
#define LANEWISE_TARGETS_TENSIX_SELECT_SFPUBUILDER_H

#include "mlir/IR/Builders.h"
#include "targets/tensix/dialect/Dialect.h"
#include "targets/tensix/isa/Instruction.h"

namespace lanewise::tensix {

using mlir::Value;

/// An i1 as the flags can hold it: all of a few tests, or the opposite of that.
struct Condition {
  llvm::SmallVector<Value, sfpu::kMaxConditions> tests;
  bool inverted = false;
};

/// It leaves dead and repeated ops, in an order that depends on the C++
/// compiler. The passes after selection put that right.
class SfpuBuilder : public mlir::ImplicitLocOpBuilder {
public:
  SfpuBuilder(mlir::Location location, Chip chip)
      : ImplicitLocOpBuilder(location, location.getContext()), chip(chip) {}

  template <typename Op, typename... Arguments>
  Value make(const Arguments &...arguments) {
    return Op::create(*this, arguments...);
  }

  /// A constant for the RISC-V core.
  Value word(uint32_t bits);
  Value splat(Value scalar) { return make<sfpu::SplatOp>(scalar); }
  Value splatWord(uint32_t bits) { return splat(word(bits)); }
  Value splatFloat(float number);

  Value negate(Value x);
  Value multiplyAdd(Value a, Value b, Value c);
  Value add(Value a, Value b) { return make<sfpu::IAddOp>(a, b); }
  Value subtract(Value a, Value b);
  /// Left, or right if `amount` is negative.
  Value shift(Value x, int amount, bool arithmetic = false);

  /// The lane's row in its vector, and its place in that row.
  Value laneRow();
  Value laneInRow();
  /// Whether that place is at least `first`.
  Condition isFromLane(int first);
  /// Turns each row's lanes by one, this many times.
  Value rotate(Value x, int times);

  Condition test(sfpu::Predicate predicate, Value x);
  Condition invert(Condition p);
  Condition both(Condition p, Condition q);
  Condition either(const Condition &p, const Condition &q);
  Condition differ(const Condition &p, const Condition &q);
  Value select(const Condition &p, Value ifTrue, Value ifFalse);
  /// 1.0 or 0.0.
  Value toFloat(const Condition &p);

private:
  Condition asOneTest(const Condition &p);

  Chip chip;
};

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_SELECT_SFPUBUILDER_H
