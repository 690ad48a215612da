#include "targets/tensix/op/RawResults.h"

#include "targets/tensix/Trace.h"
#include "targets/tensix/isa/InstructionTable.h"
#include "targets/tensix/output/Interface.h"

namespace lanewise::tensix {

static bool storesBf16(const Instruction &instruction) {
  return instruction.opcode == Opcode::SFPSTORE &&
         instruction.mod == mod::kFormatBf16;
}

std::vector<Instruction> listExecuted(const TileProgram &program) {
  std::array<Instruction, kReplaySlotCount> slots;
  std::vector<Instruction> executed;
  for (const Sequence *sequence : {&program.init, &program.call}) {
    executed.clear();
    Trace trace(program, *sequence);
    for (llvm::ArrayRef<Instruction> rest = trace.instructions();
         !rest.empty();) {
      const Instruction &next = rest.consume_front();
      if (next.opcode != Opcode::REPLAY) {
        executed.push_back(next);
      } else if (next.mod != mod::kRecord) {
        llvm::append_range(executed,
                           llvm::ArrayRef(slots).slice(next.index, next.imm));
      } else {
        llvm::copy(rest.take_front(next.imm), slots.begin() + next.index);
        rest = rest.drop_front(next.execute ? 0 : next.imm);
      }
    }
  }
  return executed;
}

static bool storesEveryCell(const TileProgram &program) {
  bool isMasked = false;
  size_t vectors = 0;
  for (const Instruction &instruction : listExecuted(program)) {
    if (formOf(instruction).has(kWritesFlags))
      isMasked = instruction.opcode != Opcode::SFPENCC;
    if (storesBf16(instruction) && isMasked)
      return false;
    vectors += storesBf16(instruction);
  }
  const DstLayout &layout = program.layout;
  return vectors > 0 &&
         vectors == kTileVectors * layout.tilesOf(layout.outputs).size();
}

static void makeStoresRaw(Sequence &sequence) {
  for (auto &item : sequence) {
    if (auto *loop = std::get_if<Loop>(&item))
      makeStoresRaw(loop->body);
    else if (Step &step = std::get<Step>(item); storesBf16(step.instruction))
      step.instruction.mod = mod::kFormatRawHigh;
  }
}

std::optional<TileProgram> withRawResults(TileProgram program) {
  if (!storesEveryCell(program))
    return std::nullopt;
  makeStoresRaw(program.init);
  makeStoresRaw(program.call);
  return program;
}

} // namespace lanewise::tensix
