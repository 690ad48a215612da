// Picks each kernel's schedule: the longest vectors that fit the registers.

#include "lowering/Uniformity.h"
#include "lowering/simt/Constraints.h"
#include "lowering/simt/Dialect.h"
#include "lowering/simt/Passes.h"
#include "lowering/simt/PhasePlan.h"
#include "lowering/simt/ScheduleAttr.h"
#include "runtime/SumPlan.h"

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

static constexpr unsigned residentVectors = 4;
/// A second vector halves what a group's addresses and scale cost an element.
static constexpr unsigned groupVectors = 2;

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
static unsigned getCopyLimit(lw::KernelOp kernel, bool isSerial) {
  unsigned operations = kernel.getBody()->getOperations().size();
  // One instruction of a CPU serves 8 columns or more, and its spills are
  // cheap.
  if (isSerial)
    return 8 * llvm::bit_floor(
                   std::max(1u, operationBudget / std::max(operations, 1u)));
  return llvm::bit_floor(
      std::max(1u, std::min(registerBudget / countLiveValues(kernel),
                            operationBudget / std::max(operations, 1u))));
}

/// Enough columns to fill a vector of the narrowest tensor. They set the order
/// of a sum, so there it must not matter that a variant strides or broadcasts.
static unsigned chooseVectorColumns(const Layout &layout,
                                    const Signature &signature) {
  unsigned columns = 1;
  for (const IndexMap &map : layout.tensors) {
    unsigned bytes = signature.views[map.view].strided
                         ? map.channels.columnStep() * byteSize(map.type)
                         : accessBytes(map, 1);
    if (!map.holdsIndices &&
        (map.has(Source::Channel) || (signature.reduces && !map.isWritten())))
      columns = std::max(columns, vectorBytes / bytes);
  }
  return std::min(columns, maxVectorColumns);
}

static void useSmallBlock(Schedule &schedule, const ScheduleOptions &chip) {
  if (chip.smallBlockThreads > 0)
    schedule.blockThreads =
        std::min(schedule.blockThreads, chip.smallBlockThreads);
}

/// While a thread computes, it has no loads in flight. With a long body and one
/// load, too few are left to keep memory busy.
static bool wantsMoreVectors(lw::KernelOp kernel, const ScheduleOptions &chip) {
  Uniformity uniformity(kernel);
  unsigned operations = llvm::count_if(kernel.getOps(), [&](Operation &op) {
    return op.getNumResults() == 1 && !uniformity.isUniform(op.getResult(0));
  });
  Layout layout = layoutOf(kernel.getSignature());
  unsigned all = llvm::range_size(kernel.getOps<lw::LoadOp>());
  unsigned dense =
      llvm::count_if(kernel.getOps<lw::LoadOp>(), [&](lw::LoadOp op) {
        const IndexMap &map = layout.firstOf(op.getViewName());
        return map.has(Source::Row) && map.has(Source::Channel);
      });
  if (chip.longBodyOps == 0 || walksStrips(layout))
    return false;
  // A load that is broadcast brings no new bytes, but takes as long. And a sum
  // gives a thread more to do before its first load.
  return !layout.sums.empty() ||
         (dense == 1 && (operations >= chip.longBodyOps || all > dense));
}

/// Left alone, NVIDIA's assembler gives the code for misaligned tensors more
/// registers than the usual code needs, and then fewer threads fit. A short
/// body needs those of its loads, and `others`. Without such code it saves
/// registers instead, by putting loads off until after a reduction.
static unsigned limitRegisters(lw::KernelOp kernel, const Schedule &schedule,
                               const ScheduleOptions &chip, unsigned others) {
  constexpr unsigned shortBody = 10, leastForLoads = 24;
  bool needsLimit =
      schedule.testsAlignment || (chip.needsAlignment && schedule.exchanges());
  if (!needsLimit || countLiveValues(kernel) > shortBody)
    return 0;
  unsigned bytes = 0;
  for (lw::LoadOp load : kernel.getOps<lw::LoadOp>())
    bytes += schedule.vectorColumns * byteSize(load.getView().type);
  return std::max(bytes * schedule.vectorsPerThread / 4, leastForLoads) +
         others;
}

