// The shared SIMT lowering: lw-distribute, then one back end's DevicePass.

#ifndef LANEWISE_LOWERING_SIMT_PASSES_H
#define LANEWISE_LOWERING_SIMT_PASSES_H

#include "lowering/simt/Dialect.h"
#include "lowering/simt/Emitter.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassRegistry.h"
#include "runtime/Schedule.h"

namespace lanewise::simt {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "lowering/simt/Passes.h.inc"

/// What a back end tells the lowering about its chips.
using Machine = DistributePassOptions;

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
  virtual mlir::Value lowerNarrow(Emitter &emit, NarrowOp op);
  virtual void annotate(mlir::Operation *, const Schedule &) {}
};

/// Adds the whole lowering.
void addLoweringPasses(mlir::OpPassManager &passes, const Machine &machine,
                       std::unique_ptr<mlir::Pass> devicePass);

/// For tools: the lowering's dialects and passes, with a back end's own.
template <typename BackendPass>
void registerLowering(mlir::DialectRegistry &registry) {
  registerEmittedDialects(registry);
  registerSimtPasses();
  mlir::PassRegistration<BackendPass>();
}

/// The schedule of a function made by lw-distribute, if it is one.
std::optional<Schedule> getSchedule(mlir::Operation *function);
void setSchedule(mlir::Operation *function, const Schedule &schedule);

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_PASSES_H
