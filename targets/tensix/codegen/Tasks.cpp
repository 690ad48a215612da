// One pass over straight-line code. Each node takes the variant that needs the
// fewest copies and loads just then. Where more values are live than there are
// registers, the one whose next use is furthest off gives way: a splat is
// dropped, and others spill.

#include "targets/tensix/codegen/Tasks.h"

#include "targets/tensix/codegen/SpillArea.h"
#include "targets/tensix/isa/InstructionTable.h"
#include "llvm/ADT/Sequence.h"

namespace lanewise::tensix {
namespace {

bool isLookup(const Node &node) {
  return node.computation &&
         llvm::any_of(
             node.computation->variants.front().ports,
             [](const Port &port) { return port.fixed != kNoRegister; });
}

class TaskBuilder {
public:
  TaskBuilder(const Body &body, const Graph &graph, const Homes &homes,
              llvm::ArrayRef<NodeId> order, int margin);

  bool issue(NodeId id);
  LoopProblem finish(int copies) && {
    problem.spillTiles = spills.tiles(copies * stride);
    problem.analyse();
    return std::move(problem);
  }

private:
  bool diesHere(NodeId value) const { return uses[value].empty(); }
  Web &webOf(int reg) { return problem.webs[reg - kRegisterCount]; }
  bool serves(NodeId value, const Port &port) const;
  bool canOverwrite(const Node &node, const Variant &variant,
                    const Port &port) const;
  int costOf(const Node &node, const Variant &variant) const;

  void append(Issued issued);
  void bind(NodeId value, int reg);
  void evict(NodeId value);
  int newWeb(int fixed = kNoRegister);
  void copyInto(NodeId value, int reg);
  int placeOperand(const Node &node, const Variant &variant, const Port &port);
  void emit(NodeId id, const Variant &variant, llvm::ArrayRef<int> registers);

