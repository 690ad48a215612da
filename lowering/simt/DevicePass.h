// The end of the SIMT lowering, which each back end completes for its chips.

#ifndef LANEWISE_LOWERING_SIMT_DEVICEPASS_H
#define LANEWISE_LOWERING_SIMT_DEVICEPASS_H

#include "lowering/simt/Dialect.h"
#include "lowering/simt/Passes.h"
#include "lowering/simt/ScheduleAttr.h"
#include "lowering/simt/ThreadBuilder.h"
#include "lowering/simt/ThreadFunction.h"
#include "mlir/Pass/PassRegistry.h"

namespace lanewise::simt {

/// Replaces the simt ops, and converts the rest to the llvm dialect. A back end
/// derives its pass from this one.
class DevicePass : public mlir::OperationPass<mlir::ModuleOp> {
public:
  using OperationPass::OperationPass;

  void getDependentDialects(mlir::DialectRegistry &registry) const override;
  void runOnOperation() override;

protected:
  /// The name of the module's target; empty if it has none.
  std::string_view getChip();

  /// The intrinsic behind a thread_id or block_id op, or behind each element of
  /// a native op. Empty if the chip has none.
  virtual std::string getIntrinsic(mlir::Operation *) { return ""; }
  /// By default, in code that any chip can run.
  virtual mlir::Value lowerNarrow(ThreadBuilder &emit, NarrowOp op);
  virtual mlir::Value mendNaN(ThreadBuilder &, mlir::Value x) { return x; }
  virtual mlir::Value lowerSteps(Int count, Int stride) {
    return count.resize(64) * stride;
  }
  /// Null if the chip has no threads.
  virtual mlir::Value lowerExchange(ThreadBuilder &, ExchangeOp) { return {}; }
  virtual void emitBarrier(ThreadBuilder &) {}
  /// For a prefetch or release_next op, which a chip may ignore.
  virtual void emitHint(mlir::Operation *) {}

  /// The last step, on the llvm dialect: peepholes and a kernel's attributes.
  virtual void finish(mlir::Operation *, const Schedule &) {}
};

/// Adds the whole lowering.
void addLoweringPasses(mlir::OpPassManager &passes,
                       const ScheduleOptions &options,
                       std::unique_ptr<mlir::Pass> devicePass);

/// For tools: the lowering's dialects and passes, with a back end's own.
template <typename BackendPass>
void registerLowering(mlir::DialectRegistry &registry) {
  registerEmittedDialects(registry);
  registerDistributePasses();
  mlir::PassRegistration<BackendPass>();
}

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_DEVICEPASS_H
