// Rewrites a body as SFPU instructions, once for each group of columns that a
// step covers. Uniform ops stay as they are, for the RISC-V core.

#include "ir/Diagnostics.h"
#include "ir/FloatRange.h"
#include "ir/layout/IndexMap.h"
#include "lowering/Uniformity.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Pass/PassManager.h"
#include "support/FloatEnvironment.h"
#include "support/Text.h"
#include "targets/tensix/dialect/TilingAttr.h"
#include "targets/tensix/select/DstAccess.h"
#include "targets/tensix/select/LookupTable.h"
#include "targets/tensix/select/Passes.h"
#include "targets/tensix/select/Threefry.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace lanewise::tensix {

#define GEN_PASS_DEF_SELECTPASS
#include "targets/tensix/select/Passes.h.inc"

/// Recipes leave only the comparisons with zero that SFPSETCC can make.
static std::optional<sfpu::Predicate> predicateOf(arith::CmpIOp compare) {
  if (!matchPattern(compare.getRhs(), m_Zero()))
    return std::nullopt;
  switch (compare.getPredicate()) {
  case arith::CmpIPredicate::slt:
    return sfpu::Predicate::Negative;
  case arith::CmpIPredicate::sge:
    return sfpu::Predicate::NonNegative;
  case arith::CmpIPredicate::eq:
    return sfpu::Predicate::Zero;
  case arith::CmpIPredicate::ne:
    return sfpu::Predicate::NonZero;
  default:
    return std::nullopt;
  }
}

namespace {
/// One copy of the body.
class Selection {
public:
  Selection(SfpuBuilder &emit, ThreefryDraws &draws, const Signature &signature,
            const DstLayout &layout, ColumnGroup group)
      : emit(emit), draws(draws), signature(signature), layout(layout),
        group(group) {}

  LogicalResult select(Operation *op);

  /// Gives the result to each of `copies`, which are all of a span's.
  static void selectReduction(lw::ReduceOp op,
                              MutableArrayRef<Selection> copies);

private:
  /// What has not been selected is uniform.
  Value lanesOf(Value value) {
    Value known = lanes.lookup(value);
    return known ? known : emit.splat(value);
  }
  Condition conditionOf(Value value) {
    auto known = conditions.find(value);
    return known != conditions.end()
               ? known->second
               : emit.test(sfpu::Predicate::NonZero, lanesOf(value));
  }

  template <typename Op>
  DstAccess access(Op op, ArrayRef<Placement> placements) {
    const View *view = signature.findView(op.getViewName());
    auto placement = llvm::find_if(placements, [&](const Placement &each) {
      return &signature.views[each.view] == view && each.part == op.getPart();
    });
    return {emit, layout.mode, *view, *placement, group};
  }

  int countCoveredLanes(lw::CoversOp op) const;
  void selectStore(lw::StoreOp store);
  std::optional<Condition> selectCondition(Operation *op);
  Value selectLanes(Operation *op);
  Value selectArithmetic(Operation *op, ArrayRef<Value> x);

  SfpuBuilder &emit;
  ThreefryDraws &draws;
  const Signature &signature;
  const DstLayout &layout;
  ColumnGroup group;
  DenseMap<Value, Value> lanes;
  DenseMap<Value, Condition> conditions;
};
} // namespace

/// All of a kernel's lanes are covered, unless a call takes a whole head.
int Selection::countCoveredLanes(lw::CoversOp op) const {
  int columns = layoutOf(signature).countColumns(op.getViewName(), 0);
  int columnsPerLane = 2 / layout.step;
  return std::clamp<int>(
      llvm::divideCeilSigned(columns - group.first, columnsPerLane), 0,
      group.lanes);
}

