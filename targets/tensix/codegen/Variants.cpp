// Many instructions overwrite an operand, and some take a constant as an
// immediate. Which form is cheapest depends on what is in the registers, so all
// are listed, and the allocator picks.

#include "targets/tensix/codegen/Variants.h"

#include "lowering/sfpu/Arithmetic.h"
#include "support/Text.h"
#include "targets/tensix/codegen/Splats.h"
#include "targets/tensix/isa/InstructionTable.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace lanewise::tensix {

using enum Opcode;

/// The immediate of the SFPIADD that is `op`, if it has one.
static std::optional<int> smallAddend(Operation *op) {
  std::optional<uint32_t> bits = isa<sfpu::IAddOp>(op)
                                     ? sfpu::constantBits(op->getOperand(1))
                                     : std::nullopt;
  if (bits && llvm::isInt<12>(int32_t(*bits)))
    return int32_t(*bits);
  return std::nullopt;
}

/// Whether SFPADDI and SFPMULI give SFPMAD's bits for this constant. SFPADDI
/// swaps the terms, and on Wormhole their order picks the sign of a NaN.
static bool isExactImmediate(uint32_t bits) {
  return (bits & 0xffff) == 0 && (bits & kExponentBits) != kExponentBits;
}

static bool isSignTest(Operation *op) {
  auto test = dyn_cast<sfpu::TestOp>(op);
  return test && (test.getPredicate() == sfpu::Predicate::Negative ||
                  test.getPredicate() == sfpu::Predicate::NonNegative);
}

bool isAbsorbed(Operation *op) {
  if (!isa<sfpu::IAddOp, sfpu::ISubOp>(op) ||
      !llvm::all_of(op->getUsers(), isSignTest))
    return isa<sfpu::TestOp>(op);
  if (smallAddend(op))
    return true;
  Operation *test = *op->user_begin();
  auto isTest = [](Value operand) {
    return operand.getDefiningOp<sfpu::TestOp>();
  };
  return op->hasOneUse() && test->hasOneUse() &&
         llvm::count_if(test->user_begin()->getOperands(), isTest) == 1;
}

namespace {
/// Each method that takes a register gives the number that stands for it.
class VariantBuilder {
public:
  explicit VariantBuilder(SmallVectorImpl<Value> &operands)
      : operands(&operands) {}

  int take(Use use, Value operand, int fixed = kNoRegister) {
    return addPort({use, indexOf(operand), fixed});
  }
  int read(Value operand) { return take(Use::Read, operand); }
  /// The result takes the place of `operand`.
  int update(Value operand) { return asResult(take(Use::Overwrite, operand)); }
  int result() { return asResult(addPort({Use::Result})); }
  int addPort(Port port) {
    variant.ports.push_back(port);
    return kRegisterCount + variant.ports.size() - 1;
  }

  /// {0}, {1} and so on in `pattern` stand for `values`.
  std::string say(StringRef pattern, ValueRange values);
  void issue(Instruction instruction, std::string comment) {
    variant.code.push_back({instruction, {}, std::move(comment)});
  }

  Variant variant;

private:
  int indexOf(Value operand) {
    if (!llvm::is_contained(*operands, operand))
      operands->push_back(operand);
    return llvm::find(*operands, operand) - operands->begin();
  }
  int asResult(int reg) {
    variant.resultPort = reg - kRegisterCount;
    return reg;
  }

  SmallVectorImpl<Value> *operands;
};

class Encoder {
public:
  Encoder(Operation *op, Chip chip) : op(op), chip(chip) {}

  Encodings run() &&;

private:
  using Builder = VariantBuilder;

  Builder start() { return Builder(result.operands); }
  void finish(Builder &b) {
    result.computation.variants.push_back(std::move(b.variant));
  }
  /// A variant of one instruction, whose `pattern` is in the op's operands.
  void add(StringRef pattern, function_ref<Instruction(Builder &)> encode);
  void addUnary(StringRef pattern, Opcode opcode, int mod = 0, int imm = 0);
  /// Two variants: each overwrites one operand, and takes the other as `use`.
  void addSymmetric(StringRef pattern, Opcode opcode, int mod = 0,
                    Use use = Use::Read);

  void encodeMultiplyAdd(sfpu::MadOp mad);
  void encodeAdd();
  void encodeLogic(StringRef pattern, Opcode opcode);
  void encodeShift(sfpu::ShiftOp shift);
  void encodeRotate();
  void encodeLookup(sfpu::LutOp lookup);
  void encodeLoad(sfpu::LoadOp load);
  void encodeStore(sfpu::StoreOp store);
  void encodeSelect(sfpu::SelectOp select, bool inverted);
  void encode();

