// The vocabulary that recipes are written in: f32 operations on a scalar or a
// vector, spelled for one kind of machine.

#ifndef LANEWISE_LOWERING_RECIPES_RECIPEBUILDER_H
#define LANEWISE_LOWERING_RECIPES_RECIPEBUILDER_H

#include "lowering/RangeAnalysis.h"
#include "lowering/Uniformity.h"

#include <variant>

namespace lanewise::recipes {

using mlir::Value;

/// Portable is any IEEE machine: it gets upstream ops only. The CPU is one that
/// takes the GPUs' 16-bit recipes too.
enum class MachineKind { Portable, Cpu, Gpu, Wormhole, Blackhole };

inline bool takesGpuRecipes(MachineKind machine) {
  return machine == MachineKind::Cpu || machine == MachineKind::Gpu;
}

inline bool isSfpu(MachineKind machine) {
  return machine == MachineKind::Wormhole || machine == MachineKind::Blackhole;
}

/// Accurate to f32, to 16 bits, or as cheap as can be.
enum class Tier { Full, Narrow, Fast };

/// A value or a constant, taken as a float or as its bits. A value of the other
/// type is bitcast.
using Float = std::variant<Value, float>;
using Bits = std::variant<Value, uint32_t>;

/// Knows the range of all that it builds, and folds as it goes, so a recipe
/// states every guard and only those that can fire remain. It leaves dead ops,
/// in an order that depends on the C++ compiler: callers put that right.
class RecipeBuilder {
public:
  /// `type` is f32 or a vector of it.
  RecipeBuilder(mlir::ImplicitLocOpBuilder &builder, mlir::Type type,
                MachineKind machine)
      : builder(builder), floatType(type), targetMachine(machine) {}

  bool onWormhole() const { return targetMachine == MachineKind::Wormhole; }
  MachineKind machine() const { return targetMachine; }
  /// Whether exact division and square roots are instructions.
  bool dividesExactly() const { return targetMachine <= MachineKind::Cpu; }
  bool onSfpu() const { return isSfpu(targetMachine); }

  /// Sets how accurate the recipes that follow are, their gain (a factor of
  /// their result), and whether it is up to them to keep a NaN.
  void aimFor(Tier newTier, double newGain, bool keepsNaN) {
    tier = newTier;
    resultGain = newGain;
    stepsKeepNaN = keepsNaN;
  }
  bool mustKeepNaN(Value x) const {
    return stepsKeepNaN && rangeOf(x).mayBeNaN();
  }
  bool isFullPrecision() const { return tier == Tier::Full; }
  bool isFast() const { return tier == Tier::Fast; }
  double gain() const { return resultGain; }

  /// Takes in an op that has one result. Gives that, or what it folds to.
  Value fold(mlir::Operation *op);
  void assume(Value value, FloatRange range) { ranges.assume(value, range); }
  void suppose(Premise premise) { ranges.suppose(premise); }
  FloatRange rangeOf(Value value) const { return ranges.rangeOf(value); }
  bool isUniform(Value value) const { return uniformity.isUniform(value); }

  template <typename Op, typename... Arguments>
  Value create(Arguments... arguments) {
    return fold(Op::create(builder, arguments...));
  }
  /// An op whose operands are floats.
  template <typename Op, typename... Operands>
  Value apply(Operands... operands) {
    return create<Op>(value(operands)...);
  }
  template <typename Op, typename... Attributes>
  Value applyWith(Value operand, Attributes... attributes) {
    return create<Op>(value(operand), attributes...);
  }
  /// An op whose operands are integers.
  template <typename Op>
  Value onBits(Bits a, Bits b) {
    return create<Op>(bits(a), bits(b));
  }

  Value value(Float operand);
  Value bits(Bits operand);
  Value boolean(bool constant);

  Value add(Float a, Float b) { return apply<mlir::arith::AddFOp>(a, b); }
  Value sub(Float a, Float b) { return apply<mlir::arith::SubFOp>(a, b); }
  Value mul(Float a, Float b) { return apply<mlir::arith::MulFOp>(a, b); }
  Value neg(Value a) { return apply<mlir::arith::NegFOp>(a); }
  Value abs(Value a);
  Value fma(Float a, Float b, Float c) {
    return apply<mlir::math::FmaOp>(a, b, c);
  }
  Value copySign(Value size, Value sign) {
    return apply<mlir::math::CopySignOp>(size, sign);
  }

  /// The polynomial with these coefficients, constant term first, each times
  /// `scale`.
  Value horner(Value x, llvm::ArrayRef<float> coefficients, double scale = 1);

  /// Clamps and comparisons, in their cheapest form. None is defined for NaN,
  /// except that off the SFPU a comparison with NaN is false.
  Value atLeast(Value x, float bound);
  Value atMost(Value x, float bound);
  Value less(Float a, Float b);
  Value equal(Value a, Value b);

  Value hasSignBit(Value x);
  Value isZero(Value integer);
  Value isNaN(Value x);
  /// On the SFPU: the sign bit of a number, and false for NaN.
  Value isNegativeNumber(Value x);
  /// On the SFPU: whether x lies strictly below the bound, or strictly above.
  /// It is false for NaN. Zero, or a size from 2^-100 to 2^100, is a safe
  /// bound.
  Value isBeyond(Value x, float bound, bool below);
  /// On the SFPU, x through a multiply-add that is not folded away. Blackhole's
  /// NaN is then positive, and Wormhole's bare.
  Value normalised(Value x, float sign = 1) { return fma(x, sign, 0.0F); }

  Value both(Value p, Value q) { return create<mlir::arith::AndIOp>(p, q); }
  Value either(Value p, Value q) { return create<mlir::arith::OrIOp>(p, q); }
  Value invert(Value condition);

  Value select(Value condition, Float ifTrue, Float ifFalse) {
    return create<mlir::arith::SelectOp>(condition, value(ifTrue),
                                         value(ifFalse));
  }
  Value selectBits(Value condition, Bits ifTrue, Bits ifFalse) {
    return create<mlir::arith::SelectOp>(condition, bits(ifTrue),
                                         bits(ifFalse));
  }

  /// `y`, or NaN where `x` is NaN.
  Value keepNaN(Value x, Value y) { return select(isNaN(x), quietNaN, y); }
  /// Promises that `y` is NaN exactly where `x` is, so that one test serves
  /// both.
  void shareNaNs(Value y, Value x) { nanTwins[y] = nanTwins.lookup_or(x, x); }

private:
  void visit(mlir::Operation *op);
  Value constant(mlir::TypedAttr scalar);
  Value castTo(Value operand, mlir::Type element);
  /// The plain comparison, or null where the SFPU would have to do it.
  Value tryToCompare(mlir::arith::CmpFPredicate predicate, Value a, Value b);
  Value trustedDifference(Value a, Value b);

  mlir::ImplicitLocOpBuilder &builder;
  mlir::Type floatType;
  MachineKind targetMachine;
  Tier tier = Tier::Full;
  double resultGain = 1;
  bool stepsKeepNaN = true;
  RangeAnalysis ranges;
  Uniformity uniformity;
  llvm::DenseMap<Value, Value> nanTwins;
};

} // namespace lanewise::recipes

#endif // LANEWISE_LOWERING_RECIPES_RECIPEBUILDER_H
