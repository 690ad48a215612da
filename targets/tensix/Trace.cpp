// Evaluates uniforms and unrolls loops. UniformText.cpp prints the same
// operations for the RISC-V core, and the two must give the same bits.

#include "targets/tensix/Trace.h"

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

} // namespace lanewise::tensix
