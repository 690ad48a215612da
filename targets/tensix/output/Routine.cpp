#include "targets/tensix/output/Routine.h"

#include "support/Text.h"
#include "targets/tensix/dialect/Dialect.h"
#include "targets/tensix/output/Interface.h"

namespace lanewise::tensix {

static llvm::StringRef nameOf(StageKind kind) {
  return sfpu::stringifyStage(sfpu::Stage(kind));
}

Routine makeRoutine(const TileProgram &program, Signature signature,
                    size_t number, CallCost cost) {
  if (StageKind kind = program.layout.stage; kind != StageKind::Whole) {
    signature.name += formatText("_{0}_{1}", number, nameOf(kind));
    auto end = signature.scalars.end() - std::ssize(drawScalars(signature));
    signature.scalars.insert(
        end, {{std::string(kWidthScalar), ElementType::I32},
              {std::string(kFirstColumnScalar), ElementType::I32}});
  }
  return {program, std::move(signature), cost};
}

Json describeRoutines(llvm::ArrayRef<Routine> routines) {
  Json stages = Json::array();
  int64_t cycles = 0, words = 0;
  for (const auto &[program, signature, cost] : routines) {
    Json stage = describeInterface(program, signature, cost);
    if (program.layout.stage == StageKind::Whole)
      return stage;
    stage["stage"] = nameOf(program.layout.stage).str();
    if (program.layout.stage == StageKind::Sweep) {
      cycles += stage["cost"]["cycles_per_tile"].get<int64_t>();
      words += stage["cost"]["words_per_tile"].get<int64_t>();
    }
    stages.push_back(std::move(stage));
  }
  return {{"stages", stages},
          {"cost",
           {{"source", "modelled"},
            {"cycles_per_tile", cycles},
            {"words_per_tile", words}}}};
}

} // namespace lanewise::tensix
