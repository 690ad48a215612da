// The table of recipes. The tests measure every error that it states.

#include "lowering/recipes/Recipe.h"

#include "lowering/recipes/Formulas.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace lanewise::recipes {

namespace {
using Formula = decltype(Recipe::formula);

/// A function's recipes. Where one is missing, a more accurate one serves.
struct Choices {
  Recipe full;
  Recipe gpu;
  Recipe sfpu;
  Formula fastOnGpu = nullptr;
  Formula fastOnSfpu = nullptr;
};
} // namespace

static Recipe guarded(Formula formula, double error = 0) {
  return {formula, error};
}

static Recipe unguarded(Formula formula, double error = 0) {
  return {formula, error, /*keepsNaN=*/true};
}

static Recipe withGain(Formula formula, double error) {
  return {formula, error, /*keepsNaN=*/false, /*takesGain=*/true};
}

static bool isTanhOfSoftplus(Operation *op) {
  return isa<math::TanhOp>(op) &&
         op->getOperand(0).getDefiningOp<lw::SoftplusOp>() &&
         op->getOperand(0).hasOneUse();
}

/// Nothing can then make a tiny result large again.
static bool isOnlyStored(Operation *op) {
  return llvm::all_of(op->getUsers(), llvm::IsaPred<lw::StoreOp>);
}

static Choices choicesFor(Operation *op) {
  if (isTanhOfSoftplus(op))
    return {guarded(tanhOfSoftplus), guarded(tanhOfSoftplus, 2e-5),
            guarded(tanhOfSoftplus, 5e-4)};
  return llvm::TypeSwitch<Operation *, Choices>(op)
      .Case([](math::ExpOp) -> Choices {
        return {guarded(exponential), unguarded(exponential, 2e-5),
                withGain(exponential, 3.5e-4)};
      })
      .Case([](math::Exp2Op) -> Choices {
        return {guarded(binaryExponential), unguarded(gpu::binaryExponential),
                withGain(sfpu::binaryExponential, 3.5e-4)};
      })
      .Case([](math::ExpM1Op) -> Choices {
        return {guarded(exponentialMinusOne),
                unguarded(gpu::exponentialMinusOne, 2e-5)};
      })
      .Case([](lw::SigmoidOp) -> Choices {
        return {guarded(sigmoid), unguarded(gpu::sigmoid, 2e-5),
                withGain(sfpu::sigmoid, 6e-4), nullptr, sfpu::fastSigmoid};
      })
      .Case([](lw::SiluOp) -> Choices {
        return {guarded(silu), unguarded(gpu::silu, 2e-5),
                withGain(sfpu::silu, 6e-4), nullptr, sfpu::fastSilu};
      })
      .Case([](math::TanhOp) -> Choices {
        return {guarded(hyperbolicTangent),
                unguarded(gpu::hyperbolicTangent, 2e-5),
                withGain(sfpu::hyperbolicTangent, 1.3e-3), gpu::fastTanh,
                sfpu::fastTanh};
      })
      .Case([](lw::GeluTanhOp) -> Choices {
        return {guarded(geluTanh), unguarded(gpu::geluTanh, 4e-5),
                withGain(sfpu::geluTanh, 6e-4), nullptr, sfpu::fastGelu};
      })
      .Case([](lw::GeluOp) -> Choices {
        return {guarded(gelu), unguarded(gpu::gelu, 1e-4),
                guarded(sfpu::gelu, 1e-3), gpu::geluTanh, sfpu::fastGelu};
      })
      .Case([](lw::SoftplusOp) -> Choices {
        return {guarded(softplus), unguarded(softplus, 1e-4),
                guarded(softplus, 4.5e-4)};
      })
      .Case<lw::RcpOp, arith::DivFOp>([&](auto) -> Choices {
        return {unguarded(reciprocal),
                unguarded(isOnlyStored(op) ? gpu::reciprocal : reciprocal),
                unguarded(reciprocal, 1.5e-4)};
      })
      .Case([](math::SqrtOp) -> Choices { return {unguarded(squareRoot)}; })
      .Case([](math::RsqrtOp) -> Choices {
        return {unguarded(inverseSquareRoot)};
      })
      .Case([](math::LogOp) -> Choices { return {guarded(logarithm)}; })
      .Case([](math::Log1pOp) -> Choices {
        return {guarded(logarithmOfOnePlus)};
      })
      .Case([](math::ErfOp) -> Choices { return {guarded(errorFunction)}; })
      .Case([](math::ErfcOp) -> Choices {
        return {guarded(complementaryErrorFunction)};
      })
      .Default([](Operation *) { return Choices(); });
}

bool isFunction(Operation *op) { return choicesFor(op).full.formula; }

bool isAbsorbed(Operation *function) {
  return function->hasOneUse() && isTanhOfSoftplus(*function->user_begin());
}

Recipe chooseRecipe(Operation *function, Machine machine, Accuracy accuracy,
                    double tolerance) {
  Choices choices = choicesFor(function);
  Recipe narrow = isSfpu(machine) ? choices.sfpu : choices.gpu;
  if (machine == Machine::Portable || !narrow.formula)
    return choices.full;
  if (accuracy == Accuracy::Accurate) {
    narrow.tier = Tier::Narrow;
    return narrow.error <= tolerance ? narrow : choices.full;
  }
  if (Formula fast = isSfpu(machine) ? choices.fastOnSfpu : choices.fastOnGpu) {
    narrow.formula = fast;
    narrow.takesGain = isSfpu(machine);
  }
  narrow.tier = Tier::Fast;
  return narrow;
}

Value applyRecipe(Emitter &e, const Recipe &recipe, Operation *function,
                  ValueRange operands, float gain) {
  e.aimFor(recipe.tier, gain);
  Value x = operands.front();
  if (isa<arith::DivFOp>(function))
    return divide(e, x, operands.back());
  if (isTanhOfSoftplus(function))
    x = x.getDefiningOp()->getOperand(0);
  Value y = e.value(recipe.formula(e, x));
  return recipe.keepsNaN ? y : e.keepNaN(x, y);
}

} // namespace lanewise::recipes
