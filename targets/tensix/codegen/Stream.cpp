#include "targets/tensix/codegen/Stream.h"

#include "targets/tensix/isa/Hazards.h"

namespace lanewise::tensix {

void Stream::wait(llvm::StringRef reason) {
  issued.push_back({{.opcode = Opcode::SFPNOP}, {}, reason});
  ++cycle;
}

void Stream::append(const Issued &next) {
  const Instruction &instruction = next.instruction;
  if (auto store = storeCycles.find(instruction.imm);
      instruction.opcode == Opcode::SFPLOAD && store != storeCycles.end())
    while (cycle - store->second < kStoreToLoadGap)
      wait("wait for Dst");
  if (!issued.empty()) {
    Hazard hazard = hazardBetween(chip, issued.back().instruction, instruction);
    if (hazard.kind == Hazard::NeedsGap)
      wait("wait for that result");
    cycle += hazard.kind == Hazard::Stall;
  }
  issued.push_back(next);
  ++cycle;
  if (instruction.opcode == Opcode::SFPSTORE)
    storeCycles[instruction.imm] = cycle;
}

bool Stream::needsGapBefore(const Stream &next) const {
  return hazardBetween(chip, issued.back().instruction,
                       next.issued.front().instruction)
             .kind != Hazard::None;
}

void Stream::leadInto(const Stream &next) {
  if (needsGapBefore(next))
    wait("wait for that result");
}

void Stream::follow(llvm::ArrayRef<const Stream *> others) {
  if (llvm::none_of(others, [&](const Stream *other) {
        return other->needsGapBefore(*this);
      }))
    return;
  wait("wait for the last result");
  std::rotate(issued.begin(), issued.end() - 1, issued.end());
}

Transfer fillOf(const Graph &graph, NodeId splat, int reg) {
  Transfer loads;
  for (const Step &step : graph[splat].splat->fill) {
    loads.push_back({step.instruction, step.immediate, step.comment, splat});
    loads.back().instruction.vd = reg;
  }
  return loads;
}

} // namespace lanewise::tensix
