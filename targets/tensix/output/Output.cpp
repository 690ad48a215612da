// A tile program's formats: the header, the listing and the words.

#include "targets/tensix/output/Output.h"

#include "support/Text.h"
#include "targets/tensix/isa/Encoding.h"
#include "targets/tensix/output/Header.h"
#include "targets/tensix/output/Trace.h"
#include "targets/tensix/output/UniformText.h"

namespace lanewise::tensix {
namespace {

/// A run-time immediate shows as dots in the word, and as its expression.
std::string listStep(Chip chip, const Step &step, const UniformText &uniforms) {
  std::string word = formatWord(*encode(chip, step.instruction));
  std::string code = disassemble(step.instruction);
  if (step.immediate) {
    word.replace(4, 4, "....");
    code.replace(code.rfind('=') + 1, std::string::npos,
                 "(" + uniforms.immediate(*step.immediate) + ")");
  }
  if (step.comment.empty())
    return word + "  " + code;
  return formatText("{0}  {1,-50} ; {2}", word, code, step.comment);
}

std::string listSequence(Chip chip, const Sequence &sequence,
                         const UniformText &uniforms, unsigned scope) {
  std::string indent(size_t{2} * std::max(scope, 1U), ' ');
  std::string text;
  for (const std::string &definition : uniforms.definitions(sequence, scope))
    text += formatText("{0}let {1}\n", indent, definition);
  if (scope == UniformText::kStructScope)
    return text + listSequence(chip, sequence, uniforms, scope + 1);
  for (const auto &item : sequence) {
    if (const auto *step = std::get_if<Step>(&item)) {
      text += indent + listStep(chip, *step, uniforms) + "\n";
      continue;
    }
    const auto &loop = std::get<Loop>(item);
    text +=
        formatText("{0}repeat {1} as {2}\n{3}{0}end\n", indent, loop.trips,
                   UniformText::loopIndexName(scope - UniformText::kCallScope),
                   listSequence(chip, loop.body, uniforms, scope + 1));
  }
  return text;
}

Result<std::string> printListing(const TileProgram &program,
                                 const Signature &signature) {
  // This also runs the words, so every step below can be encoded.
  LW_ASSIGN(std::string comment, explainInterface(program, signature, ";"));
  UniformText uniforms(program, parametersOf(program, signature), "");
  auto list = [&](const Sequence &sequence) {
    return listSequence(program.chip, sequence, uniforms,
                        UniformText::kStructScope);
  };
  return comment + "\ninit:\n" + list(program.init) + "\ncall:\n" +
         list(program.call);
}

Result<Json> listWords(const TileProgram &program, const Sequence &sequence,
                       const ScalarValues &scalars) {
  Trace trace(program, sequence);
  trace.bind(scalars);
  LW_ASSIGN(llvm::ArrayRef<uint32_t> words, trace.words());
  Json list = Json::array();
  for (uint32_t word : words)
    list.push_back(formatWord(word));
  return list;
}

Result<std::string> printWords(const TileProgram &program,
                               const ScalarValues &scalars) {
  // Like the other formats, refuse words that the simulator stops at.
  LW_TRY(measureCall(program).status());
  LW_ASSIGN(Json init, listWords(program, program.init, scalars));
  LW_ASSIGN(Json call, listWords(program, program.call, scalars));
  return printJson({{"init", init}, {"call", call}});
}

class TileProgramOutput : public Program {
public:
  TileProgramOutput(TileProgram program, Signature signature)
      : program(std::move(program)), signature(std::move(signature)) {}

  Result<std::string> emit(Format format,
                           const ScalarValues &scalars) override {
    if (format == Format::Words)
      return printWords(program, scalars);
    return format == Format::Header ? printHeader(program, signature)
                                    : printListing(program, signature);
  }

  Result<Json> describe() override {
    return describeInterface(program, signature);
  }

  Result<std::unique_ptr<Executable>> load() override {
    return createTileExecutable(program, signature);
  }

private:
  TileProgram program;
  Signature signature;
};

} // namespace

std::unique_ptr<Program> createTileProgramOutput(TileProgram program,
                                                 const Signature &signature) {
  return std::make_unique<TileProgramOutput>(std::move(program), signature);
}

} // namespace lanewise::tensix
