#include "lowering/simt/Conversions.h"

#include "lowering/simt/Constraints.h"
#include "lowering/simt/Dialect.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

static constexpr unsigned mantissaBits = 23;
static constexpr uint32_t infinityBits = 0x7f800000;

static VectorType vectorLike(Value value, Type element) {
  return VectorType::get(lengthOf(value), element);
}

static Int bitsOf(ThreadBuilder &emit, Value value) {
  return emit.reinterpret(value, emit.getI32Type());
}

static Value floatOf(ThreadBuilder &emit, Value bits) {
  return emit.reinterpret(bits, emit.getF32Type());
}

/// GPUs hold two elements in a register, so each takes one shift or mask.
/// Longer vectors are a CPU's, whose loads can extend their elements.
static Value widenBf16(ThreadBuilder &emit, Int stored) {
  if (lengthOf(stored) == 1 || lengthOf(stored) >= serialVectorColumns)
    return floatOf(emit, stored.resize(32) << 16);
  Int pairs = bitsOf(emit, stored);
  return emit.interleave(floatOf(emit, pairs << 16),
                         floatOf(emit, pairs & 0xffff0000));
}

/// Moved into an f16, the fields give the number but for the exponent's bias.
static Value widenFp8(ThreadBuilder &emit, Int stored, ElementType type) {
  Int bits = stored.resize(16);
  if (type == ElementType::F8E5M2)
    return decode(emit, bits << 8, ElementType::F16);
  bool isFnuz = type == ElementType::F8E4M3FNUZ;
  Int isNaN = (isFnuz ? bits - 0x80 : (bits & 0x7f) - 0x7f).isZero();
  Int half = ((bits & 0x80) << 8) | ((bits & 0x7f) << 7);
  Value scaled =
      decode(emit, isNaN.select(half.like(0x7e00), half), ElementType::F16);
  return arith::MulFOp::create(emit, scaled,
                               emit.floatLike(scaled, isFnuz ? 128 : 256));
}

Value simt::decode(ThreadBuilder &emit, Int stored, ElementType type) {
  if (isFp8(type))
    return widenFp8(emit, stored, type);
  switch (type) {
  case ElementType::BF16:
    return widenBf16(emit, stored);
  case ElementType::F16:
    return arith::ExtFOp::create(
        emit, vectorLike(stored, emit.getF32Type()),
        Value(emit.reinterpret(stored, emit.getF16Type())));
  case ElementType::F32:
    return floatOf(emit, stored);
  case ElementType::Bool:
    return stored.isNonZero();
  case ElementType::I8:
    return arith::SIToFPOp::create(emit, vectorLike(stored, emit.getF32Type()),
                                   Value(stored));
  case ElementType::U8:
    return stored.resize(32);
  case ElementType::I64:
    return stored.signedMin(INT32_MAX)
        .apply<arith::MaxSIOp>(static_cast<uint64_t>(INT32_MIN))
        .resize(32);
  default:
    return stored;
  }
}

Int simt::encode(ThreadBuilder &emit, Value value, ElementType type,
                 Rounding rounding) {
  unsigned bits = 8 * byteSize(type);
  if (type == ElementType::Bool || type == ElementType::U8)
    return emit.wrap(value).resize(bits);
  if (type == ElementType::I64)
    return emit.wrap(arith::ExtSIOp::create(
        emit, vectorLike(value, emit.getI64Type()), value));
  if (bits == 32)
    return bitsOf(emit, value);
  if (rounding == Rounding::Truncate)
    return (bitsOf(emit, value) >> 16).resize(bits);
  return emit.wrap(
      NarrowOp::create(emit,
                       VectorType::get(lengthOf(value) / packingOf(type),
                                       emit.getIntegerType(bits)),
                       value, static_cast<Encoding>(type),
                       rounding == Rounding::NearestWithCleanNaN));
}

Int simt::narrowInPairs(ThreadBuilder &emit, Value value,
                        function_ref<Value(Value pair)> narrow) {
  unsigned length = lengthOf(value);
  SmallVector<Value> words;
  for (unsigned start = 0; start < length; start += 2)
    words.push_back(narrow(emit.shuffle(
        value, value, 2, [&](int i) { return (start + i) % length; })));
  unsigned wordBits = words.front().getType().getIntOrFloatBitWidth();
  if (wordBits == 8)
    return emit.wrap(emit.assemble(words));
  Int stored =
      emit.reinterpret(emit.assemble(words), emit.getIntegerType(wordBits / 2));
  return length > 1 ? stored
                    : emit.wrap(emit.assemble(emit.extract(stored, 0)));
}

Int simt::narrowNatively(ThreadBuilder &emit, Value value, ElementType type) {
  Type element =
      type == ElementType::BF16 ? emit.getBF16Type() : emit.getF16Type();
  return narrowInPairs(emit, value, [&](Value pair) {
    Value both = arith::TruncFOp::create(emit, vectorLike(pair, element), pair);
    return emit.extract(bitsOf(emit, both), 0);
  });
}

