// Turns `simt.load` and `simt.store` into branches and plain accesses. A vector
// that the end of a row cuts short goes column by column, or on a CPU under a
// mask. On a chip that needs alignment, one that may lack it goes in parts that
// its address allows.

#include "lowering/simt/Dialect.h"
#include "lowering/simt/LowerReductions.h"
#include "lowering/simt/MaskedTails.h"
#include "lowering/simt/Passes.h"
#include "lowering/simt/ScheduleAttr.h"
#include "lowering/simt/ThreadBuilder.h"
#include "lowering/simt/ThreadFunction.h"

#include "mlir/IR/TypeUtilities.h"

namespace lanewise::simt {
#define GEN_PASS_DEF_LOWERACCESSESPASS
#include "lowering/simt/Passes.h.inc"
} // namespace lanewise::simt

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

using Values = ThreadBuilder::Values;

static unsigned elementBytesOf(Type vector) {
  return getElementTypeOrSelf(vector).getIntOrFloatBitWidth() / 8;
}

static unsigned bytesOf(Type vector) {
  return cast<VectorType>(vector).getNumElements() * elementBytesOf(vector);
}

/// Narrow elements then stay packed in their registers across a branch.
static Value asWords(ThreadBuilder &emit, Value vector) {
  unsigned bytes = std::min(bytesOf(vector.getType()), 4u);
  return emit.reinterpret(vector, emit.getIntegerType(8 * bytes));
}

/// In units of `unit` bytes, the parts of an access at an odd multiple of that:
/// one unit, then pairs, which are aligned, and then the last unit.
static SmallVector<unsigned> divideMisaligned(unsigned bytes, unsigned unit) {
  SmallVector<unsigned> parts(bytes / unit / 2 + 1, 2);
  parts.front() = parts.back() = 1;
  return parts;
}

/// A copy of `value` that is computed here, by up to `depth` levels of ops.
/// What only a rare branch needs then costs the usual path nothing.
static Value computeHere(ThreadBuilder &emit, Value value, unsigned depth) {
  Operation *op = value.getDefiningOp();
  if (!op || !isPure(op) || depth == 0)
    return value;
  IRMapping operands;
  for (Value operand : op->getOperands())
    operands.map(operand, computeHere(emit, operand, depth - 1));
  return emit.clone(*op, operands)->getResult(0);
}

namespace {
class AccessLowering {
public:
  template <typename Op>
  AccessLowering(Op op, const Schedule &schedule)
      : emit(op), mask(emit.wrap(op.getMask())), columns(op.getColumns()),
        isAligned(op.getAligned()), needsAlignment(schedule.testsAlignment),
        masksLanes(schedule.isSerial() && columns >= 4) {
    isWhole = op.getWhole() ? emit.wrap(op.getWhole()) : emit.boolean(true);
    givenCount = op.getCount();
    if (std::optional<ArrayRef<bool>> marks = op.getStreams())
      for (auto [pointer, isMarked] : llvm::zip_equal(op.getPointers(), *marks))
        if (isMarked)
          streams.insert(pointer);
  }

  /// The results are put together just before `firstUse`.
  Values lower(LoadOp op, Operation *firstUse);
  void lower(StoreOp op);

private:
  Values byAlignment(Type type, Value pointer,
                     function_ref<Values(unsigned alignment)> whole,
                     function_ref<Values(unsigned unit)> inParts);
  bool shiftsLater(Type type) const;
  Values loadWhole(Type type, Value pointer);
  Value shiftWords(ValueRange &raw, Value pointer);
  Values withSpares(LoadOp op, ValueRange vectors);
  void storeWhole(Value vector, Value pointer);
  /// A short vector has its first column, and lacks its last.
  Int hasColumn(Int count, unsigned index) {
    return index == 0 || index + 1 == columns
               ? emit.boolean(index == 0)
               : count.like(index).isBelow(count);
  }
  Values loadColumnsAtOnce(LoadOp op, Int count);
  void storeColumnsAtOnce(StoreOp op);
  Values loadColumns(LoadOp op);
  void storeColumns(Value vector, Value pointer);

  ThreadBuilder emit;
  Int mask, isWhole;
  Value givenCount;
  DenseSet<Value> streams;
  unsigned columns;
  bool isAligned, needsAlignment, masksLanes;
};
} // namespace