  const Graph &graph;
  const Homes &homes;
  int stride;
  LoopProblem problem;
  SpillArea spills;
  /// How many values may be live, unless one node needs more.
  int limit;
  bool lacksRegisters = false;
  /// A value may then live on in the register that the lookup fixes for it.
  bool hasOneLookup = llvm::count_if(graph, isLookup) == 1;
  /// The times of each value's uses after the current node, last first.
  std::vector<llvm::SmallVector<int, 2>> uses;
  /// Each value's home or virtual register, and the values that have the
  /// latter.
  std::vector<int> location;
  llvm::SmallVector<NodeId, kGeneralRegisterCount> live;
  /// The values that the current node reads, and the webs that it holds beside.
  llvm::SmallVector<NodeId, kGeneralRegisterCount> locked;
  int temporaries = 0;
  /// The first web that was made after the last lookup.
  int firstSinceLookup = kRegisterCount;
};

TaskBuilder::TaskBuilder(const Body &body, const Graph &graph,
                         const Homes &homes, llvm::ArrayRef<NodeId> order,
                         int margin)
    : graph(graph), homes(homes), stride(body.tiling.stride()),
      problem{body.chip, workingRegisters(homes), drawsFromPrng(graph)},
      spills(body.tiling.layout), limit(problem.registers.count() - margin),
      uses(graph.size()), location(homes) {
  for (int time : llvm::reverse(llvm::seq<int>(order.size())))
    for (NodeId operand : graph[order[time]].operands)
      uses[operand].push_back(time);
}

/// Whether `port` can name the value where it is, and leave it there.
bool TaskBuilder::serves(NodeId value, const Port &port) const {
  int reg = location[value];
  if (reg < kRegisterCount)
    return canServe(reg, port);
  return port.use <= Use::Store &&
         (port.fixed == problem.webs[reg - kRegisterCount].fixed ||
          (port.fixed == kNoRegister && hasOneLookup));
}

bool TaskBuilder::canOverwrite(const Node &node, const Variant &variant,
                               const Port &port) const {
  NodeId value = node.operands[port.operand];
  auto isSameValue = [&](const Port &other) {
    return other.hasOperand() && node.operands[other.operand] == value;
  };
  if (!diesHere(value) || homes[value] != kNoRegister)
    return false;
  // It may also be read, as long as that is over before it is written.
  bool isWrittenLast =
      variant.code.size() == 1 ||
      (variant.resultPort && &port == &variant.ports[*variant.resultPort]);
  return llvm::none_of(variant.ports, [&](const Port &other) {
    return &other != &port && isSameValue(other) &&
           (other.use != Use::Read || !isWrittenLast);
  });
}

int TaskBuilder::costOf(const Node &node, const Variant &variant) const {
  int cost = variant.code.size();
  for (const Port &port : variant.ports) {
    if (!port.hasOperand())
      continue;
    NodeId value = node.operands[port.operand];
    if (location[value] == kNoRegister)
      cost += graph[value].splat ? graph[value].splat->fill.size() : 1;
    else if (!serves(value, port))
      cost += !canOverwrite(node, variant, port);
  }
  return cost;
}

/// Adds a task that only moves a value.
void TaskBuilder::append(Issued issued) {
  const Instruction &move = issued.instruction;
  Task task = {{issued}};
  if (move.vc >= kRegisterCount)
    task.accesses.push_back({move.vc - kRegisterCount, false});
  task.accesses.push_back(
      {move.vd - kRegisterCount, move.opcode != Opcode::SFPSTORE});
  problem.tasks.push_back(std::move(task));
}

void TaskBuilder::bind(NodeId value, int reg) {
  location[value] = reg;
  live.push_back(value);
}

void TaskBuilder::evict(NodeId value) {
  if (!graph[value].splat && !spills.holds(value))
    for (Issued store : spills.store(value, location[value]))
      append(store);
  location[value] = kNoRegister;
  llvm::erase(live, value);
}

int TaskBuilder::newWeb(int fixed) {
  if (fixed != kNoRegister) {
    lacksRegisters |= !problem.registers[fixed];
    for (NodeId value : llvm::to_vector(live))
      if (webOf(location[value]).fixed == fixed)
        evict(value);
  }
  // A splat is cheap to bring back. One that is taken as an immediate may be at
  // its last use, and not locked.
  auto readiness = [&](NodeId value) {
    return std::tuple(!llvm::is_contained(locked, value),
                      graph[value].splat != nullptr,
                      diesHere(value) ? INT_MAX : uses[value].back());
  };
  while (!live.empty() && std::ssize(live) + temporaries >= limit) {
    NodeId victim = *llvm::max_element(
        live, [&](NodeId a, NodeId b) { return readiness(a) < readiness(b); });
    if (llvm::is_contained(locked, victim))
      break;
    evict(victim);
  }
  lacksRegisters |= live.size() + temporaries >= problem.registers.count();
  problem.webs.push_back({fixed});
  return kRegisterCount + problem.webs.size() - 1;
}

void TaskBuilder::copyInto(NodeId value, int reg) {
  if (location[value] != kNoRegister)
    return append({{.opcode = Opcode::SFPMOV, .vd = reg, .vc = location[value]},
                   {},
                   "copy @r",
                   value});
  for (Issued load :
       graph[value].splat ? fillOf(graph, value, reg) : spills.load(value, reg))
    append(load);
}

int TaskBuilder::placeOperand(const Node &node, const Variant &variant,
                              const Port &port) {
  NodeId value = node.operands[port.operand];
  int current = location[value];
  if (serves(value, port))
    return current;
  bool isInput = port.fixed == lreg::kLutInput;
  bool mayStay = isInput && hasOneLookup && current >= kRegisterCount;
  if (mayStay || (current != kNoRegister && canOverwrite(node, variant, port) &&
                  (port.fixed == kNoRegister || current >= firstSinceLookup))) {
    if (port.fixed != kNoRegister || !hasOneLookup)
      webOf(current).fixed = port.fixed;
    return current;
  }
  int reg = newWeb(port.fixed);
  copyInto(value, reg);
  // Of the values in fixed registers, only a table is worth keeping there.
  if (current == kNoRegister && port.use <= Use::Store && !isInput)
    bind(value, reg);
  else
    ++temporaries;
  return reg;
}

void TaskBuilder::emit(NodeId id, const Variant &variant,
                       llvm::ArrayRef<int> registers) {
  Task &task = problem.tasks.emplace_back();
  for (const Step &step : variant.code) {
    Instruction instruction = step.instruction;
    renameVirtualRegisters(instruction,
                           [&](int port) { return registers[port]; });
    if (formOf(instruction).has(kReadsDst | kWritesDst))
      instruction.imm += graph[id].copy * stride;
    task.code.push_back({instruction, {}, step.comment, id});
  }
  for (auto [port, reg] : llvm::zip_equal(variant.ports, registers)) {
    if (reg >= kRegisterCount)
      task.accesses.push_back({reg - kRegisterCount, port.use > Use::Store});
    if (port.fixed != kNoRegister)
      firstSinceLookup = kRegisterCount + problem.webs.size();
  }
}

bool TaskBuilder::issue(NodeId id) {
  const Node &node = graph[id];
  for (NodeId operand : node.operands)
    uses[operand].pop_back();
  const Variant &variant = *llvm::min_element(
      node.computation->variants, [&](const Variant &a, const Variant &b) {
        return costOf(node, a) < costOf(node, b);
      });
  for (const Port &port : variant.ports)
    if (port.hasOperand())
      locked.push_back(node.operands[port.operand]);

  llvm::SmallVector<int, kGeneralRegisterCount> registers;
  for (const Port &port : variant.ports) {
    registers.push_back(port.hasOperand() ? placeOperand(node, variant, port)
                        : port.use == Use::Scratch ? newWeb()
                                                   : kNoRegister);
    temporaries += port.use == Use::Scratch;
  }
  for (NodeId operand : node.operands) {
    if (diesHere(operand)) {
      spills.release(operand);
      llvm::erase(live, operand);
    }
  }
  locked.clear();
  temporaries = 0;
  if (variant.resultPort) {
    // An operand that gives way now is saved before it is overwritten.
    int &reg = registers[*variant.resultPort];
    reg = reg == kNoRegister ? newWeb() : reg;
    bind(id, reg);
  }
  emit(id, variant, registers);
  return !lacksRegisters;
}

} // namespace

std::optional<LoopProblem> buildTasks(const Body &body, const Graph &graph,
                                      int copies, const Homes &homes,
                                      llvm::ArrayRef<NodeId> order,
                                      int margin) {
  TaskBuilder builder(body, graph, homes, order, margin);
  for (NodeId id : order)
    if (!builder.issue(id))
      return std::nullopt;
  return std::move(builder).finish(copies);
}

} // namespace lanewise::tensix
