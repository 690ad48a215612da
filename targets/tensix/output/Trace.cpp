// Evaluates uniforms and unrolls loops. UniformText.cpp prints the same
// operations for the RISC-V core, and the two must give the same bits.

#include "targets/tensix/output/Trace.h"

#include "targets/tensix/isa/Encoding.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/APSInt.h"

namespace lanewise::tensix {
namespace {

using llvm::APFloat;

APFloat toFloat(uint32_t bits) {
  return {APFloat::IEEEsingle(), llvm::APInt(32, bits)};
}

uint32_t toBits(const APFloat &value) {
  return value.isNaN() ? 0x7fc00000 : value.bitcastToAPInt().getZExtValue();
}

uint32_t intToFloat(uint32_t bits) {
  APFloat value(APFloat::IEEEsingle());
  value.convertFromAPInt(llvm::APInt(32, bits), /*IsSigned=*/true,
                         APFloat::rmNearestTiesToEven);
  return toBits(value);
}

uint32_t floatToInt(uint32_t bits) {
  llvm::APSInt whole(32, /*isUnsigned=*/false);
  bool isExact = false;
  toFloat(bits).convertToInteger(whole, APFloat::rmTowardZero, &isExact);
  return whole.getZExtValue();
}

uint32_t apply(Uniform::Kind kind, uint32_t a, uint32_t b, uint32_t c) {
  switch (kind) {
  case Uniform::AddFloat:
    return toBits(toFloat(a) + toFloat(b));
  case Uniform::SubtractFloat:
    return toBits(toFloat(a) - toFloat(b));
  case Uniform::MultiplyFloat:
    return toBits(toFloat(a) * toFloat(b));
  case Uniform::DivideFloat:
    return toBits(toFloat(a) / toFloat(b));
  case Uniform::LessFloat:
    return toFloat(a) < toFloat(b);
  case Uniform::EqualFloat:
    return toFloat(a) == toFloat(b);
  case Uniform::IntToFloat:
    return intToFloat(a);
  case Uniform::FloatToInt:
    return floatToInt(a);
  case Uniform::Add:
    return a + b;
  case Uniform::Subtract:
    return a - b;
  case Uniform::Multiply:
    return a * b;
  case Uniform::And:
    return a & b;
  case Uniform::Or:
    return a | b;
  case Uniform::Xor:
    return a ^ b;
  case Uniform::ShiftLeft:
    return a << b;
  case Uniform::ShiftRight:
    return a >> b;
  case Uniform::ShiftRightSigned:
    return static_cast<int32_t>(a) >> b;
  case Uniform::Less:
    return static_cast<int32_t>(a) < static_cast<int32_t>(b);
  case Uniform::LessUnsigned:
    return a < b;
  case Uniform::Equal:
    return a == b;
  case Uniform::Select:
    return a != 0 ? b : c;
  case Uniform::Constant:
  case Uniform::Scalar:
  case Uniform::LoopIndex:
    break;
  }
  llvm_unreachable("not an operation");
}

uint32_t evaluate(const Uniform &uniform, llvm::ArrayRef<uint32_t> earlier,
                  const ScalarValues &scalars, llvm::ArrayRef<uint32_t> loops) {
  if (uniform.kind == Uniform::Constant)
    return uniform.bits;
  if (uniform.kind == Uniform::LoopIndex)
    return uniform.bits < loops.size() ? loops[uniform.bits] : 0;
  if (uniform.kind == Uniform::Scalar) {
    auto given = scalars.find(uniform.scalar);
    return given == scalars.end() ? 0 : given->second >> 32 * uniform.bits;
  }
  std::array<uint32_t, 3> operands = {};
  for (auto [value, operand] : llvm::zip(operands, uniform.operands))
    value = earlier[operand];
  return apply(uniform.kind, operands[0], operands[1], operands[2]);
}

} // namespace

Trace::Trace(const TileProgram &program, const Sequence &sequence)
    : program(program) {
  LoopIndices loops;
  unroll(sequence, loops);
}

void Trace::unroll(const Sequence &sequence, LoopIndices &loops) {
  for (const auto &item : sequence) {
    if (const auto *step = std::get_if<Step>(&item)) {
      if (step->immediate)
        immediates.push_back({issued.size(), *step->immediate, loops});
      originals.push_back(
          firstPositions.try_emplace(step, issued.size()).first->second);
      issued.push_back(step->instruction);
      continue;
    }
    const auto &loop = std::get<Loop>(item);
    for (int trip = 0; trip < loop.trips; ++trip) {
      loops.push_back(trip);
      unroll(loop.body, loops);
      loops.pop_back();
    }
  }
}

void Trace::bind(const ScalarValues &scalars) {
  std::vector<uint32_t> values;
  const LoopIndices *loops = nullptr;
  for (const RunTimeImmediate &immediate : immediates) {
    if (!loops || *loops != immediate.loops)
      values.clear();
    loops = &immediate.loops;
    while (values.size() <= immediate.uniform)
      values.push_back(
          evaluate(program.uniforms[values.size()], values, scalars, *loops));
    issued[immediate.position].imm = values[immediate.uniform];
  }
}

Status Trace::encodeAt(size_t position) {
  Result<uint32_t> word = encode(program.chip, issued[position]);
  if (!word.ok())
    return internalError(word.status().message());
  encoded.resize(std::max(encoded.size(), position + 1));
  encoded[position] = *word;
  return {};
}

Result<llvm::ArrayRef<uint32_t>> Trace::words() {
  for (size_t position = encoded.size(); position < issued.size(); ++position) {
    if (originals[position] == position)
      LW_TRY(encodeAt(position));
    else
      encoded.push_back(encoded[originals[position]]);
  }
  for (const RunTimeImmediate &immediate : immediates)
    LW_TRY(encodeAt(immediate.position));
  return llvm::ArrayRef(encoded);
}

static Result<RunCost> runGenerated(Simulator &simulator, Trace &trace) {
  LW_ASSIGN(llvm::ArrayRef<uint32_t> words, trace.words());
  const State &state = simulator.state();
  Lanes minusOne = state.lreg[lreg::kMinusOne];
  Result<RunCost> cost = simulator.run(words);
  if (!cost.ok())
    return internalError(cost.status().message());
  if (cost->earlyReloads > 0)
    return internalError("the kernel loads Dst too soon after storing there");
  if (state.flags != Flags() || !state.flagStack.empty())
    return internalError("the kernel does not restore the lane flags");
  if (state.savedCounter != 0 || state.lreg[lreg::kMinusOne] != minusOne)
    return internalError("the kernel changes LReg11 or the saved Dst counter");
  return cost;
}

Result<Simulator> runInit(const TileProgram &program) {
  Simulator simulator(program.chip, program.layout.mode);
  // A kernel follows other ops, so must not rely on the state after boot.
  constexpr uint32_t kLeftover = 0x5eedf00d;
  State &state = simulator.state();
  for (int reg = 0; reg <= lreg::kLastProgrammable; ++reg)
    if (reg < kGeneralRegisterCount || reg >= lreg::kFirstProgrammable)
      state.lreg[reg].fill(kLeftover);
  for (int slot = 0; slot < kAddressSlotCount - 1; ++slot)
    state.addressSlots[slot].increment = kTileAddresses;
  Trace init(program, program.init);
  LW_TRY(runGenerated(simulator, init).status());
  return simulator;
}

Result<RunCost> runCall(Simulator &simulator, Trace &call) {
  simulator.enterWrapper();
  return runGenerated(simulator, call);
}

Result<RunCost> measureCall(const TileProgram &program) {
  LW_ASSIGN(Simulator simulator, runInit(program));
  Trace call(program, program.call);
  return runCall(simulator, call);
}

} // namespace lanewise::tensix
