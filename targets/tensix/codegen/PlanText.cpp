#include "targets/tensix/codegen/PlanText.h"

#include "support/Text.h"
#include "targets/tensix/codegen/Names.h"
#include "targets/tensix/isa/Encoding.h"

namespace lanewise::tensix {

/// What a node computes, as the comments of its first variant say it.
static std::string listNode(const Graph &graph, NodeId id) {
  std::string text;
  for (const Step &step : graph[id].computation->variants.front().code)
    text += fillComment(step.comment, graph, id) + "\n";
  return text;
}

static std::string listGraph(const Plan &plan) {
  std::string text = formatText("; steps in a trip: {0}\n", plan.copies);
  for (auto [id, node] : llvm::enumerate(*plan.graph))
    if (node.computation)
      text += listNode(*plan.graph, id);
  return text;
}

static std::string listHomes(const Plan &plan) {
  std::string text;
  for (auto [node, home] : llvm::zip(*plan.graph, plan.homes))
    if (node.splat)
      text += formatText("{0,-14} {1}\n", node.splat->text,
                         home == kNoRegister
                             ? "an immediate, or loaded where it is used"
                             : formatText("stays in LReg{0}", home));
  return text;
}

static std::string listSchedule(const Plan &plan) {
  std::string text;
  for (int task : orderOf(plan.solution.times)) {
    bool isTail = plan.solution.times[task] >= std::ssize(plan.problem.tasks);
    for (const Issued &issued : plan.problem.tasks[task].code)
      text += fillComment(issued.comment, *plan.graph, issued.node) +
              (isTail ? " (the vector before)\n" : "\n");
  }
  return text;
}

static std::string listAllocation(const Plan &plan) {
  std::string text =
      formatText("; cycles in a trip: {0}; tiles for spills: {1}\n",
                 plan.trip.stream.cycles(), plan.problem.spillTiles);
  if (plan.trip.prologue)
    text += "; pipelined: it ends one vector, and starts the next\n";
  for (const Step &step : withComments(plan.trip.stream, *plan.graph))
    text += formatText("{0,-50} ; {1}\n", disassemble(step.instruction),
                       step.comment);
  return text;
}

std::vector<Stage> describeStages(const Plan &plan) {
  return {{"unrolling", listGraph(plan)},
          {"placing constants", listHomes(plan)},
          {"scheduling", listSchedule(plan)},
          {"allocation", listAllocation(plan)}};
}

} // namespace lanewise::tensix