/// `copies` is how many vectors the registers have room for, here and below.
static void formExchangingTeams(Schedule &schedule, const Layout &layout,
                                Sharing sharing, unsigned copies) {
  unsigned columns = schedule.vectorColumns;
  unsigned resident = std::min(copies, residentVectors);
  schedule.teamThreads = std::max<int64_t>(sharing.innerGroup / columns, 1);
  bool hasHeads = hasTeamsForHeads(layout);
  if (!hasHeads && sharing.span == 0) {
    schedule.vectorsPerThread = schedule.isSerial() ? 1 : resident;
    return;
  }
  schedule.spanColumns = hasHeads ? 0 : *sharing.span;
  unsigned vectors =
      (hasHeads ? layout.heads.front().columns : *sharing.span) / columns;
  unsigned each = std::min(resident, hasHeads ? 1 : groupVectors);
  schedule.teamThreads =
      std::clamp(llvm::bit_ceil(vectors) / each, schedule.teamThreads,
                 schedule.isSerial() ? 1 : waveThreads);
  schedule.vectorsPerThread =
      std::min(resident,
               llvm::bit_ceil(llvm::divideCeil(vectors, schedule.teamThreads)));
}

static void shareOutHeads(Schedule &schedule, lw::KernelOp kernel,
                          const Layout &layout, const ScheduleOptions &chip,
                          unsigned copies) {
  auto first = llvm::find_if(layout.tensors, [](const IndexMap &map) {
    return map.has(Source::Head);
  });
  bool isLong = schedule.exchanges() ||
                llvm::any_of(layout.tensors,
                             [](auto &map) { return map.channels.whole; });
  // Adjacent pairs come in one vector a head, and halves in two.
  bool isOneVector = first->channels.parts == first->channels.columnStep();
  // A reduction keeps a head's values in registers, so with a second head only
  // half as many waves would fit.
  if (!schedule.exchanges())
    schedule.headsPerThread =
        std::min(chip.headsPerThread << (isOneVector && !isLong), copies);
  if (isLong)
    useSmallBlock(schedule, chip);
  // Whole heads have more addresses, and a reduction keeps its operand.
  if (schedule.vectorsPerThread * schedule.headsPerThread == 1)
    schedule.registerLimit = limitRegisters(
        kernel, schedule, chip, 8 * (1 + isLong + schedule.exchanges()));
}

static void shareOutColumns(Schedule &schedule, lw::KernelOp kernel,
                            const ScheduleOptions &chip, unsigned copies) {
  schedule.packsRows = chip.packsRows;
  schedule.mergesRows = schedule.hasTail && canMergeRows(kernel);
  if (draws(kernel, lw::Generator::Threefry) && schedule.vectorColumns > 1 &&
      !schedule.isSerial()) {
    // These threads wait for arithmetic, so idle ones cost nothing.
    schedule.packsRows = false;
    schedule.vectorsPerThread = 2;
    schedule.vectorSpacing = threefrySpacing / schedule.vectorColumns;
  }
  if (wantsMoreVectors(kernel, chip) &&
      copies >= 2 * schedule.vectorsPerThread) {
    schedule.vectorsPerThread *= 2;
    if (schedule.vectorsPerThread == 2) {
      schedule.vectorSpacing = schedule.packsRows ? 1 : waveThreads;
      return;
    }
    // Threefry's rounds take about as many registers as the four vectors.
    useSmallBlock(schedule, chip);
    schedule.registerLimit = limitRegisters(kernel, schedule, chip, 24);
  }
}

