#include "targets/tensix/codegen/Graph.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

namespace lanewise::tensix {

/// Computations between two uses, beyond which a second load is worth trying.
constexpr int kReloadDistance = 3;

Graph withReloads(const Graph &graph) {
  Graph result;
  std::vector<NodeId> current;
  std::vector<std::optional<int>> lastUse(graph.size());
  llvm::DenseSet<int> overwritten;
  int time = 0;
  for (Node node : graph) {
    for (NodeId &operand : node.operands) {
      const Computation *source = graph[operand].computation.get();
      if (source && source->isLoad() &&
          !overwritten.contains(*source->address) &&
          time - lastUse[operand].value_or(time) > kReloadDistance) {
        current[operand] = result.size();
        result.push_back(graph[operand]);
      }
      lastUse[operand] = time;
      operand = current[operand];
    }
    if (node.computation && node.computation->isStore())
      overwritten.insert(*node.computation->address);
    time += node.computation != nullptr;
    current.push_back(result.size());
    result.push_back(std::move(node));
  }
  return result;
}

RegisterSet fixedRegisters(const Graph &graph) {
  RegisterSet isFixed;
  for (const Node &node : graph)
    if (node.computation)
      for (const Port &port : node.computation->variants.front().ports)
        if (port.fixed != kNoRegister)
          isFixed.set(port.fixed);
  return isFixed;
}

bool drawsFromPrng(const Graph &graph) {
  return llvm::any_of(graph, [](const Node &node) {
    return node.computation && node.computation->draws;
  });
}

/// A store waits for the loads of its cells. The order in which the generator
/// advances only matters to a kernel that draws from it.
static void orderEffects(Graph &graph) {
  bool draws = drawsFromPrng(graph);
  std::optional<NodeId> lastAdvance;
  llvm::DenseMap<std::pair<int, int>, llvm::SmallVector<NodeId, 2>> loads;
  for (auto [id, node] : llvm::enumerate(graph)) {
    const Computation *computation = node.computation.get();
    if (!computation)
      continue;
    if (computation->isLoad())
      loads[{node.copy, *computation->address}].push_back(id);
    if (computation->isStore())
      node.after = loads.lookup({node.copy, *computation->address});
    if (draws && computation->advancesPrng)
      if (std::optional<NodeId> earlier = std::exchange(lastAdvance, id))
        node.after.push_back(*earlier);
  }
}

Graph unroll(const Graph &graph, int copies) {
  Graph result;
  std::vector<NodeId> current(graph.size());
  for (int copy = 0; copy < copies; ++copy) {
    for (auto [id, node] : llvm::enumerate(graph)) {
      if (node.splat && copy > 0)
        continue;
      current[id] = result.size();
      Node &added = result.emplace_back(node);
      added.copy = copy;
      for (NodeId &operand : added.operands)
        operand = current[operand];
    }
  }
  orderEffects(result);
  return result;
}

} // namespace lanewise::tensix
