// One pass over straight-line code. Each node takes the variant that needs the
// fewest copies and loads just then. When no register is free, the value whose
// next use is furthest off gives way: a splat is dropped, and others spill.

#include "targets/tensix/codegen/Allocate.h"

#include "targets/tensix/codegen/SpillArea.h"
#include "llvm/ADT/Sequence.h"

namespace lanewise::tensix {
namespace {

constexpr NodeId kNobody = -1;

class Allocator {
public:
  Allocator(const Body &body, const Graph &graph, const Homes &homes,
            llvm::ArrayRef<NodeId> order);

  bool issue(NodeId id);
  Trip finish(int copies) && {
    return {std::move(stream), spills.tiles(copies * stride)};
  }

private:
  using Registers = llvm::SmallVector<int, kGeneralRegisterCount>;

  bool diesHere(NodeId value) const { return uses[value].empty(); }
  bool canOverwrite(const Node &node, const Variant &variant,
                    const Port &port) const;
  int costOf(const Node &node, const Variant &variant) const;

  void passWishesOn(NodeId id);
  void bind(NodeId value, int reg);
  void unbind(int reg);
  void evict(int reg);
  int claimRegister(int preferred = kNoRegister);
  void copyInto(NodeId value, int reg);
  void moveToFixed(NodeId value, int reg);
  int placeOperand(const Node &node, const Variant &variant, const Port &port,
                   int preferred);
  bool placeOperands(NodeId id, const Variant &variant, Registers &registers);
  void emit(NodeId id, const Variant &variant, const Registers &registers);

