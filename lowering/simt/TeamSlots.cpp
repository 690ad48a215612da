// Finds the team that a slot belongs to. A team runs or stops as a whole, so
// its threads can exchange values.

#include "lowering/simt/Team.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

static Team makeTeam(const Thread &thread, const Slot &slot) {
  unsigned threads = thread.schedule.teamThreads;
  return {.lane = slot.index.lane % threads,
          .threadsLog2 = thread.emit.constant(32, llvm::Log2_32(threads)),
          .mostThreads = threads,
          .span = {slot.index.block / threads, slot.index.lane / threads},
          .columns = thread.schedule.spanColumns,
          .hasRow = slot.hasRow};
}

static void emitRowTeams(Thread &thread) {
  ThreadBuilder &emit = thread.emit;
  forEachSlot(
      thread, [&] { return emit.constant(64, 1); },
      [&](const Slot &slot) {
        emitSpan(thread,
                 {.lane = slot.index.lane,
                  .threadsLog2 = slot.blockSlotsLog2,
                  .mostThreads = std::max(thread.schedule.blockThreads, 1u),
                  .span = {emit.constant(64, 0), emit.constant(32, 0)},
                  .hasRow = slot.hasRow});
      });
}

static void emitGroupTeams(Thread &thread) {
  Int spans = thread.getWidth().divideUp(thread.schedule.spanColumns);
  forEachSlot(
      thread, [&] { return spans; },
      [&](const Slot &slot) {
        Team team = makeTeam(thread, slot);
        thread.emit.when(team.span.isBelow(spans),
                         [&] { emitSpan(thread, team); });
      });
}

static void emitHeadTeams(Thread &thread, ArrayRef<HeadSet> groups) {
  const Schedule &schedule = thread.schedule;
  auto countShares = [&](const HeadSet &group) {
    return thread.countHeads(group).divideUp(schedule.headsPerThread);
  };
  // Each group of heads starts a wave.
  unsigned teamsPerWave =
      schedule.isSerial() ? 1 : waveThreads / schedule.teamThreads;
  SmallVector<Int> starts = {thread.emit.constant(32, 0)};
  for (const HeadSet &group : groups)
    starts.push_back(starts.back() +
                     countShares(group).divideUp(teamsPerWave) * teamsPerWave);

  forEachSlot(
      thread, [&] { return starts.back().resize(64); },
      [&](const Slot &slot) {
        Team team = makeTeam(thread, slot);
        for (auto [index, group] : llvm::enumerate(groups)) {
          Int share = team.span.whole().resize(32) - starts[index];
          thread.headGroup = index;
          team.columns = group.columns;
          thread.emit.when(share.isBelow(countShares(group)), [&] {
            team.heads = thread.findHeads(share, thread.countHeads(group));
            emitSpan(thread, team);
          });
        }
      });
}

void simt::emitTeams(Thread &thread) {
  if (thread.takesWholeRows())
    emitRowTeams(thread);
  else if (thread.schedule.spanColumns > 0)
    emitGroupTeams(thread);
  else
    emitHeadTeams(thread, findHeadSets(thread.signature));
}
