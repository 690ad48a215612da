// The pass lw-simt-to-amdgpu.

#ifndef LANEWISE_TARGETS_AMDGPU_LOWERTOAMDGPU_H
#define LANEWISE_TARGETS_AMDGPU_LOWERTOAMDGPU_H

#include "lowering/simt/DevicePass.h"

namespace lanewise::amdgpu {

class LowerToAmdgpu
    : public mlir::PassWrapper<LowerToAmdgpu, simt::DevicePass> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LowerToAmdgpu)

  llvm::StringRef getArgument() const override { return "lw-simt-to-amdgpu"; }
  llvm::StringRef getDescription() const override {
    return "Replace the simt ops with the cheapest code for the module's chip";
  }

private:
  std::string getIntrinsic(mlir::Operation *op) override;
  mlir::Value lowerNarrow(simt::ThreadBuilder &emit,
                          simt::NarrowOp op) override;
  mlir::Value mendNaN(simt::ThreadBuilder &emit, mlir::Value x) override;
  mlir::Value lowerSteps(simt::Int count, simt::Int stride) override;
  mlir::Value lowerExchange(simt::ThreadBuilder &emit,
                            simt::ExchangeOp op) override;
  void emitBarrier(simt::ThreadBuilder &emit) override;
  void finish(mlir::Operation *function,
              const simt::Schedule &schedule) override;
};

} // namespace lanewise::amdgpu

#endif // LANEWISE_TARGETS_AMDGPU_LOWERTOAMDGPU_H
