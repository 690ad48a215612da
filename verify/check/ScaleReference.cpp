#include "verify/check/ScaleReference.h"

#include <cfloat>
#include <cmath>

using namespace lanewise;
using namespace lanewise::check;
using Kind = Expected::Kind;

/// What the contract allows a scale.
static constexpr double scaleError = 0x1p-11;

static size_t findQuantizedCell(const Signature &signature) {
  return cellOf(
      std::ranges::find_if(signature.views, isQuantized, &View::type) -
          signature.views.begin(),
      0);
}

bool check::hasDynamicScale(const Spec &spec) {
  return KeyReader(spec.keys).text("quant", "static") != "static";
}

void check::bypassScale(PlainBody &body, const Signature &signature) {
  auto result = std::ranges::find(body, OpKind::Tolerate, &PlainOp::kind);
  for (PlainOp &node : body)
    if (node.isStore() && node.immediate == findQuantizedCell(signature))
      node.operands = result->operands;
}

namespace {
class ScaleReference {
public:
  ScaleReference(Reference unscaled, const Spec &spec,
                 const Signature &signature);

  void operator()(const Row &row, Grid<Expected> &stored) const {
    unscaled(row, stored);
    row.forEachGroup(groupSize, [&](int64_t start, int64_t end) {
      expectGroup(stored, start, end);
    });
  }

private:
  double scaleOf(double amax) const;
  Expected expectScale(double scale, Interval bounds) const;
  void expectGroup(Grid<Expected> &stored, int64_t start, int64_t end) const;

  Reference unscaled;
  size_t resultCell, scaleCell;
  bool isMx;
  int64_t groupSize;
  double largest;
  std::string rounding;
};
} // namespace

ScaleReference::ScaleReference(Reference unscaled, const Spec &spec,
                               const Signature &signature)
    : unscaled(std::move(unscaled)), resultCell(findQuantizedCell(signature)),
      scaleCell(*findCell(signature, "scale")) {
  using enum ElementType;
  static const std::map<ElementType, double> largestValues = {{F8E4M3FN, 448},
                                                              {F8E4M3FNUZ, 240},
                                                              {F8E5M2, 57344},
                                                              {I8, 127},
                                                              {F4E2M1, 6}};
  KeyReader keys(spec.keys);
  std::string mode = keys.text("quant", "");
  isMx = mode == "mx";
  groupSize = mode == "row" ? 0 : isMx ? 32 : keys.number("group_size", 128);
  largest = keys.number("quant_max",
                        largestValues.at(signature.views[resultCell / 2].type));
  rounding = keys.text("scale_rounding", isMx ? "up" : "none");
}

double ScaleReference::scaleOf(double amax) const {
  amax = std::max(amax, isMx ? 0x1p-200 : 1e-10);
  if (rounding == "none")
    return amax / largest;
  // AITER's rule goes to the next power from 1.75 times this one.
  double exponent =
      rounding == "up"
          ? std::ceil(std::log2(amax / largest))
          : std::floor(std::log2(rounding == "even" ? amax * 2 / 1.75 : amax)) -
                std::floor(std::log2(largest));
  return std::exp2(std::max(exponent, -127.0));
}

Expected ScaleReference::expectScale(double scale, Interval bounds) const {
  if (rounding == "none")
    return {.value = scale,
            .slack = scale * scaleError,
            .bounds = widen(bounds, scaleError, 0)};
  auto encode = [&](double power) {
    return isMx ? std::log2(power) + 127 : power;
  };
  return {.value = encode(scale),
          .kind = Kind::Exact,
          .bounds = Interval{encode(bounds.low), encode(bounds.high)}};
}

/// All that the result may be before it is scaled.
static Interval reachOf(const Expected &result) {
  if (result.kind == Kind::Unspecified)
    return {.mayBeNan = true};
  if (result.kind == Kind::Bounded)
    return *result.bounds;
  Interval reach = widen(
      Interval::of(result.value), 0,
      result.kind == Kind::Rounded ? std::max(result.slack, tinyValue) : 0);
  return result.bounds ? hull(reach, *result.bounds) : reach;
}

void ScaleReference::expectGroup(Grid<Expected> &stored, int64_t start,
                                 int64_t end) const {
  double amax = 0;
  Interval amaxReach = {0, 0};
  for (int64_t column = start; column < end; ++column) {
    const Expected &result = stored[column][resultCell];
    amax = std::max(amax, std::abs(result.value));
    amaxReach = -minimum(-amaxReach, -magnitude(reachOf(result)));
  }
  Expected &scale = stored[start][scaleCell];
  bool isNan = !amaxReach.hasNumbers();
  if (isNan || amaxReach.mayBeNan || amaxReach.high > FLT_MAX / 2) {
    Expected special = {NAN, isNan ? Kind::Rounded : Kind::Unspecified};
    scale = isMx && isNan ? Expected{255, Kind::Exact} : special;
    for (int64_t column = start; column < end; ++column)
      stored[column][resultCell] = special;
    return;
  }

  amax = std::clamp(amax, amaxReach.low, amaxReach.high);
  if (rounding != "none")
    amaxReach = widen(amaxReach, scaleError, 0);
  Interval scales = {scaleOf(amaxReach.low), scaleOf(amaxReach.high)};
  scale = expectScale(scaleOf(amax), scales);
  for (int64_t column = start; column < end; ++column) {
    Expected &result = stored[column][resultCell];
    result = {.value = result.value / scaleOf(amax),
              .kind =
                  result.kind == Kind::Bounded ? Kind::Bounded : Kind::Rounded,
              .slack = result.slack / scaleOf(amax),
              .bounds = reachOf(result) / scales,
              .leavesRange = result.leavesRange};
  }
}

Reference check::withDynamicScale(Reference unscaled, const Spec &spec,
                                  const Signature &signature) {
  return ScaleReference(std::move(unscaled), spec, signature);
}
