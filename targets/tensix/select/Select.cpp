// Rewrites a body as SFPU instructions, once for each group of columns that a
// step covers. Uniform ops stay as they are, for the RISC-V core.

#include "ir/Diagnostics.h"
#include "lowering/Uniformity.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Pass/PassManager.h"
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
  if (auto random = dyn_cast<lw::RandomOp>(op))
    return random.getGenerator() == lw::Generator::Threefry
               ? draws.bitsOf(emit, random.getStream(), group)
               : emit.make<sfpu::AbsOp>(emit.make<sfpu::DrawOp>());
  if (auto choice = dyn_cast<arith::SelectOp>(op))
    return emit.select(conditionOf(choice.getCondition()),
                       lanesOf(choice.getTrueValue()),
                       lanesOf(choice.getFalseValue()));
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
  for (ColumnGroup group : tiling->groups()) {
    Selection selection(emit, draws, signature, tiling->layout, group);
    for (Operation *op : laneOps)
      if (failed(selection.select(op)))
        return failure();
  }
  for (Operation *op : llvm::reverse(laneOps))
    op->erase();
  return success();
}

namespace {
struct Select : impl::SelectPassBase<Select> {
  void runOnOperation() override {
    std::optional<Target> target = lw::getTarget(getOperation());
    std::optional<Chip> chip = parseChip(target ? target->name : "");
    if (!chip) {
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
