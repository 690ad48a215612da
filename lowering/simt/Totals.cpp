// Adds up the partial sums in the workspace. A team of up to a wave takes one
// vector of one place, and its threads take the terms in turn.

#include "lowering/simt/Accesses.h"
#include "lowering/simt/Dialect.h"
#include "lowering/simt/PartialSums.h"
#include "lowering/simt/Reducer.h"
#include "runtime/LaunchShape.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

using Values = ThreadBuilder::Values;

namespace {
class Totals {
public:
  Totals(const Thread &thread, const Partials &own, Int isLast)
      : thread(thread), emit(thread.emit), own(own),
        map(own.mapIn(thread.layout)), isLast(isLast),
        length(map.has(Source::Channel) ? thread.schedule.vectorColumns : 1),
        teamLog2(forStage(own.teamLog2)) {}

  Int countThreads() const { return forStage(own.threads); }
  void emitThread(Int number) const;

private:
  Int forStage(const Formula (&both)[2]) const {
    return isLast.select(thread.get(both[1]), thread.get(both[0]));
  }
  Value locate(Int start, Int term, unsigned part) const;
  Values addUp(Int start, Int first, Int count, Int lane, Int column) const;
  void storeTotals(ValueRange totals, Int place, Int column) const;

  const Thread &thread;
  ThreadBuilder &emit;
  const Partials &own;
  const IndexMap &map;
  Int isLast;
  unsigned length;
  Int teamLog2;
};
} // namespace

/// Gives the last digit of `number` in `radix`, and takes it off.
static Int takeDigit(Int &number, Int radix) {
  Int quotient = number.apply<arith::DivUIOp>(radix);
  return std::exchange(number, quotient) - quotient * radix;
}

Value Totals::locate(Int start, Int term, unsigned part) const {
  Int offset = (term * map.channels.parts + part) * thread.get(own.partFloats);
  return emit.advance(thread.parameters[thread.layout.workspace.index()],
                      (start + offset) * sizeof(float));
}

/// For each part, the team's sum of `count` terms from `first`.
Values Totals::addUp(Int start, Int first, Int count, Int lane,
                     Int column) const {
  // The more terms a thread loads at once, the fewer times it waits.
  unsigned floats = thread.schedule.registerLimit >= 96 ? 64 : 32;
  unsigned parts = map.channels.parts;
  unsigned batch = std::clamp(floats / length / parts, 1u, 16u);
  Value zeros = emit.spread(
      arith::ConstantOp::create(emit, emit.getF32FloatAttr(0)), length);
  Int trips = (count + (count.like(batch) << teamLog2) - 1) >>
              (teamLog2 + llvm::Log2_32(batch));
  Values sums =
      emit.loop(trips, Values(parts, zeros), [&](Int trip, ValueRange before) {
        Values terms;
        for (unsigned index : llvm::seq(batch * parts)) {
          Int term = ((trip * batch + index / parts) << teamLog2) + lane;
          terms.push_back(
              loadPartials(thread, locate(start, first + term, index % parts),
                           column, term.isBelow(count), length));
        }
        llvm::append_range(terms, before);
        for (size_t index = 0; index + parts < terms.size(); ++index)
          terms[index + parts] =
              arith::AddFOp::create(emit, terms[index], terms[index + parts]);
        return Values(ArrayRef(terms).take_back(parts));
      });
  if (thread.schedule.isSerial())
    return sums;
  Values each;
  for (Value sum : sums)
    for (unsigned index : llvm::seq(length))
      each.push_back(emit.extract(sum, index));
  each =
      overThreads(emit, SmallVector<Combiner>(each.size(), Combiner::Add), each,
                  (teamLog2.like(1) << teamLog2).resize(32), waveThreads);
  for (auto [part, sum] : llvm::enumerate(sums))
    sum = emit.assemble(ArrayRef(each).slice(part * length, length));
  return sums;
}

