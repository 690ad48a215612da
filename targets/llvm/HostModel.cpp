#include "targets/llvm/HostModel.h"
#include "targets/llvm/Lockstep.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"

#include <map>
#include <numbers>

using namespace llvm;
using namespace lanewise;

namespace {
enum class Approximation { Exp2, Rcp, Sqrt };

class HostModel {
public:
  HostModel(Function &function, StringRef chip)
      : function(function), chip(chip), builder(function.getContext()) {}

  void readArguments(Function &kernel, unsigned firstWord) {
    builder.SetInsertPoint(function.getEntryBlock().begin());
    for (Argument &argument : kernel.args())
      argument.replaceAllUsesWith(
          read(firstWord + argument.getArgNo(), argument.getType()));
  }

  /// Leaves the calls at which threads meet, and gives them.
  SmallVector<Meeting> modelDevice() {
    SmallVector<Meeting> meetings;
    for (Instruction *instruction :
         to_vector(make_pointer_range(instructions(function)))) {
      builder.SetInsertPoint(instruction);
      if (std::optional<Meeting> meeting = readMeeting(*instruction)) {
        meetings.push_back(*meeting);
      } else if (affectsOnlyTiming(*instruction) ||
                 isa<FenceInst>(instruction)) {
        instruction->eraseFromParent();
      } else if (Value *replacement = model(*instruction)) {
        instruction->replaceAllUsesWith(replacement);
        instruction->eraseFromParent();
      }
    }
    return meetings;
  }

private:
  Value *locate(unsigned word) {
    return builder.CreateConstGEP1_32(builder.getInt64Ty(), function.getArg(0),
                                      word);
  }
  Value *read(unsigned word, Type *type) {
    return builder.CreateLoad(type, locate(word));
  }
  Value *reinterpret(Value *value, Type *element) {
    return builder.CreateBitCast(value,
                                 value->getType()->getWithNewType(element));
  }
  static Value *integerLike(Value *value, uint64_t number) {
    return ConstantInt::get(value->getType(), number);
  }
  static Value *floatLike(Value *value, double number) {
    return ConstantFP::get(value->getType(), number);
  }
  Value *magnitude(Value *value) {
    return builder.CreateUnaryIntrinsic(Intrinsic::fabs, value);
  }

  /// On the host, kernels never overlap, and nothing is prefetched.
  static bool affectsOnlyTiming(Instruction &instruction) {
    auto *call = dyn_cast<CallInst>(&instruction);
    if (!call || !call->isInlineAsm())
      return false;
    StringRef text = cast<InlineAsm>(call->getCalledOperand())->getAsmString();
    return text.contains("griddepcontrol.") || text.contains("prefetch.");
  }

  /// Every pattern that the back ends use swaps threads in pairs.
  static std::optional<Meeting> readMeeting(Instruction &instruction) {
    auto *call = dyn_cast<IntrinsicInst>(&instruction);
    if (!call)
      return std::nullopt;
    auto number = [&](unsigned operand) -> unsigned {
      return cast<ConstantInt>(call->getArgOperand(operand))->getZExtValue();
    };
    switch (call->getIntrinsicID()) {
    case Intrinsic::amdgcn_s_barrier:
    case Intrinsic::nvvm_barrier_cta_sync_aligned_all:
      return Meeting{call};
    case Intrinsic::nvvm_shfl_sync_bfly_i32:
      return Meeting{call, &call->getArgOperandUse(1), number(2)};
    case Intrinsic::amdgcn_ds_swizzle:
      return Meeting{call, &call->getArgOperandUse(0), number(1) >> 10};
    case Intrinsic::amdgcn_update_dpp:
      // A permutation of four names lane 0's source first. The others mirror.
      return Meeting{call, &call->getArgOperandUse(1),
                     number(2) <= 0xFF    ? number(2) & 3
                     : number(2) == 0x141 ? 7
                                          : 15};
    default:
      return std::nullopt;
    }
  }

  Value *model(Instruction &instruction) {
    if (isa<LoadInst, StoreInst>(instruction))
      checkAlignment(instruction);
    if (isa<FPTruncInst>(instruction) &&
        instruction.getType()->getScalarType()->isBFloatTy())
      return roundToBf16(instruction.getOperand(0));
    auto *call = dyn_cast<IntrinsicInst>(&instruction);
    if (!call || !call->getCalledFunction()->isTargetIntrinsic())
      return nullptr;
    StringRef name = call->getCalledFunction()->getName();
    if (name.ends_with("workitem.id.x") || name.ends_with("tid.x"))
      return read(ThreadIdWord, call->getType());
    if (name.contains("workgroup.id.") || name.contains("ctaid."))
      return read(BlockXWord + name.back() - 'x', call->getType());
    if (name.contains(".fp4.") || name.contains(".e2m1x2."))
      return convertToFp4(*call, name.contains("nvvm"));
    if (name.contains(".cvt.pk.") || name.contains(".ff.to."))
      return convertToFp8(*call, name);
    if (name.contains(".fmed3."))
      return builder.CreateMinNum(
          builder.CreateMaxNum(call->getArgOperand(0), call->getArgOperand(1)),
          call->getArgOperand(2));
    if (name.contains(".exp2.") || name.contains(".ex2."))
      return approximate(Approximation::Exp2, call->getArgOperand(0));
    return approximate(name.contains(".rcp.") ? Approximation::Rcp
                                              : Approximation::Sqrt,
                       call->getArgOperand(0));
  }

