// Anneals, from the best weave. A move takes one task to another time between
// those that it must follow and precede. The cost counts waits and missing
// registers, and a schedule is kept only once its webs have been coloured. All
// arithmetic is on integers, from a fixed seed, so every host finds the same
// schedule.

#include "targets/tensix/codegen/ModuloSchedule.h"

#include "targets/tensix/codegen/Weave.h"
#include "llvm/ADT/Sequence.h"

#include <random>

namespace lanewise::tensix {
namespace {

/// These keep the search short.
constexpr int kMovesPerTask = 120;
constexpr int kMaxMovesTimesTasks = 150000;
constexpr int kMaxCuts = 32;
constexpr int kMaxColourings = 80;
constexpr int kMaxColouringSteps = 300;

/// A wait outside the loop costs 1.
constexpr int kCostOfWait = 12;
constexpr int kCostOfShortage = 5;
constexpr int kHopelessCost = 60;
constexpr int kFirstHeat = 4;

/// Two bits for each task of a trip: while it reads, and when it has written.
using Lifetime = std::bitset<size_t{2} * kMaxTasks>;

class Colouring {
public:
  Colouring(llvm::ArrayRef<Lifetime> lifetimes, int colourCount)
      : colours(lifetimes.size()), lifetimes(lifetimes), taken(colourCount) {}

  /// Colours the webs from `web` on.
  bool run(size_t web = 0) {
    if (web == lifetimes.size())
      return true;
    for (auto [colour, busy] : llvm::enumerate(taken)) {
      if ((busy & lifetimes[web]).any() || ++steps > kMaxColouringSteps)
        continue;
      colours[web] = colour;
      busy ^= lifetimes[web];
      if (run(web + 1))
        return true;
      busy ^= lifetimes[web];
      // Unused colours are all alike.
      if (busy.none())
        break;
    }
    return false;
  }

  std::vector<int> colours;

private:
  llvm::ArrayRef<Lifetime> lifetimes;
  std::vector<Lifetime> taken;
  int steps = 0;
};

/// A task's time is its place in the trip, plus a whole trip if it is the
/// tail's.
struct Timetable {
  std::array<int16_t, kMaxTasks> order, time;
};

struct Cost {
  int waits = 0, waitsOutside = 0, shortage = 0;

  int total() const {
    return kCostOfWait * waits + waitsOutside + kCostOfShortage * shortage;
  }
  /// In cycles, for a tile.
  int ofCall() const { return 32 * waits + waitsOutside; }
};

class Annealer {
public:
  Annealer(const Chain &chain, int registers);

  std::optional<ModuloSchedule> run();

private:
  void order(int earlier, int later) {
    before[later].push_back(earlier);
    after[earlier].push_back(later);
  }
  void findDependences();
  bool move(Timetable &table);
  /// In halves of a place, from its first write to its last use.
  std::pair<int, int> spanOf(size_t web, const Timetable &table) const;
  Cost costOf(const Timetable &table) const;
  std::optional<ModuloSchedule> colour(const Timetable &table) const;
  Cost consider(const Timetable &table);
  std::pair<Timetable, int> start();

