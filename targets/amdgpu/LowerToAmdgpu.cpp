#include "targets/amdgpu/LowerToAmdgpu.h"

#include "ir/PostOrder.h"
#include "lowering/simt/Conversions.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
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

static Int areNumbers(simt::ThreadBuilder &emit, Value a, Value b) {
  return emit.wrap(
      arith::CmpFOp::create(emit, arith::CmpFPredicate::ORD, a, b));
}

/// The chip's codes for up to four elements.
static Int convertToFp8Word(simt::ThreadBuilder &emit, ArrayRef<Value> elements,
                            ElementType type) {
  Value word = emit.anything(emit.getI32Type());
  // Each instruction fills one half of the word.
  for (size_t index = 0; index < elements.size(); index += 2)
    word = emit.call(type == ElementType::F8E5M2 ? "llvm.amdgcn.cvt.pk.bf8.f32"
                                                 : "llvm.amdgcn.cvt.pk.fp8.f32",
                     emit.getI32Type(),
                     {elements[index], elements[(index + 1) % elements.size()],
                      word, emit.boolean(index > 0)});
  return emit.wrap(word);
}

/// The instruction does not saturate, and a clamp that keeps NaN would cost six
/// times as much. So the codes are tested instead, four at a time, and are made
/// again if one is not finite. Under a dynamic scale, only a NaN causes that.
///
/// gfx942 lacks e4m3fn, but has e4m3fnuz, whose exponent's bias is larger by 1.
/// With `isBorrowed`, that format's code for half the magnitude stands in.
static Int narrowToFp8(simt::ThreadBuilder &emit, Value value, ElementType type,
                       bool isBorrowed) {
  unsigned length = simt::lengthOf(value), perWord = std::min(length, 4u);
  auto each = [&](uint32_t byte) {
    return byte * 0x01010101 >> (32 - 8 * perWord);
  };
  uint32_t largest = APFloat::getLargest(*floatSemantics(type))
                         .bitcastToAPInt()
                         .getZExtValue();
  Int bits = emit.reinterpret(value, emit.getI32Type());
  // The top bit of a byte of this is set if a code in its place is not finite.
  Int faults = emit.constant(32, 0);
  SmallVector<Value> words;
  for (unsigned first = 0; first < length; first += perWord) {
    SmallVector<Value, 4> elements(perWord);
    Int signs = emit.constant(32, 0);
    for (unsigned index : llvm::reverse(llvm::seq(perWord))) {
      Value &x = elements[index] = emit.extract(value, first + index);
      if (!isBorrowed)
        continue;
      x = arith::MulFOp::create(emit, math::AbsFOp::create(emit, x),
                                emit.floatLike(x, 0.5));
      signs = signs.shiftIn(emit.wrap(emit.extract(bits, first + index)), 8);
    }
    Int word = convertToFp8Word(emit, elements, type);
    Int sizes = isBorrowed ? word : word & each(0x7f);
    faults = faults | (type == ElementType::F8E4M3FNUZ
                           ? word & (word.like(each(0x80)) - sizes)
                           : sizes + each(0x7f - largest));
    words.push_back((word | (signs & each(0x80))).resize(8 * perWord));
  }
  using Values = simt::ThreadBuilder::Values;
  auto convertAgain = [&] {
    Int codes = narrowPortably(emit, value, type);
    return Values{emit.reinterpret(codes, words.front().getType())};
  };
  Values chosen =
      emit.choose((faults & each(0x80)).isZero(),
                  [&] { return Values{emit.assemble(words)}; }, convertAgain,
                  /*isUsuallyTrue=*/true);
  return emit.reinterpret(chosen.front(), emit.getI8Type());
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
    // gfx1250 lacks this instruction, and converts only eight at once.
    return chip == "gfx950";
  case ElementType::BF16:
    return chip == "gfx950" || chip == "gfx1250";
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
  bool isNative = convertsInHardware(getChip(), type);
  if (isNative ? isFp8(type)
               : type == ElementType::F8E4M3FN && getChip() == "gfx942")
    return narrowToFp8(emit, value, type, /*isBorrowed=*/!isNative);
  if (isNative)
    return narrowNatively(emit, value, type);
  if (type != ElementType::BF16)
    return narrowPortably(emit, value, type);
  return narrowByAddition(emit,
                          op.getCleanNan() ? value : mendNaN(emit, value));
}

/// Rounding by addition may carry out of a NaN. One comparison finds NaN in two
/// elements, so with this it takes 3 instructions an element, where LLVM's own
/// conversion takes 5.5.
Value LowerToAmdgpu::mendNaN(simt::ThreadBuilder &emit, Value x) {
  if (convertsInHardware(getChip(), ElementType::BF16))
    return x;
  using Values = simt::ThreadBuilder::Values;
  auto mend = [&] {
    return Values{areNumbers(emit, x, x).select(x, emit.floatLike(x, NAN))};
  };
  unsigned length = simt::lengthOf(x);
  if (length == 1)
    return mend().front();
  Int hasNoNaN = emit.boolean(true);
  for (unsigned first = 0; first < length; first += 2)
    hasNoNaN = hasNoNaN & areNumbers(emit, emit.extract(x, first),
                                     emit.extract(x, first + 1));
  return emit
      .choose(
          hasNoNaN, [&] { return Values{x}; }, mend, /*isUsuallyTrue=*/true)
      .front();
}