  /// NVIDIA's instruction saturates and takes the upper element first. AMD's
  /// does neither, fills half of a word, and means another format on gfx942.
  Value *convertToFp8(CallInst &call, StringRef name) {
    bool isNvidia = name.contains("nvvm");
    APFloat::Semantics format = APFloat::S_Float8E4M3FN;
    if (name.contains("e5m2") || name.contains("bf8"))
      format = APFloat::S_Float8E5M2;
    else if (chip == "gfx942")
      format = APFloat::S_Float8E4M3FNUZ;
    auto byte = [&](unsigned operand) {
      return convert(call.getArgOperand(operand), format, isNvidia);
    };
    Value *upper = builder.CreateShl(byte(!isNvidia), 8);
    Value *pair = builder.CreateOr(upper, byte(isNvidia));
    return isNvidia ? builder.CreateTrunc(pair, call.getType())
                    : replaceField(call.getArgOperand(2), call.getArgOperand(3),
                                   pair, 16);
  }

  /// `word`, with `field` in the place that has the number `index`.
  Value *replaceField(Value *word, Value *index, Value *field, unsigned bits) {
    unsigned shift = bits * cast<ConstantInt>(index)->getZExtValue();
    Value *others =
        builder.CreateAnd(word, ~(maskTrailingOnes<uint32_t>(bits) << shift));
    return builder.CreateOr(others, builder.CreateShl(field, shift));
  }

  /// AMD's instruction puts the pair into one byte of its first operand. Its
  /// scale is always 1 here.
  Value *convertToFp4(CallInst &call, bool isNvidia) {
    auto half = [&](unsigned operand) {
      return convert(call.getArgOperand(operand), APFloat::S_Float4E2M1FN,
                     /*saturates=*/true);
    };
    Value *upper = builder.CreateShl(half(isNvidia ? 0 : 2), 4);
    Value *pair = builder.CreateOr(upper, half(1));
    return isNvidia ? builder.CreateTrunc(pair, call.getType())
                    : replaceField(call.getArgOperand(0), call.getArgOperand(4),
                                   pair, 8);
  }

  Value *convert(Value *value, APFloat::Semantics format, bool saturates) {
    Type *word = builder.getInt32Ty();
    FunctionCallee model = function.getParent()->getOrInsertFunction(
        fp8ModelSymbol, word, builder.getFloatTy(), word, word);
    return builder.CreateCall(
        model, {value, builder.getInt32(format), builder.getInt32(saturates)});
  }

  /// A GPU would fault. The host notes it, and makes the access all the same.
  void checkAlignment(Instruction &access) {
    Value *pointer = getLoadStorePointerOperand(&access);
    if (pointer->getType()->getPointerAddressSpace() == 0)
      return;
    Type *word = builder.getInt64Ty();
    Value *excess =
        builder.CreateAnd(builder.CreatePtrToInt(pointer, word),
                          getLoadStoreAlignment(&access).value() - 1);
    builder.CreateStore(builder.CreateOr(read(MisalignedWord, word), excess),
                        locate(MisalignedWord));
    setLoadStoreAlignment(&access, Align(1));
  }

  /// An x86 either has no instruction for this, or one that flushes subnormals.
  Value *roundToBf16(Value *value) {
    Value *bits = reinterpret(value, builder.getInt32Ty());
    Value *high = builder.CreateLShr(bits, 16);
    Value *rest = builder.CreateOr(builder.CreateAnd(bits, 0xffff),
                                   builder.CreateAnd(high, 1));
    Value *goesUp = builder.CreateICmpUGT(rest, integerLike(bits, 0x8000));
    Value *rounded = builder.CreateSelect(
        builder.CreateFCmpUNO(value, value), integerLike(bits, 0x7fff),
        builder.CreateAdd(high, builder.CreateZExt(goesUp, high->getType())));
    return reinterpret(
        builder.CreateTrunc(rounded, bits->getType()->getWithNewBitWidth(16)),
        builder.getBFloatTy());
  }

  /// The kernel calls an instruction for each element of a vector. Modelling
  /// the whole vector at once is several times faster.
  Value *approximate(Approximation kind, Value *operand) {
    auto *element = dyn_cast<ExtractElementInst>(operand);
    if (!element)
      return builder.CreateExtractElement(
          approximateVector(kind, builder.CreateVectorSplat(1, operand)),
          uint64_t{0});
    Value *vector = element->getVectorOperand();
    Value *&results = modelled[{kind, vector, builder.GetInsertBlock()}];
    if (!results)
      results = approximateVector(kind, vector);
    return builder.CreateExtractElement(results, element->getIndexOperand());
  }

