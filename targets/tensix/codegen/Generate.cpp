// Interleaving vectors, keeping constants in registers and keeping inputs in
// registers all compete for the same eight. No rule of thumb gets that right,
// so every combination becomes a problem, and those that could be the fastest
// are solved.

#include "targets/tensix/codegen/Generate.h"

#include "support/Text.h"
#include "targets/tensix/codegen/Orders.h"
#include "targets/tensix/codegen/Schedule.h"
#include "targets/tensix/codegen/Tasks.h"

#include <map>

namespace lanewise::tensix {

/// Every promising problem gets a first look, and the best few get closer ones.
struct Round {
  /// The moves for each task of a problem, and for all problems together.
  int effort, moves;
  /// In a short loop each cycle counts for more, and each move costs less.
  int mostTasks = INT_MAX;
};
constexpr Round kRounds[] = {
    {20, 30000}, {500, 70000}, {900, 50000}, {1500, 130000, 40}};
/// Computing a value again is worth this much, if it saves a spill.
constexpr int kMaxNodesToRemake[] = {3, 6, 16};
/// Filling and draining a pipelined loop take a few cycles.
constexpr int kUsualOverhead = 2;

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

namespace {
/// Tiles for spills, and then cycles. A spill takes tiles from the caller, so
/// it is worth more than any cycles.
using Cost = std::pair<int, int>;

struct Candidate {
  std::shared_ptr<const Graph> graph;
  int copies = 1;
  Homes homes;
  LoopProblem problem;
  bool pipelines = false;
  /// That of a solution with no waits, and that of the best one found.
  Cost bound, cost = {INT_MAX, 0};
};

class Planner {
public:
  explicit Planner(const Body &body) : body(body) {}

  void propose(const Graph &step, int copies, int margin = 0);
  /// Solves what has been proposed since the last time.
  void solve();

  std::optional<Plan> best;

private:
  void add(Candidate candidate);
  void solveEach(Round round);

  const Body &body;
  std::vector<Candidate> candidates;
  Cost leastCost = {INT_MAX, 0};
};
} // namespace

void Planner::add(Candidate candidate) {
  const LoopProblem &problem = candidate.problem;
  // The steps must be alike, and free to run out of order.
  bool mayPipeline = candidate.copies == 1 && !body.tiling.byRows &&
                     !problem.draws && problem.spillTiles == 0 &&
                     fixedRegisters(*candidate.graph).none();
  auto addAsItIs = [&] {
    candidate.bound = {problem.spillTiles,
                       tripsPerCall(body.tiling, candidate.copies) *
                               problem.leastCycles() +
                           (candidate.pipelines ? kUsualOverhead : 0)};
    candidates.push_back(candidate);
  };
  addAsItIs();
  if (!mayPipeline || problem.tasks.size() < kMinTasksToPipeline ||
      problem.tasks.size() > kMaxTasksToPipeline)
    return;
  candidate.pipelines = true;
  addAsItIs();
  for (int splits = 0; splits < 2 && candidate.problem.splitLongWeb(); ++splits)
    addAsItIs();
}

void Planner::propose(const Graph &step, int copies, int margin) {
  auto graph = std::make_shared<const Graph>(unroll(step, copies));
  for (const Homes &homes : proposeHomes(*graph)) {
    bool fits = false;
    for (const Order &order : proposeOrders(*graph, copies, homes)) {
      if (std::optional<LoopProblem> problem =
              buildTasks(body, *graph, copies, homes, order, margin)) {
        fits |= problem->spillTiles == 0;
        add({graph, copies, homes, std::move(*problem)});
      }
    }
    // Later choices leave fewer registers still.
    if (!fits)
      return;
  }
}

void Planner::solveEach(Round round) {
  auto [effort, moves, mostTasks] = round;
  for (Candidate &candidate : candidates) {
    int size = candidate.problem.tasks.size();
    if (candidate.bound >= leastCost ||
        ((moves <= 0 || size > mostTasks) && best))
      continue;
    std::optional<LoopSolution> solution =
        schedule(candidate.problem, candidate.pipelines,
                 std::clamp(moves / size, 0, effort));
    moves -= effort * size;
    if (!solution)
      continue;
    Trip trip = buildTrip(candidate.problem, *solution, body.tiling.stride());
    Cost cost = {
        candidate.problem.spillTiles,
        trip.cyclesOfCall(tripsPerCall(body.tiling, candidate.copies))};
    candidate.cost = std::min(candidate.cost, cost);
    if (cost < leastCost) {
      leastCost = cost;
      best = {candidate.graph,   candidate.copies,     candidate.homes,
              candidate.problem, std::move(*solution), std::move(trip)};
    }
  }
}

void Planner::solve() {
  auto sortBy = [&](auto key) {
    std::multimap<decltype(key(candidates.front())), Candidate> sorted;
    for (Candidate &candidate : candidates)
      sorted.emplace(key(candidate), std::move(candidate));
    llvm::move(llvm::make_second_range(sorted), candidates.begin());
  };
  // Of equally short loops, that with the most registers comes first.
  sortBy([](const Candidate &each) {
    return std::pair(each.bound, -int(each.problem.registers.count()));
  });
  for (Round round : kRounds) {
    solveEach(round);
    sortBy([](const Candidate &each) {
      return std::pair(each.cost.first,
                       3 * int64_t{each.cost.second} + each.bound.second);
    });
  }
  candidates.clear();
}

Result<Plan> choosePlan(const Body &body) {
  Graph reloading = withReloads(body.graph, 1);
  Planner planner(body);
  for (int copies : copiesToTry(body)) {
    planner.propose(body.graph, copies);
    if (reloading.size() > body.graph.size())
      planner.propose(reloading, copies);
  }
  planner.solve();
  for (int nodes : kMaxNodesToRemake) {
    if (!planner.best || planner.best->problem.spillTiles == 0)
      break;
    planner.propose(withReloads(body.graph, nodes), 1);
    planner.solve();
  }
  // A lookup's fixed registers may leave other values no place.
  for (int margin = 1; margin <= kGeneralRegisterCount && !planner.best;
       ++margin) {
    planner.propose(reloading, 1, margin);
    planner.solve();
  }
  if (!planner.best)
    return internalError("an instruction needs more than eight registers");

  Plan &best = *planner.best;
  LW_TRY(verify(best.problem, best.solution));
  const DstLayout &layout = body.tiling.layout;
  int room = dstTileCount(layout.mode) - layout.dataTiles;
  if (best.problem.spillTiles > room)
    return unsupported(
        formatText("too many values are live at once: they need {0} tiles of "
                   "Dst, and the kernel's tensors leave {1}",
                   best.problem.spillTiles, room));
  return std::move(best);
}

} // namespace lanewise::tensix
