// A local search, whose one step exchanges two neighbours in the trip. It first
// fills each wait with a later task, and then anneals. A pipelined loop starts
// from the best weave of its halves. All arithmetic is on
// integers, from fixed seeds, so every host finds the same schedule.

#include "targets/tensix/codegen/Schedule.h"

#include "targets/tensix/codegen/Allocate.h"
#include "targets/tensix/codegen/Weave.h"
#include "llvm/ADT/Sequence.h"

#include <random>

namespace lanewise::tensix {
namespace {

/// These keep the search short.
constexpr int kLookAhead = 80;
constexpr int kUsualMove = 4;
constexpr int kMaxCuts = 32;
constexpr int kMaxFailedAllocations = 60;

constexpr int kCostOfWait = 12;
constexpr int kCostOfShortage = 8;
constexpr int kFirstHeat = 6;

struct Cost {
  /// A pipelined loop's halves also run alone, once each.
  int waits = 0, waitsOutside = 0;
  /// The registers lacking, summed over the places.
  int shortage = 0;

  int total() const {
    return kCostOfWait * waits + waitsOutside + kCostOfShortage * shortage;
  }
  /// In cycles, for a tile.
  int ofCall() const { return 32 * waits + waitsOutside; }
};

/// What the search asks of each task, again and again.
struct Neighbours {
  llvm::SmallVector<Dependence, 4> outgoing, slow;
  llvm::SmallVector<const Web *, 4> webs;
  int births = 0;
  bool readsFirst = false;
};

/// An order that keeps every dependence, with its cost.
class Timetable {
public:
  Timetable(const LoopProblem &problem, llvm::ArrayRef<Neighbours> facts,
            std::vector<int> times);

  /// Moves the task at `from` towards `to`, and gives the place that it
  /// reaches.
  int move(int from, int to);
  /// Makes the first task of the trip its last, or the last its first, if that
  /// leaves both a head and a tail.
  bool turn(int direction);
  void fillWaits();

  std::vector<int> times;
  Cost cost;

private:
  bool isTail(int task) const { return times[task] >= size; }
  int liveBefore(int place) const { return live[(place ? place : size) - 1]; }
  int deathsAt(int task) const;
  int shortageAt(int place) const;
  void countWaits(const Dependence &dependence, int sign);
  void countAround(int place, int sign);
  bool exchange(int place);
  void measure();

  llvm::ArrayRef<Neighbours> facts;
  int size, registers;
  bool isPipelined;
  /// For each place, its task and the webs that are live after it.
  std::vector<int> order, live;
  /// For each task, its place among those of its own half.
  std::vector<int> ranks;
};

Timetable::Timetable(const LoopProblem &problem,
                     llvm::ArrayRef<Neighbours> facts, std::vector<int> times)
    : times(std::move(times)), facts(facts), size(facts.size()),
      registers(problem.registers.count()), isPipelined(isTail(size - 1)),
      live(size), ranks(size) {
  measure();
}

int Timetable::deathsAt(int task) const {
  return llvm::count_if(facts[task].webs, [&](const Web *web) {
    return llvm::all_of(web->users,
                        [&](int user) { return times[user] <= times[task]; });
  });
}

int Timetable::shortageAt(int place) const {
  const Neighbours &task = facts[order[place]];
  int needed = task.readsFirst ? live[place] : liveBefore(place) + task.births;
  return std::max(needed - registers, 0);
}

void Timetable::countWaits(const Dependence &dependence, int sign) {
  auto [from, to, latency, distance] = dependence;
  cost.waits += sign * std::max(latency - (times[to] - times[from]), 0);
  if (isPipelined && isTail(from) == isTail(to))
    cost.waitsOutside +=
        sign * std::max(latency - (ranks[to] - ranks[from]), 0);
}

void Timetable::measure() {
  order = orderOf(times);
  std::array<int, 2> counts = {};
  // The webs that the head leaves to the tail are live as a trip begins.
  int count = 0;
  for (int place : llvm::seq(size)) {
    int task = order[place];
    ranks[task] = counts[isTail(task)]++;
    live[place] = facts[task].births - deathsAt(task);
    count += isTail(task) ? 0 : live[place];
  }
  for (int &each : live)
    each = count += each;
  cost = {};
  for (int place : llvm::seq(size)) {
    cost.shortage += shortageAt(place);
    for (const Dependence &dependence : facts[order[place]].slow)
      if (dependence.to == order[place])
        countWaits(dependence, 1);
  }
}

/// Adds or removes all the cost that the tasks at `place` and after it bear on.
void Timetable::countAround(int place, int sign) {
  for (int each : {place, place + 1}) {
    cost.shortage += sign * shortageAt(each);
    for (const Dependence &dependence : facts[order[each]].slow)
      countWaits(dependence, sign);
  }
}

bool Timetable::exchange(int place) {
  int first = order[place], second = order[place + 1];
  for (const Dependence &dependence : facts[first].outgoing)
    if (dependence.to == second &&
        times[second] + dependence.distance * size == times[first] + 1)
      return false;
  countAround(place, -1);
  std::swap(order[place], order[place + 1]);
  ++times[first];
  --times[second];
  if (isTail(first) == isTail(second))
    std::swap(ranks[first], ranks[second]);
  live[place] = liveBefore(place) + facts[second].births - deathsAt(second);
  countAround(place, 1);
  return true;
}

int Timetable::move(int from, int to) {
  while (from != to && exchange(from < to ? from : from - 1))
    from += from < to ? 1 : -1;
  return from;
}

bool Timetable::turn(int direction) {
  int task = direction > 0 ? order.back() : order.front();
  if (isTail(task) == (direction > 0) || llvm::count_if(order, [&](int other) {
                                           return isTail(other) == isTail(task);
                                         }) == 1)
    return false;
  for (int &time : times)
    time += direction;
  measure();
  return true;
}

void Timetable::fillWaits() {
  for (int place : llvm::seq(1, size)) {
    auto waits = [&](const Dependence &dependence) {
      return dependence.to == order[place] &&
             times[dependence.to] - times[dependence.from] < dependence.latency;
    };
    for (int later = place + 1; later < std::min(place + kLookAhead, size) &&
                                llvm::any_of(facts[order[place]].slow, waits);
         ++later) {
      // The gap that the task leaves may wait in turn, and is filled later.
      Cost before = cost;
      int reached = move(later, place);
      if (reached != place || cost.shortage > before.shortage ||
          cost.waits > before.waits)
        move(reached, later);
    }
  }
}

class Search {
public:
  Search(const LoopProblem &problem, bool pipelines);

