#include "targets/tensix/select/Stages.h"

#include "ir/FloatRange.h"
#include "ir/Levels.h"
#include "ir/PostOrder.h"
#include "ir/layout/IndexMap.h"
#include "lowering/Uniformity.h"
#include "mlir/IR/IRMapping.h"
#include "targets/tensix/dialect/Dialect.h"

#include <deque>

using namespace mlir;

namespace lanewise::tensix {
namespace {

/// A stage under construction.
class Draft : public ImplicitLocOpBuilder {
public:
  Draft(lw::KernelOp whole, StageKind kind)
      : ImplicitLocOpBuilder(whole.getLoc(), whole.getContext()),
        kernel(whole.cloneWithoutRegions()), kind(kind) {
    setInsertionPointToEnd(&kernel->getRegion().emplaceBlock());
  }

  template <typename Op, typename... Arguments>
  Value make(const Arguments &...arguments) {
    return Op::create(*this, arguments...);
  }
  Value number(float value) {
    return make<arith::ConstantOp>(getF32FloatAttr(value));
  }
  Value integer(int32_t value) {
    return make<arith::ConstantOp>(getI32IntegerAttr(value));
  }
  Value scalar(std::string_view name) {
    return make<lw::ScalarOp>(Scalar{std::string(name), ElementType::I32});
  }
  Value isLess(Value a, Value b) {
    return make<arith::CmpIOp>(arith::CmpIPredicate::slt,
                               make<arith::SubIOp>(a, b), integer(0));
  }
  Value combine(Combiner combiner, Value a, Value b) {
    return combiner == Combiner::Add   ? make<arith::AddFOp>(a, b)
           : combiner == Combiner::Max ? make<lw::OrderedMaxOp>(a, b)
                                       : make<lw::OrderedMinOp>(a, b);
  }

  Value recall(int slot, Type type) {
    if (!type.isInteger(1))
      return make<sfpu::RecallOp>(type, slot);
    return make<arith::CmpIOp>(arith::CmpIPredicate::ne,
                               recall(slot, getI32Type()), integer(0));
  }
  Value recall(int slot) { return recall(slot, getF32Type()); }
  Value recallIncoming(int slot) {
    return make<sfpu::RecallOp>(getF32Type(), slot, /*incoming=*/true);
  }
  void keep(Value value, int slot, bool isIncoming = false) {
    if (value.getType().isInteger(1))
      value = make<arith::SelectOp>(value, integer(1), integer(0));
    sfpu::KeepOp::create(*this, value, slot, isIncoming);
  }

  OwningOpRef<lw::KernelOp> kernel;
  StageKind kind;
  /// What stands here for each value of the whole kernel.
  IRMapping values;
  /// The column's index in the whole row, once it is needed.
  Value column;
};

/// A reduction's result so far, for each lane of a row. A sum has a second slot
/// for what its additions have rounded away, so that its error does not grow
/// with the width.
struct Partial {
  lw::ReduceOp op;
  int slot = 0;

  Combiner combiner() { return op.getCombiner(); }
  int slotCount() { return combiner() == Combiner::Add ? 2 : 1; }

  Value identity(Draft &draft) {
    return draft.number(combiner() == Combiner::Add   ? 0
                        : combiner() == Combiner::Max ? -infinity
                                                      : infinity);
  }

  void clear(Draft &draft) {
    for (int each : llvm::seq(slotCount()))
      draft.keep(identity(draft), slot + each);
  }

  /// Leaves the result of `a` and `b`. For a sum, `lost` gives what their own
  /// additions have rounded away.
  void combine(Draft &draft, Value a, Value b, function_ref<Value()> lost) {
    Value result = draft.combine(combiner(), a, b);
    draft.keep(result, slot);
    if (combiner() != Combiner::Add)
      return;
    Value error =
        draft.make<arith::AddFOp>(draft.make<arith::SubFOp>(a, result), b);
    draft.keep(draft.make<arith::AddFOp>(lost(), error), slot + 1);
  }

  void add(Draft &draft, Value more) {
    combine(draft, draft.recall(slot), more,
            [&] { return draft.recall(slot + 1); });
  }

  /// The earlier parts' result may be on either side, so the two are sorted.
  void merge(Draft &draft) {
    Value other = draft.recallIncoming(slot);
    if (combiner() != Combiner::Add)
      return add(draft, other);
    Value own = draft.recall(slot);
    Value high = draft.combine(Combiner::Max, own, other);
    combine(draft, high, draft.combine(Combiner::Min, own, other), [&] {
      Value lost = draft.recall(slot + 1);
      return draft.make<arith::AddFOp>(lost, draft.recallIncoming(slot + 1));
    });
  }

  void setAside(Draft &draft) {
    for (int each : llvm::seq(slot, slot + slotCount()))
      draft.keep(draft.recall(each), each, /*isIncoming=*/true);
    clear(draft);
  }