Values AccessLowering::byAlignment(Type type, Value pointer,
                                   function_ref<Values(unsigned)> whole,
                                   function_ref<Values(unsigned)> inParts) {
  unsigned least = elementBytesOf(type);
  unsigned most = std::min(bytesOf(type), vectorBytes);
  if (isAligned || !needsAlignment)
    return whole(isAligned ? most : least);
  Int address = emit.getAddress(pointer).resize(32);
  std::function<Values(unsigned)> from = [&](unsigned unit) {
    auto access = [&] { return unit == most ? whole(unit) : inParts(unit); };
    return unit == least ? access()
                         : emit.choose((address % unit).isZero(), access,
                                       [&] { return from(unit / 2); });
  };
  return from(most);
}

/// A thread waits for a load at the first op that takes its result. So 16-bit
/// elements that may straddle words are loaded as they lie, with one spare
/// word, and are shifted only once all the loads are in flight.
bool AccessLowering::shiftsLater(Type type) const {
  return needsAlignment && !isAligned && elementBytesOf(type) == 2 &&
         bytesOf(type) >= 8;
}

Values AccessLowering::withSpares(LoadOp op, ValueRange vectors) {
  Values raw;
  for (auto [vector, type] : llvm::zip_equal(vectors, op.getResultTypes())) {
    raw.push_back(vector);
    if (shiftsLater(type))
      raw.push_back(emit.anything(emit.getI32Type()));
  }
  return raw;
}

/// Takes the words and their spare off `raw`.
Value AccessLowering::shiftWords(ValueRange &raw, Value pointer) {
  Value words = raw[0];
  Int spare = emit.wrap(raw[1]);
  raw = raw.drop_front(2);
  Int straddles =
      (emit.getAddress(pointer).resize(32) & 2).isNonZero() & isWhole & mask;
  Int shift = straddles.select(spare.like(16), spare.like(0));
  auto wordAt = [&](unsigned index) {
    return index < lengthOf(words) ? emit.wrap(emit.extract(words, index))
                                   : spare;
  };
  Values shifted = {straddles.select(wordAt(0) | wordAt(1) << 16, wordAt(0))};
  for (unsigned index : llvm::seq(1u, lengthOf(words)))
    shifted.push_back(wordAt(index).shiftOut(wordAt(index + 1), shift));
  return emit.assemble(shifted);
}

Values AccessLowering::loadWhole(Type type, Value pointer) {
  bool isStream = streams.contains(pointer);
  pointer = emit.repeatOffsets(pointer);
  auto finish = [&](Value vector) {
    Values raw = {asWords(emit, vector)};
    if (shiftsLater(type))
      raw.push_back(emit.constant(32, 0));
    return raw;
  };
  auto whole = [&](unsigned alignment) {
    return finish(emit.load(type, pointer, alignment, isStream));
  };
  // Pairs of words would have to be moved to other registers, which waits too.
  auto inWords = [&](unsigned unit) {
    Values words;
    for (unsigned start = 0, bytes = bytesOf(type); start < bytes;) {
      unsigned size = start == 0 || start + unit == bytes ? unit : 4;
      words.push_back(
          emit.wrap(emit.load(emit.getIntegerType(8 * size),
                              emit.advance(pointer, emit.constant(64, start)),
                              size))
              .resize(32));
      start += size;
    }
    if (unit == 4)
      return finish(emit.assemble(words));
    Value spare = words.pop_back_val();
    return Values{emit.assemble(words), spare};
  };
  auto inParts = [&](unsigned unit) {
    if (unit == 4 || (unit == 2 && shiftsLater(type)))
      return inWords(unit);
    Values units;
    for (unsigned length : divideMisaligned(bytesOf(type), unit)) {
      Value part = emit.load(
          VectorType::get(length, emit.getIntegerType(8 * unit)),
          emit.advance(pointer, emit.constant(64, units.size() * unit)),
          length * unit);
      for (unsigned index : llvm::seq(length))
        units.push_back(emit.extract(part, index));
    }
    return finish(emit.assemble(units));
  };
  return byAlignment(type, pointer, whole, inParts);
}

void AccessLowering::storeWhole(Value vector, Value pointer) {
  bool isStream = streams.contains(pointer);
  pointer = emit.repeatOffsets(pointer);
  Value words = asWords(emit, vector);
  auto whole = [&](unsigned alignment) {
    emit.store(words, pointer, alignment, isStream);
    return Values();
  };
  auto inParts = [&](unsigned unit) {
    Value units = emit.reinterpret(words, emit.getIntegerType(8 * unit));
    int start = 0;
    for (unsigned length : divideMisaligned(bytesOf(vector.getType()), unit)) {
      emit.store(
          emit.shuffle(units, units, length, [&](int i) { return start + i; }),
          emit.advance(pointer, emit.constant(64, start * unit)),
          length * unit);
      start += length;
    }
    return Values();
  };
  byAlignment(vector.getType(), pointer, whole, inParts);
}