  Timetable start();
  void anneal(Timetable table, int moves);

  std::optional<LoopSolution> best;

private:
  void consider(const Timetable &table);

  const LoopProblem &problem;
  int size;
  bool pipelines;
  std::vector<Neighbours> facts;
  int leastCost = INT_MAX;
  int failuresLeft = kMaxFailedAllocations;
};

Search::Search(const LoopProblem &problem, bool pipelines)
    : problem(problem), size(problem.tasks.size()), pipelines(pipelines),
      facts(size) {
  for (const Dependence &dependence : problem.dependences) {
    facts[dependence.from].outgoing.push_back(dependence);
    if (dependence.latency > 1)
      for (int task : {dependence.from, dependence.to})
        facts[task].slow.push_back(dependence);
  }
  for (const Web &web : problem.webs) {
    ++facts[web.users.front()].births;
    for (int user : web.users)
      facts[user].webs.push_back(&web);
  }
  for (auto [task, own] : llvm::zip_equal(problem.tasks, facts))
    own.readsFirst = task.readsFirst();
}

/// Keeps `table` if it is the best so far, and its webs can have registers.
void Search::consider(const Timetable &table) {
  if (table.cost.shortage > 0 || table.cost.ofCall() >= leastCost)
    return;
  if (std::optional<std::vector<int>> registers =
          allocate(problem, table.times)) {
    best = {table.times, std::move(*registers)};
    leastCost = table.cost.ofCall();
  } else {
    --failuresLeft;
  }
}

Timetable Search::start() {
  if (!pipelines) {
    auto inOrder = llvm::seq(size);
    Timetable table(problem, facts, {inOrder.begin(), inOrder.end()});
    consider(table);
    return table;
  }
  std::optional<Timetable> first;
  for (int cut = size - 1; cut > 0; cut -= 1 + size / kMaxCuts) {
    Timetable table(problem, facts, weave(problem, cut));
    consider(table);
    if (!first || table.cost.total() < first->cost.total())
      first = std::move(table);
  }
  return std::move(*first);
}

void Search::anneal(Timetable table, int moves) {
  // A longer search of the same problem takes another path.
  std::minstd_rand random(moves + 1);
  table.fillWaits();
  consider(table);
  for (int left = moves; left > 0 && leastCost > 0 && failuresLeft > 0;
       --left) {
    // Each further unit of cost halves the chance, and more so as it cools.
    int limit =
        table.cost.total() + llvm::countr_zero(uint32_t(random())) *
                                 (1 + kFirstHeat * int64_t{left} / moves);
    int from = random() % size, direction = random() % 2 ? 1 : -1;
    int reach = pipelines && random() % 4 == 0 ? size : kUsualMove;
    int to = from + direction * int(1 + random() % reach);
    // A move may go round the end of a pipelined trip.
    int last = direction > 0 ? size - 1 : 0, first = size - 1 - last;
    int reached = table.move(from, std::clamp(to, 0, size - 1));
    bool turns =
        pipelines && reached == last && to != last && table.turn(direction);
    if (turns)
      reached = table.move(first, to - direction * size);
    // A long loop would never be rid of every shortage at once.
    if (table.cost.total() > limit || (!pipelines && table.cost.shortage > 0)) {
      if (turns) {
        table.move(std::exchange(reached, last), first);
        table.turn(-direction);
      }
      table.move(reached, from);
    }
    if (left % (1 + size / kMaxTasksToPipeline * 64) == 0 || left == 1)
      consider(table);
  }
}

} // namespace

std::optional<LoopSolution> schedule(const LoopProblem &problem, bool pipelines,
                                     int effort) {
  Search search(problem, pipelines);
  search.anneal(search.start(), effort * problem.tasks.size());
  return std::move(search.best);
}

} // namespace lanewise::tensix