/// The copies are combined lane by lane, and then a row's eight lanes. A sweep
/// leaves that last step to the stage after it.
void Selection::selectReduction(lw::ReduceOp op,
                                MutableArrayRef<Selection> copies) {
  SfpuBuilder &emit = copies.front().emit;
  Combiner combiner = op.getCombiner();
  auto combine = [&](Value a, Value b) {
    if (combiner == Combiner::Add)
      return emit.multiplyAdd(emit.splatFloat(1), a, b);
    return combiner == Combiner::Max ? emit.make<sfpu::MaxOp>(a, b)
                                     : emit.make<sfpu::MinOp>(a, b);
  };
  constexpr float identities[] = {0, -infinity, infinity};
  bool isSweep = copies.front().layout.sweeps();
  Value total;
  for (Selection &copy : copies) {
    auto product = op.getOperand().getDefiningOp<arith::MulFOp>();
    if (isSweep && product && total && combiner == Combiner::Add &&
        copy.group.lanes == kRowLanes) {
      total = emit.multiplyAdd(copy.lanesOf(product.getLhs()),
                               copy.lanesOf(product.getRhs()), total);
      continue;
    }
    Value x = copy.lanesOf(op.getOperand());
    if (copy.group.lanes < kRowLanes)
      x = emit.select(emit.isFromLane(copy.group.lanes),
                      emit.splatFloat(identities[int(combiner)]), x);
    total = total ? combine(total, x) : x;
  }
  // After a turn by four, lanes four apart are equal, and so on: every lane
  // adds the same pairs, and ends with the same bits.
  for (int distance = kRowLanes / 2; distance > 0 && !isSweep; distance /= 2)
    total = combine(total, emit.rotate(total, distance));
  for (Selection &copy : copies)
    copy.lanes[op] =
        op.isCount() ? emit.splatFloat(copy.layout.columns) : total;
}

void Selection::selectStore(lw::StoreOp store) {
  Value value = store.getValue().getType().isInteger(1)
                    ? emit.toFloat(conditionOf(store.getValue()))
                    : lanesOf(store.getValue());
  // A 32-bit cell does not truncate, and the packer might round.
  if (store.getTruncate() && layout.mode == DstMode::FP32 &&
      !value.getDefiningOp<sfpu::RoundOp>())
    value = emit.make<sfpu::AndOp>(value, emit.splatWord(0xffff0000));
  access(store, layout.outputs).store(value);
}

std::optional<Condition> Selection::selectCondition(Operation *op) {
  if (auto load = dyn_cast<lw::LoadOp>(op))
    return emit.test(sfpu::Predicate::NonZero,
                     access(load, layout.inputs).load());
  if (auto covers = dyn_cast<lw::CoversOp>(op))
    return emit.invert(emit.isFromLane(countCoveredLanes(covers)));
  if (auto compare = dyn_cast<arith::CmpIOp>(op);
      compare && predicateOf(compare))
    return emit.test(*predicateOf(compare), lanesOf(compare.getLhs()));
  if (!isa<arith::AndIOp, arith::OrIOp, arith::XOrIOp>(op))
    return std::nullopt;
  Condition p = conditionOf(op->getOperand(0));
  Condition q = conditionOf(op->getOperand(1));
  if (isa<arith::XOrIOp>(op))
    return matchPattern(op->getOperand(1), m_One()) ? emit.invert(p)
                                                    : emit.differ(p, q);
  return isa<arith::AndIOp>(op) ? emit.both(p, q) : emit.either(p, q);
}