  const Chain &chain;
  int size;
  int registers;
  std::vector<llvm::SmallVector<int, 4>> before, after, users;
  /// The second of each pair waits if it comes straight after the first.
  std::vector<std::pair<int, int>> slowPairs;
  std::optional<ModuloSchedule> best;
  int colouringsLeft = kMaxColourings;
  Cost bestCost = {.waits = kMaxTasks};
  std::minstd_rand random;
};

// NOLINTNEXTLINE(bugprone-random-generator-seed): the output must be stable.
Annealer::Annealer(const Chain &chain, int registers)
    : chain(chain), size(chain.tasks.size()), registers(registers),
      before(size), after(size), users(chain.webs.size()) {
  findDependences();
  for (int task : llvm::seq(size))
    for (int later : after[task])
      if (mustWait(chain.tasks[task], chain.tasks[later]) &&
          !llvm::is_contained(slowPairs, std::pair(task, later)))
        slowPairs.emplace_back(task, later);
}

void Annealer::findDependences() {
  std::vector<int> lastWriter(users.size());
  std::vector<std::pair<int, int>> loads;
  for (int task : llvm::seq(size)) {
    for (Issued issued : chain.tasks[task]) {
      forEachRegister(issued.instruction, [&](int &reg, bool, bool isWritten) {
        if (reg < kRegisterCount)
          return;
        int web = reg - kRegisterCount;
        for (int earlier : users[web])
          if (earlier != task && (isWritten || earlier == lastWriter[web]))
            order(earlier, task);
        users[web].push_back(task);
        lastWriter[web] = isWritten ? task : lastWriter[web];
      });
      const Instruction &access = issued.instruction;
      if (access.opcode == Opcode::SFPLOAD)
        loads.emplace_back(access.imm, task);
      for (auto [address, load] : loads)
        if (access.opcode == Opcode::SFPSTORE && access.imm == address)
          order(load, task);
    }
  }
}

bool Annealer::move(Timetable &table) {
  int task = random() % size, earliest = 0, latest = 2 * size - 1;
  for (int other : before[task])
    earliest = std::max<int>(earliest, table.time[other]);
  for (int other : after[task])
    latest = std::min<int>(latest, table.time[other]);
  int time = earliest + random() % (latest - earliest + 1);
  int from = table.time[task] % size, to = time % size;
  if (time == table.time[task])
    return false;
  for (int step = to > from ? 1 : -1; from != to; from += step) {
    table.order[from] = table.order[from + step];
    table.time[table.order[from]] -= step;
  }
  table.order[to] = task;
  table.time[task] = time;
  return llvm::all_of(before[task],
                      [&](int other) { return table.time[other] < time; }) &&
         llvm::all_of(after[task],
                      [&](int other) { return table.time[other] > time; });
}

/// Only a lone instruction has read everything before it writes.
std::pair<int, int> Annealer::spanOf(size_t web, const Timetable &table) const {
  auto isLone = [&](int task) { return chain.tasks[task].size() == 1; };
  int first = users[web].front();
  int begin = 2 * table.time[first] + isLone(first), end = begin + 1;
  for (int user : users[web])
    end = std::max(end, 2 * table.time[user] + 2 - isLone(user));
  return {begin, end};
}

Cost Annealer::costOf(const Timetable &table) const {
  Cost cost;
  // Outside the loop, each half runs alone.
  std::array<int16_t, kMaxTasks> rank;
  std::array<int16_t, 2> counts = {0, kMaxTasks};
  for (int task : llvm::ArrayRef(table.order).take_front(size))
    rank[task] = counts[table.time[task] >= size]++;
  for (auto [first, second] : slowPairs) {
    cost.waits += table.time[second] == table.time[first] + 1;
    cost.waitsOutside += rank[second] == rank[first] + 1;
  }

  int period = 2 * size, live = 0;
  std::array<int8_t, 4 * kMaxTasks + 1> changes = {};
  for (size_t web : llvm::seq(users.size())) {
    auto [begin, end] = spanOf(web, table);
    cost.shortage += std::max(end - begin - period, 0);
    ++changes[begin];
    --changes[end];
    live += begin < period && end >= period;
  }
  for (int half : llvm::seq(period)) {
    live += changes[half] + changes[half + period];
    cost.shortage += std::max(live - registers, 0);
  }
  cost.shortage += counts[0] == 0 || counts[0] == size;
  return cost;
}

std::optional<ModuloSchedule> Annealer::colour(const Timetable &table) const {
  std::vector<Lifetime> lifetimes(users.size());
  for (auto [web, lifetime] : llvm::enumerate(lifetimes))
    for (auto [half, end] = spanOf(web, table); half < end; ++half)
      lifetime.set(half % (2 * size));
  Colouring colouring(lifetimes, registers);
  if (!colouring.run())
    return std::nullopt;
  ModuloSchedule result{{table.order.begin(), table.order.begin() + size},
                        {},
                        std::move(colouring.colours)};
  for (int task : llvm::seq(size))
    result.isTail.push_back(table.time[task] >= size);
  return result;
}

/// Keeps `table` if it is the best so far.
Cost Annealer::consider(const Timetable &table) {
  Cost cost = costOf(table);
  if (cost.shortage > 0 || cost.ofCall() >= bestCost.ofCall() ||
      --colouringsLeft < 0)
    return cost;
  if (std::optional<ModuloSchedule> coloured = colour(table)) {
    best = std::move(coloured);
    bestCost = cost;
  }
  return cost;
}

/// The best of the weaves at each cut.
std::pair<Timetable, int> Annealer::start() {
  std::pair<Timetable, int> first = {{}, INT_MAX};
  for (int cut = size - 1; cut > 0; cut -= 1 + size / kMaxCuts) {
    Timetable table = {};
    for (auto [place, task] : llvm::enumerate(weave(chain, cut, registers))) {
      table.order[place] = task;
      table.time[task] = place + (task < cut ? 0 : size);
    }
    if (int cost = consider(table).total(); cost < first.second)
      first = {table, cost};
  }
  return first;
}

std::optional<ModuloSchedule> Annealer::run() {
  auto [table, cost] = start();
  if (cost > kHopelessCost + size)
    return best;
  int moves = std::min(kMovesPerTask * size, kMaxMovesTimesTasks / size);
  for (int left = moves; left > 0 && colouringsLeft > 0; --left) {
    Timetable next = table;
    if (!move(next))
      continue;
    // Each further unit of cost halves the chance, and more so as it cools.
    int allowance =
        llvm::countr_zero(uint32_t(random())) * (1 + kFirstHeat * left / moves);
    if (int nextCost = consider(next).total(); nextCost - allowance <= cost) {
      table = next;
      cost = nextCost;
    }
  }
  return best;
}

} // namespace

std::optional<ModuloSchedule> findModuloSchedule(const Chain &chain,
                                                 int registers) {
  return Annealer(chain, registers).run();
}

} // namespace lanewise::tensix
