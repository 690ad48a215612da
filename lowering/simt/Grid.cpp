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
  Int widthLog2 = place.widthLog2 = thread.getDerived(widthLog2Argument);
  Int heightLog2 =
      widthLog2.like(llvm::Log2_32(thread.schedule.blockThreads)) - widthLog2;
  Int id = emit.wrap(ThreadIdOp::create(emit));
  place.row = {unfold(Axis::Y, foldYArgument) << heightLog2.resize(64),
               id >> widthLog2};
  place.thread = {unfold(Axis::X, foldXArgument) << widthLog2.resize(64),
                  id & ((id.like(1) << widthLog2) - 1)};
  Int rows = countRows(thread, place);
  Int hasRow = place.row.isBelow(rows);
  if (!thread.teams.takesWholeRows())
    return emit.when(hasRow, [&] { body(place); });
  // Every thread of a block has to reach its barriers.
  emit.when(place.row.block.isBelow(rows), [&] {
    place.hasRow = hasRow;
    place.row.lane = hasRow.select(place.row.lane, id.like(0));
    body(place);
  });
}

static void emitLoops(const Thread &thread, Place place, PlaceBody body) {
  ThreadBuilder &emit = thread.emit;
  Int zero = place.widthLog2 = emit.constant(32, 0);
  Int threads = thread.get(thread.teams.rowThreads);
  emit.loop(thread.get(thread.layout.batches), [&](Int batch) {
    place.batch = batch;
    emit.loop(countRows(thread, place), [&](Int row) {
      place.row = {row, zero};
      emit.loop(threads, [&](Int index) {
        Int lane = index % thread.schedule.vectorSpacing;
        place.thread = {index - lane, lane.resize(32)};
        body(place);
      });
    });
  });
}

void simt::forEachPlace(const Thread &thread, bool isRegular, PlaceBody body) {
  Place place = {.isRegular = isRegular,
                 .batch = thread.emit.constant(64, 0),
                 .hasRow = thread.emit.boolean(true)};
  (thread.schedule.isSerial() ? emitLoops : emitGridThread)(thread, place,
                                                            body);
}