  Operation *op;
  Chip chip;
  Encodings result;
};
} // namespace

std::string VariantBuilder::say(StringRef pattern, ValueRange values) {
  std::string text = pattern.str();
  for (auto [index, value] : llvm::enumerate(values))
    if (size_t at = text.find(formatText("{{{0}}", index)); at != text.npos)
      text.replace(at, 3, formatText("@{0}", indexOf(value)));
  return text;
}

void Encoder::add(StringRef pattern,
                  function_ref<Instruction(Builder &)> encode) {
  Builder b = start();
  Instruction instruction = encode(b);
  b.issue(instruction, "@r = " + b.say(pattern, op->getOperands()));
  finish(b);
}

void Encoder::addUnary(StringRef pattern, Opcode opcode, int mod, int imm) {
  add(pattern, [&](Builder &b) -> Instruction {
    return {.opcode = opcode,
            .vd = b.result(),
            .vc = b.read(op->getOperand(0)),
            .mod = mod,
            .imm = imm};
  });
}

void Encoder::addSymmetric(StringRef pattern, Opcode opcode, int mod, Use use) {
  for (unsigned updated : {0, 1})
    add(pattern, [&](Builder &b) -> Instruction {
      return {.opcode = opcode,
              .vd = b.update(op->getOperand(updated)),
              .vc = b.take(use, op->getOperand(1 - updated)),
              .mod = mod};
    });
}

void Encoder::encodeMultiplyAdd(sfpu::MadOp mad) {
  bool isSum = sfpu::constantBits(mad.getA()) == kOne;
  bool isProduct = sfpu::constantBits(mad.getC()) == 0 && !isSum;
  std::string pattern =
      formatText("{0}{1}{2}", mad.getNegateProduct() ? "-" : "",
                 isSum ? "{1}" : "{0} * {1}",
                 isProduct               ? ""
                 : mad.getNegateAddend() ? " - {2}"
                                         : " + {2}");
  int signs = (mad.getNegateProduct() ? mod::kNegateProduct : 0) |
              (mad.getNegateAddend() ? mod::kNegateAddend : 0);
  add(pattern, [&](Builder &b) -> Instruction {
    return {.opcode = SFPMAD,
            .vd = b.result(),
            .va = b.read(mad.getA()),
            .vb = b.read(mad.getB()),
            .vc = b.read(mad.getC()),
            .mod = signs};
  });
  if (signs != 0 || (!isSum && !isProduct))
    return;
  Value other = isSum ? mad.getC() : mad.getA();
  for (auto [x, constant] : {std::pair<Value, Value>(mad.getB(), other),
                             std::pair<Value, Value>(other, mad.getB())}) {
    std::optional<uint32_t> bits = sfpu::constantBits(constant);
    if (bits && isExactImmediate(*bits))
      add(pattern, [&, x = x](Builder &b) -> Instruction {
        return {.opcode = isSum ? SFPADDI : SFPMULI,
                .vd = b.update(x),
                .imm = int(*bits >> 16)};
      });
  }
}

void Encoder::encodeAdd() {
  if (std::optional<int> addend = smallAddend(op))
    addUnary("{0} + {1}, as integers", SFPIADD,
             mod::kImmediate | mod::kKeepFlags, *addend);
  else
    addSymmetric("{0} + {1}, as integers", SFPIADD, mod::kKeepFlags);
}

void Encoder::encodeLogic(StringRef pattern, Opcode opcode) {
  addSymmetric(pattern, opcode);
  if (chip == Chip::Blackhole)
    add(pattern, [&](Builder &b) -> Instruction {
      return {.opcode = opcode,
              .vd = b.result(),
              .vb = b.read(op->getOperand(0)),
              .vc = b.read(op->getOperand(1)),
              .mod = mod::kUseVb};
    });
}

void Encoder::encodeShift(sfpu::ShiftOp shift) {
  int amount = shift.getAmount();
  std::string pattern =
      formatText("{0} {1} {2}{3}", "{0}", amount < 0 ? ">>" : "<<",
                 std::abs(amount), shift.getArithmetic() ? ", signed" : "");
  int mod =
      mod::kImmediate | (shift.getArithmetic() ? mod::kShiftArithmetic : 0);
  if (chip == Chip::Blackhole)
    return addUnary(pattern, SFPSHFT, mod | mod::kShiftVc, amount);
  add(pattern, [&](Builder &b) -> Instruction {
    return {.opcode = SFPSHFT,
            .vd = b.update(shift.getOperand()),
            .mod = mod,
            .imm = amount};
  });
}