Int simt::narrowByAddition(ThreadBuilder &emit, Value value) {
  Int bits = bitsOf(emit, value);
  return ((bits + ((bits >> 16) & 1) + 0x7fff) >> 16).resize(16);
}

static Int isNaN(ThreadBuilder &emit, Value value) {
  return emit.wrap(
      arith::CmpFOp::create(emit, arith::CmpFPredicate::UNO, value, value));
}

/// Adding a power of two whose last place is the result's makes the adder do
/// the rounding, for normal and subnormal results alike. The sum's low bits
/// then count last places, from the start of the binade below.
static Int narrowToFp8(ThreadBuilder &emit, Value value, ElementType type) {
  const llvm::fltSemantics &format = *floatSemantics(type);
  auto f32Bits = [](const APFloat &number) {
    return llvm::bit_cast<uint32_t>(number.convertToFloat());
  };
  uint32_t largest = f32Bits(APFloat::getLargest(format));
  uint32_t smallestNormal = f32Bits(APFloat::getSmallestNormalized(format));
  unsigned dropped = mantissaBits + 1 - APFloat::semanticsPrecision(format);

  Int bits = bitsOf(emit, value);
  Int magnitude = (bits & 0x7fffffff).min(largest);
  Int binade = (magnitude & infinityBits).max(smallestNormal);
  Int power = binade + (dropped << mantissaBits);
  Value sum = arith::AddFOp::create(emit, floatOf(emit, magnitude),
                                    floatOf(emit, power));
  Int code = bitsOf(emit, sum) - power + ((binade - smallestNormal) >> dropped);

  Int result = code | ((bits >> 24) & 0x80);
  // In this format, the bits of -0 are the NaN.
  if (type == ElementType::F8E4M3FNUZ)
    result = code.isZero().select(code, result);
  uint64_t nan = APFloat::getQNaN(format).bitcastToAPInt().getZExtValue();
  return isNaN(emit, value).select(result.like(nan), result).resize(8);
}

/// Adding this leaves the nearest whole number in the sum's low bits.
static constexpr float shifter = 0x1.8p23F;

/// A NaN gives 0.
static Int narrowToInt8(ThreadBuilder &emit, Value value) {
  Value number = isNaN(emit, value).select(emit.floatLike(value, 0), value);
  number =
      arith::MaxNumFOp::create(emit, number, emit.floatLike(value, INT8_MIN));
  number =
      arith::MinNumFOp::create(emit, number, emit.floatLike(value, INT8_MAX));
  return bitsOf(emit, arith::AddFOp::create(emit, number,
                                            emit.floatLike(value, shifter)))
      .resize(8);
}

/// The codes 0 to 7 stand for 0, 0.5, 1, 1.5, 2, 3, 4 and 6. As a function of
/// the size, the code is the least of three lines and the constant 7.
static Int narrowToFp4(ThreadBuilder &emit, Value value) {
  Value size = math::AbsFOp::create(emit, value);
  Int code = bitsOf(emit, emit.floatLike(value, shifter + 7));
  for (auto [slope, start] : {std::pair(2.0F, 0.0F), {1, 2}, {0.5, 4}})
    code = code.min(bitsOf(
        emit, math::FmaOp::create(emit, size, emit.floatLike(value, slope),
                                  emit.floatLike(value, shifter + start))));
  // Signs and codes are packed apart, so that all signs share one mask.
  unsigned perWord = std::min(lengthOf(value), 8u);
  SmallVector<Value> words;
  for (unsigned first = 0; first < lengthOf(value); first += perWord) {
    Int codes = emit.constant(32, 0), signs = codes;
    uint32_t excess = 0;
    for (unsigned index : llvm::reverse(llvm::seq(first, first + perWord))) {
      codes = codes * 16 + emit.wrap(emit.extract(code, index));
      excess = excess * 16 + llvm::bit_cast<uint32_t>(shifter);
      signs =
          signs.shiftIn(emit.wrap(emit.extract(bitsOf(emit, value), index)), 4);
    }
    words.push_back(
        ((codes - excess) | (signs & 0x88888888)).resize(4 * perWord));
  }
  return emit.reinterpret(emit.assemble(words), emit.getI8Type());
}

Int simt::narrowPortably(ThreadBuilder &emit, Value value, ElementType type) {
  if (type == ElementType::I8)
    return narrowToInt8(emit, value);
  if (type == ElementType::F4E2M1)
    return narrowToFp4(emit, value);
  if (isFp8(type))
    return narrowToFp8(emit, value, type);
  if (type == ElementType::F16)
    return emit.reinterpret(
        arith::TruncFOp::create(emit, vectorLike(value, emit.getF16Type()),
                                value),
        emit.getI16Type());
  Int rounded = narrowByAddition(emit, value);
  return isNaN(emit, value).select(rounded.like(0x7fc0), rounded);
}
