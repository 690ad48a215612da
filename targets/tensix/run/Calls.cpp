#include "targets/tensix/run/Calls.h"

#include "lowering/sfpu/Arithmetic.h"

namespace lanewise::tensix {

static Result<RunCost> runGenerated(Simulator &simulator, Trace &trace) {
  LW_ASSIGN(llvm::ArrayRef<uint32_t> words, trace.words());
  const State &state = simulator.state();
  Result<RunCost> cost = simulator.run(words);
  if (!cost.ok())
    return internalError(cost.status().message());
  if (cost->earlyReloads > 0)
    return internalError("the kernel loads Dst too soon after storing there");
  if (state.flags != Flags() || !state.flagStack.empty())
    return internalError("the kernel does not restore the lane flags");
  Lanes minusOne;
  minusOne.fill(kSignBit | kOne);
  if (state.savedCounter != 0 || state.lreg[lreg::kMinusOne] != minusOne)
    return internalError("the kernel changes LReg11 or the saved Dst counter");
  return cost;
}

Result<Simulator> runInit(const TileProgram &program) {
  Simulator simulator(program.chip, program.layout.mode);
  // A kernel follows other ops, so must not rely on the state after boot.
  constexpr uint32_t kLeftover = 0x5eedf00d;
  State &state = simulator.state();
  for (int reg = 0; reg <= lreg::kLastProgrammable; ++reg)
    if (reg < kGeneralRegisterCount || reg >= lreg::kMinusOne)
      state.lreg[reg].fill(kLeftover);
  for (int slot = 0; slot < kAddressSlotCount; ++slot)
    state.addressSlots[slot].increment = kTileAddresses;
  Trace init(program, program.init);
  LW_TRY(runGenerated(simulator, init).status());
  return simulator;
}

Result<RunCost> runCall(Simulator &simulator, Trace &call) {
  simulator.enterWrapper();
  return runGenerated(simulator, call);
}

Result<CallCost> measureCall(const TileProgram &program) {
  LW_ASSIGN(Simulator simulator, runInit(program));
  Trace call(program, program.call);
  LW_ASSIGN(RunCost cost, runCall(simulator, call));
  return CallCost{cost.cycles, cost.words};
}

} // namespace lanewise::tensix
