#include "builders/library/Quantizer.h"

#include "support/Text.h"

#include "llvm/ADT/APFloat.h"

#include <bit>
#include <cmath>

using namespace lanewise;
using enum ElementType;

static constexpr int64_t mxGroupSize = 32;
static constexpr int32_t mantissaBits = 23,
                         mantissaMask = (1 << mantissaBits) - 1;
static constexpr int32_t exponentMask = 0xff << mantissaBits;

/// Half of what the contract allows a scale.
static constexpr double resultError = 0x1p-12;
/// It keeps a group of zeros from dividing by zero.
static constexpr double leastAmax = 1e-10;

float lanewise::largestOf(ElementType type) {
  return isFloat(type)
             ? llvm::APFloat::getLargest(*floatSemantics(type)).convertToFloat()
             : INT8_MAX;
}

Quantizer::Quantizer(KeyReader &keys, ElementType dataType) {
  std::optional<ElementType> given = keys.optionalType(
      "out_dtype", {BF16, F16, F32, F8E4M3FN, F8E4M3FNUZ, F8E5M2, I8, F4E2M1});
  mode = keys.choice("quant", Mode::Static, {"static", "row", "group", "mx"});
  type = given.value_or(mode == Mode::Static ? dataType : F8E4M3FN);
  groupSize = keys.integer("group_size", mode == Mode::Mx ? mxGroupSize : 128,
                           2, maxGroupSize);
  largest = keys.optionalNumber("quant_max").value_or(largestOf(type));
  rounding = keys.choice("scale_rounding",
                         mode == Mode::Mx ? Rounding::Up : Rounding::None,
                         {"none", "up", "down", "even"});
  checkKeys(keys);
  if (mode == Mode::Row)
    groupSize = 0;
}

void Quantizer::checkKeys(KeyReader &keys) const {
  if (type == F4E2M1 && mode != Mode::Mx)
    keys.reject("out_dtype=e2m1 needs quant=mx");
  if (keys.has("group_size") && mode != Mode::Group &&
      (mode != Mode::Mx || groupSize != mxGroupSize))
    keys.reject("group_size needs quant=group; quant=mx has groups of 32");
  if (mode == Mode::Static) {
    for (const char *key : {"quant_max", "scale_rounding"})
      if (keys.has(key))
        keys.reject(formatText("{0} needs quant=row, group or mx", key));
    return;
  }
  if (!isQuantized(type))
    keys.reject(formatText("out_dtype={0} takes no scale; valid choices with "
                           "quant: e4m3fn, e4m3fnuz, e5m2, int8, e2m1",
                           nameOf(type)));
  if (mode == Mode::Mx && rounding == Rounding::None)
    keys.reject("an mx scale is a power of two; valid choices for "
                "scale_rounding: up, down, even");
  // From 4 up, every power of two that can be a scale has a normal inverse.
  float least = rounding == Rounding::None ? 1 : 4;
  if (largest < least || largest > largestOf(type))
    keys.reject(formatText(
        "quant_max is {0}, but must be from {1} to {2}, the largest {3}",
        formatNumber(largest), formatNumber(least),
        formatNumber(largestOf(type)), nameOf(type)));
}

Quantizer::Scale Quantizer::findScale(Builder &b, Value amax) const {
  if (rounding == Rounding::None) {
    Value scale = b.div(b.max(amax, leastAmax), largest);
    return {scale, b.rcp(scale)};
  }
  // Each rule takes the exponent of amax, less that of the largest value. They
  // differ in how large a mantissa carries into the exponent first.
  int32_t largestExponent = std::ilogb(largest);
  int32_t carry = rounding == Rounding::Up
                      ? ~std::bit_cast<int32_t>(largest) & mantissaMask
                  : rounding == Rounding::Even ? 1 << (mantissaBits - 2)
                                               : 0;
  Value size =
      b.maxNum(amax, mode == Mode::Mx ? std::ldexp(1.0, largestExponent - 127)
                                      : leastAmax);
  Value bits =
      b.bitAnd(b.add(b.bitcast(size),
                     b.integer(carry - (largestExponent << mantissaBits))),
               b.integer(exponentMask));
  Value isFinite = b.less(amax, INFINITY);
  Value inverse = b.select(
      isFinite, b.bitcast(b.sub(b.integer(254 << mantissaBits), bits)), NAN);
  if (mode == Mode::Mx)
    return {b.select(isFinite, b.shiftRight(bits, b.integer(mantissaBits)),
                     b.integer(255)),
            inverse};
  return {b.select(isFinite, b.bitcast(bits), amax), inverse};
}

Value Quantizer::divideByScale(Builder &b, Value result, bool isBatched) const {
  if (mode == Mode::Static)
    return isQuantized(type) ? b.mul(result, invertScalar(b, "scale")) : result;
  result = b.tolerate(result, resultError);
  Scale scale = findScale(
      b, b.amax(result, groupSize ? Scope::group(groupSize) : Scope::row()));
  b.store(b.declare({.name = "scale",
                     .type = mode == Mode::Mx ? U8 : F32,
                     .role = Role::Output,
                     .indexing = Indexing::Group,
                     .groupSize = groupSize,
                     .batched = isBatched}),
          scale.stored);
  return b.mul(result, scale.inverse);
}

Value lanewise::invertScalar(Builder &b, std::string name) {
  // The bounds keep the reciprocal a normal number.
  return b.div(1, b.scalar({std::move(name), F32, 1, 1e-30, 1e30}));
}