void Encoder::encodeRotate() {
  addUnary("{0}, one lane on", SFPSHFT2, mod::kRotateLanes);
  // Few instructions may follow it on Wormhole.
  if (chip == Chip::Wormhole)
    result.computation.variants.back().code.push_back(
        {{.opcode = SFPNOP}, {}, "wait for the lanes"});
}

void Encoder::encodeLookup(sfpu::LutOp lookup) {
  add("table({0})", [&](Builder &b) -> Instruction {
    b.take(Use::Read, lookup.getOperand(), lreg::kLutInput);
    for (int word : llvm::seq<int>(lookup.getTable().size()))
      b.addPort({Use::Read, 1 + word, kTableRegisters[word]});
    bool isSmall = lookup.getTable().size() == 3;
    return {.opcode = isSmall ? SFPLUT : SFPLUTFP32,
            .vd = b.result(),
            .mod = isSmall ? mod::kLutKeepSign : mod::kLutSixEntries};
  });
}

void Encoder::encodeLoad(sfpu::LoadOp load) {
  result.computation.address = load.getAddress();
  add(load.getLabel(), [&](Builder &b) -> Instruction {
    return {.opcode = SFPLOAD,
            .vd = b.result(),
            .mod = int(load.getFormat()),
            .imm = int(load.getAddress())};
  });
}

/// Whether the test is made by an SFPIADD that could overwrite either term.
static bool commutes(Value condition) {
  Operation *tested = condition.getDefiningOp()->getOperand(0).getDefiningOp();
  return isa<sfpu::IAddOp>(tested) && isAbsorbed(tested) &&
         !smallAddend(tested);
}

/// Disables the lanes where `condition` fails, or holds if `inverted`.
static void issueTest(VariantBuilder &b, Value condition, bool inverted = false,
                      bool swapTerms = false) {
  auto test = condition.getDefiningOp<sfpu::TestOp>();
  sfpu::Predicate predicate =
      inverted ? sfpu::invert(test.getPredicate()) : test.getPredicate();
  std::string outcome = " is " + stringifyPredicate(predicate).str();
  Operation *sum = test.getOperand().getDefiningOp();
  if (!isAbsorbed(sum))
    return b.issue({.opcode = SFPSETCC,
                    .vc = b.read(test.getOperand()),
                    .mod = int(predicate)},
                   b.say("where {0}", test.getOperand()) + outcome);

  bool subtracts = isa<sfpu::ISubOp>(sum);
  std::optional<int> addend = smallAddend(sum);
  b.issue(
      {.opcode = SFPIADD,
       .vd = addend ? b.addPort({Use::Scratch})
                    : b.take(Use::Overwrite, sum->getOperand(!swapTerms)),
       .vc = b.read(sum->getOperand(swapTerms)),
       .mod = (addend ? mod::kImmediate : 0) |
              (subtracts ? mod::kSubtract : 0) |
              (predicate == sfpu::Predicate::Negative ? 0 : mod::kInvertFlags),
       .imm = addend.value_or(0)},
      "");
  b.variant.code.back().comment =
      b.say(subtracts ? "where {0} - {1}" : "where {0} + {1}",
            sum->getOperands()) +
      outcome;
}

static void enableAllLanes(VariantBuilder &b) {
  b.issue({.opcode = SFPENCC, .mod = mod::kSetAllFlags}, "all lanes again");
}

void Encoder::encodeStore(sfpu::StoreOp store) {
  result.computation.address = store.getAddress();
  Builder b = start();
  for (Value condition : store.getConditions())
    issueTest(b, condition);
  int source = b.take(Use::Store, store.getValue());
  b.issue({.opcode = SFPSTORE,
           .vd = source,
           .mod = int(store.getFormat()),
           .imm = int(store.getAddress())},
          store.getLabel().str() + b.say(" = {0}", store.getValue()));
  if (!store.getConditions().empty())
    enableAllLanes(b);
  finish(b);
}

