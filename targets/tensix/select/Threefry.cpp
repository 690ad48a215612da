// All that is the same in every lane is left to the RISC-V core.

#include "targets/tensix/select/Threefry.h"

#include "lowering/Threefry.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace lanewise::tensix {
namespace {

class Threefry {
public:
  Threefry(SfpuBuilder &emit, uint32_t stream);

  std::array<Value, 2> draw();

private:
  Value argument(std::string_view name, int word) {
    return emit.make<sfpu::ArgumentOp>(name, word);
  }
  Value plus(Value a, Value b) {
    return emit.createOrFold<arith::AddIOp>(a, b);
  }
  Value isBelow(Value a, Value b) {
    return emit.make<arith::CmpIOp>(arith::CmpIPredicate::ult, a, b);
  }
  std::array<Value, 2> keyedCounters();

  SfpuBuilder &emit;
  std::array<Value, 3> keys;
};

Threefry::Threefry(SfpuBuilder &emit, uint32_t stream) : emit(emit) {
  keys[0] = argument(seedScalar, 0);
  keys[1] = plus(argument(seedScalar, 1), emit.word(stream * threefry::golden));
  keys[2] = emit.make<arith::XOrIOp>(emit.make<arith::XOrIOp>(keys[0], keys[1]),
                                     emit.word(threefry::keyParity));
}

/// The row's low word, and the column's place plus golden times its high word.
std::array<Value, 2> Threefry::keyedCounters() {
  Value firstRow = argument(offsetScalar, 0);
  Value low = plus(firstRow, emit.make<sfpu::RowOp>());
  Value golden = emit.word(threefry::golden);
  Value spread = plus(
      emit.make<arith::MulIOp>(argument(offsetScalar, 1), golden),
      emit.make<arith::SelectOp>(isBelow(low, firstRow), golden, emit.word(0)));
  Value place =
      emit.make<arith::ShRUIOp>(argument(columnOffsetScalar, 0), emit.word(2));
  Value second = plus(plus(place, keys[1]), spread);

  // The low word can also wrap between the four rows of a vector.
  Value lastBeforeWrap = emit.make<arith::XOrIOp>(low, emit.word(~0U));
  Value wraps = isBelow(lastBeforeWrap, emit.word(kVectorRows));
  Value limit =
      emit.make<arith::SelectOp>(wraps, lastBeforeWrap, emit.word(kVectorRows));
  Condition hasWrapped =
      emit.test(sfpu::Predicate::Negative,
                emit.subtract(emit.splat(limit), emit.laneRow()));
  return {emit.add(emit.laneRow(), emit.splat(plus(low, keys[0]))),
          emit.add(emit.laneInRow(),
                   emit.select(hasWrapped, emit.splat(plus(second, golden)),
                               emit.splat(second)))};
}

std::array<Value, 2> Threefry::draw() {
  auto [x0, x1] = keyedCounters();
  for (unsigned round : llvm::seq(threefry::rounds)) {
    unsigned injection = round / threefry::roundsPerInjection;
    if (injection > 0 && round % threefry::roundsPerInjection == 0) {
      x0 = emit.add(x0, emit.splat(keys[injection % 3]));
      x1 = emit.add(emit.add(x1, emit.splat(keys[(injection + 1) % 3])),
                    emit.splatWord(injection));
    }
    int rotation = threefry::rotations[round % threefry::rotations.size()];
    Value rotated = emit.make<sfpu::OrOp>(emit.shift(x1, rotation),
                                          emit.shift(x1, rotation - 32));
    x0 = emit.add(x0, x1);
    x1 = emit.make<sfpu::XorOp>(x0, rotated);
  }
  return {x0, x1};
}

} // namespace

Value ThreefryDraws::bitsOf(SfpuBuilder &emit, uint32_t stream,
                            ColumnGroup group) {
  auto [call, isNew] = calls.try_emplace(stream);
  if (isNew)
    call->second = Threefry(emit, stream).draw();
  Value word = call->second[group.first / kDstColumns];
  return group.first % 2 == 0
             ? emit.make<sfpu::AndOp>(word, emit.splatWord(0xffff))
             : emit.shift(word, -16);
}

} // namespace lanewise::tensix