Value Selection::selectArithmetic(Operation *op, ArrayRef<Value> x) {
  auto shift = [&](int direction, bool arithmetic) {
    std::optional<uint32_t> amount = sfpu::constantBits(x[1]);
    return amount ? emit.shift(x[0], direction * int(*amount), arithmetic)
                  : Value();
  };
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case([&](math::FmaOp) { return emit.multiplyAdd(x[0], x[1], x[2]); })
      .Case([&](arith::MulFOp) {
        return emit.multiplyAdd(x[0], x[1], emit.splatFloat(0));
      })
      .Case([&](arith::AddFOp) {
        return emit.multiplyAdd(emit.splatFloat(1), x[0], x[1]);
      })
      .Case([&](arith::SubFOp) {
        return x[1].getDefiningOp<sfpu::SplatOp>()
                   ? emit.multiplyAdd(emit.splatFloat(1), x[0],
                                      emit.negate(x[1]))
                   : emit.multiplyAdd(emit.splatFloat(-1), x[1], x[0]);
      })
      .Case([&](arith::NegFOp) { return emit.negate(x[0]); })
      .Case([&](math::AbsFOp) { return emit.make<sfpu::AbsOp>(x[0]); })
      .Case([&](lw::NumberAbsOp) { return emit.make<sfpu::FloatAbsOp>(x[0]); })
      .Case([&](math::CopySignOp) {
        return emit.make<sfpu::SetSgnOp>(x[0], x[1]);
      })
      .Case(
          [&](lw::OrderedMinOp) { return emit.make<sfpu::MinOp>(x[0], x[1]); })
      .Case(
          [&](lw::OrderedMaxOp) { return emit.make<sfpu::MaxOp>(x[0], x[1]); })
      .Case([&](lw::SetExponentOp set) {
        return emit.make<sfpu::SetExpOp>(x[0], set.getExponent());
      })
      .Case(
          [&](lw::ClearMantissaOp) { return emit.make<sfpu::SetManOp>(x[0]); })
      .Case([&](lw::RcpEstimateOp) { return emit.make<sfpu::ARecipOp>(x[0]); })
      .Case([&](lw::RoundAwayOp) { return emit.make<sfpu::RoundOp>(x[0]); })
      .Case([&](lw::LookupOp lookup) {
        return emit.make<sfpu::LutOp>(
            x[0], packTable(lookup.getSlopes(), lookup.getIntercepts()));
      })
      .Case([&](arith::BitcastOp) { return x[0]; })
      .Case([&](arith::AddIOp) { return emit.add(x[0], x[1]); })
      .Case([&](arith::SubIOp) { return emit.subtract(x[0], x[1]); })
      .Case([&](arith::AndIOp) { return emit.make<sfpu::AndOp>(x[0], x[1]); })
      .Case([&](arith::OrIOp) { return emit.make<sfpu::OrOp>(x[0], x[1]); })
      .Case([&](arith::XOrIOp) { return emit.make<sfpu::XorOp>(x[0], x[1]); })
      .Case([&](arith::ShLIOp) { return shift(1, false); })
      .Case([&](arith::ShRUIOp) { return shift(-1, false); })
      .Case([&](arith::ShRSIOp) { return shift(-1, true); })
      .Default([](Operation *) { return Value(); });
}

Value Selection::selectLanes(Operation *op) {
  if (auto load = dyn_cast<lw::LoadOp>(op))
    return access(load, layout.inputs).load();
  if (auto recall = dyn_cast<sfpu::RecallOp>(op))
    return emit.make<sfpu::LoadOp>(
        formatText("slot {0}", recall.getSlot()), sfpu::CellFormat::Bits,
        layout.addressOfSlot(recall.getSlot(), recall.getIncoming()));
  if (isa<lw::ColumnOp>(op))
    return emit.add(layout.step == 1 ? emit.shift(emit.laneInRow(), 1)
                                     : emit.laneInRow(),
                    emit.splatWord(group.first));
  if (auto random = dyn_cast<lw::RandomOp>(op))
    return random.getGenerator() == lw::Generator::Threefry
               ? draws.bitsOf(emit, random.getStream(), group)
               : emit.make<sfpu::AbsOp>(emit.make<sfpu::DrawOp>());
  if (auto choice = dyn_cast<arith::SelectOp>(op)) {
    auto covers = choice.getCondition().getDefiningOp<lw::CoversOp>();
    if (covers && countCoveredLanes(covers) % group.lanes == 0)
      return lanesOf(countCoveredLanes(covers) ? choice.getTrueValue()
                                               : choice.getFalseValue());
    return emit.select(conditionOf(choice.getCondition()),
                       lanesOf(choice.getTrueValue()),
                       lanesOf(choice.getFalseValue()));
  }
  return selectArithmetic(
      op, llvm::map_to_vector(op->getOperands(),
                              [&](Value operand) { return lanesOf(operand); }));
}

