#include "targets/tensix/output/UniformText.h"

#include "support/Text.h"
#include "llvm/ADT/BitVector.h"

namespace lanewise::tensix {
namespace {

constexpr llvm::StringRef kFloatHelpers = R"(#ifndef LANEWISE_SFPU_F32
#define LANEWISE_SFPU_F32
// Exact IEEE f32 on bit patterns. tt-metal builds with -ffast-math, so an empty
// asm hides each operand and result from the optimizer.
namespace lanewise_f32 {
using bits = std::uint32_t;
inline bool is_nan(bits a) { return (a & 0x7fffffffu) > 0x7f800000u; }
inline float decode(bits a) {
    __asm__("" : "+r"(a));
    float value;
    __builtin_memcpy(&value, &a, sizeof a);
    return value;
}
inline bits encode(float value) {
    bits a;
    __builtin_memcpy(&a, &value, sizeof a);
    __asm__("" : "+r"(a));
    return is_nan(a) ? 0x7fc00000u : a;
}
inline std::int32_t rank(bits a) { return a >> 31 ? -std::int32_t(a & 0x7fffffffu) : std::int32_t(a); }
inline bits add(bits a, bits b) { return encode(decode(a) + decode(b)); }
inline bits subtract(bits a, bits b) { return encode(decode(a) - decode(b)); }
inline bits multiply(bits a, bits b) { return encode(decode(a) * decode(b)); }
inline bits divide(bits a, bits b) { return encode(decode(a) / decode(b)); }
inline bits less(bits a, bits b) { return !is_nan(a) && !is_nan(b) && rank(a) < rank(b); }
inline bits equal(bits a, bits b) { return !is_nan(a) && rank(a) == rank(b); }
inline bits from_int(bits a) { return encode(float(std::int32_t(a))); }
inline bits to_int(bits a) {
    if ((a & 0x7fffffffu) < 0x4f000000u) return bits(std::int32_t(decode(a)));
    return is_nan(a) ? 0 : 0x7fffffffu + (a >> 31);
}
}  // namespace lanewise_f32
#endif

)";

/// Operands stand as @0, @1 and @2, and are single terms of type uint32_t.
llvm::StringRef patternOf(Uniform::Kind kind) {
  switch (kind) {
  case Uniform::AddFloat:
    return "lanewise_f32::add(@0, @1)";
  case Uniform::SubtractFloat:
    return "lanewise_f32::subtract(@0, @1)";
  case Uniform::MultiplyFloat:
    return "lanewise_f32::multiply(@0, @1)";
  case Uniform::DivideFloat:
    return "lanewise_f32::divide(@0, @1)";
  case Uniform::LessFloat:
    return "lanewise_f32::less(@0, @1)";
  case Uniform::EqualFloat:
    return "lanewise_f32::equal(@0, @1)";
  case Uniform::IntToFloat:
    return "lanewise_f32::from_int(@0)";
  case Uniform::FloatToInt:
    return "lanewise_f32::to_int(@0)";
  case Uniform::Add:
    return "@0 + @1";
  case Uniform::Subtract:
    return "@0 - @1";
  case Uniform::Multiply:
    return "@0 * @1";
  case Uniform::And:
    return "@0 & @1";
  case Uniform::Or:
    return "@0 | @1";
  case Uniform::Xor:
    return "@0 ^ @1";
  case Uniform::ShiftLeft:
    return "@0 << @1";
  case Uniform::ShiftRight:
    return "@0 >> @1";
  case Uniform::ShiftRightSigned:
    return "std::uint32_t(std::int32_t(@0) >> @1)";
  case Uniform::Less:
    return "std::int32_t(@0) < std::int32_t(@1)";
  case Uniform::LessUnsigned:
    return "@0 < @1";
  case Uniform::Equal:
    return "@0 == @1";
  case Uniform::Select:
    return "@0 != 0 ? @1 : @2";
  case Uniform::Constant:
  case Uniform::Scalar:
  case Uniform::LoopIndex:
    break;
  }
  return "";
}

void markImmediates(const Sequence &sequence, llvm::BitVector &marks) {
  for (const auto &item : sequence) {
    if (const auto *loop = std::get_if<Loop>(&item))
      markImmediates(loop->body, marks);
    else if (std::optional<unsigned> immediate = std::get<Step>(item).immediate)
      marks.set(*immediate);
  }
}

/// The uniforms that the sequence's immediates are computed from.
llvm::BitVector operandsNeeded(llvm::ArrayRef<Uniform> uniforms,
                               const Sequence &sequence) {
  llvm::BitVector immediates(uniforms.size()), operands(uniforms.size());
  markImmediates(sequence, immediates);
  for (size_t index = uniforms.size(); index-- > 0;)
    if (immediates[index] || operands[index])
      for (unsigned operand : uniforms[index].operands)
        operands.set(operand);
  return operands;
}

} // namespace

