// Finds a thread's batch, row and place in the row, as runtime/LaunchShape.cpp
// lays them out.

#include "lowering/simt/Addresses.h"
#include "lowering/simt/Dialect.h"
#include "runtime/LaunchShape.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

using PlaceBody = function_ref<void(const Place &)>;

/// How many rows the place's batch has.
static Int countRows(const Thread &thread, const Place &place) {
  if (!thread.layout.rowCounts)
    return thread.rows;
  const IndexMap &counts = thread.layout.tensors[*thread.layout.rowCounts];
  return loadIndex(thread, place, counts)
      .apply<arith::MaxSIOp>(0)
      .min(thread.rows);
}

/// `place.row` counts from the start of the stretch, and then from row 0.
static void enterStretch(const Thread &thread, Place &place, Int stretch) {
  if (const std::optional<Formula> &length = thread.sums->stretch) {
    Int start = stretch.resize(64) * thread.get(*length);
    place.row.block = place.row.block + start;
    place.end = place.end.min(start + thread.get(*length));
  }
}

/// The steps through `left` rows, which may be fewer than none.
static Int countSteps(Int left, Int step) {
  left = left.apply<arith::MaxSIOp>(0).resize(step.bits());
  return left.isZero().select(left, (left - 1).apply<arith::DivUIOp>(step) + 1);
}

static void findStrip(const Thread &thread, Place &place, Int stretch) {
  enterStretch(thread, place, stretch);
  // Threads that exchange values must all take as many steps.
  Int first = thread.schedule.exchanges() ? place.row.block : place.row.whole();
  place.strip = {place.row,
                 countSteps(place.end - first,
                            thread.get(thread.sums->step, thread.rowBits()))};
}

ThreadBuilder::Values simt::walkStrip(
    const Thread &thread, const Team &team, ValueRange start,
    function_ref<ThreadBuilder::Values(const Team &, ValueRange)> body) {
  Index first = team.strip.first;
  return thread.emit.loop(
      team.strip.steps, start, [&](Int steps, ValueRange before) {
        Team moved = team;
        moved.row.block =
            first.block + steps.resize(64) * thread.get(thread.sums->step);
        if (thread.schedule.exchanges()) {
          moved.hasRow = Index{moved.row.block, first.lane}.isBelow(team.end);
          moved.row.lane = moved.hasRow.select(first.lane, first.lane.like(0));
        }
        moved.strip.turn = steps.resize(32);
        return body(moved, before);
      });
}

/// Sets the thread's row and its place in it, in the block that is `across` and
/// `down` from the first. Gives false for a thread that the rows leave over.
static Int placeInBlock(const Thread &thread, Place &place, Int across,
                        Int down) {
  ThreadBuilder &emit = thread.emit;
  Int id = emit.wrap(ThreadIdOp::create(emit));
  if (thread.schedule.packsRows) {
    Int width = thread.getDerived(blockWidthArgument);
    Int height = thread.getDerived(blockHeightArgument);
    Int row =
        id * thread.getDerived(widthReciprocalArgument) >> widthReciprocalBits;
    place.row = {down * height.resize(64), row};
    place.thread = {across * width.resize(64), id - row * width};
    return row.isBelow(height);
  }
  Int widthLog2 = thread.getDerived(widthLog2Argument);
  Int heightLog2 =
      thread.teams.takesWholeRows()
          ? thread.getDerived(heightLog2Argument)
          : widthLog2.like(llvm::Log2_32(thread.schedule.blockThreads)) -
                widthLog2;
  place.row = {down << heightLog2.resize(64), id >> widthLog2};
  place.thread = {across << widthLog2.resize(64),
                  id & ((id.like(1) << widthLog2) - 1)};
  return emit.boolean(true);
}

