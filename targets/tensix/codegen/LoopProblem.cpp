#include "targets/tensix/codegen/LoopProblem.h"

#include "targets/tensix/isa/Hazards.h"
#include "targets/tensix/isa/InstructionTable.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/Sequence.h"

namespace lanewise::tensix {

bool Task::readsFirst() const {
  return !formOf(code.front().instruction).has(kWritesFlags);
}

namespace {
/// Orders the tasks that share a register, cells of Dst or the generator.
struct Resource {
  /// Gives the tasks that `task` must follow.
  llvm::SmallVector<int, 4> access(int task, bool writes) {
    llvm::SmallVector<int, 4> earlier;
    if (writes)
      std::swap(earlier, readers);
    else
      readers.push_back(task);
    if (writer)
      earlier.push_back(*writer);
    writer = writes ? task : writer;
    llvm::erase(earlier, task);
    return earlier;
  }

  std::optional<int> writer;
  llvm::SmallVector<int, 4> readers;
};
} // namespace

void LoopProblem::analyse() {
  dependences.clear();
  for (Web &web : webs)
    web.users.clear();
  std::vector<Resource> ofWebs(webs.size());
  std::array<Resource, kGeneralRegisterCount> ofFixedRegisters;
  llvm::SmallDenseMap<int, Resource> ofCells;
  Resource generator;
  for (int task : llvm::seq<int>(tasks.size())) {
    llvm::SmallMapVector<int, int, 8> latencies;
    auto follow = [&](int earlier, int latency = 1) {
      latencies[earlier] = std::max(latencies[earlier], latency);
    };
    for (auto [index, writes] : tasks[task].accesses) {
      Web &web = webs[index];
      if (!llvm::is_contained(llvm::ArrayRef(web.users).take_back(), task))
        web.users.push_back(task);
      bool isFixed = web.fixed != kNoRegister;
      for (int earlier : (isFixed ? ofFixedRegisters[web.fixed] : ofWebs[index])
                             .access(task, writes)) {
        const Instruction &last = tasks[earlier].code.back().instruction;
        bool needsResult =
            last.vd == kRegisterCount + index &&
            (isFixed ||
             readsRegister(tasks[task].code.front().instruction, last.vd));
        follow(earlier,
               needsResult && formOf(last).timing == Timing::MultiplyAdd
                   ? formOf(last).latency()
                   : 1);
      }
    }
    for (const Issued &issued : tasks[task].code) {
      const Form &form = formOf(issued.instruction);
      if (form.has(kReadsDst | kWritesDst))
        for (int earlier :
             ofCells[issued.instruction.imm].access(task, form.has(kWritesDst)))
          follow(earlier, form.has(kReadsDst) ? kStoreToLoadGap + 1 : 1);
      if (draws && form.has(kAdvancesPrng))
        for (int earlier : generator.access(task, /*writes=*/true))
          follow(earlier);
    }
    for (auto [earlier, latency] : latencies)
      dependences.push_back({earlier, task, latency});
  }
  // A web has one register, so it must end before the next vector's begins.
  for (const Web &web : webs)
    for (int user : llvm::drop_begin(web.users))
      dependences.push_back({user, web.users.front(), 1, /*distance=*/1});
}

int LoopProblem::leastCycles() const {
  int cycles = 0;
  for (const Task &task : tasks)
    cycles += task.code.size() + (formOf(task.code.back().instruction).timing >
                                  Timing::MultiplyAdd);
  return cycles;
}

bool LoopProblem::splitLongWeb() {
  auto lengthOf = [](const Web &web) {
    return web.users.back() - web.users.front();
  };
  auto longest = llvm::max_element(webs, [&](const Web &a, const Web &b) {
    return lengthOf(a) < lengthOf(b);
  });
  if (longest == webs.end() || 5 * lengthOf(*longest) <= 3 * std::ssize(tasks))
    return false;
  int before = longest - webs.begin(), after = webs.size();
  int middle = longest->users.front() + lengthOf(*longest) / 2 + 1;
  for (Task &task : llvm::drop_begin(tasks, middle)) {
    for (Task::Access &access : task.accesses)
      access.web = access.web == before ? after : access.web;
    for (Issued &issued : task.code)
      renameVirtualRegisters(issued.instruction, [&](int web) {
        return kRegisterCount + (web == before ? after : web);
      });
  }
  Instruction copy = {.opcode = Opcode::SFPMOV,
                      .vd = kRegisterCount + after,
                      .vc = kRegisterCount + before};
  tasks.insert(tasks.begin() + middle,
               {{{copy, {}, "make way for the next vector"}},
                {{before, false}, {after, true}}});
  webs.emplace_back();
  analyse();
  return true;
}

std::pair<int, int> lifetimeOf(const LoopProblem &problem, const Web &web,
                               llvm::ArrayRef<int> times) {
  int first = web.users.front();
  int begin = 2 * times[first] + problem.tasks[first].readsFirst();
  int end = begin + 1;
  for (int user : web.users)
    end = std::max(end, 2 * times[user] + 2 - problem.tasks[user].readsFirst());
  return {begin, end};
}

Status verify(const LoopProblem &problem, const LoopSolution &solution) {
  int size = problem.tasks.size();
  llvm::BitVector isTaken(size);
  for (int time : solution.times)
    if (time >= 0 && time < 2 * size)
      isTaken.set(time % size);
  if (std::ssize(solution.times) != size || !isTaken.all())
    return internalError("the SFPU's schedule gives two tasks one place");
  for (auto [from, to, latency, distance] : problem.dependences)
    if (solution.times[to] + distance * size <= solution.times[from])
      return internalError("the SFPU's schedule breaks a dependence");

  std::vector<RegisterSet> busy(size_t{2} * size, ~problem.registers);
  for (auto [web, reg] : llvm::zip_equal(problem.webs, solution.registers)) {
    if (web.fixed != kNoRegister && web.fixed != reg)
      return internalError("a lookup's operand is not in its register");
    for (auto [half, end] = lifetimeOf(problem, web, solution.times);
         half < end; ++half)
      if (!busy[half % busy.size()].flip(reg).test(reg))
        return internalError("two values meet in one SFPU register");
  }
  return {};
}

} // namespace lanewise::tensix
