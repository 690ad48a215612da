#include "Interpreter.h"

#include "mlir/IR/Matchers.h"
#include "targets/tensix/sim/Arithmetic.h"
#include "llvm/ADT/TypeSwitch.h"

#include <bit>
#include <cmath>
#include <gtest/gtest.h>

using namespace mlir;
using namespace lanewise;
using namespace lanewise::recipes;
using namespace lanewise::tensix;

namespace {
union Word {
  uint32_t bits;
  int32_t integer;
  float number;

  Word(uint32_t bits) : bits(bits) {}
  Word(int32_t integer) : integer(integer) {}
  Word(float number) : number(number) {}
};

class Interpreter {
public:
  Interpreter(MachineModel model, size_t size) : model(model), size(size) {}

  Column evaluate(Operation *op);

  DenseMap<Value, Column> columns;

private:
  /// Applies `function` to the operands of each element.
  template <typename Function>
  Column each(Function function) {
    Column result(size);
    for (size_t i = 0; i < size; ++i)
      result[i] = Word(function(Word(a[i]), Word(b[i]), Word(c[i]))).bits;
    return result;
  }
  Column multiplyAddOnSfpu(Operation *op);
  template <typename Function>
  Column native(Function function);

  MachineModel model;
  size_t size;
  const uint32_t *a = nullptr, *b = nullptr, *c = nullptr;
};
} // namespace

#define EACH(expression)                                                       \
  [&](auto) {                                                                  \
    return each([&]([[maybe_unused]] Word x, [[maybe_unused]] Word y,          \
                    [[maybe_unused]] Word z) { return (expression); });        \
  }

template <typename Function>
Column Interpreter::native(Function function) {
  return each([&](Word x, Word, Word) {
    double exact = function(double{Word(flushDenormal(x.bits)).number});
    Word nearest = static_cast<float>(exact);
    if (std::isnormal(nearest.number) && nearest.number != exact &&
        nearest.number != 1)
      nearest.bits += model.nativeError;
    return flushDenormal(nearest.bits);
  });
}

Column Interpreter::multiplyAddOnSfpu(Operation *op) {
  Column factor(size, isa<arith::SubFOp>(op) ? kOne | kSignBit : kOne);
  Column zero(size, 0);
  std::array<const uint32_t *, 3> terms = {a, b, c};
  if (isa<arith::MulFOp>(op))
    terms = {a, b, zero.data()};
  if (isa<arith::AddFOp, arith::SubFOp>(op))
    terms = {factor.data(), b, a};
  Chip chip =
      model.machine == MachineKind::Wormhole ? Chip::Wormhole : Chip::Blackhole;
  Column result(size);
  for (size_t first = 0; first < size; first += kLaneCount) {
    size_t bytes = std::min<size_t>(kLaneCount, size - first) * sizeof(Word);
    std::array<Lanes, 3> lanes = {};
    for (int term = 0; term < 3; ++term)
      memcpy(lanes[term].data(), terms[term] + first, bytes);
    memcpy(&result[first],
           multiplyAdd(chip, lanes[0], lanes[1], lanes[2]).data(), bytes);
  }
  return result;
}

static float lookUp(lw::LookupOp table, float x) {
  bool isShort = table.getSlopes().size() == 3;
  float size = std::abs(x);
  int piece = isShort ? (size >= 1) + (size >= 2)
                      : std::min(size, 2.0F) * 2 + (size >= 3);
  float y = table.getSlopes()[piece] * size + table.getIntercepts()[piece];
  return isShort ? std::copysign(y, x) : y;
}

static bool compare(arith::CmpFPredicate predicate, float x, float y) {
  if (predicate == arith::CmpFPredicate::OLT)
    return x < y;
  return arith::applyCmpPredicate(predicate, APFloat(x), APFloat(y));
}

