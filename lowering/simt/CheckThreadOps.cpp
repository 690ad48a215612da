// Refuses what no schedule could run, before one is chosen.

#include "lanewise/ir/Dialect.h"
#include "lowering/simt/Passes.h"

namespace lanewise::simt {
#define GEN_PASS_DEF_CHECKTHREADOPSPASS
#include "lowering/simt/Passes.h.inc"
} // namespace lanewise::simt

using namespace mlir;
using namespace lanewise;

static LogicalResult checkLowerable(Operation &op) {
  if (auto random = dyn_cast<lw::RandomOp>(op);
      random && random.getGenerator() == lw::Generator::Hardware)
    return emitError(op.getLoc(),
                     "rng=hardware is the Tensix SFPU's own generator; valid "
                     "choices on this target: threefry, philox");
  if (!isa<lw::LoadOp, lw::StoreOp, lw::ScalarOp, lw::RandomOp, lw::RoundOp,
           lw::ReduceOp, lw::CoversOp, lw::ColumnOp, lw::CleanNaNOp,
           lw::NativeExp2Op, lw::NativeRcpOp, lw::NativeSqrtOp, lw::FarAngleOp,
           math::FmaOp, math::AbsFOp, math::CopySignOp, math::SqrtOp>(op) &&
      !isa<arith::ArithDialect>(op.getDialect()))
    return op.emitOpError("must be expanded by the target's recipes first");
  return success();
}

namespace {
struct CheckThreadOps : simt::impl::CheckThreadOpsPassBase<CheckThreadOps> {
  void runOnOperation() override {
    for (lw::KernelOp kernel : getOperation().getOps<lw::KernelOp>())
      for (Operation &op : kernel.getOps())
        if (failed(checkLowerable(op)))
          return signalPassFailure();
    markAllAnalysesPreserved();
  }
};
} // namespace
