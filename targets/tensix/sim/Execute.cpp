// Executes the instructions that work on registers and flags.

#include "targets/tensix/sim/Execute.h"

#include "targets/tensix/isa/InstructionTable.h"
#include "targets/tensix/sim/Arithmetic.h"
#include "targets/tensix/sim/LaneOps.h"

#include "llvm/Support/ErrorHandling.h"

#include <bit>
#include <functional>

namespace lanewise::tensix {
namespace {

using enum Opcode;

/// One instruction at work. The table says which of VD, the flags and the PRNG
/// it changes; this says what they become.
class Execution {
public:
  Execution(Chip chip, const Instruction &instruction, State &state)
      : chip(chip), op(instruction), state(state), a(state.lreg[op.va]),
        b(state.lreg[op.vb]), c(state.lreg[op.vc]), d(state.lreg[op.vd]),
        imm(op.imm), active(state.flags.active()) {}

  Status run(const Form &form);

private:
  bool has(int modifierBit) const { return (op.mod & modifierBit) != 0; }
  /// The second operand of the instructions that take VD or an immediate.
  Lanes dOrImmediate(int shift) const {
    return has(mod::kImmediate) ? splat(imm << shift) : d;
  }

  Lanes result() const;
  Lanes loadImmediate() const;
  Lanes multiplyAddGroup() const;
  Lanes lookUp() const;
  Lanes shift() const;
  Lanes shiftOrShuffle() const;
  Lanes move() const;
  LaneMask comparison() const;
  LaneMask condition(const Lanes &value) const;

  void setFlags(LaneMask lanes);
  Status changeFlags();
  Status configure();
  void swap();
  void transpose();

