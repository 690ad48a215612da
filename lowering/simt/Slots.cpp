// Schedule.h describes the threads' shares; this file finds a thread's own.

#include "lowering/simt/Addresses.h"
#include "lowering/simt/Dialect.h"
#include "lowering/simt/Views.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

/// Single elements in flight for each view, where vectors cannot be used. More
/// would take more registers than the vectors do, and slow those down.
static constexpr unsigned elementsPerBatch = 2;

namespace {
class Distributor {
public:
  explicit Distributor(Thread &thread)
      : thread(thread), emit(thread.emit), schedule(thread.schedule),
        groups(findHeadSets(thread.signature)) {}

  void run() {
    auto countSlots = [&] {
      return groups.empty() ? countVectorSlots() + countTailColumns()
                            : (countHeadShares() * getHeadVectors()).resize(64);
    };
    forEachSlot(thread, countSlots, [&](const Slot &slot) {
      blockSlots = slot.blockSlotsLog2.like(1) << slot.blockSlotsLog2;
      emitSlot(slot.index);
    });
  }

private:
  Int countVectors() { return thread.getWidth() / schedule.vectorColumns; }
  Int countTailColumns() {
    return thread.getWidth() % (schedule.hasTail ? schedule.vectorColumns : 1);
  }
  Int countVectorSlots() {
    unsigned spacing = schedule.vectorSpacing;
    Int slots =
        countVectors().divideUp(spacing * schedule.vectorsPerThread) * spacing;
    return spacing == 1 ? slots : slots.min(countVectors());
  }
  unsigned getHeadVectors() const {
    return thread.signature.options.width / schedule.vectorColumns;
  }
  Int countHeadShares(const HeadSet &group) {
    return thread.countHeads(group).divideUp(schedule.headsPerThread);
  }
  Int countHeadShares() {
    Int total = emit.constant(32, 0);
    for (const HeadSet &group : groups)
      total = total + countHeadShares(group);
    return total;
  }

  void emitSlot(Index slot) {
    if (!groups.empty())
      return emitHeadSlot(slot.whole().resize(32));
    unsigned columns = schedule.vectorColumns * schedule.vectorsPerThread;
    chooseAccess([&] { emitVectorSlot(slot); },
                 [&] {
                   emitElements({slot.block * columns, slot.lane}, blockSlots,
                                columns);
                 });
  }

  void chooseAccess(ThreadBuilder::Body inVectors,
                    ThreadBuilder::Body inElements) {
    if (!schedule.testsAlignment || thread.isRegular)
      inVectors();
    else if (schedule.hasTail)
      emit.usually(areVectorsAligned(thread), inVectors, inElements);
    else
      inElements();
  }

  void emitVectorSlot(Index slot) {
    unsigned count = schedule.vectorsPerThread,
             spacing = schedule.vectorSpacing;
    unsigned length = schedule.vectorColumns;
    Int within = slot.lane % spacing;
    Index first = {slot.block * count, (slot.lane - within) * count + within};
    auto emitVectors = [&] {
      SmallVector<Index> columns;
      for (Index vector :
           repeat(first, first.lane.like(spacing), count, countVectors()))
        columns.push_back({vector.block * length, vector.lane * length});
      emitColumns(columns, length);
    };
    auto emitTail = [&] {
      Int index = slot.whole() - countVectorSlots();
      emit.when(index.isBelow(countTailColumns()), [&] {
        emitColumns(Index{countVectors() * length, index.resize(32)}, 1);
      });
    };
    if (schedule.hasTail && !thread.isRegular)
      emit.usually(first.isBelow(countVectors()), emitVectors, emitTail);
    else
      emit.when(first.isBelow(countVectors()), emitVectors);
  }

  void emitHeadSlot(Int slot) {
    Int share = slot / getHeadVectors();
    Int vector = slot % getHeadVectors();
    emit.when(share.isBelow(countHeadShares()), [&] {
      Int count = thread.countHeads(groups.front());
      if (groups.size() == 2) {
        Int firstShares = countHeadShares(groups.front());
        thread.inFirstGroup = share.isBelow(firstShares);
        count =
            thread.inFirstGroup.select(count, thread.countHeads(groups.back()));
        share = thread.inFirstGroup.select(share, share - firstShares);
      }
      heads = thread.findHeads(share, count);

      unsigned length = schedule.vectorColumns;
      Int zero = emit.constant(64, 0);
      chooseAccess([&] { emitColumns(Index{zero, vector * length}, length); },
                   [&] {
                     emitElements({zero, vector}, vector.like(getHeadVectors()),
                                  length);
                   });
    });
  }

  /// Takes `count` columns singly, `step` apart, so that neighbouring threads
  /// access neighbouring elements.
  void emitElements(Index start, Int step, unsigned count) {
    unsigned together =
        std::clamp<unsigned>(elementsPerBatch / heads.size(), 1, count);
    emit.loop(step.like(count / together), [&](Int trip) {
      Index first = {start.block, start.lane + trip * together * step};
      emit.when(first.isBelow(thread.getWidth()), [&] {
        emitColumns(repeat(first, step, together, thread.getWidth()), 1);
      });
    });
  }

  /// `count` indices `step` apart. One that is not below `end` is the first.
  static SmallVector<Index> repeat(Index first, Int step, unsigned count,
                                   Int end) {
    SmallVector<Index> indices = {first};
    for (unsigned index : llvm::seq(1u, count)) {
      Index next = {first.block, first.lane + step * index};
      next.lane = next.isBelow(end).select(next.lane, first.lane);
      indices.push_back(next);
    }
    return indices;
  }

  void emitColumns(ArrayRef<Index> columns, unsigned length) {
    bool vectorsAreAligned =
        schedule.testsAlignment || thread.signature.options.aligned;
    Batch batch = {.length = length,
                   .isAligned =
                       vectorsAreAligned && length == schedule.vectorColumns};
    for (Index column : columns)
      for (Int head : heads)
        batch.pieces.push_back({column, head});
    emitBatch(thread, batch);
  }

  Thread &thread;
  ThreadBuilder &emit;
  const Schedule &schedule;
  std::vector<HeadSet> groups;
  /// The thread's heads; one null head in a kernel without any.
  SmallVector<Int> heads = {Int()};
  Int blockSlots;
};
} // namespace

void simt::emitSlots(Thread &thread) { Distributor(thread).run(); }
