// Prints a tile program as the vendor's TTI_ and TT_ macros. It uses nothing of
// the LLK but those and the hardware's own names, which all its versions share.

#include "targets/tensix/output/Header.h"

#include "support/Text.h"
#include "targets/tensix/Trace.h"
#include "targets/tensix/isa/Encoding.h"
#include "targets/tensix/output/UniformText.h"
#include "llvm/ADT/StringExtras.h"

#include <bitset>

namespace lanewise::tensix {
namespace {

constexpr size_t kIndentWidth = 4;
constexpr size_t kCommentColumn = 60;
/// The RISC-V core issues nothing while it steps a loop, so short loops are
/// unrolled. Long ones are not, to spare its instruction cache.
constexpr size_t kMaxUnrolledWords = 128;

constexpr llvm::StringLiteral kTileCalls =
#include "targets/tensix/output/tile_calls.h.inc"
    ;

std::string vendorRegisterName(int number) {
  if (number == kGeneralRegisterCount)
    return "p_sfpu::LCONST_0_8373";
  if (number == lreg::kZero)
    return "p_sfpu::LCONST_0";
  if (number == lreg::kOne)
    return "p_sfpu::LCONST_1";
  if (number == lreg::kTwiceLane)
    return "p_sfpu::LTILEID";
  return formatText("p_sfpu::LREG{0}", number);
}

/// Some instructions have register fields that they do not use as such.
bool namesRegister(const Form &form, Field field) {
  if (!isRegisterField(field))
    return false;
  Operands operand = kVD << (int(field) - int(Field::VD));
  return ((form.reads | form.writes) & operand) != 0;
}

std::string joinNames(llvm::ArrayRef<Parameter> parameters) {
  return llvm::join(llvm::map_range(parameters, std::mem_fn(&Parameter::name)),
                    ", ");
}

/// `first`, unless it is empty, and then a word for each of `others`.
std::string declare(llvm::StringRef first, llvm::ArrayRef<Parameter> others) {
  std::vector<std::string> list(first.empty() ? 0 : 1, first.str());
  for (const Parameter &parameter : others)
    list.push_back("std::uint32_t " + parameter.name);
  return list.size() > 2 ? "\n    " + llvm::join(list, ",\n    ")
                         : llvm::join(list, ", ");
}

class HeaderPrinter {
public:
  HeaderPrinter(const TileProgram &program, const Signature &signature)
      : program(program), symbols(signature.name),
        parameters(parametersOf(program, signature)),
        uniforms(program, parameters, "scalars.") {}

  std::string print() &&;

private:
  void line(const std::string &code, llvm::StringRef comment = "");
  void printChipGuard();
  void printInit();
  void printStruct();
  void openCalculate(const std::string &name, llvm::StringRef first,
                     llvm::ArrayRef<Parameter> others);
  void printCalculate();
  void printCallBody();
  void printTileFunctions(const char *suffix, const char *thread);
  void printOnThread(const std::string &head, const char *thread,
                     llvm::ArrayRef<std::string> statements);
  /// A signature lists the body's own scalars before those of its draws.
  llvm::ArrayRef<Parameter> members() const {
    return llvm::ArrayRef(parameters)
        .take_while(std::mem_fn(&Parameter::isPrepared));
  }
  llvm::ArrayRef<Parameter> drawParameters() const {
    return llvm::ArrayRef(parameters).drop_front(members().size());
  }
  void printRegisters(const Sequence &sequence);
  void printSequence(const Sequence &sequence, unsigned scope);
  void printLoop(const Loop &loop, unsigned depth);
  void printStep(const Step &step);
  std::string formatArgument(const Step &step, Argument argument) const;
  void open(const std::string &head);
  void close(const char *tail = "}");

