#include "lowering/Interpreter.h"

#include "lowering/Comparison.h"
#include "lowering/sfpu/Arithmetic.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

#include <bit>
#include <cmath>

using namespace mlir;
using namespace lanewise;
using namespace lanewise::recipes;
using namespace lanewise::tensix;

namespace {
struct Word {
  Word(uint32_t bits) : bits(bits) {}
  Word(float number) : bits(std::bit_cast<uint32_t>(number)) {}

  int32_t integer() const { return static_cast<int32_t>(bits); }
  float number() const { return std::bit_cast<float>(bits); }

  uint32_t bits;
};

/// One op, and the columns of its operands.
struct Evaluation {
  Column run();

  /// Applies `function` to the operands of each element.
  template <typename Function>
  Column each(Function function) const {
    Column result(size);
    const uint32_t *a = operand(0), *b = operand(1), *c = operand(2);
    for (size_t i = 0; i < result.size(); ++i)
      result[i] = function(Word(a[i]), Word(b[i]), Word(c[i])).bits;
    return result;
  }
  const uint32_t *operand(size_t index) const {
    return operands[index % operands.size()]->data();
  }
  Column multiplyAddOnSfpu() const;

  Operation *op;
  MachineKind machine;
  size_t size;
  ArrayRef<const Column *> operands;
};
} // namespace

#define EACH(expression)                                                       \
  [&](auto) {                                                                  \
    return each([&]([[maybe_unused]] Word x, [[maybe_unused]] Word y,          \
                    [[maybe_unused]] Word z) { return Word(expression); });    \
  }

Column Evaluation::multiplyAddOnSfpu() const {
  Column result(size);
  Column implied(size, isa<arith::MulFOp>(op)   ? 0
                       : isa<arith::SubFOp>(op) ? kOne | kSignBit
                                                : kOne);
  std::array terms = {operand(0), operand(1), operand(2)};
  if (isa<arith::MulFOp>(op))
    terms[2] = implied.data();
  if (isa<arith::AddFOp, arith::SubFOp>(op))
    terms = {implied.data(), terms[1], terms[0]};
  multiplyAdd(machine == MachineKind::Wormhole, terms[0], terms[1], terms[2],
              result);
  return result;
}

template <typename Number>
static Comparison::Outcome orderOf(Number x, Number y) {
  return x < y    ? Comparison::Less
         : x > y  ? Comparison::Greater
         : x == y ? Comparison::Equal
                  : Comparison::Unordered;
}

static unsigned outcomesOf(Operation *op) {
  if (auto floats = dyn_cast<arith::CmpFOp>(op))
    return Comparison::outcomesOf(floats.getPredicate());
  unsigned outcomes = 0;
  if (auto integers = dyn_cast<arith::CmpIOp>(op)) {
    assert(integers.getPredicate() < arith::CmpIPredicate::ult &&
           "recipes compare only signed integers");
    for (int sample : {0, 1, 2})
      if (applyCmpPredicate(integers.getPredicate(), APInt(32, sample),
                            APInt(32, 1)))
        outcomes |= orderOf(sample, 1);
  }
  return outcomes;
}

Column Evaluation::run() {
  using namespace arith;
  if (std::optional<float> number = constantOf(op->getResult(0)))
    return Column(size, Word(*number).bits);
  if (APInt integer; matchPattern(op, m_ConstantInt(&integer)))
    return Column(size, integer.getZExtValue());
  if (isSfpu(machine) && isa<AddFOp, SubFOp, MulFOp, math::FmaOp>(op))
    return multiplyAddOnSfpu();
  unsigned outcomes = outcomesOf(op);
  auto setExponent = dyn_cast<lw::SetExponentOp>(op);
  uint32_t exponent = setExponent ? setExponent.getExponent() : 0;
  return llvm::TypeSwitch<Operation *, Column>(op)
      .Case<AddFOp>(EACH(x.number() + y.number()))
      .Case<SubFOp>(EACH(x.number() - y.number()))
      .Case<MulFOp>(EACH(x.number() * y.number()))
      .Case<DivFOp>(EACH(x.number() / y.number()))
      .Case<math::FmaOp>(EACH(std::fma(x.number(), y.number(), z.number())))
      .Case<math::SqrtOp>(EACH(std::sqrt(x.number())))
      .Case<NegFOp>(EACH(x.bits ^ kSignBit))
      .Case<math::AbsFOp>(EACH(x.bits & ~kSignBit))
      .Case<math::CopySignOp>(EACH(std::copysign(x.number(), y.number())))
      .Case<MinNumFOp>(EACH(std::fmin(x.number(), y.number())))
      .Case<MaxNumFOp>(EACH(std::fmax(x.number(), y.number())))
      .Case<CmpFOp>(
          EACH(uint32_t((outcomes & orderOf(x.number(), y.number())) != 0)))
      .Case<CmpIOp>(
          EACH(uint32_t((outcomes & orderOf(x.integer(), y.integer())) != 0)))
      .Case<SelectOp>(EACH(x.bits ? y : z))
      .Case<BitcastOp, lw::CleanNaNOp>(EACH(x))
      .Case<AddIOp>(EACH(x.bits + y.bits))
      .Case<SubIOp>(EACH(x.bits - y.bits))
      .Case<AndIOp>(EACH(x.bits & y.bits))
      .Case<OrIOp>(EACH(x.bits | y.bits))
      .Case<XOrIOp>(EACH(x.bits ^ y.bits))
      .Case<ShLIOp>(EACH(x.bits << y.bits))
      .Case<ShRUIOp>(EACH(x.bits >> y.bits))
      .Case<ShRSIOp>(EACH(uint32_t(x.integer() >> y.bits)))
      .Case<lw::OrderedMinOp>(EACH(orderKey(x.bits) < orderKey(y.bits) ? x : y))
      .Case<lw::OrderedMaxOp>(EACH(orderKey(x.bits) < orderKey(y.bits) ? y : x))
      .Case<lw::SetExponentOp>(EACH(withExponent(x.bits, exponent)))
      .Case<lw::ClearMantissaOp>(EACH(x.bits & ~kMantissaBits))
      .Case<lw::NumberAbsOp>(EACH(
          (x.bits & ~kSignBit) > kExponentBits ? x.bits : x.bits & ~kSignBit))
      .Case<lw::RcpEstimateOp>(EACH(approximateReciprocal(x.bits)))
      .Case<lw::RoundAwayOp>(EACH(roundToBf16(x.bits)))
      .Default([](Operation *) { return Column(); });
}

std::optional<std::vector<Column>> recipes::interpret(lw::KernelOp kernel,
                                                      MachineKind machine,
                                                      size_t size,
                                                      OtherOps others) {
  DenseMap<Value, Column> columns;
  std::vector<Column> stored;
  for (Operation &op : *kernel.getBody()) {
    SmallVector<const Column *, 3> operands;
    for (Value operand : op.getOperands())
      operands.push_back(&columns.at(operand));
    if (isa<lw::StoreOp>(op)) {
      stored.push_back(*operands.front());
      continue;
    }
    Column result = Evaluation{&op, machine, size, operands}.run();
    if (result.empty())
      result = others(&op, operands);
    if (result.empty())
      return std::nullopt;
    columns[op.getResult(0)] = std::move(result);
  }
  return stored;
}