void Encoder::encodeSelect(sfpu::SelectOp select, bool inverted) {
  Value written = select.getTrueValue(), kept = select.getFalseValue();
  if (inverted)
    std::swap(written, kept);
  std::optional<uint32_t> bits = sfpu::constantBits(written);
  std::optional<Instruction> load = bits ? loadInOne(*bits) : std::nullopt;
  for (int swapTerms :
       llvm::seq(1 + commutes(select.getConditions().front()))) {
    Builder b = start();
    for (Value condition : select.getConditions())
      issueTest(b, condition, inverted, swapTerms);
    Instruction write =
        load ? *load : Instruction{.opcode = SFPMOV, .vc = b.read(written)};
    write.vd = b.update(kept);
    b.issue(write,
            b.say("  @r = {0} there, and {1} elsewhere", {written, kept}));
    enableAllLanes(b);
    finish(b);
  }
}

void Encoder::encode() {
  auto updateSecond = [&](StringRef pattern, Opcode opcode, int mod) {
    add(pattern, [&](Builder &b) -> Instruction {
      return {.opcode = opcode,
              .vd = b.update(op->getOperand(1)),
              .vc = b.read(op->getOperand(0)),
              .mod = mod};
    });
  };
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](sfpu::LoadOp load) { encodeLoad(load); })
      .Case([&](sfpu::StoreOp store) { encodeStore(store); })
      .Case([&](sfpu::SelectOp select) {
        encodeSelect(select, /*inverted=*/false);
        if (select.getConditions().size() == 1)
          encodeSelect(select, /*inverted=*/true);
      })
      .Case([&](sfpu::MadOp mad) { encodeMultiplyAdd(mad); })
      .Case([&](sfpu::MinOp) {
        addSymmetric("min({0}, {1})", SFPSWAP, mod::kSwapMin, Use::Swap);
      })
      .Case([&](sfpu::MaxOp) {
        addSymmetric("max({0}, {1})", SFPSWAP, mod::kSwapMax, Use::Swap);
      })
      .Case([&](sfpu::NegOp) { addUnary("-{0}", SFPMOV, mod::kMovNegate); })
      .Case([&](sfpu::AbsOp) { addUnary("|{0}|", SFPSETSGN, mod::kImmediate); })
      .Case([&](sfpu::FloatAbsOp) {
        addUnary("|{0}|, unless it is NaN", SFPABS, mod::kAbsFloat);
      })
      .Case([&](sfpu::SetSgnOp) {
        updateSecond("{0} with the sign of {1}", SFPSETSGN, 0);
      })
      .Case([&](sfpu::SetManOp) {
        addUnary("{0} without its mantissa", SFPSETMAN, mod::kImmediate);
      })
      .Case([&](sfpu::SetExpOp set) {
        addUnary("{0} with the exponent " +
                     std::to_string(int(set.getExponent()) - kExponentBias),
                 SFPSETEXP, mod::kImmediate, set.getExponent());
      })
      .Case([&](sfpu::ARecipOp) { addUnary("1 / {0}, to 7 bits", SFPARECIP); })
      .Case([&](sfpu::LutOp lookup) { encodeLookup(lookup); })
      .Case([&](sfpu::RoundOp) {
        addUnary("{0}, rounded to bf16", SFPSTOCHRND, mod::kRoundToBf16);
      })
      .Case([&](sfpu::DrawOp) {
        result.computation.draws = true;
        add("random bits", [&](Builder &b) -> Instruction {
          return {.opcode = SFPMOV,
                  .vd = b.result(),
                  .vc = lreg::kRandomSource,
                  .mod = mod::kMovSpecial};
        });
      })
      .Case([&](sfpu::IAddOp) { encodeAdd(); })
      .Case([&](sfpu::ISubOp) {
        updateSecond("{0} - {1}, as integers", SFPIADD,
                     mod::kSubtract | mod::kKeepFlags);
      })
      .Case([&](sfpu::AndOp) { encodeLogic("{0} & {1}", SFPAND); })
      .Case([&](sfpu::OrOp) { encodeLogic("{0} | {1}", SFPOR); })
      .Case([&](sfpu::XorOp) { addSymmetric("{0} ^ {1}", SFPXOR); })
      .Case([&](sfpu::ShiftOp shift) { encodeShift(shift); })
      .Case([&](sfpu::RotateOp) { encodeRotate(); })
      .DefaultUnreachable("not an instruction");
}

Encodings Encoder::run() && {
  encode();
  Computation &computation = result.computation;
  const Form &last =
      formOf(computation.variants.front().code.back().instruction);
  computation.advancesPrng = last.has(kAdvancesPrng);
  return std::move(result);
}

Encodings encodingsOf(Operation *op, Chip chip) {
  return Encoder(op, chip).run();
}

} // namespace lanewise::tensix
