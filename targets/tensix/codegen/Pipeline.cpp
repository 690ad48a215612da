// A modulo scheduler of two stages. A step is cut into a head and a tail, and a
// trip weaves the tail of one vector into the head of the next, so that each
// fills the other's waits. Unlike unrolling, that holds each instruction once,
// and leaves most registers to constants.
//
// Both halves keep their order, so for each cut the best weave is a shortest
// path through a grid. Its registers are then found by colouring.

#include "targets/tensix/codegen/Pipeline.h"

#include "targets/tensix/codegen/Assemble.h"
#include "targets/tensix/codegen/Webs.h"
#include "targets/tensix/isa/Hazards.h"
#include "targets/tensix/isa/InstructionTable.h"
#include "llvm/ADT/Sequence.h"

namespace lanewise::tensix {
namespace {

/// These keep the search short. Longer bodies have few waits to fill.
constexpr int kMaxTasks = 128;
constexpr int kMaxCuts = 24;
constexpr int kMaxColouringSteps = 500;

/// The tasks' numbers, in the order of a trip.
using Weave = std::vector<int>;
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

class Pipeliner {
public:
  Pipeliner(const Body &body, const Chain &chain, RegisterSet working);

  /// No weave of the chain can take fewer.
  int leastCycles() const;
  std::optional<Trip> tryCut(int cut, int cyclesToBeat) const;

private:
  struct Facts {
    /// The webs that are live before it, and the most while it runs.
    int live = 0;
    int peak = 0;
    /// Whether it must wait if it follows the task before it.
    bool waits = false;
  };
  struct Path {
    int waits = INT_MAX;
    bool cameFromHead = false;
  };

  int cyclesOfCall(int waitsInTrip) const {
    return steps * busyCycles + (steps - 1) * waitsInTrip + waitsInChain;
  }
  std::vector<int> findTailsBefore(int cut) const;
  std::optional<Weave> weave(int cut, int cyclesToBeat) const;
  std::optional<std::vector<int>> colour(const Weave &order) const;
  Trip emit(int cut, const Weave &order, llvm::ArrayRef<int> colours) const;