void Totals::storeTotals(ValueRange totals, Int place, Int column) const {
  Int zero = emit.constant(64, 0), none = emit.constant(32, 0);
  Team team = {{.batch = zero, .row = {zero, none}}};
  team.groups = {map.group.value_or(0)};
  if (map.group)
    team.heads = {none};
  // The tensor may be left out, with its group of heads.
  Int exists = emit.getAddress(thread.parameters[map.data.index()]).isNonZero();
  auto kept = llvm::filter_to_vector(own.axes, std::mem_fn(&SumAxis::isKept));
  for (const SumAxis &axis : llvm::reverse(kept)) {
    Int digit = &axis == &kept.front()
                    ? place
                    : takeDigit(place, thread.get(axis.size));
    if (axis.source == Source::Batch)
      team.batch = digit;
    else if (axis.source == Source::Head)
      team.heads = {digit.resize(32)};
    else
      team.row.block = team.row.block + digit * thread.get(axis.divisor);
    // A tensor's first digit counts only as far as the rows go.
    auto first = llvm::find_if(map.dimensions, [](const Dimension &each) {
      return each.source == Source::Row;
    });
    if (axis.source == Source::Row && !first->digits.empty() &&
        first->digits.front().divisor == axis.divisor)
      exists = exists & (digit * thread.get(axis.divisor)).isBelow(thread.rows);
  }

  Index start =
      map.group ? Index{zero, column.resize(32)} : Index{column, none};
  Piece piece = {.start = start, .passed = zero, .column = start};
  if (length > 1 && thread.schedule.hasTail) {
    Int left = (thread.width - column).min(length).resize(32);
    piece.isWhole = (left - length).isZero();
    piece.count = left;
  }
  auto parts = llvm::map_to_vector<2>(
      totals, [](Value total) { return StoredPart{total}; });
  Addresses addresses(thread, team);
  Accesses(thread, team, addresses, piece).store(map, parts, exists);
}

void Totals::emitThread(Int number) const {
  Int lane = number & ((number.like(1) << teamLog2) - 1);
  Int item = number >> teamLog2;
  Int column = takeDigit(item, thread.get(own.vectors)) * length;
  Int terms = thread.get(own.terms), bunches = thread.get(own.bunches);
  Int place = item;
  Int bunch = takeDigit(place, isLast.select(bunches.like(1), bunches));

  // The last stage takes the bunches' sums for its terms, if there are any.
  Int takesBunches = isLast & bunches.isNonZero();
  Int bunchLog2 = thread.get(own.bunchLog2), skipped = bunch << bunchLog2;
  Int all = takesBunches.select(bunches, terms);
  Values sums = addUp(
      takesBunches.select(thread.get(own.bunchesStart), thread.get(own.start)),
      place * all + skipped,
      isLast.select(all, (terms - skipped).min(all.like(1) << bunchLog2)), lane,
      column);
  emit.when(lane.isZero() & isLast, [&] { storeTotals(sums, place, column); });
  for (auto [part, sum] : llvm::enumerate(sums))
    storePartials(thread, sum, locate(thread.get(own.bunchesStart), item, part),
                  column, lane.isZero() & (isLast ^ 1));
}

void simt::emitTotals(const Thread &thread, Int isLast) {
  ThreadBuilder &emit = thread.emit;
  auto blockId = [&](Axis axis) {
    return emit.wrap(BlockIdOp::create(emit, axis)).resize(64);
  };
  for (auto [index, own] : llvm::enumerate(thread.sums->partials)) {
    if (thread.schedule.isSerial()) {
      Totals totals(thread, own, isLast);
      emit.loop(totals.countThreads(),
                [&](Int number) { totals.emitThread(number); });
      continue;
    }
    emit.when((blockId(Axis::Y) - index).isZero(), [&] {
      Totals totals(thread, own, isLast);
      Int number = (blockId(Axis::Z) * summingFold + blockId(Axis::X)) *
                       countSummingThreads(thread.schedule) +
                   emit.wrap(ThreadIdOp::create(emit)).resize(64);
      emit.when(number.isBelow(totals.countThreads()),
                [&] { totals.emitThread(number); });
    });
  }
}