  Value finish(Draft &draft) {
    Value lanes = draft.recall(slot);
    if (combiner() == Combiner::Add) {
      // Beside an infinite sum, the error is NaN.
      Value size = draft.make<arith::BitcastOp>(
          draft.getI32Type(), draft.make<math::AbsFOp>(lanes));
      lanes = draft.make<arith::SelectOp>(
          draft.isLess(size, draft.integer(std::bit_cast<int32_t>(infinity))),
          draft.make<arith::AddFOp>(lanes, draft.recall(slot + 1)), lanes);
    }
    return draft.make<lw::ReduceOp>(combiner(), lanes, op.getScope());
  }
};

class Splitter {
public:
  Splitter(lw::KernelOp kernel, int callColumns);

  Stages split() &&;

private:
  /// The reductions that one sweep forms, and the stage before it.
  struct Round {
    SmallVector<Partial> partials;
    Draft *row = nullptr;
  };

  void findRounds();
  Draft &addStage(StageKind kind) { return drafts.emplace_back(kernel, kind); }
  Value widthIn(Draft &draft) {
    return fixedWidth ? draft.integer(fixedWidth) : draft.scalar(kWidthScalar);
  }
  /// Keeps a value of the whole kernel's, which `draft` has as `own`.
  void keep(Draft &draft, Value value, Value own);
  /// Makes a value that a row shares, in the stage before sweep `round`.
  Value formForRow(Value value, size_t round);
  /// Makes any value, in a stage of sweep `round`.
  Value formForColumns(Draft &sweep, Value value, size_t round);
  Value columnIn(Draft &sweep, size_t round);
  void addSweep(size_t round, StageKind kind);
  void addStores(Draft &draft);

