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
  return result;
}

} // namespace lanewise::tensix