UniformText::UniformText(const TileProgram &program,
                         std::vector<Parameter> parameterList,
                         std::string structPrefix)
    : uniforms(program.uniforms), parameters(std::move(parameterList)),
      structPrefix(std::move(structPrefix)) {
  llvm::BitVector needed = operandsNeeded(uniforms, program.call);
  bool hasStruct =
      llvm::any_of(parameters, std::mem_fn(&Parameter::isPrepared));
  int locals = 0;
  for (const Uniform &uniform : uniforms) {
    unsigned scope = hasStruct ? kStructScope : kCallScope;
    for (unsigned each : uniform.operands)
      scope = std::max(scope, scopes[each]);
    std::string name;
    if (uniform.kind == Uniform::LoopIndex) {
      scope = kCallScope + 1 + uniform.bits;
      name = loopIndexName(uniform.bits);
    } else if (!uniform.operands.empty() && needed[names.size()]) {
      name = formatText("u{0}", locals++);
    }
    for (const Parameter &parameter : parameters) {
      if (parameter.scalar->name == uniform.scalar &&
          parameter.word == uniform.bits) {
        scope = parameter.isPrepared ? kStructScope : kCallScope;
        name = parameter.name;
      }
    }
    scopes.push_back(scope);
    names.push_back(std::move(name));
  }
}

std::string UniformText::loopIndexName(unsigned depth) {
  return formatText("trip{0}", depth);
}

std::string UniformText::operand(unsigned index, unsigned scope) const {
  if (!names[index].empty())
    return (scopes[index] == kStructScope && scope != kStructScope
                ? structPrefix
                : "") +
           names[index];
  uint32_t bits = uniforms[index].bits;
  return formatText(bits < 256 ? "{0}u" : "{0:x}u", bits);
}

std::string UniformText::expression(unsigned index, unsigned scope) const {
  const Uniform &uniform = uniforms[index];
  std::string text;
  for (llvm::StringRef rest = patternOf(uniform.kind); !rest.empty();) {
    auto [literal, after] = rest.split('@');
    text += literal;
    if (!after.empty())
      text += operand(uniform.operands[after.front() - '0'], scope);
    rest = after.substr(1);
  }
  return text;
}

std::vector<std::string> UniformText::definitions(const Sequence &sequence,
                                                  unsigned scope) const {
  llvm::BitVector needed = operandsNeeded(uniforms, sequence);
  markImmediates(sequence, needed);
  std::vector<std::string> lines;
  for (unsigned index : needed.set_bits())
    if (scopes[index] == scope && !uniforms[index].operands.empty() &&
        !names[index].empty())
      lines.push_back(names[index] + " = " + expression(index, scope));
  return lines;
}

std::string UniformText::immediate(unsigned uniform) const {
  bool isInPlace =
      names[uniform].empty() && !uniforms[uniform].operands.empty();
  return isInPlace ? expression(uniform, kCallScope)
                   : operand(uniform, kCallScope);
}

llvm::StringRef UniformText::helpers() const {
  bool usesFloats = llvm::any_of(uniforms, [](const Uniform &uniform) {
    return patternOf(uniform.kind).starts_with("lanewise_f32");
  });
  return usesFloats ? kFloatHelpers : "";
}

} // namespace lanewise::tensix