  const TileProgram &program;
  Symbols symbols;
  std::vector<Parameter> parameters;
  UniformText uniforms;
  std::string text;
  size_t indent = 0;
};

void HeaderPrinter::line(const std::string &code, llvm::StringRef comment) {
  std::string whole = std::string(indent * kIndentWidth, ' ') + code;
  if (!comment.empty())
    whole.append(std::max(kCommentColumn, whole.size() + 2) - whole.size(), ' ')
        .append("// " + comment.str());
  text += whole + "\n";
}

void HeaderPrinter::open(const std::string &head) {
  line(head + " {");
  ++indent;
}

void HeaderPrinter::close(const char *tail) {
  --indent;
  line(tail);
}

std::string HeaderPrinter::formatArgument(const Step &step,
                                          Argument argument) const {
  if (argument.field == Field::Imm && step.immediate)
    return uniforms.immediate(*step.immediate);
  const Form &form = formOf(step.instruction);
  int bits = argumentBits(program.chip, step.instruction, argument);
  if (namesRegister(form, argument.field))
    for (const RegisterUse &use : program.registers)
      if (use.number == bits)
        return use.name;
  if (argument.field != Field::Imm)
    return std::to_string(bits);
  // The macros do not mask their arguments.
  if (step.instruction.imm < 0)
    return formatText("{0} & {1:x}", step.instruction.imm,
                      (1 << argument.width) - 1);
  return formatText(argument.width == 16 ? "{0:x4}" : "{0}", bits);
}

void HeaderPrinter::printStep(const Step &step) {
  const Form &form = formOf(step.instruction);
  std::vector<std::string> arguments;
  for (Argument argument : form.arguments)
    arguments.push_back(formatArgument(step, argument));
  // TTI_ embeds a constant word in the code; TT_ stores a computed one.
  line(formatText(arguments.empty() ? "{0}_{1};{2}" : "{0}_{1}({2});",
                  step.immediate ? "TT" : "TTI", form.name,
                  llvm::join(arguments, ", ")),
       step.comment);
}

void HeaderPrinter::printLoop(const Loop &loop, unsigned depth) {
  size_t words = Trace(program, loop.body).instructions().size() * loop.trips;
  text += formatText("#pragma GCC unroll {0}\n",
                     words <= kMaxUnrolledWords ? loop.trips : 1);
  std::string trips =
      program.vectorsPerTrip != 0 ? "kTrips" : std::to_string(loop.trips);
  open(formatText("for (std::uint32_t {0} = 0; {0} < {1}; ++{0})",
                  UniformText::loopIndexName(depth), trips));
  printSequence(loop.body, UniformText::kCallScope + 1 + depth);
  close();
}

void HeaderPrinter::printSequence(const Sequence &sequence, unsigned scope) {
  for (const std::string &definition : uniforms.definitions(sequence, scope))
    line("const std::uint32_t " + definition + ";");
  for (const auto &item : sequence) {
    if (const auto *step = std::get_if<Step>(&item))
      printStep(*step);
    else
      printLoop(std::get<Loop>(item), scope - UniformText::kCallScope);
  }
}

void HeaderPrinter::printRegisters(const Sequence &sequence) {
  std::bitset<kRegisterCount> named;
  Trace trace(program, sequence);
  for (const Instruction &instruction : trace.instructions())
    for (Argument argument : formOf(instruction).arguments)
      if (namesRegister(formOf(instruction), argument.field))
        named.set(argumentBits(program.chip, instruction, argument));
  for (const RegisterUse &use : program.registers)
    if (named[use.number])
      line(formatText("constexpr std::uint32_t {0} = {1};", use.name,
                      vendorRegisterName(use.number)));
  if (named.any())
    text += "\n";
}

void HeaderPrinter::printChipGuard() {
  text += formatText(
      "#ifdef ARCH_{0}\n#error \"{1} was generated for {2}\"\n#endif\n\n",
      program.chip == Chip::Wormhole ? "BLACKHOLE" : "WORMHOLE", symbols.header,
      chipName(program.chip));
}

void HeaderPrinter::printInit() {
  line("template <bool APPROXIMATION_MODE = false>");
  open("inline void " + symbols.init + "()");
  printRegisters(program.init);
  printSequence(program.init, UniformText::kCallScope);
  close("}\n");
}

void HeaderPrinter::printStruct() {
  line("// What follows from the scalars alone. The RISC-V core is slow at "
       "floats, so a loop");
  line("// over tiles should make one of these first, and call " +
       symbols.prepared + ".");
  open("struct " + symbols.scalars);
  for (const Parameter &member : members())
    line("std::uint32_t " + member.name + ";");
  for (const std::string &definition :
       uniforms.definitions(program.call, UniformText::kStructScope))
    line("std::uint32_t " + definition + ";");
  close("};\n");
}

void HeaderPrinter::openCalculate(const std::string &name,
                                  llvm::StringRef first,
                                  llvm::ArrayRef<Parameter> others) {
  line(formatText(
      "template <bool APPROXIMATION_MODE = false, int ITERATIONS = {0}>",
      servesFaces(program) ? kFaceVectors : kTileVectors));
  open(formatText("inline void {0}({1})", name, declare(first, others)));
}

void HeaderPrinter::printCallBody() {
  const DstLayout &layout = program.layout;
  line(formatText("lanewise::require_dst<{0}, {1}>();",
                  layout.mode == DstMode::FP32,
                  layout.dataTiles + layout.spillTiles));
  if (program.vectorsPerTrip == 0) {
    line(formatText("static_assert(ITERATIONS == {0}, \"one call covers whole "
                    "tiles\");",
                    kTileVectors));
  } else {
    line(formatText("static_assert(ITERATIONS > 0 && ITERATIONS % {0} == 0, "
                    "\"vectors go {0} at a time\");",
                    program.vectorsPerTrip));
    line(formatText(
        "constexpr std::uint32_t kTrips = ITERATIONS / {0}{1};",
        program.vectorsPerTrip,
        program.peeledTrips ? formatText(" - {0}", program.peeledTrips) : ""));
  }
  printRegisters(program.call);
  printSequence(program.call, UniformText::kCallScope);
  close("}\n");
}

void HeaderPrinter::printCalculate() {
  if (members().empty()) {
    openCalculate(symbols.calculate, "", parameters);
    printCallBody();
    return;
  }
  printStruct();
  openCalculate(symbols.prepared, "const " + symbols.scalars + " &scalars",
                drawParameters());
  printCallBody();
  openCalculate(symbols.calculate, "", parameters);
  line(symbols.prepared + "<APPROXIMATION_MODE, ITERATIONS>(");
  line(formatText("    {0}{{{1}}{2}{3});", symbols.scalars,
                  joinNames(members()), drawParameters().empty() ? "" : ", ",
                  joinNames(drawParameters())));
  close("}\n");
}

/// As a template, it is checked against Dst only if it is called.
void HeaderPrinter::printOnThread(const std::string &head, const char *thread,
                                  llvm::ArrayRef<std::string> statements) {
  line("template <bool APPROXIMATION_MODE = false>");
  open("inline void " + head);
  text += formatText("#ifdef {0}\n", thread);
  for (const std::string &statement : statements)
    line("sfpu::" + statement + ";");
  text += "#endif\n";
  close("}\n");
}

void HeaderPrinter::printTileFunctions(const char *suffix, const char *thread) {
  printOnThread(formatText("{0}_init{1}()", symbols.tile, suffix), thread,
                {"lanewise::reset()", symbols.init + "<APPROXIMATION_MODE>()"});
  auto printCall = [&](const std::string &callee, bool takesStruct) {
    llvm::ArrayRef<Parameter> others =
        takesStruct ? drawParameters() : llvm::ArrayRef(parameters);
    std::string first = "std::uint32_t index", arguments = joinNames(others);
    if (takesStruct) {
      first += ", const sfpu::" + symbols.scalars + " &scalars";
      arguments.insert(0, others.empty() ? "scalars" : "scalars, ");
    }
    printOnThread(
        formatText("{0}{1}({2})", symbols.tile, suffix, declare(first, others)),
        thread,
        {"lanewise::enter(index)",
         formatText("{0}<APPROXIMATION_MODE, {1}>({2})", callee, kTileVectors,
                    arguments),
         "lanewise::leave()"});
  };
  printCall(symbols.calculate, /*takesStruct=*/false);
  if (!members().empty())
    printCall(symbols.prepared, /*takesStruct=*/true);
}

std::string HeaderPrinter::print() && {
  text += "\n#pragma once\n\n#include <cstdint>\n\n#include \"ckernel.h\"\n"
          "#include \"ckernel_defs.h\"\n\n";
  printChipGuard();
  text += kTileCalls;
  text += "\nnamespace ckernel::sfpu {\n\n";
  text += uniforms.helpers();
  printInit();
  printCalculate();
  text += "}  // namespace ckernel::sfpu\n\nnamespace ckernel {\n\n";
  printTileFunctions("", "TRISC_MATH");
  printTileFunctions("_pack", "TRISC_PACK");
  text += "}  // namespace ckernel\n";
  return std::move(text);
}

} // namespace

std::string printHeader(const TileProgram &program, const Signature &signature,
                        CallCost cost) {
  return explainInterface(program, signature, cost, "//") +
         HeaderPrinter(program, signature).print();
}

} // namespace lanewise::tensix
