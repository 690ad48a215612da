#include "verify/check/Judge.h"

#include "llvm/ADT/APFloat.h"

#include <bit>
#include <cmath>

using namespace lanewise;
using namespace lanewise::check;
using llvm::APFloat;
using Kind = Expected::Kind;
using Measure = Verdict::Measure;

Judge::Judge(ElementType type, Accuracy accuracy)
    : isInteger(!isFloat(type) && !isQuantized(type)),
      isNarrow(byteSize(type) < 4), saturates(isQuantized(type)),
      hasLimit(accuracy == Accuracy::Accurate), type(type) {
  if (type == ElementType::I8)
    std::tie(precision, lowest, largest) = std::tuple(1, INT8_MIN, INT8_MAX);
  if (!isFloat(type))
    return;
  const llvm::fltSemantics &semantics = *floatSemantics(type);
  precision = APFloat::semanticsPrecision(semantics);
  minExponent = APFloat::semanticsMinExponent(semantics);
  maxExponent = APFloat::semanticsMaxExponent(semantics);
  largest = APFloat::getLargest(semantics).convertToDouble();
  lowest = -largest;
}

static double powerOfTwo(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}

double Judge::ulpOf(double value) const {
  int exponent =
      static_cast<int>(std::bit_cast<uint64_t>(value) >> 52 & 0x7FF) - 1023;
  return powerOfTwo(std::clamp(exponent, minExponent, maxExponent) + 1 -
                    precision);
}

/// An infinite result stands for every number past the largest finite one.
double Judge::distance(double result, double value) const {
  if (saturates)
    return std::abs(result - std::clamp(value, lowest, largest));
  if (!std::isinf(result))
    return std::abs(result - value);
  double towards = result > 0 ? value : -value;
  return std::max(powerOfTwo(maxExponent + 1) - towards, 0.0);
}

bool Judge::isWithin(double result, Interval bounds) const {
  if (!bounds.hasNumbers())
    return false;
  if (bounds.contains(result))
    return true;
  if (isInteger || !isNarrow)
    return false;
  double nearest = std::clamp(result, bounds.low, bounds.high);
  double error = distance(result, nearest);
  return error < std::max(ulpOf(nearest), tinyValue);
}

Verdict Judge::measure(double result, const Expected &expected) const {
  double error = distance(result, expected.value);
  double ulp = ulpOf(expected.value);
  double allowance = std::max(expected.slack, tinyValue);
  Verdict verdict;
  if (std::isfinite(expected.value))
    verdict.scaledError = error / std::max(std::abs(expected.value), 1.0);
  bool passes = false;
  if (allowance > ulpLimit() * ulp) {
    verdict.measure = Measure::Allowance;
    verdict.error = error / allowance;
    passes = error <= allowance;
  } else {
    verdict.measure = Measure::Ulps;
    verdict.error = error / ulp;
    passes = isNarrow ? error < ulp : error <= ulpLimit() * ulp;
  }
  if (passes || !hasLimit)
    return verdict;
  verdict.isExcused = expected.bounds && isWithin(result, *expected.bounds);
  if (verdict.isExcused)
    verdict.error = error / ulp;
  else
    verdict.fault = CheckFault::Inaccurate;
  return verdict;
}

Verdict Judge::operator()(double result, const Expected &expected,
                          bool excuseNan) const {
  Verdict verdict = judge(result, expected, excuseNan);
  if (!expected.alternative || (!verdict.fault && verdict.error <= 0.5))
    return verdict;
  Verdict other = judge(result, *expected.alternative, excuseNan);
  return !other.fault && (verdict.fault || other.error < verdict.error)
             ? other
             : verdict;
}

Verdict Judge::judge(double result, const Expected &expected,
                     bool excuseNan) const {
  auto require = [](bool holds, CheckFault fault) {
    return holds ? Verdict() : Verdict{fault};
  };
  bool isPositiveZero = result == 0 && !std::signbit(result);
  if (expected.kind == Kind::Unspecified ||
      (expected.mayBeDropped && isPositiveZero))
    return {};
  if (expected.kind == Kind::PositiveZero)
    return require(isPositiveZero, CheckFault::NotExact);

  bool isBounded = expected.kind == Kind::Bounded;
  bool wantsNan = !isBounded && std::isnan(expected.value);
  bool mayBeNan = wantsNan || (expected.bounds && expected.bounds->mayBeNan);
  if (mayBeNan && (type == ElementType::I8 || type == ElementType::F4E2M1))
    return {};
  if (type == ElementType::U8 && expected.bounds &&
      (expected.bounds->low < 0 || expected.bounds->high > UINT8_MAX))
    return require(isBounded ||
                       result == static_cast<uint8_t>(
                                     static_cast<int32_t>(expected.value)),
                   CheckFault::NotExact);
  if (std::isnan(result) && !wantsNan && expected.nanIsExempt &&
      expected.bounds->mayBeNan)
    return {.isExcused = expected.leavesRange};
  if (std::isnan(result))
    return require(wantsNan || ((excuseNan || isBounded) && expected.bounds &&
                                expected.bounds->mayBeNan),
                   CheckFault::UnexpectedNan);
  if (wantsNan || isBounded)
    return require(expected.bounds &&
                       (isWithin(result, *expected.bounds) ||
                        (!hasLimit && expected.bounds->hasNumbers())),
                   wantsNan ? CheckFault::LostNan : CheckFault::Inaccurate);
  if (!expected.range.contains(result))
    return {CheckFault::OutOfRange};
  if (expected.kind == Kind::Exact || isInteger)
    return require(result == expected.value ||
                       (expected.bounds && isWithin(result, *expected.bounds)),
                   CheckFault::NotExact);
  return measure(result, expected);
}
