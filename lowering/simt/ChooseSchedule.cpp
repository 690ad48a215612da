// Picks each kernel's schedule: the longest vectors that fit the registers.

#include "lowering/Uniformity.h"
#include "lowering/simt/Constraints.h"
#include "lowering/simt/Dialect.h"
#include "lowering/simt/Passes.h"
#include "lowering/simt/ScheduleAttr.h"

#include <numeric>

namespace lanewise::simt {
#define GEN_PASS_DEF_CHOOSESCHEDULEPASS
#include "lowering/simt/Passes.h.inc"
} // namespace lanewise::simt

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

/// Every chip has 255 registers or more for a thread; addresses take some.
static constexpr unsigned registerBudget = 160;
/// LLVM's time grows faster than the length of a block.
static constexpr unsigned operationBudget = 4096;

/// The most values that one column needs at once. Loads all come first.
static unsigned countLiveValues(lw::KernelOp kernel) {
  Uniformity uniformity(kernel);
  DenseSet<Value> live;
  unsigned most = 1;
  for (Operation &op : llvm::reverse(*kernel.getBody())) {
    if (op.getNumResults() == 1 && !isa<lw::LoadOp>(op))
      live.erase(op.getResult(0));
    for (Value operand : op.getOperands())
      if (!uniformity.isUniform(operand))
        live.insert(operand);
    most = std::max<unsigned>(most, live.size());
  }
  return most;
}

/// The most copies of the body that a thread should hold.
static unsigned getCopyLimit(lw::KernelOp kernel) {
  unsigned operations = kernel.getBody()->getOperations().size();
  return llvm::bit_floor(
      std::max(1u, std::min(registerBudget / countLiveValues(kernel),
                            operationBudget / std::max(operations, 1u))));
}

/// Enough columns to fill a vector of the narrowest view.
static unsigned chooseVectorColumns(const Signature &signature) {
  unsigned columns = 1;
  for (const View &view : signature.views)
    if (AddressMap map = addressMapOf(view, signature);
        map.has(Coordinate::Channel))
      columns = std::max(columns,
                         vectorBytes / Schedule().accessBytes(map, view.type));
  return std::gcd(std::min(columns, maxVectorColumns),
                  findColumnGrain(signature));
}

static Schedule chooseSchedule(lw::KernelOp kernel,
                               const ScheduleOptions &chip) {
  Signature signature = kernel.getSignature();
  bool drawsThreefry = draws(kernel, lw::Generator::Threefry);
  unsigned copies = getCopyLimit(kernel);
  unsigned columns =
      std::min(chooseVectorColumns(signature),
               std::max(drawsThreefry ? copies / 2 : copies, 1u));
  copies /= columns;

  Schedule schedule = {.blockThreads = chip.blockThreads,
                       .vectorColumns = columns,
                       .hasTail = needsTail(signature.options, columns),
                       .testsAlignment =
                           chip.needsAlignment && chip.blockThreads != 0 &&
                           !signature.options.aligned && columns > 1};
  for (const View &view : signature.views) {
    AddressMap map = addressMapOf(view, signature);
    if (!map.has(Coordinate::Head))
      continue;
    // Adjacent pairs come in one vector a head, and halves in two.
    bool isOneVector = map.channels.parts == map.channels.columnStep();
    schedule.headsPerThread =
        std::min(chip.headsPerThread << isOneVector, copies);
    return schedule;
  }
  if (drawsThreefry && columns > 1) {
    schedule.vectorsPerThread = 2;
    schedule.vectorSpacing = threefrySpacing / columns;
  }
  return schedule;
}

namespace {
struct ChooseSchedule : simt::impl::ChooseSchedulePassBase<ChooseSchedule> {
  using Base::Base;

  void runOnOperation() override {
    ScheduleOptions chip = {blockThreads, headsPerThread, needsAlignment};
    if (!isBlockSize(chip.blockThreads) ||
        !llvm::has_single_bit(chip.headsPerThread)) {
      getOperation().emitError(
          "block-threads is 0 or a power of two from 32 to "
          "1024, and heads-per-thread is a power of two");
      return signalPassFailure();
    }
    for (lw::KernelOp kernel : getOperation().getOps<lw::KernelOp>())
      if (!getSchedule(kernel))
        setSchedule(kernel, chooseSchedule(kernel, chip));
  }
};
} // namespace
