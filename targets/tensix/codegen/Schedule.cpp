// A list scheduler. The longest chain goes first, which makes unrolled copies
// advance in turn. A node may jump the queue only if the rest of the queue can
// still be finished in the registers, so the schedule never paints itself into
// a corner.

#include "targets/tensix/codegen/Schedule.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

#include <deque>

namespace lanewise::tensix {
namespace {

/// How far down the queue to look, which keeps the time linear.
constexpr size_t kWindow = 80;

class Scheduler {
public:
  Scheduler(const Graph &graph, const Homes &homes, int margin);

  std::vector<NodeId> run();

private:
  struct Facts {
    /// The splats that have to be loaded for it.
    llvm::SmallVector<NodeId, 2> loaded;
    /// Cycles from its issue to the end of its longest chain.
    int height = 0;
    int usesLeft = 0;
    bool hasResult = false;
    bool isIssued = false;
    /// Its operands that are not splats, each once.
    llvm::SmallVector<NodeId, 3> values;
  };

  void hurryReaders();
  bool isReady(NodeId id) const;
  bool sharesSplats(NodeId id) const;
  bool wouldWait(NodeId id) const;
  int retire(NodeId id, int &liveCount);
  int shortage(size_t end, std::optional<NodeId> first);
  size_t choose();

  const Graph &graph;
  std::vector<Facts> facts;
  std::deque<NodeId> queue;
  std::vector<NodeId> order;
  int registers;
  int live = 0;
};

llvm::SmallVector<NodeId, 2>
splatsToLoad(const Graph &graph, const Homes &homes, const Node &node) {
  std::optional<llvm::SmallVector<NodeId, 2>> fewest;
  for (const Variant &variant : node.computation->variants) {
    llvm::SmallVector<NodeId, 2> splats;
    for (const Port &port : variant.ports)
      if (port.hasOperand())
        if (NodeId operand = node.operands[port.operand];
            graph[operand].splat && !canServe(homes[operand], port))
          splats.push_back(operand);
    if (!fewest || splats.size() < fewest->size())
      fewest = std::move(splats);
  }
  return *fewest;
}

Scheduler::Scheduler(const Graph &graph, const Homes &homes, int margin)
    : graph(graph), facts(graph.size()),
      registers(kGeneralRegisterCount - margin -
                llvm::count_if(homes, isGeneral)) {
  for (NodeId id : llvm::reverse(llvm::seq<NodeId>(graph.size()))) {
    const Node &node = graph[id];
    if (node.splat)
      continue;
    queue.push_front(id);
    Facts &own = facts[id];
    own.loaded = splatsToLoad(graph, homes, node);
    own.hasResult = node.computation->hasResult();
    own.height += node.computation->variants.front().code.size() +
                  node.computation->isSlow;
    for (NodeId operand : node.operands) {
      if (graph[operand].splat || llvm::is_contained(own.values, operand))
        continue;
      own.values.push_back(operand);
      ++facts[operand].usesLeft;
    }
    for (NodeId earlier : llvm::concat<const NodeId>(node.operands, node.after))
      facts[earlier].height = std::max(facts[earlier].height, own.height);
  }
  hurryReaders();
}

bool mustOverwrite(const Node &node, NodeId value) {
  return llvm::all_of(node.computation->variants, [&](const Variant &variant) {
    return llvm::any_of(variant.ports, [&](const Port &port) {
      return port.use == Use::Overwrite && node.operands[port.operand] == value;
    });
  });
}

/// A value need not be copied if it is overwritten after all who only read it.
void Scheduler::hurryReaders() {
  std::vector<int> overwriterHeights(graph.size());
  for (NodeId id : queue)
    for (NodeId value : facts[id].values)
      if (mustOverwrite(graph[id], value))
        overwriterHeights[value] =
            std::max(overwriterHeights[value], facts[id].height);
  for (NodeId id : queue)
    for (NodeId value : facts[id].values)
      if (overwriterHeights[value] >= facts[id].height &&
          !mustOverwrite(graph[id], value))
        facts[id].height = overwriterHeights[value] + 1;
}

bool Scheduler::isReady(NodeId id) const {
  auto isIssued = [&](NodeId other) { return facts[other].isIssued; };
  return llvm::all_of(facts[id].values, isIssued) &&
         llvm::all_of(graph[id].after, isIssued);
}

/// Whether its splats were loaded for the last node.
bool Scheduler::sharesSplats(NodeId id) const {
  return !order.empty() && !facts[id].loaded.empty() &&
         facts[id].loaded == facts[order.back()].loaded;
}

/// Loading a splat fills the gap as well as anything.
bool Scheduler::wouldWait(NodeId id) const {
  return !order.empty() && graph[order.back()].computation->isSlow &&
         llvm::is_contained(facts[id].values, order.back()) &&
         (facts[id].loaded.empty() || sharesSplats(id));
}

/// Gives the registers that are lacking while the node issues.
int Scheduler::retire(NodeId id, int &liveCount) {
  int needed = liveCount + facts[id].loaded.size();
  for (NodeId value : facts[id].values)
    liveCount -= --facts[value].usesLeft == 0;
  liveCount += facts[id].hasResult;
  return std::max(std::max(needed, liveCount) - registers, 0);
}

/// The registers lacking over the queue up to `end`, if `first` led it.
int Scheduler::shortage(size_t end, std::optional<NodeId> first) {
  auto prefix = llvm::make_range(queue.begin(), queue.begin() + end);
  int liveCount = live;
  int lacking = first ? retire(*first, liveCount) : 0;
  for (NodeId id : prefix)
    if (id != first)
      lacking += retire(id, liveCount);
  for (NodeId id : prefix)
    for (NodeId value : facts[id].values)
      ++facts[value].usesLeft;
  return lacking;
}

/// The place in the queue of the node to issue next.
size_t Scheduler::choose() {
  llvm::SmallVector<size_t, 16> ready;
  for (size_t place : llvm::seq(std::min(queue.size(), kWindow)))
    if (isReady(queue[place]))
      ready.push_back(place);
  auto rank = [&](size_t place) {
    NodeId id = queue[place];
    return std::tuple(wouldWait(id), !sharesSplats(id), -facts[id].height,
                      place);
  };
  llvm::sort(ready, [&](size_t a, size_t b) { return rank(a) < rank(b); });
  return *llvm::find_if(ready, [&](size_t place) {
    return place == 0 || shortage(place + 1, queue[place]) <=
                             shortage(place + 1, std::nullopt);
  });
}

std::vector<NodeId> Scheduler::run() {
  while (!queue.empty()) {
    auto next = queue.begin() + choose();
    retire(*next, live);
    facts[*next].isIssued = true;
    order.push_back(*next);
    queue.erase(next);
  }
  return std::move(order);
}

} // namespace

std::vector<NodeId> schedule(const Graph &graph, const Homes &homes,
                             int margin) {
  return Scheduler(graph, homes, margin).run();
}

} // namespace lanewise::tensix