  const Body &body;
  const Chain &chain;
  int size;
  int steps;
  std::vector<int> registers;
  /// With one more, for the end.
  std::vector<Facts> facts;
  int busyCycles = 0;
  int waitsInChain = 0;
};

Pipeliner::Pipeliner(const Body &body, const Chain &chain, RegisterSet working)
    : body(body), chain(chain), size(chain.tasks.size()),
      steps(tripsPerCall(body.tiling, 1)), facts(size + 1) {
  for (int reg : llvm::seq(kGeneralRegisterCount))
    if (working[reg])
      registers.push_back(reg);
  std::vector<int> born(size), dying(size);
  for (Web web : chain.webs) {
    ++born[web.first];
    ++dying[web.last];
  }
  for (auto [place, task] : llvm::enumerate(chain.tasks)) {
    Facts &own = facts[place];
    facts[place + 1].live = own.live + born[place] - dying[place];
    own.peak = task.size() > 1 ? own.live + born[place]
                               : std::max(own.live, facts[place + 1].live);
    const Instruction &last = task.back().instruction;
    Timing timing = formOf(last).timing;
    busyCycles += task.size() + (timing > Timing::MultiplyAdd);
    if (timing == Timing::MultiplyAdd && int(place) + 1 < size &&
        readsRegister(chain.tasks[place + 1].front().instruction, last.vd)) {
      facts[place + 1].waits = true;
      ++waitsInChain;
    }
  }
}

int Pipeliner::leastCycles() const { return cyclesOfCall(0); }

/// For each task of the head, how many of the tail's must come first: a web
/// that crosses the cut must die before the next vector's is born.
std::vector<int> Pipeliner::findTailsBefore(int cut) const {
  std::vector<int> counts(cut);
  for (Web web : chain.webs)
    if (web.first < cut && web.last >= cut)
      counts[web.first] = std::max(counts[web.first], web.last - cut + 1);
  return counts;
}

std::optional<Weave> Pipeliner::weave(int cut, int cyclesToBeat) const {
  int tails = size - cut, room = registers.size();
  std::vector<int> tailsBefore = findTailsBefore(cut);
  // By how many of each half have issued, and whether the last was the head's.
  std::vector<Path> paths(size_t{2} * (cut + 1) * (tails + 1));
  auto at = [&](int head, int tail, bool endsInHead) -> Path & {
    return paths[2 * (head * (tails + 1) + tail) + endsInHead];
  };
  // The trip before is taken to end in its head, which the tail may wait for.
  at(0, 0, true).waits = 0;
  for (int head = 0; head <= cut; ++head) {
    for (int tail = 0; tail <= tails; ++tail) {
      const Facts &ofHead = facts[head], &ofTail = facts[cut + tail];
      for (bool wasHead : {false, true}) {
        int waits = at(head, tail, wasHead).waits;
        if (waits == INT_MAX)
          continue;
        auto reach = [&](Path &next, bool mustWait) {
          if (waits + mustWait < next.waits)
            next = {waits + mustWait, wasHead};
        };
        if (head < cut && tail >= tailsBefore[head] &&
            ofHead.peak + ofTail.live <= room)
          reach(at(head + 1, tail, true), wasHead && ofHead.waits);
        if (tail < tails && ofTail.peak + ofHead.live <= room)
          reach(at(head, tail + 1, false), !wasHead && ofTail.waits);
      }
    }
  }

  // A trip that ends in its head may make the next one's tail wait.
  bool isHead = at(cut, tails, true).waits < at(cut, tails, false).waits;
  int waits = at(cut, tails, isHead).waits;
  if (waits == INT_MAX || cyclesOfCall(waits) - 1 >= cyclesToBeat)
    return std::nullopt;
  Weave order;
  for (int head = cut, tail = tails; head + tail > 0;) {
    bool wasHead = at(head, tail, isHead).cameFromHead;
    order.push_back(isHead ? --head : cut + --tail);
    isHead = wasHead;
  }
  std::ranges::reverse(order);
  return order;
}

std::optional<std::vector<int>> Pipeliner::colour(const Weave &order) const {
  std::vector<int> timeOf(size);
  for (auto [time, task] : llvm::enumerate(order))
    timeOf[task] = 2 * time;
  std::vector<Lifetime> lifetimes;
  for (Web web : chain.webs) {
    // Only a lone instruction has read everything before it writes.
    int time = timeOf[web.first] + (chain.tasks[web.first].size() == 1);
    int end = timeOf[web.last] +
              (chain.tasks[web.last].size() > 1 || web.last == web.first);
    Lifetime &lifetime = lifetimes.emplace_back().set(end);
    for (; time != end; time = (time + 1) % (2 * size))
      lifetime.set(time);
  }
  Colouring colouring(lifetimes, registers.size());
  if (!colouring.run())
    return std::nullopt;
  return std::move(colouring.colours);
}

Trip Pipeliner::emit(int cut, const Weave &order,
                     llvm::ArrayRef<int> colours) const {
  auto append = [&](Stream &stream, int task, int ahead) {
    for (Issued issued : chain.tasks[task]) {
      forEachRegister(issued.instruction, [&](int &reg, bool, bool) {
        if (reg >= kRegisterCount)
          reg = registers[colours[reg - kRegisterCount]];
      });
      if (formOf(issued.instruction).has(kReadsDst | kWritesDst))
        issued.instruction.imm += ahead;
      stream.append(issued);
    }
  };
  Trip trip{Stream(body.chip), 0, Stream(body.chip), Stream(body.chip)};
  for (int task : order)
    append(trip.stream, task, task < cut ? body.tiling.stride() : 0);
  for (int task : llvm::seq(size))
    append(task < cut ? *trip.prologue : *trip.epilogue, task, 0);
  for (Stream *before : {&*trip.prologue, &trip.stream})
    before->leadInto(trip.stream);
  // With a single vector, the epilogue follows the prologue.
  trip.epilogue->follow({&*trip.prologue, &trip.stream});
  return trip;
}

std::optional<Trip> Pipeliner::tryCut(int cut, int cyclesToBeat) const {
  std::optional<Weave> order = weave(cut, cyclesToBeat);
  std::optional<std::vector<int>> colours =
      order ? colour(*order) : std::nullopt;
  if (!colours)
    return std::nullopt;
  Trip trip = emit(cut, *order, *colours);
  return trip.cyclesOfCall(steps) < cyclesToBeat
             ? std::optional(std::move(trip))
             : std::nullopt;
}

} // namespace

bool canPipeline(const Body &body) {
  return !body.tiling.byRows && !drawsFromPrng(body.graph) &&
         fixedRegisters(body.graph).none();
}

std::optional<Trip> pipeline(const Body &body, const Stream &step,
                             const Homes &homes, int cyclesToBeat) {
  RegisterSet working = RegisterSet().set();
  for (int home : llvm::make_filter_range(homes, isGeneral))
    working.reset(home);
  Chain chain = findWebs(step, working);
  std::optional<Trip> best;
  // No web may outlive a trip, so a long one keeps the halves apart.
  for (int splits = 0; splits <= 2 && !chain.webs.empty(); ++splits) {
    if (splits > 0)
      chain = splitLongestWeb(std::move(chain));
    int size = chain.tasks.size();
    if (size > kMaxTasks)
      break;
    Pipeliner pipeliner(body, chain, working);
    for (int cut = size - 1;
         cut > 0 && pipeliner.leastCycles() - 1 < cyclesToBeat;
         cut -= 1 + size / (2 * kMaxCuts))
      if (std::optional<Trip> trip = pipeliner.tryCut(cut, cyclesToBeat)) {
        cyclesToBeat = trip->cyclesOfCall(tripsPerCall(body.tiling, 1));
        best = std::move(trip);
      }
  }
  return best;
}

} // namespace lanewise::tensix