  Value *approximateVector(Approximation kind, Value *operand) {
    Value *x = flush(builder.CreateFPExt(
        operand, operand->getType()->getWithNewType(builder.getDoubleTy())));
    if (kind == Approximation::Exp2)
      return roundWithError(flush(exp2(x)), Exp2ErrorWord);
    Value *exact = kind == Approximation::Rcp
                       ? builder.CreateFDiv(floatLike(x, 1), x)
                       : builder.CreateUnaryIntrinsic(Intrinsic::sqrt, x);
    return roundWithError(flush(exact), OtherErrorWord);
  }

  /// To a zero of the same sign, if it is below f32's normal range.
  Value *flush(Value *x) {
    return builder.CreateSelect(
        builder.CreateFCmpOLT(magnitude(x), floatLike(x, 0x1p-126)),
        builder.CreateFMul(x, floatLike(x, 0)), x);
  }

  /// Good to 2^-41, and exact for whole numbers. The host's libm would make the
  /// results depend on the host.
  Value *exp2(Value *x) {
    Value *lowest = floatLike(x, -200), *highest = floatLike(x, 200);
    x = builder.CreateSelect(builder.CreateFCmpOLT(x, lowest), lowest, x);
    x = builder.CreateSelect(builder.CreateFCmpOGT(x, highest), highest, x);
    // The sum's low bits are the exponent field of 2^round(x).
    Value *shifter = floatLike(x, 0x1.8p52 + 1023);
    Value *shifted = builder.CreateFAdd(x, shifter);
    Value *rest = builder.CreateFSub(x, builder.CreateFSub(shifted, shifter));
    std::array<double, 11> taylor = {1};
    for (unsigned power = 1; power < taylor.size(); ++power)
      taylor[power] = taylor[power - 1] * std::numbers::ln2 / power;
    Value *sum = floatLike(x, taylor.back());
    for (double coefficient : drop_begin(reverse(taylor)))
      sum = builder.CreateFAdd(builder.CreateFMul(sum, rest),
                               floatLike(x, coefficient));
    Value *scale =
        builder.CreateShl(reinterpret(shifted, builder.getInt64Ty()), 52);
    return builder.CreateFMul(sum, reinterpret(scale, builder.getDoubleTy()));
  }

  /// Exact results, overflows and NaNs stay as they are.
  Value *roundWithError(Value *exact, ModelWord errorWord) {
    auto *type = cast<VectorType>(exact->getType());
    Value *nearest = builder.CreateFPTrunc(
        exact, type->getWithNewType(builder.getFloatTy()));
    Value *size = magnitude(builder.CreateFPExt(nearest, type));
    Value *bits = reinterpret(nearest, builder.getInt32Ty());
    Value *wentUp = builder.CreateFCmpOGT(size, magnitude(exact));
    Value *truncated =
        builder.CreateAdd(bits, builder.CreateSExt(wentUp, bits->getType()));

    Value *error = builder.CreateVectorSplat(
        type->getElementCount(), read(errorWord, builder.getInt32Ty()));
    Value *errs = builder.CreateAnd(
        {builder.CreateICmpNE(error, integerLike(error, roundToNearest)),
         builder.CreateFCmpONE(size, magnitude(exact)),
         builder.CreateFCmpOLT(size, floatLike(size, 0x1p128))});
    return reinterpret(
        builder.CreateSelect(errs, builder.CreateAdd(truncated, error), bits),
        builder.getFloatTy());
  }

  Function &function;
  StringRef chip;
  IRBuilder<> builder;
  std::map<std::tuple<Approximation, Value *, BasicBlock *>, Value *> modelled;
};
} // namespace

uint32_t lanewise::modelFp8(float value, int format, int saturates) {
  const fltSemantics &semantics =
      APFloat::EnumToSemantics(static_cast<APFloat::Semantics>(format));
  float largest = APFloat::getLargest(semantics).convertToFloat();
  if (std::isnan(value) && !APFloat::semanticsHasNaN(semantics))
    value = largest;
  APFloat number(saturates ? std::clamp(value, -largest, largest) : value);
  bool isInexact = false;
  number.convert(semantics, APFloat::rmNearestTiesToEven, &isInexact);
  return number.bitcastToAPInt().getZExtValue();
}

size_t lanewise::makeCallableOnHost(Function &kernel, bool isDevice) {
  LLVMContext &context = kernel.getContext();
  auto *type = FunctionType::get(Type::getVoidTy(context),
                                 PointerType::getUnqual(context), false);
  Function *function = Function::Create(type, Function::ExternalLinkage, 0, "",
                                        kernel.getParent());
  function->takeName(&kernel);
  function->setDoesNotThrow();
  // UBSan reads the 8 bytes before a callee, so they must be mapped.
  function->setPrefixData(ConstantInt::get(Type::getInt64Ty(context), 0));
  function->splice(function->end(), &kernel);
  HostModel model(*function,
                  kernel.getFnAttribute("target-cpu").getValueAsString());
  model.readArguments(kernel, isDevice ? FirstArgumentWord : 0);
  kernel.eraseFromParent();
  if (!isDevice)
    return 0;
  SmallVector<Meeting> meetings = model.modelDevice();
  return meetings.empty() ? 0 : makeResumable(*function, meetings, FrameWord);
}
