#include "lowering/simt/Stash.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

using Values = ThreadBuilder::Values;

/// 64 KiB, which even a small stack can spare.
static constexpr unsigned stashFloats = 1 << 14;
static constexpr size_t mostValues = 4;

Stash::Stash(const Thread &thread, const Team &team) : thread(thread) {
  if (!thread.schedule.isSerial() || !thread.teams.takesWholeRows() ||
      team.hasHeads() || thread.schedule.vectorsPerThread > 1)
    return;
  lw::KernelOp kernel = thread.kernel;
  for (Operation &op : kernel.getOps())
    if (thread.phases.kept.contains(&op) && op.getResult(0).getType().isF32() &&
        waiting.size() < mostValues)
      waiting.push_back(&op);
  columns = stashFloats / llvm::bit_ceil(waiting.size());
}

void Stash::restore(Round &round, const Piece &piece,
                    ArrayRef<Operation *> needed) const {
  ThreadBuilder &emit = thread.emit;
  auto type = VectorType::get(thread.schedule.vectorColumns, emit.getF32Type());
  for (auto [op, buffer] : buffers) {
    if (!llvm::is_contained(needed, op))
      continue;
    Int column = piece.column.whole();
    round.takeIf(column.isBelow(columns), op, [&] {
      return Values{emit.load(
          type, emit.advance(buffer, column * sizeof(float)), sizeof(float))};
    });
  }
}

void Stash::save(const Round &round, const Piece &piece) {
  ThreadBuilder &emit = thread.emit;
  unsigned length = thread.schedule.vectorColumns;
  for (Operation *op : waiting) {
    Value value = round.lookUp(op);
    if (!value)
      continue;
    Value buffer = buffers[op] = emit.allocateOnStack(columns + length);
    emit.store(
        emit.spread(value, length),
        emit.advance(buffer, piece.column.whole().min(columns) * sizeof(float)),
        sizeof(float));
  }
  llvm::erase_if(waiting, [&](Operation *op) { return buffers.contains(op); });
}
