#include "targets/tensix/codegen/Orders.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SetVector.h"

namespace lanewise::tensix {

/// How many of the node's variants overwrite `value`.
static size_t countOverwrites(const Node &node, NodeId value) {
  return llvm::count_if(
      node.computation->variants, [&](const Variant &variant) {
        return llvm::any_of(variant.ports, [&](const Port &port) {
          return port.use == Use::Overwrite &&
                 node.operands[port.operand] == value;
        });
      });
}

static bool mustOverwrite(const Node &node, NodeId value) {
  return countOverwrites(node, value) == node.computation->variants.size();
}

/// The computations of one step. A value need not be copied if it is
/// overwritten after all who only read it, so those come first where they can.
/// With `isEager`, so does any node that ends a value's life.
static Order orderStep(const Graph &graph, int copy, bool isEager) {
  std::vector<llvm::SmallVector<NodeId, 2>> usersLeft(graph.size());
  for (auto [id, node] : llvm::enumerate(graph))
    for (NodeId operand : node.operands)
      if (!graph[operand].splat)
        usersLeft[operand].push_back(id);
  llvm::SetVector<NodeId, Order> order;
  auto canHurry = [&](NodeId id) {
    const Computation &computation = *graph[id].computation;
    return !computation.address && !computation.advancesPrng &&
           llvm::all_of(graph[id].operands, [&](NodeId operand) {
             return graph[operand].splat ||
                    (order.contains(operand) &&
                     (usersLeft[operand].size() == 1 ||
                      !mustOverwrite(graph[id], operand)));
           });
  };
  auto issue = [&](NodeId id) {
    if (order.insert(id))
      for (NodeId operand : graph[id].operands)
        llvm::erase(usersLeft[operand], id);
  };
  for (auto [id, node] : llvm::enumerate(graph)) {
    if (node.splat || node.copy != copy || order.contains(id))
      continue;
    size_t next = order.size();
    for (NodeId operand : node.operands)
      if (isEager ? countOverwrites(node, operand) > 0
                  : mustOverwrite(node, operand))
        for (NodeId reader : llvm::to_vector(usersLeft[operand]))
          if (reader != NodeId(id) && canHurry(reader))
            issue(reader);
    issue(id);
    for (; isEager && next < order.size(); ++next) {
      auto touched = graph[order[next]].operands;
      touched.push_back(order[next]);
      for (NodeId value : touched)
        if (usersLeft[value].size() == 1 && canHurry(usersLeft[value].front()))
          issue(usersLeft[value].front());
    }
  }
  return order.takeVector();
}

/// How many values are live before each node of a step, and after the last.
static std::vector<int> countLive(const Graph &graph,
                                  llvm::ArrayRef<NodeId> step) {
  std::vector<int> counts(step.size() + 1);
  llvm::DenseSet<NodeId> live;
  for (size_t place = step.size(); place-- > 0;) {
    live.erase(step[place]);
    for (NodeId operand : graph[step[place]].operands)
      if (!graph[operand].splat)
        live.insert(operand);
    counts[place] = live.size();
  }
  return counts;
}

/// A node needs registers for the splats that have no home. So one with several
/// moves to where its operands are just ready, if fewer values are live there.
static Order hurrySplatUsers(const Graph &graph, const Homes &homes,
                             Order step) {
  std::vector<int> live = countLive(graph, step);
  for (int place : llvm::seq<int>(step.size())) {
    const Node &node = graph[step[place]];
    if (llvm::count_if(node.operands,
                       [&](NodeId operand) {
                         return graph[operand].splat &&
                                homes[operand] == kNoRegister;
                       }) < 2 ||
        node.computation->address || node.computation->advancesPrng)
      continue;
    int ready = place;
    while (ready > 0 && !llvm::is_contained(node.operands, step[ready - 1]))
      --ready;
    if (ready > 0 && live[ready] < live[place])
      std::rotate(&step[ready], &step[place], &step[place] + 1);
  }
  return step;
}

static Order interleave(const Graph &graph, llvm::ArrayRef<Order> steps,
                        int registers) {
  int copies = steps.size();
  if (copies == 1)
    return steps.front();
  // The steps take turns at the joints. While one runs from a joint to the
  // next, the others hold what is live at either. Draws must stay in their
  // order.
  std::vector<int> live = countLive(graph, steps.front());
  std::vector<int> joints = {0};
  for (int end : llvm::seq<int>(1, live.size()))
    if (!drawsFromPrng(graph) || end + 1 == std::ssize(live))
      joints.push_back(end);
  for (size_t next = 1; next < joints.size() && joints.size() > 2;) {
    int begin = joints[next - 1], end = joints[next];
    int peak = *std::max_element(&live[begin], &live[end] + 1);
    int held = std::max(live[begin], live[end]);
    if (peak + (copies - 1) * held <= registers || held == 0) {
      ++next;
    } else {
      next -= live[begin] > live[end];
      joints.erase(joints.begin() + next);
    }
  }
  Order order;
  for (auto [begin, end] : llvm::zip(joints, llvm::drop_begin(joints)))
    for (llvm::ArrayRef<NodeId> step : steps)
      llvm::append_range(order, step.slice(begin, end - begin));
  return order;
}

std::vector<Order> proposeOrders(const Graph &graph, int copies,
                                 const Homes &homes) {
  int registers = workingRegisters(homes).count();
  std::vector<Order> orders;
  for (auto [isEager, hurries] :
       {std::pair(false, false), {true, false}, {false, true}, {true, true}}) {
    std::vector<Order> steps;
    for (int copy : llvm::seq(copies)) {
      Order step = orderStep(graph, copy, isEager);
      steps.push_back(hurries ? hurrySplatUsers(graph, homes, step) : step);
    }
    // The splats that the steps share often need a register, but not always.
    for (int room : {registers - 1, registers})
      if (Order order = interleave(graph, steps, room);
          !llvm::is_contained(orders, order))
        orders.push_back(std::move(order));
  }
  return orders;
}

} // namespace lanewise::tensix
