#include "lanewise/targets/amdgpu/LowerToAmdgpu.h"

#include "lanewise/ir/Dialect.h"
#include "lanewise/lowering/simt/Conversions.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::amdgpu;
using simt::Int;

std::string LowerToAmdgpu::getIntrinsic(Operation *op) {
  if (auto native = dyn_cast<simt::NativeOp>(op))
    return "llvm.amdgcn." + stringifyEnum(native.getFunction()).str();
  if (auto id = dyn_cast<simt::BlockIdOp>(op))
    return "llvm.amdgcn.workgroup.id." + stringifyEnum(id.getAxis()).str();
  return "llvm.amdgcn.workitem.id.x";
}

/// Rounding by addition harms a quiet NaN only by carrying out of 0x7fff or
/// 0xffff. Every other result is at least the truncated one, signed or not, so
/// two packed maxima undo just those carries: 4 instructions an element, where
/// LLVM's own conversion takes 5.5.
static Int narrowKeepingNaN(simt::Emitter &emit, Value value) {
  Value quiet = emit.call("llvm.canonicalize", value.getType(), value);
  Int truncated =
      encode(emit, quiet, ElementType::BF16, simt::Rounding::Truncate);
  return narrowByAddition(emit, quiet)
      .max(truncated)
      .apply<arith::MaxSIOp>(truncated);
}

Value LowerToAmdgpu::lowerNarrow(simt::Emitter &emit, simt::NarrowOp op) {
  if (op.getFormat() != ElementType::BF16)
    return DevicePass::lowerNarrow(emit, op);
  std::optional<Target> target = lw::getTarget(op);
  if (target && target->name == "gfx950")
    return narrowNatively(emit, op.getOperand(), ElementType::BF16);
  return op.getCleanNan() ? narrowByAddition(emit, op.getOperand())
                          : narrowKeepingNaN(emit, op.getOperand());
}

void LowerToAmdgpu::annotate(Operation *function,
                             const simt::Schedule &schedule) {
  std::string threads = std::to_string(schedule.blockThreads);
  SmallVector<std::pair<std::string, std::string>> attributes = {
      {"amdgpu-flat-work-group-size", threads + "," + threads},
      {"uniform-work-group-size", "true"}};
  // LLVM's IR pipeline would infer these. Without them a kernel gets 256 bytes
  // of hidden arguments.
  for (std::string unused :
       {"cluster-id-x", "cluster-id-y", "cluster-id-z", "completion-action",
        "default-queue", "dispatch-id", "dispatch-ptr", "flat-scratch-init",
        "heap-ptr", "hostcall-ptr", "implicitarg-ptr", "lds-kernel-id",
        "multigrid-sync-arg", "queue-ptr", "workitem-id-y", "workitem-id-z"})
    attributes.emplace_back("amdgpu-no-" + unused, "");
  markAsKernel(function, simt::KernelConvention::Amdgpu, attributes);
}