/// The registers that one vector holds from its loads to its stores.
static unsigned countHeldRegisters(lw::KernelOp kernel, const Layout &layout,
                                   const Schedule &schedule) {
  unsigned columns = schedule.vectorColumns;
  auto stores = llvm::to_vector_of<Operation *>(kernel.getOps<lw::StoreOp>());
  auto countFor = [&](ArrayRef<Operation *> ops) {
    unsigned bytes = 0;
    for (Operation *op : ops)
      if (auto load = dyn_cast<lw::LoadOp>(op);
          load && layout.firstOf(load.getViewName()).has(Source::Channel))
        bytes += columns * byteSize(load.getView().type);
    return bytes / 4;
  };
  // A value that is kept may take the place of the loads that it comes from.
  PhasePlan plan(kernel, schedule.spanColumns);
  auto isKept = [&](Operation *op) { return plan.kept.contains(op); };
  unsigned held = std::max<unsigned>(countFor(postOrder(stores)),
                                     countFor(plan.findNeeded(stores, isKept)) +
                                         plan.kept.size() * columns);
  for (lw::StoreOp store : kernel.getOps<lw::StoreOp>())
    if (const IndexMap &map = layout.firstOf(store.getViewName());
        layout.isSum(map) && map.has(Source::Channel))
      held += columns;
  return held;
}

/// A team that takes a whole row, or walks down a strip, lives long. So its
/// registers are fixed, to know how many such teams a chip holds at once.
static void fitToChip(Schedule &schedule, lw::KernelOp kernel,
                      const Layout &layout, const ScheduleOptions &chip,
                      bool takesWholeRows) {
  // With each of these, one more wave fits a quarter of 65,536 registers.
  static constexpr unsigned choices[] = {64, 80, 96, 128, 168};
  // A few values in the cache cost less than fewer waves, or a second read.
  constexpr unsigned mostSpilled = 8;
  unsigned held = countHeldRegisters(kernel, layout, schedule);
  // Addresses and one vector's steps take these, and a strip's loop more.
  unsigned others = layout.sums.empty() ? 16 : 40;
  // Only a row with sums gains more from staying whole than from more waves.
  unsigned most = choices[takesWholeRows && !layout.sums.empty() ? 4 : 3];
  if (takesWholeRows) {
    unsigned &vectors = schedule.vectorsPerThread = residentVectors;
    // A row that is known to be narrow leaves the other registers to more
    // waves.
    if (std::optional<uint64_t> width = measureWidestRow(layout).constant())
      vectors = std::min<uint64_t>(
          vectors, llvm::bit_ceil(llvm::divideCeil(
                       *width, schedule.vectorColumns *
                                   countLeastRowThreads(schedule))));
    unsigned operations = kernel.getBody()->getOperations().size();
    while (vectors > 1 &&
           (vectors * held + others > most + mostSpilled ||
            vectors * schedule.vectorColumns * operations > operationBudget))
      vectors /= 2;
  }
  unsigned needed = held * schedule.vectorsPerThread * schedule.headsPerThread +
                    std::max(others, 2 * countLiveValues(kernel));
  if (needed > choices[3])
    needed = std::max(needed - mostSpilled, choices[3]);
  unsigned registers = *llvm::lower_bound(choices, std::min(needed, most));
  schedule.registerLimit = registers;
  schedule.residentThreads =
      llvm::alignDown(chip.registerFile / registers, 4 * waveThreads);
  schedule.multiprocessors = chip.multiprocessors;
  schedule.prefetches = chip.canPrefetch;
  if (!takesWholeRows)
    return;
  // Narrow results take more threads to fill a cache line.
  for (const IndexMap &map : layout.tensors)
    if (map.isWritten() && map.has(Source::Channel) && byteSize(map.type) == 1)
      schedule.teamThreads =
          std::max(schedule.teamThreads,
                   std::min(cacheLineBytes / schedule.vectorColumns *
                                packingOf(map.type),
                            waveThreads));
  // A large block keeps more of a row for the pass that stores. Without such a
  // pass two smaller ones are better, as one can load while the other reduces.
  bool storesColumns = llvm::any_of(layout.tensors, [](const IndexMap &map) {
    return map.isWritten() && map.has(Source::Channel);
  });
  schedule.blockThreads = registers > choices[3]                     ? 384
                          : storesColumns && registers == choices[0] ? 1024
                                                                     : 512;
}

