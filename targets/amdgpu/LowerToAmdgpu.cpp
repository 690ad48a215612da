#include "targets/amdgpu/LowerToAmdgpu.h"

#include "lowering/simt/Conversions.h"
#include "mlir/Dialect/Math/IR/Math.h"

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
static Int narrowKeepingNaN(simt::ThreadBuilder &emit, Value value) {
  Value quiet = emit.call("llvm.canonicalize", value.getType(), value);
  Int truncated =
      encode(emit, quiet, ElementType::BF16, simt::Rounding::Truncate);
  return narrowByAddition(emit, quiet)
      .max(truncated)
      .apply<arith::MaxSIOp>(truncated);
}

/// The instruction does not saturate. A clamp with min and max would lose NaN.
static Int narrowToFp8(simt::ThreadBuilder &emit, Value value,
                       ElementType type) {
  Value largest = emit.spread(
      arith::ConstantFloatOp::create(
          emit, emit.getF32Type(),
          APFloat(APFloat::getLargest(*floatSemantics(type)).convertToFloat())),
      simt::lengthOf(value));
  Value overflows =
      arith::CmpFOp::create(emit, arith::CmpFPredicate::OGT,
                            math::AbsFOp::create(emit, value), largest);
  Value clamped = emit.wrap(overflows).select(
      math::CopySignOp::create(emit, largest, value), value);
  return narrowInPairs(emit, clamped, [&](Value pair) -> Value {
    Value word =
        emit.call(type == ElementType::F8E5M2 ? "llvm.amdgcn.cvt.pk.bf8.f32"
                                              : "llvm.amdgcn.cvt.pk.fp8.f32",
                  emit.getI32Type(),
                  {emit.extract(pair, 0), emit.extract(pair, 1),
                   emit.constant(32, 0), emit.constant(1, 0)});
    return emit.wrap(word).resize(16);
  });
}

/// Each instruction fills one byte of a word, and saturates.
static Int narrowToFp4(simt::ThreadBuilder &emit, Value value) {
  unsigned length = simt::lengthOf(value);
  Value word = emit.constant(32, 0);
  for (unsigned first = 0; first < length; first += 2)
    word = emit.call("llvm.amdgcn.cvt.scalef32.pk.fp4.f32", emit.getI32Type(),
                     {word, emit.extract(value, first),
                      emit.extract(value, first + 1), emit.floatLike(word, 1),
                      emit.constant(32, first / 2)});
  return emit.reinterpret(
      emit.assemble(Value(emit.wrap(word).resize(4 * length))),
      emit.getI8Type());
}

static bool convertsInHardware(StringRef chip, ElementType type) {
  switch (type) {
  case ElementType::I8:
    return false;
  case ElementType::F4E2M1:
  case ElementType::BF16:
    return chip == "gfx950";
  case ElementType::F8E4M3FNUZ:
    return chip == "gfx942";
  case ElementType::F8E4M3FN:
  case ElementType::F8E5M2:
    return chip == "gfx950" || chip.starts_with("gfx12");
  default:
    return true;
  }
}

Value LowerToAmdgpu::lowerNarrow(simt::ThreadBuilder &emit, simt::NarrowOp op) {
  Value value = op.getOperand();
  ElementType type = op.getFormat();
  // LLVM would fold a product and its conversion into v_fma_mix with an addend
  // of +0, which turns -0 into +0.
  if (type == ElementType::F16)
    value = emit.call("llvm.arithmetic.fence", value.getType(), value);
  if (type == ElementType::F4E2M1 && convertsInHardware(getChip(), type))
    return narrowToFp4(emit, value);
  if (convertsInHardware(getChip(), type))
    return isFp8(type) ? narrowToFp8(emit, value, type)
                       : narrowNatively(emit, value, type);
  if (type != ElementType::BF16)
    return narrowPortably(emit, value, type);
  return op.getCleanNan() ? narrowByAddition(emit, value)
                          : narrowKeepingNaN(emit, value);
}

/// DPP is part of the instruction that uses it, but stays within 16 lanes.
Value LowerToAmdgpu::lowerExchange(simt::ThreadBuilder &emit,
                                   simt::ExchangeOp op) {
  constexpr unsigned swapNeighbours = 0xB1, swapPairs = 0x4E,
                     mirrorEight = 0x141, mirrorSixteen = 0x140;
  constexpr unsigned swizzleSwapSixteen = 0x401F, allLanes = 0xF;
  constexpr unsigned controls[] = {swapNeighbours, swapPairs, mirrorEight,
                                   mirrorSixteen};
  Int value = emit.wrap(op.getOperand());
  if (op.getDistance() == 16)
    return emit.call("llvm.amdgcn.ds.swizzle", emit.getI32Type(),
                     {value, value.like(swizzleSwapSixteen)});
  return emit.call("llvm.amdgcn.update.dpp", emit.getI32Type(),
                   {value.like(0), value,
                    value.like(controls[llvm::Log2_32(op.getDistance())]),
                    value.like(allLanes), value.like(allLanes),
                    emit.boolean(true)});
}

void LowerToAmdgpu::emitBarrier(simt::ThreadBuilder &emit) {
  emit.betweenFences([&] { emit.perform("llvm.amdgcn.s.barrier"); });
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
