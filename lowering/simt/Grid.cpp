// Finds a thread's batch, row and slot, as runtime/LaunchShape.cpp lays them
// out.

#include "lowering/simt/Addresses.h"
#include "lowering/simt/Dialect.h"
#include "runtime/LaunchShape.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

using SlotBody = function_ref<void(const Slot &)>;

/// Of the thread's batch.
static Int countRows(const Thread &thread) {
  Int rows = thread.get(ArgumentKind::Rows);
  const View *counts = thread.signature.findView(Indexing::Count);
  if (!counts)
    return rows;
  Int count =
      loadIndex(thread, *counts, {thread.batch, thread.emit.constant(32, 0)});
  return count.apply<arith::MaxSIOp>(0).min(rows);
}

static void emitGridThread(Thread &thread, SlotBody body) {
  ThreadBuilder &emit = thread.emit;
  const Schedule &schedule = thread.schedule;
  auto argument = [&](StringRef name) {
    return emit.wrap(thread.arguments.at(name));
  };
  auto blockId = [&](Axis axis) {
    return emit.wrap(BlockIdOp::create(emit, axis));
  };
  Int fold = blockId(Axis::Z);
  if (thread.signature.isBatched()) {
    Int foldsLog2 = argument(foldsLog2Argument);
    thread.batch = (fold >> foldsLog2).resize(64);
    fold = fold & ((fold.like(1) << foldsLog2) - 1);
  }
  auto unfold = [&](Axis axis, StringRef step) {
    return blockId(axis).resize(64) +
           fold.resize(64) * argument(step).resize(64);
  };
  Int slotsLog2 = argument(slotsLog2Argument);
  Int rowsLog2 =
      slotsLog2.like(llvm::Log2_32(schedule.blockThreads)) - slotsLog2;
  Int id = emit.wrap(ThreadIdOp::create(emit));
  thread.row = {unfold(Axis::Y, foldRowsArgument) << rowsLog2.resize(64),
                id >> slotsLog2};
  Index index = {unfold(Axis::X, foldSlotsArgument) << slotsLog2.resize(64),
                 id & ((id.like(1) << slotsLog2) - 1)};
  Int rows = countRows(thread);
  Int hasRow = thread.row.isBelow(rows);
  if (!thread.takesWholeRows())
    return emit.when(hasRow,
                     [&] { body({index, slotsLog2, emit.boolean(true)}); });
  // Every thread of a block has to reach its barriers.
  emit.when(thread.row.block.isBelow(rows), [&] {
    thread.row.lane = hasRow.select(thread.row.lane, id.like(0));
    body({index, slotsLog2, hasRow});
  });
}

static void emitLoops(Thread &thread, Int slots, SlotBody body) {
  ThreadBuilder &emit = thread.emit;
  emit.loop(countRows(thread), [&](Int row) {
    Int zero = emit.constant(32, 0);
    thread.row = {row, zero};
    emit.loop(slots, [&](Int slot) {
      Int lane = slot % thread.schedule.vectorSpacing;
      body({{slot - lane, lane.resize(32)}, zero, emit.boolean(true)});
    });
  });
}

void simt::forEachSlot(Thread &thread, function_ref<Int()> countSlots,
                       SlotBody body) {
  if (!thread.schedule.isSerial())
    return emitGridThread(thread, body);
  Int slots = countSlots();
  if (!thread.signature.isBatched())
    return emitLoops(thread, slots, body);
  thread.emit.loop(thread.get(ArgumentKind::Batches), [&](Int batch) {
    thread.batch = batch;
    emitLoops(thread, slots, body);
  });
}
