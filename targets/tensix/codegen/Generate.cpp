// Interleaving vectors, keeping constants in registers and keeping inputs in
// registers all compete for the same eight. No rule of thumb gets that right,
// so every combination is scheduled and allocated, and its cycles are counted.

#include "targets/tensix/codegen/Generate.h"

#include "support/Text.h"
#include "targets/tensix/codegen/Pipeline.h"
#include "targets/tensix/codegen/Schedule.h"

namespace lanewise::tensix {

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

/// The most homes come first, since they leave the fewest instructions.
static void tryPipelines(const Body &body, const Graph &step, Plan &best) {
  auto graph = std::make_shared<const Graph>(unroll(step, 1));
  std::vector<Homes> choices = proposeHomes(*graph);
  for (const Homes &homes : llvm::reverse(choices)) {
    // With no register to spare, the scheduler keeps few values live.
    for (int margin : {kGeneralRegisterCount, 0}) {
      std::vector<NodeId> order = schedule(*graph, homes, margin);
      std::optional<Trip> plain = allocate(body, *graph, 1, homes, order);
      if (!plain || plain->spillTiles > 0)
        continue;
      if (std::optional<Trip> trip =
              pipeline(body, plain->stream, homes, costOf(body, best).second))
        best = {graph, 1, homes, std::move(order), std::move(*trip)};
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
    for (const Graph *step : llvm::reverse(steps))
      tryPipelines(body, *step, *best);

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
