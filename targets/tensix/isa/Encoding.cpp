// The verifier, encoder, decoder and disassembler: each walks the arguments
// that the instruction table lists.

#include "targets/tensix/isa/Encoding.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

namespace lanewise::tensix {
namespace {

constexpr int kOpcodeShift = 24;

struct NamedField {
  Field field;
  int Instruction::*member;
  const char *name;
};

/// In the order of Field, less Field::Zero.
constexpr NamedField kFields[] = {
    {Field::VD, &Instruction::vd, "vd"},
    {Field::VA, &Instruction::va, "va"},
    {Field::VB, &Instruction::vb, "vb"},
    {Field::VC, &Instruction::vc, "vc"},
    {Field::Mod, &Instruction::mod, "mod"},
    {Field::Imm, &Instruction::imm, "imm"},
    {Field::AddrMode, &Instruction::addrMode, "addr_mode"},
    {Field::Index, &Instruction::index, "index"},
    {Field::Execute, &Instruction::execute, "execute"},
};

const NamedField &describe(Field field) {
  return kFields[static_cast<int>(field) - 1];
}

/// Where the form keeps the field. Its width is 0 if the form has none.
Argument argumentFor(Chip chip, const Form &form, Field field) {
  for (const Argument &argument : form.arguments)
    if (argument.field == field)
      return argument.on(chip);
  return {};
}

int maskOf(Argument argument) { return (1 << argument.width) - 1; }

int extract(uint32_t word, Argument argument) {
  return static_cast<int>(word >> argument.shift) & maskOf(argument);
}

std::string listOf(NibbleSet set) {
  std::string text;
  llvm::ListSeparator comma;
  for (int value = 0; set >> value != 0; ++value)
    if (set >> value & 1)
      text += llvm::StringRef(comma).str() + std::to_string(value);
  return text;
}

Status badField(const Form &form, Field field, int value,
                const std::string &valid) {
  return unsupported(std::string(form.name) + " with " + describe(field).name +
                     "=" + std::to_string(value) + " is not supported; " +
                     valid);
}

Result<const Form *> lookUpForm(Chip chip, Opcode opcode, int mod) {
  if (const Form *form = findForm(chip, opcode, mod))
    return form;
  const Form *sibling = findAnyForm(opcode);
  if (!sibling)
    return unsupported("opcode 0x" +
                       llvm::utohexstr(static_cast<uint8_t>(opcode), true, 2) +
                       " is not supported");
  NibbleSet valid = 0;
  for (const Form &form : instructionTable())
    if (form.opcode == opcode)
      valid |= form.modifiersOn(chip);
  if (valid == 0)
    return unsupported(chipName(chip).str() + " has no " + sibling->name);
  return badField(*sibling, Field::Mod, mod,
                  "valid on " + chipName(chip).str() + ": " + listOf(valid));
}

Status verifyField(Chip chip, const Form &form, Field field, int value) {
  Argument argument = argumentFor(chip, form, field);
  ImmediateRange range = field == Field::Imm
                             ? form.immediates
                             : ImmediateRange{0, maskOf(argument)};
  if (value < range.min || value > range.max)
    return badField(form, field, value,
                    range.max == 0 ? "it must be 0"
                                   : "valid: " + std::to_string(range.min) +
                                         " to " + std::to_string(range.max));
  if (field == Field::VD || field == Field::VC) {
    NibbleSet valid = field == Field::VD ? form.destinations : form.sources;
    if (!(valid >> value & 1))
      return badField(form, field, value, "valid: " + listOf(valid));
  }
  return {};
}

/// The few rules that the table's ranges cannot state.
Status verifyCombination(const Form &form, const Instruction &instruction) {
  if (form.opcode == Opcode::SFPADD && instruction.va != lreg::kOne &&
      instruction.vb != lreg::kOne)
    return badField(form, Field::VA, instruction.va, "va or vb must be 10");
  if (form.has(kReadsDst | kWritesDst) &&
      instruction.imm % kVectorAddresses != 0)
    return badField(form, Field::Imm, instruction.imm, "addresses are even");
  if (instruction.execute != 0 && instruction.mod != mod::kRecord)
    return badField(form, Field::Execute, instruction.execute,
                    "only a recording can ask to execute");
  return {};
}

uint32_t pack(Chip chip, const Instruction &instruction) {
  uint32_t word = static_cast<uint32_t>(instruction.opcode) << kOpcodeShift;
  for (const Argument &argument : formOf(instruction).arguments)
    word |= argumentBits(chip, instruction, argument)
            << argument.on(chip).shift;
  return word;
}

std::string formatField(const Form &form, Field field, int value) {
  if (isRegisterField(field))
    return "L" + std::to_string(value);
  bool isBitPattern = field == Field::Imm && form.immediates.max == 0xffff;
  return isBitPattern ? "0x" + llvm::utohexstr(value, true, 4)
                      : std::to_string(value);
}

} // namespace

Status verify(Chip chip, const Instruction &instruction) {
  LW_ASSIGN(const Form *form,
            lookUpForm(chip, instruction.opcode, instruction.mod));
  for (const NamedField &named : kFields)
    LW_TRY(verifyField(chip, *form, named.field, instruction.*named.member));
  return verifyCombination(*form, instruction);
}

uint32_t argumentBits(Chip chip, const Instruction &instruction,
                      Argument argument) {
  if (argument.field == Field::Zero)
    return 0;
  return instruction.*describe(argument.field).member &
         maskOf(argument.on(chip));
}

Result<uint32_t> encode(Chip chip, const Instruction &instruction) {
  LW_TRY(verify(chip, instruction));
  return pack(chip, instruction);
}

Result<Instruction> decode(Chip chip, uint32_t word) {
  Instruction instruction{.opcode = static_cast<Opcode>(word >> kOpcodeShift)};
  // All forms of an opcode keep the modifier in the same place.
  if (const Form *any = findAnyForm(instruction.opcode))
    instruction.mod = extract(word, argumentFor(chip, *any, Field::Mod));
  LW_ASSIGN(const Form *form,
            lookUpForm(chip, instruction.opcode, instruction.mod));
  for (const Argument &argument : form->arguments) {
    if (argument.field == Field::Zero)
      continue;
    int value = extract(word, argument.on(chip));
    if (argument.field == Field::Imm && form->immediates.min < 0)
      value = llvm::SignExtend32(value, argument.width);
    instruction.*describe(argument.field).member = value;
  }
  if (uint32_t stray = word ^ pack(chip, instruction))
    return unsupported(std::string(form->name) + " with bits " +
                       formatWord(stray) +
                       " set is not supported; they must be 0");
  LW_TRY(verify(chip, instruction));
  return instruction;
}

std::string disassemble(const Instruction &instruction) {
  const Form &form = formOf(instruction);
  std::string text = form.name;
  for (const Argument &argument : form.arguments) {
    if (argument.field == Field::Zero)
      continue;
    const NamedField &named = describe(argument.field);
    int value = instruction.*named.member;
    if (argument.field != Field::Mod || value != 0)
      text += std::string(" ") + named.name + "=" +
              formatField(form, argument.field, value);
  }
  return text;
}

std::string formatWord(uint32_t word) {
  return llvm::utohexstr(word, /*LowerCase=*/true, /*Width=*/8);
}

} // namespace lanewise::tensix