/// NVIDIA's assembler turns each of these branches into a predicate.
Values AccessLowering::loadColumnsAtOnce(LoadOp op, Int count) {
  auto typeOfColumn = [&](Type type) {
    return emit.getIntegerType(8 * bytesOf(type) / columns);
  };
  Values absent = llvm::map_to_vector(op.getResultTypes(), [&](Type type) {
    return Value(emit.constant(typeOfColumn(type).getIntOrFloatBitWidth(), 0));
  });
  SmallVector<Values> each(absent.size());
  for (unsigned index : llvm::seq(columns)) {
    auto load = [&] {
      Values loaded;
      for (auto [pointer, type] :
           llvm::zip_equal(op.getPointers(), op.getResultTypes()))
        loaded.push_back(emit.load(
            typeOfColumn(type),
            emit.advance(pointer, count.like(index * bytesOf(type) / columns)),
            elementBytesOf(type)));
      return loaded;
    };
    for (auto [own, column] :
         llvm::zip_equal(each, emit.choose(hasColumn(count, index), load,
                                           [&] { return absent; })))
      own.push_back(column);
  }
  return llvm::map_to_vector(each, [&](const Values &own) {
    return asWords(emit, emit.assemble(own));
  });
}

void AccessLowering::storeColumnsAtOnce(StoreOp op) {
  Int count = emit.wrap(computeHere(emit, givenCount, 2));
  for (unsigned index : llvm::seq(columns))
    emit.when(hasColumn(count, index), [&] {
      for (auto [vector, pointer] :
           llvm::zip_equal(op.getValues(), op.getPointers())) {
        unsigned step = bytesOf(vector.getType()) / columns;
        Value all = emit.reinterpret(asWords(emit, vector),
                                     emit.getIntegerType(8 * step));
        emit.store(emit.extract(all, index),
                   emit.advance(pointer, count.like(index * step)),
                   elementBytesOf(vector.getType()));
      }
    });
}

/// Each trip shifts a column in at the bottom, so that no index is a variable.
Values AccessLowering::loadColumns(LoadOp op) {
  Int count = emit.wrap(computeHere(emit, givenCount, 2));
  if (masksLanes) {
    Values vectors;
    for (auto [pointer, type] :
         llvm::zip_equal(op.getPointers(), op.getResultTypes()))
      vectors.push_back(asWords(
          emit, loadFirstElements(
                    emit, cast<VectorType>(type), pointer,
                    count * (bytesOf(type) / elementBytesOf(type) / columns))));
    return vectors;
  }
  // The loop waits for each column in turn, but is less code.
  if (needsAlignment)
    return loadColumnsAtOnce(op, count);
  Values start;
  for (Type type : op.getResultTypes())
    start.push_back(emit.constant(8 * bytesOf(type), 0));
  Values all = emit.loop(count, start, [&](Int trip, ValueRange before) {
    Values next;
    for (auto [later, pointer, type] :
         llvm::zip_equal(before, op.getPointers(), op.getResultTypes())) {
      unsigned bytes = bytesOf(type), step = bytes / columns;
      Value column = emit.load(
          emit.getIntegerType(8 * step),
          emit.advance(emit.repeatOffsets(pointer), (count - 1 - trip) * step),
          elementBytesOf(type));
      next.push_back(emit.wrap(later) << 8 * step |
                     emit.wrap(column).resize(8 * bytes));
    }
    return next;
  });
  for (Value &loaded : all)
    loaded = asWords(emit, emit.assemble(loaded));
  return all;
}

/// Where a byte holds two columns, the last gets zero for one that is missing.
void AccessLowering::storeColumns(Value vector, Value pointer) {
  Int count = emit.wrap(computeHere(emit, givenCount, 2));
  if (masksLanes && lengthOf(vector) >= columns)
    return storeFirstElements(emit, vector, pointer,
                              count * (lengthOf(vector) / columns));
  unsigned bits = 8 * bytesOf(vector.getType());
  unsigned columnBits = bits / columns, step = std::max(columnBits, 8u);
  Int start = emit.wrap(emit.extract(
      emit.reinterpret(asWords(emit, vector), emit.getIntegerType(bits)), 0));
  if (columnBits < step)
    start = start & ((start.like(1) << (count * columnBits).resize(bits)) - 1);
  emit.loop(count.divideUp(step / columnBits), Value(start),
            [&](Int trip, ValueRange before) {
              Int rest = emit.wrap(before.front());
              emit.store(
                  rest.resize(step),
                  emit.advance(emit.repeatOffsets(pointer), trip * (step / 8)),
                  elementBytesOf(vector.getType()));
              return Values{step < bits ? rest >> step : rest};
            });
}

