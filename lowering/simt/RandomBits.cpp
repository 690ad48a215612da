// The counter-based generators of Salmon et al., "Parallel Random Numbers: As
// Easy as 1, 2, 3". Counters come from the row and the column alone, so the
// bits do not depend on the schedule.

#include "lowering/Threefry.h"
#include "lowering/simt/Thread.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

using threefry::golden;

static Int low(Int value) { return value.resize(32); }
static Int high(Int value) { return low(value >> 32); }

static std::array<Int, 2> threefry2x32(std::array<Int, 2> x, Int key0,
                                       Int key1) {
  using namespace threefry;
  Int keys[] = {key0, key1, key0 ^ key1 ^ keyParity};
  for (unsigned round : llvm::seq(rounds)) {
    if (unsigned injection = round / roundsPerInjection;
        round % roundsPerInjection == 0) {
      x[0] = x[0] + keys[injection % 3];
      x[1] = x[1] + (keys[(injection + 1) % 3] + injection);
    }
    x[0] = x[0] + x[1];
    x[1] = x[0] ^ x[1].rotateLeft(rotations[round % 8]);
  }
  return x;
}

static std::array<Int, 4> philox4x32(std::array<Int, 4> x, Int key0, Int key1) {
  for (uint32_t round : llvm::seq(10u)) {
    Int first = x[0].resize(64) * 0xD2511F53;
    Int second = x[2].resize(64) * 0xCD9E8D57;
    x = {high(second) ^ x[1] ^ (key0 + round * golden), low(second),
         high(first) ^ x[3] ^ (key1 + round * 0xBB67AE85), low(first)};
  }
  return x;
}

/// `words` hold 16 bits for each column of an aligned run. Gives the `length`
/// of them that start at `column`.
static Value pickColumns(ThreadBuilder &emit, Value words, Int column,
                         unsigned length) {
  Int draws = emit.reinterpret(words, emit.getI16Type());
  for (unsigned half = lengthOf(draws) / 2; half >= length; half /= 2) {
    auto from = [&](int start) {
      return emit.shuffle(draws, draws, half, [&](int i) { return start + i; });
    };
    draws = (low(column) & half).isZero().select(from(0), from(half));
  }
  return draws.resize(32);
}

/// One Philox call serves this many columns. A longer vector is drawn in
/// halves.
static constexpr unsigned longestDraw = 8;

static Value drawInHalves(const Thread &thread, lw::RandomOp op, Piece piece,
                          unsigned length) {
  Batch halves = {.pieces = {piece, piece}, .length = length / 2};
  halves.pieces[1].column.lane = piece.column.lane + halves.length;
  Value first = emitRandomBits(thread, op, halves, 0);
  return thread.emit.shuffle(first, emitRandomBits(thread, op, halves, 1),
                             length, [](int i) { return i; });
}

Value simt::emitRandomBits(const Thread &thread, lw::RandomOp op,
                           const Batch &batch, unsigned pieceIndex) {
  if (batch.length > longestDraw)
    return drawInHalves(thread, op, batch.pieces[pieceIndex], batch.length);
  ThreadBuilder &emit = thread.emit;
  auto scalar = [&](std::string_view name) {
    return thread.get(ArgumentKind::Scalar, name).resize(64);
  };
  auto columnOf = [&](unsigned index) {
    Index column = batch.pieces[index].column;
    return Index{column.block + scalar(columnOffsetScalar), column.lane}
        .whole();
  };
  Int seed = scalar(seedScalar);
  Int firstRow = scalar(offsetScalar);
  if (thread.batch)
    firstRow = firstRow + thread.batch * thread.get(ArgumentKind::Rows);
  Int row = Index{thread.row.block + firstRow, thread.row.lane}.whole();
  uint32_t stream = op.getStream();

  if (op.getGenerator() == lw::Generator::Philox) {
    Int column = columnOf(pieceIndex);
    auto x = philox4x32(
        {low(column >> 3), low(seed).like(stream), low(row), high(row)},
        low(seed), high(seed));
    return pickColumns(emit, emit.assemble({x[0], x[1], x[2], x[3]}), column,
                       batch.length);
  }

  // The schedule spaces a thread's vectors so that each two share their calls.
  bool sharesCalls = batch.length > 1 && !thread.schedule.hasTeams();
  Int column = columnOf(sharesCalls ? pieceIndex / 2 * 2 : pieceIndex);
  Int first =
      ((low(column >> 5) << 3) | ((low(column) >> 1) & 7)) + high(row) * golden;
  auto steps = llvm::to_vector(llvm::seq<int32_t>((batch.length + 1) / 2));
  Int counters =
      emit.wrap(arith::ConstantOp::create(emit, emit.getI32VectorAttr(steps)));
  auto x = threefry2x32({low(row), counters + first}, low(seed),
                        high(seed) + stream * golden);
  Int words = sharesCalls
                  ? x[pieceIndex % 2]
                  : (low(column) & threefrySpacing).isZero().select(x[0], x[1]);
  return pickColumns(emit, words, column, batch.length);
}