LogicalResult Selection::select(Operation *op) {
  emit.setLoc(op->getLoc());
  auto random = dyn_cast<lw::RandomOp>(op);
  if (random && random.getGenerator() == lw::Generator::Philox)
    return emitError(op->getLoc(), "the SFPU has no rng=philox, which needs "
                                   "integer products; valid choices: threefry, "
                                   "hardware");
  if (auto store = dyn_cast<lw::StoreOp>(op)) {
    selectStore(store);
    return success();
  }
  if (auto keep = dyn_cast<sfpu::KeepOp>(op)) {
    // Every copy has the same value.
    if (group.first == 0)
      sfpu::StoreOp::create(
          emit, lanesOf(keep.getValue()), ValueRange(),
          formatText("slot {0}", keep.getSlot()), sfpu::CellFormat::Bits,
          layout.addressOfSlot(keep.getSlot(), keep.getIncoming()));
    return success();
  }
  if (op->getNumResults() == 1 && op->getResult(0).getType().isInteger(1)) {
    if (std::optional<Condition> condition = selectCondition(op)) {
      conditions[op->getResult(0)] = *condition;
      return success();
    }
  } else if (Value selected = selectLanes(op)) {
    lanes[op->getResult(0)] = selected;
    return success();
  }
  return op->emitOpError("is no SFPU instruction; run lw-apply-recipes first");
}

static LogicalResult selectKernel(lw::KernelOp kernel, Chip chip) {
  Signature signature = kernel.getSignature();
  Result<Tiling> tiling = getTiling(kernel);
  if (failed(report(kernel.getLoc(), tiling.status())))
    return failure();

  Uniformity uniformity(kernel);
  SmallVector<Operation *> laneOps;
  for (Operation &op : *kernel.getBody())
    if (op.getNumResults() == 0 || !uniformity.isUniform(op.getResult(0)))
      laneOps.push_back(&op);

  SfpuBuilder emit(kernel.getLoc(), chip);
  emit.setInsertionPointToEnd(kernel.getBody());
  ThreefryDraws draws;
  SmallVector<Selection, 0> copies;
  for (ColumnGroup group : tiling->groups())
    copies.emplace_back(emit, draws, signature, tiling->layout, group);
  // Each phase of the body is selected for all copies before the next.
  for (ArrayRef<Operation *> rest = laneOps; !rest.empty();) {
    ArrayRef<Operation *> phase = rest.take_until(llvm::IsaPred<lw::ReduceOp>);
    for (Selection &copy : copies)
      for (Operation *op : phase)
        if (failed(copy.select(op)))
          return failure();
    rest = rest.drop_front(phase.size());
    if (!rest.empty())
      Selection::selectReduction(cast<lw::ReduceOp>(rest.consume_front()),
                                 copies);
  }
  for (Operation *op : llvm::reverse(laneOps))
    op->erase();
  return success();
}

namespace {
struct Select : impl::SelectPassBase<Select> {
  void runOnOperation() override {
    StandardFloats standardFloats;
    std::optional<Target> target = lw::getTarget(getOperation());
    std::optional<Chip> chip = parseChip(target ? target->name : "");
    if (!chip && !getOperation().getOps<lw::KernelOp>().empty()) {
      getOperation().emitError("the target must be wormhole or blackhole");
      return signalPassFailure();
    }
    for (lw::KernelOp kernel : getOperation().getOps<lw::KernelOp>())
      if (failed(ensureTiling(kernel)) || failed(selectKernel(kernel, *chip)))
        return signalPassFailure();
  }

  /// A user's pipeline need not name sfpu-tile.
  LogicalResult ensureTiling(lw::KernelOp kernel) {
    if (kernel->hasAttr(kTilingAttrName))
      return success();
    OpPassManager passes(ModuleOp::getOperationName());
    passes.addPass(createTilePass());
    return runPipeline(passes, getOperation());
  }
};
} // namespace

} // namespace lanewise::tensix