  lw::KernelOp kernel;
  int callColumns;
  lw::Levels levels;
  Uniformity uniformity;
  Layout maps;
  /// 0 if only a launch knows the width.
  int32_t fixedWidth;
  /// The last has no reductions, and its sweep stores the results.
  std::vector<Round> rounds;
  /// How many rounds must be over before each value is known.
  DenseMap<Value, size_t> depths;
  /// The slot of each value that is kept.
  DenseMap<Value, int> kept;
  std::optional<int> columnSlot;
  Stages result;
  std::deque<Draft> drafts;
};

Splitter::Splitter(lw::KernelOp kernel, int callColumns)
    : kernel(kernel), callColumns(callColumns), levels(kernel),
      uniformity(kernel), maps(layoutOf(kernel.getSignature())),
      fixedWidth(maps.heads.empty() ? kernel.getWidth()
                                    : maps.heads.front().columns) {}

void Splitter::findRounds() {
  rounds.emplace_back();
  for (Operation &op : *kernel.getBody()) {
    size_t depth = 0;
    for (Value operand : op.getOperands())
      depth = std::max(depth, depths.lookup(operand));
    if (auto reduce = dyn_cast<lw::ReduceOp>(op); reduce && !reduce.isCount()) {
      SmallVector<Partial> &partials = rounds[depth++].partials;
      int slot = partials.empty()
                     ? 0
                     : partials.back().slot + partials.back().slotCount();
      partials.push_back({reduce, slot});
      result.partialSlots =
          std::max(result.partialSlots, slot + partials.back().slotCount());
      rounds.resize(std::max(rounds.size(), depth + 1));
    }
    for (Value value : op.getResults())
      depths[value] = depth;
  }
  result.keptSlots = result.partialSlots;
}

void Splitter::keep(Draft &draft, Value value, Value own) {
  if (kept.try_emplace(value, result.keptSlots).second)
    draft.keep(own, result.keptSlots++);
}

Value Splitter::formForRow(Value value, size_t round) {
  Draft &row = *rounds[round].row;
  auto isGiven = [&](Operation *op) {
    Value own = op->getResult(0);
    return row.values.contains(own) || kept.contains(own) ||
           isa<lw::ReduceOp>(op);
  };
  for (Operation *op : postOrder(value.getDefiningOp(), [&](Operation *user) {
         return isGiven(user) ? OpList() : definingOpsOf(user);
       })) {
    Value own = op->getResult(0);
    auto reduce = dyn_cast<lw::ReduceOp>(op);
    if (row.values.contains(own))
      continue;
    if (!isGiven(op)) {
      row.clone(*op, row.values);
    } else if (reduce && reduce.isCount()) {
      // The product makes it the SFPU's, since recipes rely on its arithmetic.
      Value width = row.make<arith::SIToFPOp>(row.getF32Type(), widthIn(row));
      row.values.map(
          own, row.make<math::FmaOp>(width, row.number(1), row.number(0)));
    } else {
      // Only the stage after a sweep has its reductions.
      if (Draft &earlier = *rounds[depths[own]].row; !kept.contains(own))
        keep(earlier, own, earlier.values.lookup(own));
      row.values.map(own, row.recall(kept[own], own.getType()));
    }
  }
  return row.values.lookup(value);
}

/// A slot counts the columns of the calls so far.
Value Splitter::columnIn(Draft &sweep, size_t round) {
  if (sweep.column)
    return sweep.column;
  if (!columnSlot)
    columnSlot = result.keptSlots++;
  if (Draft &row = *rounds[round].row; sweep.kind == StageKind::Sweep)
    row.keep(row.scalar(kFirstColumnScalar), *columnSlot);
  Value first = sweep.recall(*columnSlot, sweep.getI32Type());
  sweep.keep(sweep.make<arith::AddIOp>(first, sweep.integer(callColumns)),
             *columnSlot);
  return sweep.column =
             sweep.make<arith::AddIOp>(first, sweep.make<lw::ColumnOp>());
}

Value Splitter::formForColumns(Draft &sweep, Value value, size_t round) {
  auto isOfRow = [&](Value own) {
    return levels.of(own) == lw::Levels::wholeRow && !uniformity.isUniform(own);
  };
  for (Operation *op : postOrder(value.getDefiningOp(), [&](Operation *user) {
         Value own = user->getResult(0);
         return sweep.values.contains(own) || isOfRow(own)
                    ? OpList()
                    : definingOpsOf(user);
       })) {
    Value own = op->getResult(0);
    if (sweep.values.contains(own))
      continue;
    if (isOfRow(own)) {
      keep(*rounds[round].row, own, formForRow(own, round));
      sweep.values.map(own, sweep.recall(kept[own], own.getType()));
    } else if (isa<lw::ColumnOp>(op)) {
      sweep.values.map(own, columnIn(sweep, round));
    } else if (auto covers = dyn_cast<lw::CoversOp>(op)) {
      Value end = sweep.integer(maps.countColumns(covers.getViewName(), 0));
      sweep.values.map(own, sweep.isLess(columnIn(sweep, round), end));
    } else {
      sweep.clone(*op, sweep.values);
    }
  }
  return sweep.values.lookup(value);
}

void Splitter::addSweep(size_t round, StageKind kind) {
  Draft &sweep = addStage(kind);
  for (Partial &partial : rounds[round].partials) {
    Value x = formForColumns(sweep, partial.op.getOperand(), round);
    if (kind == StageKind::ShortSweep) {
      Value columns = sweep.make<arith::AndIOp>(widthIn(sweep),
                                                sweep.integer(callColumns - 1));
      x = sweep.make<arith::SelectOp>(
          sweep.isLess(sweep.make<lw::ColumnOp>(), columns), x,
          partial.identity(sweep));
    }
    partial.add(sweep, sweep.make<lw::ReduceOp>(partial.combiner(), x,
                                                partial.op.getScope()));
  }
}

/// A row's stage stores the values that the row shares, and a sweep the others.
void Splitter::addStores(Draft &draft) {
  size_t last = rounds.size() - 1;
  for (lw::StoreOp store : kernel.getOps<lw::StoreOp>()) {
    bool isOfRow = lw::levelOf(store.getView()) == lw::Levels::wholeRow;
    if (isOfRow != (draft.kind == StageKind::Row))
      continue;
    if (isOfRow)
      formForRow(store.getValue(), last);
    else
      formForColumns(draft, store.getValue(), last);
    draft.clone(*store, draft.values);
  }
}

Stages Splitter::split() && {
  findRounds();
  for (auto [number, round] : llvm::enumerate(rounds)) {
    Draft &row = *(round.row = &addStage(StageKind::Row));
    if (number > 0)
      for (Partial &partial : rounds[number - 1].partials)
        row.values.map(partial.op.getResult(), partial.finish(row));
    if (round.partials.empty())
      break;
    for (Partial &partial : round.partials)
      partial.clear(row);
    addSweep(number, StageKind::Sweep);
    if (fixedWidth == 0 || fixedWidth % callColumns != 0)
      addSweep(number, StageKind::ShortSweep);
    // A head is always one part.
    if (!maps.heads.empty())
      continue;
    Draft &merge = addStage(StageKind::Merge);
    Draft &aside = addStage(StageKind::SetAside);
    for (Partial &partial : round.partials) {
      partial.merge(merge);
      partial.setAside(aside);
    }
  }
  addStores(drafts.back());
  addStores(addStage(StageKind::Sweep));

  SymbolTable symbols(kernel->getParentOp());
  for (Draft &draft : drafts) {
    if (llvm::none_of(*draft.kernel->getBody(),
                      llvm::IsaPred<lw::StoreOp, sfpu::KeepOp>))
      continue;
    if (result.kernels.empty()) {
      kernel.getRegion().takeBody(draft.kernel->getRegion());
      result.kernels.emplace_back(kernel, draft.kind);
      continue;
    }
    lw::KernelOp stage = draft.kernel.release();
    stage.setSymName("stage");
    symbols.insert(stage,
                   std::next(result.kernels.back().first->getIterator()));
    result.kernels.emplace_back(stage, draft.kind);
  }
  return std::move(result);
}

} // namespace

Stages splitIntoStages(lw::KernelOp kernel, int callColumns) {
  return Splitter(kernel, callColumns).split();
}

} // namespace lanewise::tensix
