// The webs' lifetimes are arcs on the circle of a trip. Taken in the order of
// their beginnings, straight-line code never needs a second try.

#include "targets/tensix/codegen/Allocate.h"

#include "targets/tensix/isa/InstructionTable.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/Sequence.h"

namespace lanewise::tensix {

constexpr int kMaxBacktracks = 200;

namespace {
struct Arc {
  /// Whether it lasts into the next trip.
  bool wraps() const { return rest > 0; }
  bool meets(const llvm::BitVector &busy) const {
    return busy.find_first_in(begin, end) >= 0 ||
           busy.find_first_in(0, rest) >= 0;
  }

  int web, fixed;
  /// From `begin` to `end`, and from the start of the trip to `rest`.
  int begin, end, rest;
};
} // namespace

/// Those with the least choice come first.
static std::vector<Arc> listArcs(const LoopProblem &problem,
                                 llvm::ArrayRef<int> times) {
  int period = 2 * problem.tasks.size();
  std::vector<Arc> arcs;
  for (auto [index, web] : llvm::enumerate(problem.webs)) {
    auto [begin, end] = lifetimeOf(problem, web, times);
    end -= begin / period * period;
    arcs.push_back({int(index), web.fixed, begin % period,
                    std::min(end, period), std::max(end - period, 0)});
  }
  llvm::sort(arcs, [](const Arc &a, const Arc &b) {
    return std::tuple(a.fixed == kNoRegister, !a.wraps(), a.begin, a.web) <
           std::tuple(b.fixed == kNoRegister, !b.wraps(), b.begin, b.web);
  });
  return arcs;
}

std::optional<std::vector<int>> allocate(const LoopProblem &problem,
                                         llvm::ArrayRef<int> times) {
  std::vector<Arc> arcs = listArcs(problem, times);
  std::vector busy(kGeneralRegisterCount,
                   llvm::BitVector(2 * problem.tasks.size()));
  std::vector<int> registers(arcs.size(), kNoRegister);
  int backtracks = 0;
  for (size_t next = 0; next < arcs.size();) {
    const Arc &arc = arcs[next];
    int &reg = registers[arc.web];
    if (reg != kNoRegister)
      busy[reg].reset(arc.begin, arc.end).reset(0, arc.rest);
    do
      ++reg;
    while (reg < kGeneralRegisterCount &&
           (!problem.registers[reg] || arc.meets(busy[reg]) ||
            (arc.fixed != kNoRegister && arc.fixed != reg)));
    if (reg < kGeneralRegisterCount) {
      busy[reg].set(arc.begin, arc.end).set(0, arc.rest);
      ++next;
    } else if (next > 0 && ++backtracks <= kMaxBacktracks) {
      reg = kNoRegister;
      --next;
    } else {
      return std::nullopt;
    }
  }
  return registers;
}

std::vector<int> orderOf(llvm::ArrayRef<int> times) {
  std::vector<int> order(times.size());
  for (auto [task, time] : llvm::enumerate(times))
    order[time % times.size()] = task;
  return order;
}

Trip buildTrip(const LoopProblem &problem, const LoopSolution &solution,
               int stride) {
  auto append = [&](Stream &stream, int task, int ahead) {
    for (Issued issued : problem.tasks[task].code) {
      renameVirtualRegisters(issued.instruction,
                             [&](int web) { return solution.registers[web]; });
      if (formOf(issued.instruction).has(kReadsDst | kWritesDst))
        issued.instruction.imm += ahead;
      stream.append(issued);
    }
  };
  Stream loop(problem.chip), prologue(problem.chip), epilogue(problem.chip);
  for (int task : orderOf(solution.times)) {
    bool isTail = solution.times[task] >= std::ssize(problem.tasks);
    append(loop, task, isTail ? 0 : stride);
    append(isTail ? epilogue : prologue, task, 0);
  }
  if (epilogue.instructions().empty())
    return {std::move(prologue)};
  prologue.leadInto(loop);
  loop.leadInto(loop);
  // With a single vector, the epilogue follows the prologue.
  epilogue.follow({&prologue, &loop});
  return {std::move(loop), std::move(prologue), std::move(epilogue)};
}

} // namespace lanewise::tensix
