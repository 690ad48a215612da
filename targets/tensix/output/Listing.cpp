#include "targets/tensix/output/Listing.h"

#include "support/Text.h"
#include "targets/tensix/Trace.h"
#include "targets/tensix/isa/Encoding.h"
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

} // namespace

std::string printListing(const TileProgram &program, const Signature &signature,
                         CallCost cost) {
  std::string comment = explainInterface(program, signature, cost, ";");
  UniformText uniforms(program, parametersOf(program, signature), "");
  auto list = [&](const Sequence &sequence) {
    return listSequence(program.chip, sequence, uniforms,
                        UniformText::kStructScope);
  };
  return comment + "\ninit:\n" + list(program.init) + "\ncall:\n" +
         list(program.call);
}

Result<std::string> printWords(llvm::ArrayRef<Routine> routines,
                               const ScalarValues &scalars) {
  Json stages = Json::array();
  for (const auto &[program, signature, cost] : routines) {
    LW_ASSIGN(Json init, listWords(program, program.init, scalars));
    LW_ASSIGN(Json call, listWords(program, program.call, scalars));
    stages.push_back({{"init", init}, {"call", call}});
  }
  return printJson(routines.front().isStage() ? Json{{"stages", stages}}
                                              : stages.front());
}

} // namespace lanewise::tensix
