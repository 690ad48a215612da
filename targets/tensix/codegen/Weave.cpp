// The best weave is a shortest path through a grid, whose coordinates are how
// many tasks of each half have issued.

#include "targets/tensix/codegen/Weave.h"

namespace lanewise::tensix {
namespace {

struct Facts {
  /// The webs that are live before the task, and the most while it runs.
  int live = 0;
  int peak = 0;
  /// Whether it must wait if it follows the task before it.
  bool waits = false;
  /// How much of the tail must issue first: a web that crosses the cut must die
  /// before the next vector's is born.
  int tailsBefore = 0;
};

struct Path {
  int cost = INT_MAX;
  bool cameFromHead = false;
};

/// With one more, for the end.
std::vector<Facts> findFacts(const LoopProblem &problem, int cut) {
  size_t size = problem.tasks.size();
  std::vector<Facts> facts(size + 1);
  std::vector<int> born(size), dying(size);
  for (const Web &web : problem.webs) {
    ++born[web.users.front()];
    ++dying[web.users.back()];
  }
  for (auto [from, to, latency, distance] : problem.dependences) {
    facts[to].waits |= latency > 1 && to == from + 1;
    if (distance > 0)
      facts[to].tailsBefore = std::max(facts[to].tailsBefore, from - cut + 1);
  }
  for (auto [place, task] : llvm::enumerate(problem.tasks)) {
    Facts &own = facts[place];
    facts[place + 1].live = own.live + born[place] - dying[place];
    own.peak = task.readsFirst() ? std::max(own.live, facts[place + 1].live)
                                 : own.live + born[place];
  }
  return facts;
}

} // namespace

std::vector<int> weave(const LoopProblem &problem, int cut) {
  std::vector<Facts> facts = findFacts(problem, cut);
  int size = problem.tasks.size(), tails = size - cut;
  int registers = problem.registers.count();
  std::vector<Path> paths(size_t{2} * (cut + 1) * (tails + 1));
  auto at = [&](int head, int tail, bool endsInHead) -> Path & {
    return paths[2 * (head * (tails + 1) + tail) + endsInHead];
  };
  at(0, 0, true).cost = 0;
  for (int head = 0; head <= cut; ++head) {
    for (int tail = 0; tail <= tails; ++tail) {
      const Facts &ofHead = facts[head], &ofTail = facts[cut + tail];
      for (bool wasHead : {false, true}) {
        int soFar = at(head, tail, wasHead).cost;
        auto reach = [&](Path &next, bool waits, int needed) {
          int cost = soFar + waits + 2 * std::max(needed - registers, 0);
          if (cost < next.cost)
            next = {cost, wasHead};
        };
        if (soFar < INT_MAX && head < cut && tail >= ofHead.tailsBefore)
          reach(at(head + 1, tail, true), wasHead && ofHead.waits,
                ofHead.peak + ofTail.live);
        if (soFar < INT_MAX && tail < tails)
          reach(at(head, tail + 1, false), !wasHead && ofTail.waits,
                ofTail.peak + ofHead.live);
      }
    }
  }

  std::vector<int> times(size);
  bool isHead = at(cut, tails, true).cost < at(cut, tails, false).cost;
  for (int head = cut, tail = tails; head + tail > 0;) {
    bool wasHead = at(head, tail, isHead).cameFromHead;
    int task = isHead ? --head : cut + --tail;
    times[task] = head + tail + (isHead ? 0 : size);
    isHead = wasHead;
  }
  return times;
}

} // namespace lanewise::tensix