Values AccessLowering::lower(LoadOp op, Operation *firstUse) {
  auto whole = [&] {
    Values vectors;
    for (auto [type, pointer] :
         llvm::zip_equal(op.getResultTypes(), op.getPointers()))
      vectors.append(loadWhole(type, pointer));
    return vectors;
  };
  auto present = [&] {
    return emit.choose(
        isWhole, whole, [&] { return withSpares(op, loadColumns(op)); },
        /*isUsuallyTrue=*/true);
  };
  auto absent = [&] {
    return withSpares(
        op, llvm::map_to_vector(op.getFallbacks(), [&](Value fallback) {
          return asWords(emit, computeHere(emit, fallback, 2));
        }));
  };
  auto nothing = [&] {
    return withSpares(op,
                      llvm::map_to_vector(op.getResultTypes(), [&](Type type) {
                        return asWords(emit, emit.anything(type));
                      }));
  };
  // Rare fallbacks replace the results afterwards. As the other arm of the same
  // branch, they would cost copies of registers on the usual path.
  Values vectors = op.getRarelyMasked() ? emit.choose(mask, present, nothing)
                                        : emit.choose(mask, present, absent);
  if (op.getRarelyMasked())
    vectors = emit.choose(
        mask, [&] { return vectors; }, absent, /*isUsuallyTrue=*/true);
  if (llvm::any_of(op.getResultTypes(),
                   [&](Type type) { return shiftsLater(type); }))
    emit.setInsertionPoint(firstUse);
  Values results;
  ValueRange raw = vectors;
  for (auto [pointer, type] :
       llvm::zip_equal(op.getPointers(), op.getResultTypes())) {
    Value words = shiftsLater(type)
                      ? shiftWords(raw, pointer)
                      : std::exchange(raw, raw.drop_front()).front();
    results.push_back(emit.reinterpret(words, getElementTypeOrSelf(type)));
  }
  return results;
}

/// The first op in its block that takes a result of `op`, or the block's last.
static Operation *findFirstUse(Operation *op) {
  Operation *first = op->getBlock()->getTerminator();
  for (Operation *user : op->getUsers())
    if (user->getBlock() == op->getBlock() && user->isBeforeInBlock(first))
      first = user;
  return first;
}

void AccessLowering::lower(StoreOp op) {
  auto forEach = [&](auto store) {
    return [&, store] {
      for (auto [vector, pointer] :
           llvm::zip_equal(op.getValues(), op.getPointers()))
        (this->*store)(vector, pointer);
    };
  };
  bool fillsBytes = llvm::all_of(op.getValues().getTypes(), [&](Type type) {
    return bytesOf(type) >= columns;
  });
  auto storeTail = [&] {
    if (needsAlignment && fillsBytes)
      return storeColumnsAtOnce(op);
    forEach (&AccessLowering::storeColumns)();
  };
  emit.when(mask, [&] {
    emit.usually(isWhole, forEach(&AccessLowering::storeWhole), storeTail);
  });
}

namespace {
struct LowerAccesses : simt::impl::LowerAccessesPassBase<LowerAccesses> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registerEmittedDialects(registry);
  }

  void runOnOperation() override {
    for (auto [function, schedule] : findThreadFunctions(getOperation())) {
      // Lowering an op splits its block.
      SmallVector<std::pair<Operation *, Operation *>> ops;
      for (Operation &op : function->getRegion(0).getOps())
        if (isa<LoadOp, StoreOp, ReduceOp>(op))
          ops.emplace_back(&op, findFirstUse(&op));
      for (auto [op, firstUse] : ops) {
        if (auto load = dyn_cast<LoadOp>(op))
          op->replaceAllUsesWith(
              AccessLowering(load, schedule).lower(load, firstUse));
        else if (auto store = dyn_cast<StoreOp>(op))
          AccessLowering(store, schedule).lower(store);
        else
          op->replaceAllUsesWith(lowerReduction(cast<ReduceOp>(op)));
        op->erase();
      }
      orderByDataflow(function);
    }
  }
};
} // namespace