  Chip chip;
  const Instruction &op;
  State &state;
  const Lanes &a, &b, &c, &d;
  uint32_t imm;
  LaneMask active;
};

Lanes negateIf(bool negate, const Lanes &value) {
  uint32_t flip = negate ? kSignBit : 0;
  return mapLanes([flip](uint32_t x) { return x ^ flip; }, value);
}

/// `value` with the bits of `mask` taken from `source`.
Lanes insertBits(const Lanes &value, uint32_t mask, const Lanes &source) {
  return mapLanes(
      [mask](uint32_t x, uint32_t y) { return (x & ~mask) | (y & mask); },
      value, source);
}

LaneMask lanesGreater(const Lanes &x, const Lanes &y) {
  return lanesWhere(
      [](uint32_t l, uint32_t r) { return orderKey(l) > orderKey(r); }, x, y);
}

Lanes Execution::loadImmediate() const {
  switch (op.mod) {
  case mod::kLoadBf16:
    return splat(imm << 16);
  case mod::kLoadFp16:
    return splat(rebiasFp16(imm));
  case mod::kLoadUnsigned:
    return splat(imm);
  case mod::kLoadSigned:
    return splat(static_cast<int16_t>(imm));
  case mod::kLoadHigh:
    return insertBits(d, 0xffff0000, splat(imm << 16));
  default:
    return insertBits(d, 0xffff, splat(imm));
  }
}

Lanes Execution::multiplyAddGroup() const {
  if (op.opcode == SFPMULI)
    return multiplyAdd(chip, splat(imm << 16), d, splat(0));
  if (op.opcode == SFPADDI)
    return multiplyAdd(chip, splat(imm << 16), splat(kOne), d);
  return multiplyAdd(chip, negateIf(has(mod::kNegateProduct), a), b,
                     negateIf(has(mod::kNegateAddend), c));
}

/// A line through |LReg3|, whose coefficients depend on the piece it lies in.
Lanes Execution::lookUp() const {
  // Bit patterns of 0.5, 1, 1.5, 2 and 3. SFPLUT's pieces are pairs of these.
  constexpr uint32_t kPieceStarts[] = {0x3f000000, 0x3f800000, 0x3fc00000,
                                       0x40000000, 0x40400000};
  constexpr int kFirstIntercepts = 4;
  const Lanes &input = state.lreg[lreg::kLutInput];
  Lanes magnitude = insertBits(input, kSignBit, splat(0));
  Lanes slope, intercept;
  for (int lane = 0; lane < kLaneCount; ++lane) {
    int piece = 0;
    for (uint32_t start : kPieceStarts)
      piece += magnitude[lane] >= start;
    uint32_t entry = state.lreg[piece / 2][lane];
    if (op.opcode == SFPLUT) {
      slope[lane] = expandLut8(entry >> 8);
      intercept[lane] = expandLut8(entry);
    } else {
      int half = piece % 2 * 16;
      slope[lane] = expandLut16(entry >> half);
      intercept[lane] =
          expandLut16(state.lreg[kFirstIntercepts + piece / 2][lane] >> half);
    }
  }
  Lanes line = multiplyAdd(chip, slope, magnitude, intercept);
  return has(mod::kLutKeepSign) ? insertBits(line, kSignBit, input) : line;
}

Lanes Execution::shift() const {
  bool arithmetic = has(mod::kShiftArithmetic);
  const Lanes &value = has(mod::kShiftVc) ? c : d;
  auto shiftLane = [arithmetic](uint32_t x, uint32_t amount) {
    return shiftBits(x, amount, arithmetic);
  };
  if (has(mod::kImmediate))
    return mapLanes([&](uint32_t x) { return shiftLane(x, imm); }, value);
  return mapLanes(shiftLane, value, c);
}

Lanes Execution::shiftOrShuffle() const {
  if (op.mod == mod::kShiftVbByVc)
    return mapLanes(
        [](uint32_t x, uint32_t amount) { return shiftBits(x, amount, false); },
        b, c);
  Lanes moved;
  for (int lane = 0; lane < kLaneCount; ++lane) {
    if (lane % kRowLanes != 0)
      moved[lane] = c[lane - 1];
    else
      moved[lane] = op.mod == mod::kRotateLanes ? c[lane + kRowLanes - 1] : 0;
  }
  return moved;
}

Lanes Execution::move() const {
  return has(mod::kMovSpecial) ? state.prng : negateIf(has(mod::kMovNegate), c);
}

LaneMask Execution::comparison() const {
  LaneMask greater = lanesGreater(d, c);
  return op.opcode == SFPGT ? greater : ~greater;
}

/// What VD becomes.
Lanes Execution::result() const {
  auto mapC = [&](auto function) { return mapLanes(function, c); };
  switch (op.opcode) {
  case SFPLOADI:
    return loadImmediate();
  case SFPMAD:
  case SFPADD:
  case SFPMUL:
  case SFPMULI:
  case SFPADDI:
    return multiplyAddGroup();
  case SFPLUT:
  case SFPLUTFP32:
    return lookUp();
  case SFPMUL24:
    return mapLanes(
        [dropped = has(mod::kUpperProduct) ? kMantissaWidth : 0](uint64_t x,
                                                                 uint64_t y) {
          return (x & kMantissaBits) * (y & kMantissaBits) >> dropped &
                 kMantissaBits;
        },
        a, b);
  case SFPDIVP2:
    return mapC([adds = has(mod::kAddToExponent), imm = imm](uint32_t x) {
      if (!adds)
        return withExponent(x, imm);
      return exponentField(x) == 255 ? x
                                     : withExponent(x, exponentField(x) + imm);
    });
  case SFPEXEXP:
    return mapC([bias = has(mod::kBiasedExponent) ? 0 : kExponentBias](
                    uint32_t x) { return exponentField(x) - bias; });
  case SFPEXMAN:
    return insertBits(splat(has(mod::kNoHiddenBit) ? 0 : kHiddenBit),
                      kMantissaBits, c);
  case SFPSETEXP:
    return has(mod::kCopyExponent) ? insertBits(c, kExponentBits, d)
                                   : mapLanes(withExponent, c, dOrImmediate(0));
  case SFPSETMAN:
    return insertBits(c, kMantissaBits, dOrImmediate(11));
  case SFPSETSGN:
    return insertBits(c, kSignBit, dOrImmediate(31));
  case SFPABS:
    if (!has(mod::kAbsFloat))
      return mapC([](uint32_t x) { return isNegative(x) ? 0 - x : x; });
    // A negative NaN keeps its sign.
    return mapC([](uint32_t x) {
      return x > (kSignBit | kExponentBits) ? x : x & ~kSignBit;
    });
  case SFPARECIP:
    return mapC(approximateReciprocal);
  case SFPCAST:
    return op.mod == mod::kCastTwosComplement ? mapC(swapIntegerForm)
                                              : mapC(integerToFloat);
  case SFPSTOCHRND:
    return mapC([&](uint32_t x) { return roundToNearest(x, op.mod); });
  case SFPIADD:
    return has(mod::kSubtract) ? mapLanes(std::minus{}, c, d)
                               : mapLanes(std::plus{}, c, dOrImmediate(0));
  case SFPSHFT:
    return shift();
  case SFPSHFT2:
    return shiftOrShuffle();
  case SFPAND:
    return mapLanes(std::bit_and{}, c, has(mod::kUseVb) ? b : d);
  case SFPOR:
    return mapLanes(std::bit_or{}, c, has(mod::kUseVb) ? b : d);
  case SFPXOR:
    return mapLanes(std::bit_xor{}, c, d);
  case SFPNOT:
    return mapC(std::bit_not{});
  case SFPLZ:
    return mapC([ignored = has(mod::kIgnoreSign) ? kSignBit : 0](uint32_t x) {
      return std::countl_zero(x & ~ignored);
    });
  case SFPMOV:
    return move();
  case SFPGT:
  case SFPLE:
    return blend(comparison(), splat(~0U), splat(0));
  default:
    llvm_unreachable("the instruction has no result in VD");
  }
}

/// The flags set by an instruction that writes `value` to VD.
LaneMask Execution::condition(const Lanes &value) const {
  if (op.opcode == SFPLZ)
    return lanesWhere(std::identity{}, c);
  LaneMask negative = lanesWhere(isNegative, value);
  return has(mod::kInvertFlags) ? ~negative : negative;
}

void Execution::setFlags(LaneMask lanes) {
  state.flags.lanes = (state.flags.lanes & ~active) | (lanes & active);
}

Status Execution::changeFlags() {
  Flags &flags = state.flags;
  auto &stack = state.flagStack;
  switch (op.opcode) {
  case SFPENCC:
    if (op.mod == mod::kSetAllFlags)
      flags.lanes = kAllLanes;
    else
      flags = {.enabled = (imm & 1) != 0, .lanes = imm & 2 ? kAllLanes : 0};
    return {};
  case SFPPUSHC:
    if (stack.size() == kFlagStackDepth)
      return unsupported("the flag stack is full");
    stack.push_back(flags);
    return {};
  case SFPPOPC:
    if (stack.empty())
      return unsupported("the flag stack is empty");
    flags = stack.pop_back_val();
    return {};
  case SFPCOMPC: {
    Flags outer = stack.empty() ? Flags{} : stack.back();
    if (!flags.enabled || !outer.enabled)
      return unsupported("it is not modelled with predication off");
    flags.lanes = outer.lanes & ~flags.lanes;
    return {};
  }
  case SFPSETCC: {
    if (!flags.enabled)
      return unsupported("it is not modelled with predication off");
    LaneMask holds = has(mod::kIfNonZero) ? lanesWhere(std::identity{}, c)
                                          : lanesWhere(isNegative, c);
    setFlags(has(mod::kIfNonNegative) ? ~holds : holds);
    return {};
  }
  default:
    setFlags(comparison());
    return {};
  }
}

Status Execution::configure() {
  if (active != kAllLanes)
    return unsupported("it is modelled only with all lanes enabled");
  bool isLaneConfig = op.vd == lreg::kLaneConfig;
  Lanes value = has(mod::kImmediate) ? splat(isLaneConfig ? 0 : kSignBit | kOne)
                                     : state.lreg[0];
  if (value != splat(value[0]))
    return unsupported("it is modelled only when LReg0's lanes are all equal");
  if (!isLaneConfig)
    state.lreg[op.vd] = value;
  else if (value[0] != 0)
    return unsupported("only a lane configuration of zero is modelled");
  return {};
}

LaneMask lanesWhereVdGetsMinimum(int modifier) {
  switch (modifier) {
  case mod::kSwapMinInRows01:
    return 0x0000ffff;
  case mod::kSwapMinInRows02:
    return 0x00ff00ff;
  case mod::kSwapMax:
    return 0;
  default:
    return kAllLanes;
  }
}

void Execution::swap() {
  LaneMask swapped = active;
  if (op.mod != mod::kSwapAlways)
    swapped &= ~(lanesGreater(d, c) ^ lanesWhereVdGetsMinimum(op.mod));
  Lanes oldC = c;
  writeLanes(state, op.vc, swapped, d);
  writeLanes(state, op.vd, swapped, oldC);
}

/// In each group of four registers, row r of register n trades places with row
/// n of register r.
void Execution::transpose() {
  constexpr int kGroup = kLaneCount / kRowLanes;
  auto old = state.lreg;
  for (int reg = 0; reg < kGeneralRegisterCount; ++reg) {
    Lanes moved;
    for (int lane = 0; lane < kLaneCount; ++lane)
      moved[lane] = old[reg - reg % kGroup + lane / kRowLanes]
                       [reg % kGroup * kRowLanes + lane % kRowLanes];
    writeLanes(state, reg, active, moved);
  }
}

Status Execution::run(const Form &form) {
  if (op.opcode == SFPCONFIG)
    return configure();
  if (op.opcode == SFPSWAP) {
    swap();
  } else if (op.opcode == SFPTRANSP) {
    transpose();
  } else if (form.writes == kVD) {
    Lanes value = result();
    if (form.has(kWritesFlags))
      setFlags(condition(value));
    writeLanes(state, op.vd, form.has(kReadsFlags) ? active : kAllLanes, value);
    if (form.has(kAdvancesPrng))
      state.prng = blend(active, mapLanes(stepPrng, state.prng), state.prng);
  } else if (form.has(kWritesFlags)) {
    return changeFlags();
  }
  return {};
}

} // namespace

Status execute(Chip chip, const Instruction &instruction, State &state) {
  const Form &form = formOf(instruction);
  if (form.has(kUsesAddressing))
    return executeAddressing(chip, instruction, state);
  return Execution(chip, instruction, state).run(form);
}

} // namespace lanewise::tensix
