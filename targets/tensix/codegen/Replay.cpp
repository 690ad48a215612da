#include "targets/tensix/codegen/Replay.h"

#include "support/Text.h"

namespace lanewise::tensix {

/// A recorded word is frozen, so a run-time immediate ends a run.
static std::vector<llvm::ArrayRef<Step>> findRuns(llvm::ArrayRef<Step> trip) {
  auto isFrozen = [](const Step &step) { return !step.immediate; };
  std::vector<llvm::ArrayRef<Step>> runs;
  while (!(trip = trip.drop_until(isFrozen)).empty()) {
    runs.push_back(trip.take_while(isFrozen));
    trip = trip.drop_front(runs.back().size());
  }
  return runs;
}

/// Each run costs one word to play, so the longest are best.
static std::vector<llvm::ArrayRef<Step>> chooseRuns(llvm::ArrayRef<Step> trip,
                                                    size_t slotsLeft) {
  std::vector<llvm::ArrayRef<Step>> runs = findRuns(trip);
  llvm::sort(runs, [](auto a, auto b) {
    return std::pair(b.size(), a.begin()) < std::pair(a.size(), b.begin());
  });
  for (llvm::ArrayRef<Step> &run : runs) {
    run = run.take_front(slotsLeft);
    slotsLeft -= run.size();
  }
  llvm::erase_if(runs, [](auto run) { return run.size() < 2; });
  llvm::sort(runs, [](auto a, auto b) { return a.begin() < b.begin(); });
  return runs;
}

Replayed replay(llvm::ArrayRef<Step> trip, int slotCount) {
  Replayed result;
  const Step *next = trip.begin();
  for (llvm::ArrayRef<Step> run : chooseRuns(trip, slotCount)) {
    int first = result.slots, length = run.size();
    std::string slots = formatText("slots {0}-{1}", first, first + length - 1);
    result.recording.push_back(Step{recordReplay(first, length, false),
                                    {},
                                    "record what follows in " + slots});
    llvm::append_range(result.recording, run);
    result.trip.insert(result.trip.end(), next, run.begin());
    result.trip.push_back(Step{playReplay(first, length),
                               {},
                               "play " + slots + ", which the init recorded"});
    result.slots += length;
    next = run.end();
  }
  result.trip.insert(result.trip.end(), next, trip.end());
  return result;
}

} // namespace lanewise::tensix
