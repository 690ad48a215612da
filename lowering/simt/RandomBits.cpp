// The counter-based generators of Salmon et al., "Parallel Random Numbers: As
// Easy as 1, 2, 3". Counters come from the row and the column alone, so the
// bits do not depend on the schedule.

#include "lowering/Threefry.h"
#include "lowering/simt/Constraints.h"
#include "lowering/simt/Team.h"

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

/// A vector's first column is a multiple of its length only up to this, so a
/// longer one is drawn in halves.
static constexpr unsigned longestDraw = 32;
/// One Philox call serves this many columns.
static constexpr unsigned philoxColumns = 8;

/// `word` says which of Threefry's two words the columns take, if it is known.
static Value draw(const Thread &thread, const Team &team, lw::RandomOp op,
                  Index start, unsigned length, std::optional<unsigned> word) {
  ThreadBuilder &emit = thread.emit;
  if (length > longestDraw) {
    Value first = draw(thread, team, op, start, length / 2, word);
    start.lane = start.lane + length / 2;
    return emit.shuffle(first, draw(thread, team, op, start, length / 2, word),
                        length, [](int i) { return i; });
  }
  auto scalar = [&](std::string_view name) {
    return emit.wrap(thread.getScalar(name)).resize(64);
  };
  Int column =
      Index{start.block + scalar(columnOffsetScalar), start.lane}.whole();
  Int seed = scalar(seedScalar);
  Int firstRow = scalar(offsetScalar) + team.batch * thread.rows;
  Int row = Index{team.row.block + firstRow, team.row.lane}.whole();
  uint32_t stream = op.getStream();

  if (op.getGenerator() == lw::Generator::Philox) {
    int calls = length / philoxColumns;
    Int counters = low(column >> 3);
    if (calls > 1)
      counters = emit.countUp(calls) + counters;
    auto x = philox4x32({counters, low(seed).like(stream), low(row), high(row)},
                        low(seed), high(seed));
    Value words = calls > 1 ? emit.interleave(emit.interleave(x[0], x[2]),
                                              emit.interleave(x[1], x[3]))
                            : emit.assemble({x[0], x[1], x[2], x[3]});
    return pickColumns(emit, words, column, length);
  }

  Int first =
      ((low(column >> 5) << 3) | ((low(column) >> 1) & 7)) + high(row) * golden;
  Int counters = emit.countUp((std::min(length, threefrySpacing) + 1) / 2);
  auto x = threefry2x32({low(row), counters + first}, low(seed),
                        high(seed) + stream * golden);
  if (length > threefrySpacing)
    return pickColumns(emit,
                       emit.shuffle(x[0], x[1], length / 2, std::identity()),
                       column, length);
  Int words = word
                  ? x[*word]
                  : (low(column) & threefrySpacing).isZero().select(x[0], x[1]);
  return pickColumns(emit, words, column, length);
}

Value simt::emitRandomBits(const Thread &thread, const Team &team,
                           lw::RandomOp op, ArrayRef<Piece> pieces,
                           unsigned index) {
  const Schedule &schedule = thread.schedule;
  unsigned length = schedule.vectorColumns;
  // Two pieces at this distance ask for the same call, which CSE makes once.
  if (op.getGenerator() == lw::Generator::Threefry && pieces.size() > 1 &&
      schedule.vectorSpacing * length == threefrySpacing &&
      !schedule.exchanges())
    return draw(thread, team, op, pieces[index / 2 * 2].column, length,
                index % 2);
  return draw(thread, team, op, pieces[index].column, length, std::nullopt);
}
