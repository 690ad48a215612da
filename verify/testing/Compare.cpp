#include "lanewise/verify/testing/Compare.h"

#include "support/FloatEnvironment.h"
#include "support/Text.h"
#include "llvm/ADT/APFloat.h"

#include <cmath>

using namespace lanewise;
using enum ElementType;

static constexpr double infinity = std::numeric_limits<double>::infinity();

static ElementType partType(ElementType type) {
  return type == Complex64 ? F32 : type == Complex128 ? F64 : type;
}

double lanewise::tensileLimit(ElementType type) {
  switch (partType(type)) {
  case F8E5M2:
  case F8E5M2FNUZ:
    return 0.25;
  case F8E4M3FN:
  case F8E4M3FNUZ:
    return 0.125;
  case BF16:
    return 0.1;
  case F16:
    return 0.01;
  case F32:
    return 1e-4;
  case F64:
    return 1e-12;
  default:
    return 0;
  }
}

/// Tensile's limits grow as precision falls, and are 0 for integers.
static ElementType lessPrecise(ElementType a, ElementType b) {
  return partType(tensileLimit(b) > tensileLimit(a) ? b : a);
}

/// How many values of a float type lie between `a` and `b`, with a fraction
/// for a number that the type does not hold.
static double stepsBetween(double a, double b, const llvm::fltSemantics &type) {
  if (a == b || (std::isnan(a) && std::isnan(b)))
    return 0;
  if (!std::isfinite(a) || !std::isfinite(b))
    return infinity;
  int fractionBits = llvm::APFloat::semanticsPrecision(type) - 1;
  int minExponent = llvm::APFloat::semanticsMinExponent(type);
  // The count from zero, in two terms: their sum could round for an f64.
  auto countTo = [&](double x) {
    int exponent = std::max(std::ilogb(x), minExponent);
    return std::pair(
        std::copysign(std::ldexp(exponent - minExponent, fractionBits), x),
        std::ldexp(x, fractionBits - exponent));
  };
  auto [binadesA, stepsA] = countTo(a);
  auto [binadesB, stepsB] = countTo(b);
  return std::abs((binadesA - binadesB) + (stepsA - stepsB));
}

/// Exact, where doubles would lose the low bits.
static double integerDistance(const Tensor &a, size_t indexA, const Tensor &b,
                              size_t indexB) {
  auto widened = [](const Tensor &tensor, size_t index) {
    return tensor.type() == U64 ? __int128_t{tensor.getBits(index)}
                                : __int128_t{tensor.getInteger(index)};
  };
  return std::abs(static_cast<double>(widened(a, indexA) - widened(b, indexB)));
}

static double relativeError(double a, double b) {
  double scale = std::abs(a) + std::abs(b) + 1;
  return std::isinf(scale) ? infinity : std::abs(a - b) / scale;
}

namespace {
/// Gathers the figures, one pair of real numbers at a time.
struct Tally {
  /// Returns whether the pair passes.
  bool add(int64_t ordinal, double a, double b, double ulps) {
    if (worstOrdinal < 0 || ulps > result.worstUlps) {
      worstOrdinal = ordinal;
      result.worstUlps = ulps;
      result.worstA = a;
      result.worstB = b;
    }
    double error = relativeError(a, b);
    double &largest = result.maxRelativeError;
    if (!std::isinf(largest) && (!std::isfinite(error) || error > largest))
      largest = error;

    if (result.tolerance.maxUlps)
      return ulps <= *result.tolerance.maxUlps;
    if (!isFloat(result.judgedAs))
      return ulps == 0;
    if (result.judgedAs == F16 && std::isinf(a))
      return a == b;
    return error < tensileLimit(result.judgedAs);
  }

  TensorComparison result;
  int64_t worstOrdinal = -1;
};
} // namespace

static Shape coordinatesOf(int64_t ordinal, const Shape &shape) {
  Shape coordinates(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; ordinal /= shape[axis])
    coordinates[axis] = ordinal % shape[axis];
  return coordinates;
}

/// `shape` is what places are reported in.
static TensorComparison compare(const Tensor &a, const MatrixLayout &layoutA,
                                const Tensor &b, const MatrixLayout &layoutB,
                                const Shape &shape, TensorTolerance tolerance) {
  Tally tally = {{.tolerance = tolerance,
                  .judgedAs = lessPrecise(a.type(), b.type()),
                  .elements = layoutA.size()}};
  const llvm::fltSemantics *semantics = floatSemantics(tally.result.judgedAs);
  bool isComplex =
      partType(a.type()) != a.type() || partType(b.type()) != b.type();

  for (int64_t ordinal = 0; ordinal < layoutA.size(); ++ordinal) {
    size_t indexA = layoutA.indexOf(ordinal), indexB = layoutB.indexOf(ordinal);
    auto addPart = [&](double x, double y) {
      return tally.add(ordinal, x, y,
                       semantics ? stepsBetween(x, y, *semantics)
                                 : integerDistance(a, indexA, b, indexB));
    };
    bool passes = addPart(a.get(indexA), b.get(indexB));
    if (isComplex)
      passes &= addPart(a.getImaginary(indexA), b.getImaginary(indexB));
    tally.result.mismatches += !passes;
  }
  if (tally.worstOrdinal >= 0)
    tally.result.worstAt = coordinatesOf(tally.worstOrdinal, shape);
  return tally.result;
}

static Status checkSameShape(const Shape &a, const Shape &b) {
  if (a == b)
    return {};
  return invalidArgument(formatText("the shapes differ: {0} and {1}",
                                    formatShape(a), formatShape(b)));
}

Result<TensorComparison> lanewise::compareTensors(const Tensor &a,
                                                  const Tensor &b,
                                                  TensorTolerance tolerance) {
  StandardFloats standardFloats;
  LW_TRY(checkSameShape(a.shape(), b.shape()));
  MatrixLayout layout = MatrixLayout::of(a.shape());
  return compare(a, layout, b, layout, a.shape(), tolerance);
}

Result<TensorComparison> lanewise::compareMatrices(const Tensor &a,
                                                   const MatrixLayout &layoutA,
                                                   const Tensor &b,
                                                   const MatrixLayout &layoutB,
                                                   TensorTolerance tolerance) {
  StandardFloats standardFloats;
  LW_TRY(layoutA.checkFits(a));
  LW_TRY(layoutB.checkFits(b));
  Shape shape = {layoutA.batches, layoutA.rows, layoutA.columns};
  LW_TRY(
      checkSameShape(shape, {layoutB.batches, layoutB.rows, layoutB.columns}));
  return compare(a, layoutA, b, layoutB, shape, tolerance);
}

std::string TensorComparison::describe() const {
  std::string limit =
      tolerance.maxUlps
          ? formatText("{0} ULP of {1}", formatNumber(*tolerance.maxUlps),
                       nameOf(judgedAs))
          : formatText("Tensile's limit for {0}, {1}", nameOf(judgedAs),
                       formatNumber(tensileLimit(judgedAs)));
  std::string text =
      passed() ? formatText("all {0} elements within {1}", elements, limit)
               : formatText("{0} of {1} elements beyond {2}", mismatches,
                            elements, limit);
  text += formatText("; worst {0} ULP", formatNumber(worstUlps));
  if (worstUlps > 0)
    text += formatText(" at {0}: {1} vs {2}", formatShape(worstAt),
                       formatNumber(worstA), formatNumber(worstB));
  return text + "; max relative error " + formatNumber(maxRelativeError);
}
