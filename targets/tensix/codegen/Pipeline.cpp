// A trip weaves the tail of one vector into the head of the next, so that each
// fills the other's waits. Unlike unrolling, that holds each instruction once,
// and leaves most registers to constants.

#include "targets/tensix/codegen/Pipeline.h"

#include "targets/tensix/codegen/Assemble.h"
#include "targets/tensix/codegen/ModuloSchedule.h"
#include "targets/tensix/isa/InstructionTable.h"
#include "llvm/ADT/Sequence.h"

namespace lanewise::tensix {

bool canPipeline(const Body &body) {
  return !body.tiling.byRows && !drawsFromPrng(body.graph) &&
         fixedRegisters(body.graph).none();
}

std::vector<Candidate> listCandidates(const Stream &step, const Homes &homes) {
  RegisterSet working = RegisterSet().set();
  for (int home : llvm::make_filter_range(homes, isGeneral))
    working.reset(home);
  Chain chain = findWebs(step, working);
  std::vector<Candidate> candidates;
  // No web may outlive a trip, so a long one keeps the halves apart.
  auto isLong = [&](const Web &web) {
    return 5 * (web.last - web.first) > 3 * std::ssize(chain.tasks);
  };
  while (std::ssize(chain.tasks) <= kMaxTasks) {
    int cycles = 0;
    for (const Task &task : chain.tasks)
      cycles += task.size() +
                (formOf(task.back().instruction).timing > Timing::MultiplyAdd);
    candidates.push_back({chain, working, cycles});
    if (candidates.size() > 2 || llvm::none_of(chain.webs, isLong))
      break;
    chain = splitLongestWeb(std::move(chain));
  }
  return candidates;
}

std::optional<Trip> pipeline(const Body &body, const Candidate &candidate) {
  const Chain &chain = candidate.chain;
  std::vector<int> registers;
  for (int reg : llvm::seq(kGeneralRegisterCount))
    if (candidate.working[reg])
      registers.push_back(reg);
  std::optional<ModuloSchedule> found =
      findModuloSchedule(chain, registers.size());
  if (!found)
    return std::nullopt;

  auto append = [&](Stream &stream, int task, int ahead) {
    for (Issued issued : chain.tasks[task]) {
      forEachRegister(issued.instruction, [&](int &reg, bool, bool) {
        if (reg >= kRegisterCount)
          reg = registers[found->colours[reg - kRegisterCount]];
      });
      if (formOf(issued.instruction).has(kReadsDst | kWritesDst))
        issued.instruction.imm += ahead;
      stream.append(issued);
    }
  };
  Stream loop(body.chip), prologue(body.chip), epilogue(body.chip);
  for (int task : found->order) {
    bool isTail = found->isTail[task];
    append(loop, task, isTail ? 0 : body.tiling.stride());
    append(isTail ? epilogue : prologue, task, 0);
  }
  prologue.leadInto(loop);
  loop.leadInto(loop);
  // With a single vector, the epilogue follows the prologue.
  epilogue.follow({&prologue, &loop});
  return Trip{std::move(loop), 0, std::move(prologue), std::move(epilogue)};
}

} // namespace lanewise::tensix
