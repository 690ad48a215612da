#include "lowering/simt/DevicePass.h"

#include "lanewise/ir/Dialect.h"
#include "lowering/simt/Conversions.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

void DevicePass::getDependentDialects(DialectRegistry &registry) const {
  registerEmittedDialects(registry);
}

std::string_view DevicePass::getChip() {
  std::optional<Target> target = lw::getTarget(getOperation());
  return target ? target->name : "";
}

Value DevicePass::lowerNarrow(ThreadBuilder &emit, NarrowOp op) {
  return narrowPortably(emit, op.getOperand(), op.getFormat());
}

static Value callForEachElement(ThreadBuilder &emit, StringRef intrinsic,
                                Value vector) {
  SmallVector<Value> results;
  for (unsigned index : llvm::seq(lengthOf(vector)))
    results.push_back(
        emit.call(intrinsic, emit.getF32Type(), emit.extract(vector, index)));
  return emit.assemble(results);
}

static LogicalResult convertToLlvm(Operation *function) {
  MLIRContext *context = function->getContext();
  LLVMTypeConverter types(context);
  RewritePatternSet patterns(context);
  arith::populateArithToLLVMConversionPatterns(types, patterns);
  populateMathToLLVMConversionPatterns(types, patterns);
  return applyFullConversion(function, LLVMConversionTarget(*context),
                             std::move(patterns),
                             {.allowPatternRollback = false});
}

void DevicePass::runOnOperation() {
  auto lower = [&](Operation *op) -> Value {
    ThreadBuilder emit(op);
    if (auto narrow = dyn_cast<NarrowOp>(op))
      return lowerNarrow(emit, narrow);
    if (auto mend = dyn_cast<MendNaNOp>(op))
      return mendNaN(emit, mend.getOperand());
    if (auto steps = dyn_cast<StepsOp>(op))
      return lowerSteps(emit.wrap(steps.getCount()),
                        emit.wrap(steps.getStride()));
    if (auto exchange = dyn_cast<ExchangeOp>(op))
      return lowerExchange(emit, exchange);
    std::string intrinsic = getIntrinsic(op);
    if (intrinsic.empty())
      return nullptr;
    if (auto native = dyn_cast<NativeOp>(op))
      return callForEachElement(emit, intrinsic, native.getOperand());
    return emit.call(intrinsic, emit.getI32Type());
  };

  for (auto [function, schedule] : findThreadFunctions(getOperation())) {
    // Lowering an op may split its block.
    for (Operation *op : llvm::to_vector(
             llvm::make_pointer_range(function->getRegion(0).getOps()))) {
      if (isa<BarrierOp, PrefetchOp, ReleaseNextOp>(op)) {
        ThreadBuilder emit(op);
        isa<BarrierOp>(op) ? emitBarrier(emit) : emitHint(op);
        op->erase();
        continue;
      }
      if (!isa_and_present<SimtDialect>(op->getDialect()))
        continue;
      Value replacement = lower(op);
      if (!replacement) {
        op->emitOpError("has no instruction on this target");
        return signalPassFailure();
      }
      op->getResult(0).replaceAllUsesWith(replacement);
    }
    orderByDataflow(function);
    finish(function, schedule);
    if (failed(convertToLlvm(function)))
      return signalPassFailure();
  }
}

void simt::addLoweringPasses(OpPassManager &passes,
                             const ScheduleOptions &options,
                             std::unique_ptr<Pass> devicePass) {
  addDistributePasses(passes, options);
  passes.addPass(std::move(devicePass));
}