static Schedule chooseSchedule(lw::KernelOp kernel, Sharing sharing,
                               const ScheduleOptions &chip) {
  Signature signature = kernel.getSignature();
  Layout layout = layoutOf(signature);
  bool isSerial = chip.blockThreads == 0;
  unsigned copies = getCopyLimit(kernel, isSerial);
  // Threefry's calls serve two vectors, which must both fit.
  bool takesPairs =
      !isSerial && !sharing.span && draws(kernel, lw::Generator::Threefry);
  unsigned columns = std::min(isSerial ? serialVectorColumns
                                       : chooseVectorColumns(layout, signature),
                              std::max(copies >> takesPairs, 1u));
  columns =
      std::gcd(columns, findColumnGrain(layout, signature.options.aligned));
  columns =
      std::gcd(columns, std::gcd(sharing.span.value_or(0), sharing.innerGroup));
  columns =
      std::max<int64_t>({columns, findPacking(layout),
                         sharing.innerGroup / (isSerial ? 1 : waveThreads)});
  copies = std::max(copies / columns, 1u);

  Schedule schedule = {.blockThreads = chip.blockThreads,
                       .vectorColumns = columns,
                       .hasTail = needsTail(signature.options, columns),
                       .testsAlignment = chip.needsAlignment && !isSerial &&
                                         !signature.options.aligned &&
                                         columns > 1,
                       .hasOnePath = !chip.needsAlignment,
                       .streams = chip.streams};
  if (sharing.span)
    formExchangingTeams(schedule, layout, sharing, copies);
  if (hasTeamsForHeads(layout))
    shareOutHeads(schedule, kernel, layout, chip, copies);
  else if (!sharing.span)
    shareOutColumns(schedule, kernel, chip, copies);
  bool takesWholeRows = sharing.span == 0 && !hasTeamsForHeads(layout);
  schedule.spreadsBlocks = chip.spreadsBlocks && !takesWholeRows;
  schedule.preloadsArguments = chip.preloadsArguments;
  if (!isSerial && (takesWholeRows || walksStrips(layout)))
    fitToChip(schedule, kernel, layout, chip, takesWholeRows);
  // A row that fits the registers takes far less code than one that does not.
  schedule.hasOnePath &= isSerial || !takesWholeRows;
  return schedule;
}

namespace {
struct ChooseSchedule : simt::impl::ChooseSchedulePassBase<ChooseSchedule> {
  using Base::Base;

  void runOnOperation() override {
    ScheduleOptions chip = {blockThreads, headsPerThread,    needsAlignment,
                            longBodyOps,  smallBlockThreads, multiprocessors,
                            registerFile, canPrefetch,       packsRows,
                            streams,      spreadsBlocks,     preloadsArguments};
    if (!isBlockSize(chip.blockThreads) ||
        !isBlockSize(chip.smallBlockThreads) ||
        !llvm::has_single_bit(chip.headsPerThread)) {
      getOperation().emitError(
          "block-threads is 0 or a power of two from 32 to "
          "1024, and heads-per-thread is a power of two");
      return signalPassFailure();
    }
    for (lw::KernelOp kernel : getOperation().getOps<lw::KernelOp>()) {
      if (getSchedule(kernel))
        continue;
      FailureOr<Sharing> sharing = findSharing(kernel);
      if (failed(sharing))
        return signalPassFailure();
      Schedule schedule = chooseSchedule(kernel, *sharing, chip);
      if (failed(verifyFit(schedule, kernel)))
        return signalPassFailure();
      setSchedule(kernel, schedule);
    }
  }
};
} // namespace