  const Graph &graph;
  const Homes &homes;
  int stride;
  Stream stream;
  SpillArea spills;
  /// The times of each value's uses after the current node, last first.
  std::vector<llvm::SmallVector<int, 2>> uses;
  /// The register that each value is in, and the one that a user needs it in.
  std::vector<int> location;
  std::vector<int> wanted;
  std::array<NodeId, kGeneralRegisterCount> occupant;
  RegisterSet isHome;
  RegisterSet isFixed = fixedRegisters(graph);
  /// The homes, and the registers that the current node uses.
  RegisterSet isLocked;
};

Allocator::Allocator(const Body &body, const Graph &graph, const Homes &homes,
                     llvm::ArrayRef<NodeId> order)
    : graph(graph), homes(homes), stride(body.tiling.stride()),
      stream(body.chip), spills(body.tiling.layout), uses(graph.size()),
      location(homes), wanted(graph.size(), kNoRegister) {
  occupant.fill(kNobody);
  for (int home : llvm::make_filter_range(homes, isGeneral))
    isHome.set(home);
  for (int time : llvm::reverse(llvm::seq<int>(order.size())))
    for (NodeId operand : graph[order[time]].operands)
      uses[operand].push_back(time);
  for (NodeId id : llvm::reverse(order))
    passWishesOn(id);
}

/// What is updated on its way to a fixed register had better start there.
void Allocator::passWishesOn(NodeId id) {
  const Variant &variant = graph[id].computation->variants.front();
  for (auto [index, port] : llvm::enumerate(variant.ports)) {
    if (!port.hasOperand())
      continue;
    NodeId operand = graph[id].operands[port.operand];
    if (port.fixed != kNoRegister)
      wanted[operand] = port.fixed;
    else if (variant.resultPort == index && uses[operand].size() == 1)
      wanted[operand] = wanted[id];
  }
}

bool Allocator::canOverwrite(const Node &node, const Variant &variant,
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

int Allocator::costOf(const Node &node, const Variant &variant) const {
  int cost = variant.code.size();
  for (const Port &port : variant.ports) {
    if (!port.hasOperand())
      continue;
    NodeId value = node.operands[port.operand];
    if (location[value] == kNoRegister)
      cost += graph[value].splat ? graph[value].splat->fill.size() : 1;
    else if (!canServe(location[value], port))
      cost += !canOverwrite(node, variant, port);
  }
  return cost;
}

void Allocator::bind(NodeId value, int reg) {
  occupant[reg] = value;
  location[value] = reg;
}

void Allocator::unbind(int reg) {
  if (occupant[reg] != kNobody)
    location[std::exchange(occupant[reg], kNobody)] = kNoRegister;
}

void Allocator::evict(int reg) {
  NodeId value = occupant[reg];
  if (value != kNobody && !graph[value].splat && !spills.holds(value))
    spills.store(stream, value, reg);
  unbind(reg);
}

/// Empties and locks a register. Gives kNoRegister if all are locked.
int Allocator::claimRegister(int preferred) {
  auto readiness = [&](int reg) {
    NodeId value = occupant[reg];
    if (value == kNobody)
      return std::pair(2, reg == preferred ? 1 : -int(isFixed[reg]));
    // A splat is cheap to bring back. One that is taken as an immediate may be
    // at its last use, and not locked.
    return std::pair(graph[value].splat ? 1 : 0,
                     diesHere(value) ? INT_MAX : uses[value].back());
  };
  int best = kNoRegister;
  for (int reg : llvm::seq(kGeneralRegisterCount))
    if (!isLocked[reg] &&
        (best == kNoRegister || readiness(reg) > readiness(best)))
      best = reg;
  if (best != kNoRegister) {
    evict(best);
    isLocked.set(best);
  }
  return best;
}

void Allocator::copyInto(NodeId value, int reg) {
  if (location[value] != kNoRegister)
    stream.append({{.opcode = Opcode::SFPMOV, .vd = reg, .vc = location[value]},
                   {},
                   "copy @r",
                   value});
  else if (graph[value].splat)
    stream.appendFill(graph, value, reg);
  else
    spills.load(stream, value, reg);
}

/// `reg` is locked, and no home.
void Allocator::moveToFixed(NodeId value, int reg) {
  NodeId other = occupant[reg];
  if (other != kNobody && !graph[other].splat) {
    for (int vacant : llvm::seq(kGeneralRegisterCount)) {
      if (!isLocked[vacant] && occupant[vacant] == kNobody) {
        copyInto(other, vacant);
        unbind(reg);
        bind(other, vacant);
        break;
      }
    }
  }
  evict(reg);
  copyInto(value, reg);
  if (homes[value] != kNoRegister)
    return;
  if (location[value] != kNoRegister)
    unbind(location[value]);
  bind(value, reg);
}

int Allocator::placeOperand(const Node &node, const Variant &variant,
                            const Port &port, int preferred) {
  NodeId value = node.operands[port.operand];
  int current = location[value];
  if (canServe(current, port))
    return current;
  if (port.fixed != kNoRegister) {
    if (isHome[port.fixed])
      return kNoRegister;
    moveToFixed(value, port.fixed);
    return port.fixed;
  }
  if (current != kNoRegister && canOverwrite(node, variant, port))
    return current;
  int reg = claimRegister(preferred);
  if (reg == kNoRegister)
    return kNoRegister;
  copyInto(value, reg);
  if (current == kNoRegister && canServe(reg, port))
    bind(value, reg);
  return reg;
}

bool Allocator::placeOperands(NodeId id, const Variant &variant,
                              Registers &registers) {
  const Node &node = graph[id];
  for (const Port &port : variant.ports) {
    int reg = port.hasOperand() && port.fixed == kNoRegister
                  ? location[node.operands[port.operand]]
                  : port.fixed;
    if (isGeneral(reg))
      isLocked.set(reg);
  }
  for (auto [index, port] : llvm::enumerate(variant.ports)) {
    if (port.use == Use::Result)
      continue;
    int preferred = variant.resultPort == index ? wanted[id] : kNoRegister;
    registers[index] = port.hasOperand()
                           ? placeOperand(node, variant, port, preferred)
                           : claimRegister();
    if (registers[index] == kNoRegister)
      return false;
  }
  return true;
}

void Allocator::emit(NodeId id, const Variant &variant,
                     const Registers &registers) {
  for (const Step &step : variant.code) {
    Instruction instruction = step.instruction;
    for (int *field :
         {&instruction.vd, &instruction.va, &instruction.vb, &instruction.vc})
      if (*field >= kRegisterCount)
        *field = registers[*field - kRegisterCount];
    if (instruction.opcode == Opcode::SFPLOAD ||
        instruction.opcode == Opcode::SFPSTORE)
      instruction.imm += graph[id].copy * stride;
    stream.append({instruction, {}, step.comment, id});
  }
}

bool Allocator::issue(NodeId id) {
  const Node &node = graph[id];
  for (NodeId operand : node.operands)
    uses[operand].pop_back();
  const Variant &variant = *llvm::min_element(
      node.computation->variants, [&](const Variant &a, const Variant &b) {
        return costOf(node, a) < costOf(node, b);
      });

  Registers registers(variant.ports.size());
  isLocked = isHome;
  if (!placeOperands(id, variant, registers))
    return false;
  for (NodeId operand : node.operands) {
    if (!diesHere(operand) || homes[operand] != kNoRegister)
      continue;
    spills.release(operand);
    if (location[operand] != kNoRegister)
      unbind(location[operand]);
  }

  if (variant.resultPort) {
    int &reg = registers[*variant.resultPort];
    if (variant.ports[*variant.resultPort].use == Use::Result) {
      // An operand that gives way now is saved before it is overwritten.
      isLocked = isHome;
      reg = claimRegister(wanted[id]);
    }
    if (reg == kNoRegister)
      return false;
    bind(id, reg);
  }
  emit(id, variant, registers);
  return true;
}

} // namespace

std::optional<Trip> allocate(const Body &body, const Graph &graph, int copies,
                             const Homes &homes, llvm::ArrayRef<NodeId> order) {
  Allocator allocator(body, graph, homes, order);
  for (NodeId id : order)
    if (!allocator.issue(id))
      return std::nullopt;
  return std::move(allocator).finish(copies);
}

} // namespace lanewise::tensix