/// Cutting the factors changes no address. It lets LLVM multiply the stride's
/// upper half in 24 bits, which halves the instructions.
Value LowerToAmdgpu::lowerSteps(Int count, Int stride) {
  return (count & 0x7fffff).resize(64) * (stride << 8).apply<arith::ShRSIOp>(8);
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
                   {emit.anything(emit.getI32Type()), value,
                    value.like(controls[llvm::Log2_32(op.getDistance())]),
                    value.like(allLanes), value.like(allLanes),
                    emit.boolean(true)});
}

void LowerToAmdgpu::emitBarrier(simt::ThreadBuilder &emit) {
  emit.betweenFences([&] { emit.perform("llvm.amdgcn.s.barrier"); });
}

static Value computeInPairs(simt::ThreadBuilder &emit, math::FmaOp op,
                            int start, int length) {
  if (length > 2)
    return emit.shuffle(
        computeInPairs(emit, op, start, length / 2),
        computeInPairs(emit, op, start + length / 2, length / 2), length,
        [](int i) { return i; });
  auto slice = [&](Value vector) {
    return emit.shuffle(vector, vector, length,
                        [&](int i) { return start + i; });
  };
  return math::FmaOp::create(
      emit, llvm::map_to_vector(op.getOperands(), [&](Value operand) -> Value {
        if (auto negation = operand.getDefiningOp<arith::NegFOp>())
          return arith::NegFOp::create(emit, slice(negation.getOperand()));
        return slice(operand);
      }));
}

/// A multiply-add negates its operands for free. LLVM finds that only if it
/// works on a pair, which is negated in the same block.
static void sinkNegations(Operation *function) {
  for (auto op : function->getRegion(0).getOps<math::FmaOp>()) {
    simt::ThreadBuilder emit(op);
    if (int length = simt::lengthOf(op);
        length > 1 &&
        llvm::any_of(definingOpsOf(op), llvm::IsaPred<arith::NegFOp>))
      op.replaceAllUsesWith(computeInPairs(emit, op, 0, length));
  }
  simt::orderByDataflow(function);
}

/// The chips have no packed subtraction, so LLVM would subtract one by one. The
/// fence keeps it from turning a product with -1 back into a subtraction.
static void packSubtractions(Operation *function) {
  for (auto op : function->getRegion(0).getOps<arith::SubFOp>()) {
    if (simt::lengthOf(op) == 1)
      continue;
    simt::ThreadBuilder emit(op);
    Value minusOne = emit.floatLike(emit.constant(32, 0), -1);
    minusOne = emit.call("llvm.arithmetic.fence", minusOne.getType(), minusOne);
    op.replaceAllUsesWith(
        math::FmaOp::create(emit, op.getRhs(),
                            emit.spread(minusOne, simt::lengthOf(op)),
                            op.getLhs())
            .getResult());
  }
}

/// A lane's 32-bit index is compared with a 64-bit count that the block shares.
/// Once the scalar unit has clamped the count, the index need not be widened.
static void narrowComparisons(Operation *function) {
  for (auto op : function->getRegion(0).getOps<arith::CmpIOp>()) {
    auto lane = op.getLhs().getDefiningOp<arith::ExtUIOp>();
    if (op.getPredicate() != arith::CmpIPredicate::slt || !lane ||
        !lane.getIn().getType().isInteger(32))
      continue;
    simt::ThreadBuilder emit(op);
    Int count = emit.wrap(op.getRhs()), upper = (count >> 32).resize(32);
    Int beyond = upper.apply<arith::ShRSIOp>(31) ^ UINT32_MAX;
    op.replaceAllUsesWith(
        Value(emit.wrap(lane.getIn())
                  .isBelow(upper.isZero().select(count.resize(32), beyond))));
  }
}

/// LLVM takes as many as there are registers for, and loads the rest.
static void preloadArguments(LLVM::LLVMFuncOp function) {
  for (unsigned index : llvm::seq(function.getNumArguments()))
    function.setArgAttr(index, LLVM::LLVMDialect::getInRegAttrName(),
                        UnitAttr::get(function.getContext()));
}

void LowerToAmdgpu::finish(Operation *function,
                           const simt::Schedule &schedule) {
  if (llvm::is_contained({"gfx90a", "gfx942", "gfx950", "gfx1250"}, getChip()))
    packSubtractions(function);
  narrowComparisons(function);
  sinkNegations(function);
  if (schedule.preloadsArguments)
    preloadArguments(cast<LLVM::LLVMFuncOp>(function));
  std::string threads = std::to_string(schedule.blockThreads);
  SmallVector<std::pair<std::string, std::string>> attributes = {
      {"amdgpu-flat-work-group-size",
       (schedule.hasFixedBlock() ? threads : "1") + "," + threads},
      {"uniform-work-group-size", "true"}};
  // In IEEE mode, a signalling NaN wins a maximum, so LLVM quiets each operand.
  // Later chips issue that instruction beside another, and gain nothing here.
  if (getChip().starts_with("gfx9"))
    attributes.emplace_back("amdgpu-ieee", "false");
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