static void emitGridThread(const Thread &thread, Place place, PlaceBody body) {
  ThreadBuilder &emit = thread.emit;
  auto blockId = [&](Axis axis) {
    return emit.wrap(BlockIdOp::create(emit, axis));
  };
  Int fold = blockId(Axis::Z);
  if (thread.layout.batches.isVariable()) {
    Int foldsLog2 = thread.getDerived(foldsLog2Argument);
    place.batch = (fold >> foldsLog2).resize(64);
    fold = fold & ((fold.like(1) << foldsLog2) - 1);
  }
  auto unfold = [&](Axis axis, StringRef step) {
    return blockId(axis).resize(64) +
           fold.resize(64) * thread.getDerived(step).resize(64);
  };
  Int down = unfold(Axis::Y, foldYArgument), stretch;
  if (thread.sums && thread.sums->stretch) {
    Int each = thread.getDerived(stretchBlocksArgument);
    stretch = down.resize(32).apply<arith::DivUIOp>(each);
    down = down - (stretch * each).resize(64);
  }
  Int isInBlock =
      placeInBlock(thread, place, unfold(Axis::X, foldXArgument), down);
  place.end = countRows(thread, place);
  // A team that spans waves is a block, so all of it reaches its barriers.
  emit.when(isInBlock &
                place.row.isBelow(thread.sums ? thread.get(thread.sums->step)
                                              : place.end),
            [&] {
              if (thread.sums)
                findStrip(thread, place, stretch);
              body(place);
            });
}

static void forEachThread(const Thread &thread, Place place, Int threads,
                          PlaceBody body) {
  thread.emit.loop(threads, [&](Int index) {
    Int lane = index % thread.schedule.vectorSpacing;
    place.thread = {index - lane, lane.resize(32)};
    body(place);
  });
}

/// A strip goes row by row, as its elements lie in memory. So its partial sums
/// stay in the workspace.
static void emitSerialStrips(const Thread &thread, Place place,
                             PlaceBody body) {
  ThreadBuilder &emit = thread.emit;
  Int threads = thread.get(thread.teams.rowThreads);
  Int step = thread.get(thread.sums->step);
  Int each = step * thread.get(thread.sums->stretches);
  Int all = each * thread.get(thread.layout.batches);
  auto startOf = [&](Int share) {
    return (all * share.resize(64))
        .apply<arith::DivUIOp>(thread.getDerived("shares").resize(64).max(1))
        .min(all);
  };
  Int share = thread.getDerived("share"), first = startOf(share);
  emit.loop(startOf(share + 1) - first, [&](Int index) {
    Int number = first + index;
    place.batch = number.apply<arith::DivUIOp>(each);
    place.row = {number.apply<arith::RemUIOp>(step), emit.constant(32, 0)};
    place.end = countRows(thread, place);
    Int apart = thread.get(thread.sums->rowsApart).max(1);
    Int most = thread.get(thread.sums->stripRows);
    Int skipped =
        place.row.block.apply<arith::DivUIOp>(apart) * (most - 1) * apart;
    enterStretch(thread, place,
                 (number - place.batch * each).apply<arith::DivUIOp>(step));
    Int start = place.row.block + skipped;
    place.strip = {place.row, countSteps(place.end - start, apart).min(most)};
    place.strip.task = Strip::Clear;
    forEachThread(thread, place, threads, body);
    place.strip.task = Strip::AddRow;
    emit.loop(place.strip.steps, [&](Int steps) {
      place.row.block = start + steps * apart;
      forEachThread(thread, place, threads, body);
    });
  });
}

static void emitSerialRows(const Thread &thread, Place place, PlaceBody body) {
  ThreadBuilder &emit = thread.emit;
  Int threads = thread.get(thread.teams.rowThreads);
  emit.loop(thread.get(thread.layout.batches), [&](Int batch) {
    place.batch = batch;
    emit.loop(countRows(thread, place), [&](Int row) {
      place.row = {row, emit.constant(32, 0)};
      forEachThread(thread, place, threads, body);
    });
  });
}

void simt::forEachPlace(const Thread &thread, Place place, PlaceBody body) {
  place.batch = thread.emit.constant(64, 0);
  place.hasRow = thread.emit.boolean(true);
  if (!thread.schedule.isSerial())
    emitGridThread(thread, place, body);
  else if (thread.sums)
    emitSerialStrips(thread, place, body);
  else
    emitSerialRows(thread, place, body);
}
