#include "targets/tensix/codegen/Assemble.h"

#include "support/Text.h"
#include "targets/tensix/codegen/Names.h"
#include "targets/tensix/codegen/Replay.h"
#include "targets/tensix/isa/InstructionTable.h"

namespace lanewise::tensix {

constexpr int kSteppingSlot = 6;
constexpr int kStillSlot = 7;

constexpr int kFaceRows = kTileSide / 2;

int tripsPerCall(const Tiling &tiling, int copies) {
  return tiling.byRows ? kTileSide / kVectorRows
                       : kTileAddresses / (copies * tiling.stride());
}

Sequence loopOverTile(const Tiling &tiling, int copies, Sequence trip) {
  if (!tiling.byRows)
    return {Loop{tripsPerCall(tiling, copies), std::move(trip)}};
  // INCRWC adds at most 15.
  Step halfSkip{stepCounter(kFaceRows / 2), {}, "skip the face on the right"};
  return {Loop{
      2, {Loop{kFaceRows / kVectorRows, std::move(trip)}, halfSkip, halfSkip}}};
}

static void programSlot(Chip chip, int slot, int stride, Sequence &init) {
  auto clear = [&](int reg, const char *comment) {
    init.push_back(Step{{.opcode = Opcode::SETC16, .index = reg}, {}, comment});
  };
  init.push_back(Step{programAddressSlot(chip, slot, {.increment = stride}),
                      {},
                      formatText("address slot {0} {1} the Dst counter", slot,
                                 stride ? "steps" : "leaves")});
  clear(addressSlotSourceRegister(chip, slot),
        "  and leaves the source counters");
  clear(addressSlotBiasRegister(chip, slot), "  and the slot bias");
}

/// The last load or store gets `slot`, and the others leave the counter alone.
static std::vector<Step> withAddressModes(Chip chip, std::vector<Step> trip,
                                          int slot) {
  for (Step &step : llvm::reverse(trip)) {
    if (!formOf(step.instruction).has(kReadsDst | kWritesDst))
      continue;
    if (slot == kSteppingSlot)
      step.comment += "; step on";
    step.instruction.addrMode =
        addressModeOfSlot(chip, std::exchange(slot, kStillSlot));
  }
  return trip;
}

/// The homes that the init fills. A scalar's is filled by each call, and takes
/// LReg0 with it if it is a constant register.
static std::vector<bool> findHomesOfInit(const Plan &plan) {
  std::vector<bool> isOfInit(kRegisterCount);
  bool callNeedsFirst = false;
  for (auto [node, home] : llvm::zip(*plan.graph, plan.homes)) {
    if (home == kNoRegister || home == node.splat->builtIn)
      continue;
    isOfInit[home] = node.splat->isConstant();
    callNeedsFirst |= !isOfInit[home] && !isGeneral(home);
  }
  if (callNeedsFirst)
    isOfInit[0] = false;
  return isOfInit;
}

/// From the highest register down, so that LReg0 is free until its turn.
static Stream fillHomes(Chip chip, const Plan &plan,
                        llvm::function_ref<bool(int)> isIncluded) {
  Stream stream(chip);
  for (int reg = lreg::kLastProgrammable; reg >= 0; --reg) {
    NodeId id = llvm::find(plan.homes, reg) - plan.homes.begin();
    if (id == std::ssize(plan.homes) || !isIncluded(reg) ||
        (*plan.graph)[id].splat->builtIn == reg)
      continue;
    for (const Issued &load : fillOf(*plan.graph, id, isGeneral(reg) ? reg : 0))
      stream.append(load);
    if (!isGeneral(reg))
      stream.append(
          {{.opcode = Opcode::SFPCONFIG, .vd = reg}, {}, "keep @r", id});
  }
  return stream;
}

static std::vector<RegisterUse>
listRegisters(const Plan &plan, const std::vector<bool> &isOfInit,
              llvm::ArrayRef<const Stream *> streams) {
  std::vector<RegisterUse> registers;
  for (int reg = 0; reg < kRegisterCount; ++reg) {
    auto usesIt = [&](const Issued &issued) {
      return readsRegister(issued.instruction, reg) ||
             writesRegister(issued.instruction, reg);
    };
    if (llvm::none_of(streams, [&](const Stream *stream) {
          return llvm::any_of(stream->instructions(), usesIt);
        }))
      continue;
    auto owner = llvm::find(plan.homes, reg);
    addRegister(registers, reg,
                owner == plan.homes.end()
                    ? nullptr
                    : (*plan.graph)[owner - plan.homes.begin()].splat.get());
    registers.back().setByInit = isOfInit[reg];
  }
  return registers;
}

TileProgram assemble(const Body &body, const Plan &plan, int replaySlots) {
  const Graph &graph = *plan.graph;
  std::vector<bool> isOfInit = findHomesOfInit(plan);
  Stream constants =
      fillHomes(body.chip, plan, [&](int reg) { return bool(isOfInit[reg]); });
  Stream scalars =
      fillHomes(body.chip, plan, [&](int reg) { return !isOfInit[reg]; });
  int stride = plan.copies * body.tiling.stride();

  TileProgram program{
      .chip = body.chip,
      .layout = body.tiling.layout,
      .uniforms = body.uniforms,
      .vectorsPerTrip = body.tiling.byRows ? 0 : stride / kVectorAddresses,
      .registers = listRegisters(plan, isOfInit,
                                 {&constants, &scalars, &plan.trip.stream}),
      .addressSlots = {kSteppingSlot, kStillSlot},
      .drawsFromPrng = drawsFromPrng(graph),
      .advancesPrng = llvm::any_of(graph, [](const Node &node) {
        return node.computation && node.computation->advancesPrng;
      })};
  program.layout.spillTiles = plan.problem.spillTiles;

  program.init.push_back(Step{{.opcode = Opcode::SFPCONFIG,
                               .vd = lreg::kMinusOne,
                               .mod = mod::kImmediate},
                              {},
                              "-1.0, which other ops may have changed"});
  llvm::append_range(program.init, withComments(constants, graph));
  programSlot(body.chip, kSteppingSlot, stride, program.init);
  programSlot(body.chip, kStillSlot, 0, program.init);
  auto stepsOf = [&](const Stream &stream, int lastSlot) {
    return withAddressModes(body.chip, withComments(stream, graph), lastSlot);
  };
  Replayed replayed =
      replay(stepsOf(plan.trip.stream, kSteppingSlot), replaySlots);
  program.replaySlots = replayed.slots;
  llvm::append_range(program.init, replayed.recording);
  llvm::append_range(program.call, withComments(scalars, graph));
  Sequence loop =
      loopOverTile(body.tiling, plan.copies, std::move(replayed.trip));
  if (plan.trip.prologue) {
    program.peeledTrips = 1;
    --std::get<Loop>(loop.front()).trips;
    llvm::append_range(program.call, stepsOf(*plan.trip.prologue, kStillSlot));
    llvm::append_range(loop, stepsOf(*plan.trip.epilogue, kSteppingSlot));
  }
  llvm::append_range(program.call, loop);
  return program;
}

} // namespace lanewise::tensix