Column Interpreter::evaluate(Operation *op) {
  using namespace arith;
  APInt integer;
  if (std::optional<float> number = constantOf(op->getResult(0)))
    return Column(size, Word(*number).bits);
  if (matchPattern(op, m_ConstantInt(&integer)))
    return Column(size, integer.getZExtValue());
  auto operand = [&](unsigned index) {
    return columns[op->getOperand(index % op->getNumOperands())].data();
  };
  a = operand(0), b = operand(1), c = operand(2);
  if (isSfpu(model.machine) && isa<AddFOp, SubFOp, MulFOp, math::FmaOp>(op))
    return multiplyAddOnSfpu(op);

  return llvm::TypeSwitch<Operation *, Column>(op)
      .Case<AddFOp>(EACH(x.number + y.number))
      .Case<SubFOp>(EACH(x.number - y.number))
      .Case<MulFOp>(EACH(x.number * y.number))
      .Case<DivFOp>(EACH(x.number / y.number))
      .Case<math::FmaOp>(EACH(std::fma(x.number, y.number, z.number)))
      .Case<math::SqrtOp>(EACH(std::sqrt(x.number)))
      .Case<NegFOp>(EACH(x.bits ^ kSignBit))
      .Case<math::AbsFOp>(EACH(x.bits & ~kSignBit))
      .Case<math::CopySignOp>(EACH(std::copysign(x.number, y.number)))
      .Case<MinNumFOp>(EACH(std::fmin(x.number, y.number)))
      .Case<MaxNumFOp>(EACH(std::fmax(x.number, y.number)))
      .Case<CmpFOp>(
          EACH(compare(cast<CmpFOp>(op).getPredicate(), x.number, y.number)))
      .Case<CmpIOp>(
          EACH(applyCmpPredicate(cast<CmpIOp>(op).getPredicate(),
                                 APInt(32, x.bits), APInt(32, y.bits))))
      .Case<SelectOp>(EACH(x.bits ? y : z))
      .Case<BitcastOp, lw::CleanNaNOp>(EACH(x))
      .Case<lw::FarAngleOp>(EACH(y))
      .Case<AddIOp>(EACH(x.bits + y.bits))
      .Case<SubIOp>(EACH(x.bits - y.bits))
      .Case<AndIOp>(EACH(x.bits & y.bits))
      .Case<OrIOp>(EACH(x.bits | y.bits))
      .Case<XOrIOp>(EACH(x.bits ^ y.bits))
      .Case<ShLIOp>(EACH(x.bits << y.bits))
      .Case<ShRUIOp>(EACH(x.bits >> y.bits))
      .Case<ShRSIOp>(EACH(x.integer >> y.bits))
      .Case([&](lw::NativeExp2Op) {
        return native([](double x) { return std::exp2(x); });
      })
      .Case([&](lw::NativeRcpOp) {
        return native([](double x) { return 1 / x; });
      })
      .Case([&](lw::NativeSqrtOp) {
        return native([](double x) { return std::sqrt(x); });
      })
      .Case<lw::OrderedMinOp>(EACH(orderKey(x.bits) < orderKey(y.bits) ? x : y))
      .Case<lw::OrderedMaxOp>(EACH(orderKey(x.bits) < orderKey(y.bits) ? y : x))
      .Case<lw::SetExponentOp>(
          EACH(withExponent(x.bits, cast<lw::SetExponentOp>(op).getExponent())))
      .Case<lw::ClearMantissaOp>(EACH(x.bits & ~kMantissaBits))
      .Case<lw::NumberAbsOp>(EACH(
          (x.bits & ~kSignBit) > kExponentBits ? x.bits : x.bits & ~kSignBit))
      .Case<lw::RcpEstimateOp>(EACH(approximateReciprocal(x.bits)))
      .Case<lw::RoundAwayOp>(EACH(roundToNearest(x.bits, /*modifier=*/1)))
      .Case<lw::LookupOp>(EACH(lookUp(cast<lw::LookupOp>(op), x.number)))
      .Default([&](Operation *) {
        ADD_FAILURE() << "no model of " << op->getName().getStringRef().str();
        return Column(size);
      });
}

Column lanewise::recipes::interpret(lw::KernelOp kernel, MachineModel model,
                                    ArrayRef<Column> inputs) {
  Interpreter interpreter(model, inputs.front().size());
  Value stored;
  for (Operation &op : *kernel.getBody()) {
    if (auto store = dyn_cast<lw::StoreOp>(op)) {
      stored = store.getValue();
      continue;
    }
    auto load = dyn_cast<lw::LoadOp>(op);
    Column result = load ? inputs[*kernel.findViewIndex(load.getViewName())]
                         : interpreter.evaluate(&op);
    interpreter.columns[op.getResult(0)] = std::move(result);
  }
  return interpreter.columns[stored];
}
