#include "targets/tensix/codegen/Graph.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

namespace lanewise::tensix {

/// Computations between two uses, beyond which a second load is worth trying.
constexpr int kReloadDistance = 3;

namespace {
struct Reloader {
  /// Takes the nodes that `id` is made from out of `budget`.
  bool canRemake(NodeId id, int &budget) {
    const Computation *computation = graph[id].computation.get();
    if (!computation || !remade.try_emplace(id).second)
      return true;
    if (--budget < 0 || computation->advancesPrng ||
        (computation->address && overwritten.contains(*computation->address)))
      return false;
    return llvm::all_of(graph[id].operands, [&](NodeId operand) {
      return canRemake(operand, budget);
    });
  }

  NodeId remake(NodeId id) {
    if (graph[id].splat)
      return current[id];
    if (std::optional<NodeId> copy = remade.at(id))
      return *copy;
    Node node = graph[id];
    for (NodeId &operand : node.operands)
      operand = remake(operand);
    result.push_back(std::move(node));
    return remade[id].emplace(result.size() - 1);
  }

  const Graph &graph;
  Graph result = {};
  /// Each node's latest copy in the result.
  std::vector<NodeId> current = {};
  /// The nodes that the operand in hand is made from, each with its one copy.
  llvm::DenseMap<NodeId, std::optional<NodeId>> remade =
      llvm::DenseMap<NodeId, std::optional<NodeId>>();
  llvm::DenseSet<int> overwritten = llvm::DenseSet<int>();
};
} // namespace

Graph withReloads(const Graph &graph, int maxSize) {
  Reloader reloader = {graph};
  std::vector<std::optional<int>> lastUse(graph.size());
  int time = 0;
  for (Node node : graph) {
    for (NodeId &operand : node.operands) {
      // The longer a value has been idle, the more it is worth.
      int idle = time - lastUse[operand].value_or(time);
      reloader.remade.clear();
      if (int budget = std::min(idle - kReloadDistance, maxSize);
          reloader.canRemake(operand, budget))
        reloader.current[operand] = reloader.remake(operand);
      lastUse[operand] = time;
      operand = reloader.current[operand];
    }
    if (node.computation && node.computation->isStore())
      reloader.overwritten.insert(*node.computation->address);
    time += node.computation != nullptr;
    reloader.current.push_back(reloader.result.size());
    reloader.result.push_back(std::move(node));
  }
  return std::move(reloader.result);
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
