// Interleaving vectors, keeping constants in registers and keeping inputs in
// registers all compete for the same eight. No rule of thumb gets that right,
// so every combination is scheduled and allocated, and its cycles are counted.

#include "targets/tensix/codegen/Generate.h"

#include "support/Text.h"
#include "targets/tensix/codegen/Pipeline.h"
#include "targets/tensix/codegen/Schedule.h"

#include <map>

namespace lanewise::tensix {

/// These two keep a compile short.
constexpr int kMaxTasksToPipeline = 500;
constexpr int kUsualOverhead = 6;

/// Only short bodies gain from more copies: long ones have gaps to spare.
static llvm::SmallVector<int> copiesToTry(const Body &body) {
  size_t size = llvm::count_if(
      body.graph, [](const Node &node) { return node.computation != nullptr; });
  if (body.tiling.byRows || size > 80)
    return {1};
  if (size > 8)
    return {1, 2};
  return {1, 2, 4};
}

/// A spill takes tiles from the caller, so it is worth more than any cycles.
static auto costOf(const Body &body, const Plan &plan) {
  return std::pair(plan.trip.spillTiles, plan.trip.cyclesOfCall(tripsPerCall(
                                             body.tiling, plan.copies)));
}

static void tryHomes(const Body &body, const Graph &step, int copies,
                     std::optional<Plan> &best, int margin = 0) {
  auto graph = std::make_shared<const Graph>(unroll(step, copies));
  for (Homes &homes : proposeHomes(*graph)) {
    std::vector<NodeId> order = schedule(*graph, homes, margin);
    std::optional<Trip> trip = allocate(body, *graph, copies, homes, order);
    if (!trip)
      return;
    bool spills = trip->spillTiles > 0;
    Plan plan{graph, copies, std::move(homes), std::move(order),
              std::move(*trip)};
    if (!best || costOf(body, plan) < costOf(body, *best))
      best = std::move(plan);
    // Later choices leave fewer registers still.
    if (spills)
      return;
  }
}

/// The shortest loops are tried first, until none could do better.
static void tryPipelines(const Body &body, llvm::ArrayRef<const Graph *> steps,
                         Plan &best) {
  // Of equally short ones, that with the most registers to work in comes first.
  std::multimap<std::pair<int, int>, std::pair<Candidate, Plan>> candidates;
  for (const Graph *step : steps) {
    auto graph = std::make_shared<const Graph>(unroll(*step, 1));
    for (const Homes &homes : proposeHomes(*graph)) {
      // With no register to spare, the scheduler keeps few values live.
      std::vector<NodeId> order =
          schedule(*graph, homes, kGeneralRegisterCount);
      std::optional<Trip> plain = allocate(body, *graph, 1, homes, order);
      if (!plain || plain->spillTiles > 0)
        break;
      for (Candidate &candidate : listCandidates(plain->stream, homes))
        candidates.insert(
            {{candidate.leastCycles, -int(candidate.working.count())},
             {candidate, Plan{graph, 1, homes, order, *plain}}});
    }
  }
  int tasksLeft = kMaxTasksToPipeline;
  for (auto &[candidate, plan] : llvm::make_second_range(candidates)) {
    tasksLeft -= std::ssize(candidate.chain.tasks);
    // Filling and draining the loop take a few cycles.
    if (tripsPerCall(body.tiling, 1) * candidate.leastCycles + kUsualOverhead >=
            costOf(body, best).second ||
        tasksLeft < 0)
      break;
    if (std::optional<Trip> trip = pipeline(body, candidate)) {
      plan.trip = std::move(*trip);
      if (costOf(body, plan) < costOf(body, best))
        best = std::move(plan);
    }
  }
}

Result<Plan> choosePlan(const Body &body) {
  Graph reloading = withReloads(body.graph);
  llvm::SmallVector<const Graph *> steps = {&body.graph};
  if (reloading.size() > body.graph.size())
    steps.push_back(&reloading);

  std::optional<Plan> best;
  for (int copies : copiesToTry(body))
    for (const Graph *step : steps)
      tryHomes(body, *step, copies, best);
  if (!best)
    return internalError("an instruction needs more than eight registers");

  // The scheduler does not foresee every copy and scratch register.
  for (int margin = 1; margin <= 2 && best->trip.spillTiles > 0; ++margin)
    tryHomes(body, *steps.back(), 1, best, margin);

  if (canPipeline(body))
    tryPipelines(body, steps, *best);

  const DstLayout &layout = body.tiling.layout;
  int room = dstTileCount(layout.mode) - layout.dataTiles;
  if (best->trip.spillTiles > room)
    return unsupported(
        formatText("too many values are live at once: they need {0} tiles of "
                   "Dst, and the kernel's tensors leave {1}",
                   best->trip.spillTiles, room));
  return std::move(*best);
}

} // namespace lanewise::tensix
