// Evaluates a body twice over: in double precision, and as intervals that grow
// by each op's documented error.

#include "verify/check/BodyReference.h"

#include "lanewise/support/Tensor.h"
#include "verify/check/RandomBits.h"
#include "llvm/ADT/STLExtras.h"

#include <bit>
#include <cfloat>
#include <numeric>
#include <set>

using namespace lanewise;
using namespace lanewise::check;
using enum OpKind;

static constexpr Interval anyInteger = {INT32_MIN, INT32_MAX};

static Estimate known(double value) { return {value, Interval::of(value)}; }

static Estimate undecided(Interval bounds) { return {0, bounds, false}; }

static Interval withError(Interval exact, double ulps) {
  return roundOutward(widen(exact, ulps * 0x1p-23, tinyValue));
}

/// The result is NaN for an x whose size is above `range`.
static Estimate callWave(const Function &function, const Estimate &x,
                         double range) {
  Interval operand = allowFlush(x.bounds);
  if (!operand.hasNumbers() || magnitude(operand).low > range)
    return known(NAN);
  double size = magnitude(operand).high;
  // Its slope is at most 1.
  double reach = (operand.high - operand.low) / 2;
  if (size > range || reach > 1)
    return undecided({-1, 1, operand.mayBeNan || size > range});
  Interval exact = widen(Interval::of(function.value(operand.low + reach)), 0,
                         reach + (size > 1 ? waveError : 0));
  exact.mayBeNan = operand.mayBeNan;
  return {function.value(x.value), withError(exact, function.ulps)};
}

static Estimate call(const Function &function, const Estimate &x) {
  Interval operand = allowFlush(x.bounds);
  Interval exact = image(operand, function.value, function.domainStart,
                         function.turningPoint);
  if (function.hasPoleAtZero && operand.contains(0))
    exact = {-infinity, infinity, exact.mayBeNan};
  // A step that f32 may take either way has no one true value. A cast's steps
  // are so small that it has one, and a slope.
  if (function.ulps == 0)
    return {function.value(x.value), exact,
            function.slope || exact.isPoint() || !exact.hasNumbers()};
  Interval bounds = withError(exact, function.ulps);
  if (function.hasGeluTail && operand.low < -1)
    bounds = hull(bounds, widen(exact, geluTailError, 0));
  return {function.value(x.value), bounds};
}

/// Every x^y for numbers in these intervals, with its error.
static Interval powerOfNumbers(Interval x, Interval y) {
  if (!x.hasNumbers() || !y.hasNumbers())
    return {infinity, -infinity};
  Interval size = magnitude({x.low, x.high}), exact = {infinity, -infinity};
  for (double base : {size.low, size.high})
    for (double exponent : {y.low, y.high})
      exact = hull(exact, Interval::of(std::pow(base, exponent)));
  Interval result =
      withError(exact, 8 + 2 * std::min(magnitude(y).high, 128.0));
  if (x.low > 0)
    return result;
  bool isOneExponent = y.low == y.high, mayBeWhole = std::ceil(y.low) <= y.high;
  if (isOneExponent && mayBeWhole) {
    bool isOdd = std::abs(std::fmod(y.low, 2)) == 1;
    return !isOdd ? result : x.high < 0 ? -result : hull(result, -result);
  }
  if (!mayBeWhole && x.high < 0 && x.low > -infinity)
    return Interval::onlyNan();
  result.mayBeNan = x.low < 0 && x.high > -infinity;
  return mayBeWhole ? hull(result, -result) : result;
}

static Estimate power(const Estimate &base, const Estimate &exponent) {
  Interval x = allowFlush(base.bounds), y = allowFlush(exponent.bounds);
  Interval bounds = powerOfNumbers(x, y);
  // NaN^0 and 1^NaN are 1.
  for (auto [nan, other, neutral] :
       {std::tuple(x, y, 0), std::tuple(y, x, 1)}) {
    if (nan.mayBeNan && other.contains(neutral))
      bounds = hull(bounds, Interval::of(1));
    bounds.mayBeNan |=
        nan.mayBeNan && (!other.isPoint() || other.low != neutral);
  }
  // Whether a negative base has a power depends on the exponent's last bit.
  if (x.low < 0 && y.low < y.high && std::ceil(y.low) <= y.high)
    return undecided(bounds);
  return {std::pow(base.value, exponent.value), bounds};
}

static Estimate divide(const Estimate &a, const Estimate &b) {
  return {a.value / b.value,
          withError(allowFlush(a.bounds) / allowFlush(b.bounds), 8)};
}

static Interval copySign(Interval size, Interval sign) {
  Interval positive = magnitude(size);
  if (sign.mayBeNan || sign.contains(0))
    return hull(positive, -positive);
  return sign.low > 0 ? positive : -positive;
}

static double roundToBf16(double x) { return roundTo(ElementType::BF16, x); }

static Estimate compare(unsigned holdsFor, Interval a, Interval b) {
  unsigned possible = a.mayBeNan || b.mayBeNan ? +Unordered : 0;
  if (a.hasNumbers() && b.hasNumbers())
    possible |= (a.low < b.high ? +Less : 0) | (a.high > b.low ? +Greater : 0) |
                (a.low <= b.high && b.low <= a.high ? +Equal : 0);
  if ((possible & holdsFor) != 0 && (possible & ~holdsFor) != 0)
    return undecided({0, 1});
  return known((possible & holdsFor) != 0);
}

static Interval asUnsigned(Interval a) {
  if (a.low >= 0)
    return a;
  return a.high < 0 ? a + Interval::of(0x1p32) : Interval{0, UINT32_MAX};
}

static uint32_t applyIntegerOp(OpKind kind, int32_t signedA, uint32_t b) {
  auto a = static_cast<uint32_t>(signedA);
  switch (kind) {
  case AddInt:
    return a + b;
  case SubInt:
    return a - b;
  case And:
    return a & b;
  case Or:
    return a | b;
  case Xor:
    return a ^ b;
  case ShiftLeft:
    return a << b;
  case ShiftRight:
    return a >> b;
  default:
    return signedA >> b;
  }
}

static Estimate evaluateInteger(OpKind kind, Interval a, Interval b) {
  if (!b.isPoint() || a.low < INT32_MIN || a.high > INT32_MAX)
    return undecided(anyInteger);
  auto low = static_cast<int32_t>(a.low), high = static_cast<int32_t>(a.high);
  auto apply = [&](int32_t x) {
    return static_cast<int32_t>(
        applyIntegerOp(kind, x, static_cast<int32_t>(b.low)));
  };
  if (low == high)
    return known(apply(low));
  if (kind == AddInt || kind == SubInt) {
    Interval sum = a + (kind == AddInt ? b : -b);
    return undecided(sum.low < INT32_MIN || sum.high > INT32_MAX ? anyInteger
                                                                 : sum);
  }
  // In the other ops, each bit of the result follows one bit of a. So a mask or
  // a shift may take away all the bits that are in doubt, as for an exponent.
  auto doubt = static_cast<int32_t>(
      (uint64_t{1} << std::bit_width(static_cast<uint32_t>(low ^ high))) - 1);
  return apply(low & ~doubt) == apply(low | doubt) ? known(apply(low))
                                                   : undecided(anyInteger);
}

static int32_t bitsOf(double x) {
  return std::bit_cast<int32_t>(static_cast<float>(x));
}

static Estimate convert(OpKind kind, Interval a) {
  if (kind == BitsToFloat)
    return a.isPoint()
               ? known(std::bit_cast<float>(static_cast<int32_t>(a.low)))
               : undecided({.mayBeNan = true});
  if (kind == FloatToBits) {
    // An interval does not know the sign of its zero.
    if (a.mayBeNan || a.contains(0))
      return undecided(anyInteger);
    Interval bits =
        hull(Interval::of(bitsOf(a.low)), Interval::of(bitsOf(a.high)));
    return bits.isPoint() ? known(bits.low) : undecided(bits);
  }
  if (a.mayBeNan || a.low < INT32_MIN || a.high > INT32_MAX)
    return undecided(anyInteger);
  Interval whole = {std::trunc(a.low), std::trunc(a.high)};
  return whole.isPoint() ? known(whole.low) : undecided(whole);
}

Estimate Evaluator::evaluateArithmetic(const PlainOp &node) const {
  double x = operand(node, 0).value, y = operand(node, 1).value;
  Interval a = flushed(operand(node, 0).bounds);
  Interval b = flushed(operand(node, 1).bounds);
  const Estimate &c = operand(node, 2);
  bool hasNan = std::isnan(x) || std::isnan(y);
  switch (node.kind) {
  case Add:
    return {x + y, rounded(a + b)};
  case Sub:
    return {x - y, rounded(a + -b)};
  case Mul:
    return {x * y, rounded(node.operands[0] == node.operands[1]
                               ? magnitude(a) * magnitude(a)
                               : a * b)};
  case Fma:
    return {x * y + c.value, rounded(rounded(a * b) + flushed(c.bounds))};
  case Div:
    return divide(operand(node, 0), operand(node, 1));
  case Rcp:
    return divide(known(1), operand(node, 0));
  case Pow:
    return power(operand(node, 0), operand(node, 1));
  case Neg:
    return {-x, -a};
  case Abs:
    return {std::abs(x), magnitude(a)};
  case CopySign:
    return {std::copysign(x, y), copySign(a, b)};
  case Round:
    return {roundToBf16(x), image(a, roundToBf16)};
  case Minimum:
    return {hasNan ? x + y : std::min(x, y), minimum(a, b)};
  case Maximum:
    return {hasNan ? x + y : std::max(x, y), -minimum(-a, -b)};
  case MinNum:
    return {std::isnan(x) ? y : std::min(x, y), minimumNumber(a, b)};
  case MaxNum:
    return {std::isnan(x) ? y : std::max(x, y), -minimumNumber(-a, -b)};
  case Compare:
    return compare(node.immediate, a, b);
  case UnsignedCompare:
    return compare(node.immediate, asUnsigned(a), asUnsigned(b));
  case FloatToBits:
  case BitsToFloat:
  case FloatToInt:
    return convert(node.kind, a);
  case IntToFloat:
    return {x, roundOutward(a)};
  default:
    return node.callee->isWave ? callWave(*node.callee, operand(node, 0),
                                          onSfpu ? sfpuWaveRange : FLT_MAX)
                               : call(*node.callee, operand(node, 0));
  }
}

Estimate Evaluator::evaluate(const PlainOp &node, const Row &row,
                             int64_t column) const {
  Instance instance = row[column];
  auto scalarBits = [&] {
    return static_cast<uint32_t>(instance.scalars.at(node.scalarName));
  };
  switch (node.kind) {
  case Load: {
    Estimate loaded =
        known(instance.loaded[static_cast<size_t>(node.immediate)]);
    // A value that overflowed when it was saved could have been anything.
    if (node.relativeError > 0 && std::isinf(loaded.value))
      return undecided({.mayBeNan = true});
    if (node.relativeError > 0)
      loaded.bounds =
          widen(loaded.bounds, node.relativeError, node.absoluteError);
    return loaded;
  }
  case Constant:
    return known(node.immediate);
  case FloatScalar:
    return known(std::bit_cast<float>(scalarBits()));
  case IntScalar:
    return known(static_cast<int32_t>(scalarBits()));
  case Threefry:
  case Philox:
    return known(randomBits(node.kind == Philox ? Rng::Philox : Rng::Threefry,
                            node.immediate, instance.scalars, instance.row,
                            instance.column));
  case Identity:
  case Detach:
    return operand(node, 0);
  case ColumnIndex:
    return known(instance.column);
  case Covers:
    return known(instance.column <
                 row.covered[static_cast<size_t>(node.immediate)]);
  case Tolerate: {
    Estimate given = operand(node, 0);
    given.bounds = widen(given.bounds, node.immediate, 0);
    return given;
  }
  case Store:
  case TruncatingStore: {
    Estimate stored = operand(node, 0);
    stored.bounds = flushed(stored.bounds);
    return stored;
  }
  case AddInt:
  case SubInt:
  case And:
  case Or:
  case Xor:
  case ShiftLeft:
  case ShiftRight:
  case ShiftRightSigned:
    // Such a result may be decided although an operand is not.
    return evaluateInteger(node.kind, operand(node, 0).bounds,
                           operand(node, 1).bounds);
  case HardwareRandom:
    return undecided({0, INT32_MAX});
  case Select: {
    Interval condition = operand(node, 0).bounds;
    if (condition.isPoint())
      return operand(node, condition.low != 0 ? 1 : 2);
    return undecided(hull(operand(node, 1).bounds, operand(node, 2).bounds));
  }
  default:
    break;
  }
  Estimate result = evaluateArithmetic(node);
  for (size_t index : node.operands)
    result.isDecided &= estimates[index].isDecided;
  return result;
}

/// How often a term of a sum may be rounded on its way into the total. Threads
/// add in a tree, after a few terms in turn. The SFPU, which sums no more than
/// Dst holds, has eight lanes that each add in turn.
static int64_t countRoundings(int64_t terms, bool isSfpu) {
  int64_t depth = std::bit_width(static_cast<uint64_t>(terms - 1));
  return std::min(terms - 1, isSfpu ? (terms + 7) / 8 + 2 : depth + 3);
}

static Interval allowRoundings(Interval exact, double magnitudes, int64_t terms,
                               bool isSfpu) {
  if (!exact.hasNumbers())
    return exact;
  if (magnitudes > FLT_MAX / 2)
    return {.mayBeNan = true};
  double error =
      magnitudes * std::expm1(countRoundings(terms, isSfpu) * 0x1p-24);
  return roundOutward(
      widen(exact, 0, error + std::min(magnitudes, terms * double{FLT_MIN})));
}

Estimate Evaluator::reduce(const PlainOp &node, int64_t start,
                           int64_t end) const {
  Estimate total;
  double magnitudes = 0;
  bool areCounts = true, isPositive = true;
  for (int64_t column = start; column < end; ++column) {
    const Estimate &x = all[column][node.operands[0]];
    Interval bounds = flushed(x.bounds);
    magnitudes += bounds.hasNumbers() ? magnitude(bounds).high : 0;
    isPositive &= bounds.low >= 0;
    areCounts &= bounds.isPoint() && (x.value == 0 || x.value == 1);
    if (column == start || node.kind == ReduceAdd) {
      total.value += x.value;
      total.bounds = column == start ? bounds : total.bounds + bounds;
    } else {
      bool isLarger = x.value > total.value;
      if (std::isnan(x.value) ||
          (!std::isnan(total.value) && isLarger == (node.kind == ReduceMax)))
        total.value = x.value;
      total.bounds = node.kind == ReduceMin ? minimum(total.bounds, bounds)
                                            : -minimum(-total.bounds, -bounds);
    }
    total.isDecided &= x.isDecided;
    total.rangeLoss = std::max(total.rangeLoss, x.rangeLoss);
    total.nanIsExempt &= x.nanIsExempt || !x.bounds.mayBeNan;
  }
  if (node.kind != ReduceAdd || areCounts)
    return total;
  bool mayBeNan = total.bounds.mayBeNan;
  total.bounds = allowRoundings(total.bounds, magnitudes, end - start, onSfpu);
  if (isPositive)
    total.bounds = {std::max(total.bounds.low, 0.0), total.bounds.high,
                    mayBeNan};
  if (magnitudes > FLT_MAX / 2)
    total.rangeLoss = std::max(total.rangeLoss, RangeLoss::InArithmetic);
  return total;
}

static bool mayBeInfinite(const Estimate &x) {
  return x.bounds.low == -infinity || x.bounds.high == infinity;
}

static bool leavesRange(const Estimate &x) {
  bool mayVanish = x.value != 0 && std::abs(x.value) < tinyValue;
  return (mayBeInfinite(x) && std::abs(x.value) > 1 / tinyValue &&
          std::isfinite(x.value)) ||
         mayVanish;
}

/// The contract exempts a NaN that a lost range leads to, unless a function
/// lost it and the body has one input, as in exp(x) / (1 + exp(x)).
void Evaluator::traceRange(size_t index) {
  Estimate &result = estimates[index];
  const PlainOp &node = nodes[index];
  if (node.kind == Select && operand(node, 0).bounds.isPoint())
    return;
  bool inheritsNan = false;
  result.nanIsExempt = true;
  for (size_t place : node.operands) {
    const Estimate &given = estimates[place];
    result.rangeLoss = std::max(result.rangeLoss, given.rangeLoss);
    inheritsNan |= given.bounds.mayBeNan;
    result.nanIsExempt &= given.nanIsExempt || !given.bounds.mayBeNan;
  }
  if (result.bounds.mayBeNan && !inheritsNan)
    result.nanIsExempt =
        result.rangeLoss == RangeLoss::InArithmetic ||
        (result.rangeLoss == RangeLoss::InFunction && !isUnary[index]);
  // What terms that cancel leave may overflow, though its true value is 0.
  bool overflows = node.kind == Mul && mayBeInfinite(result) &&
                   !mayBeInfinite(operand(node, 0)) &&
                   !mayBeInfinite(operand(node, 1));
  if (result.rangeLoss == RangeLoss::None && (overflows || leavesRange(result)))
    result.rangeLoss = node.kind == Call || node.kind == Pow
                           ? RangeLoss::InFunction
                           : RangeLoss::InArithmetic;
}

Evaluator::Evaluator(PlainBody body, TargetFamily family)
    : nodes(std::move(body)), onSfpu(family == TargetFamily::Tensix) {
  std::vector<std::set<double>> loads(nodes.size());
  for (auto [node, own] : llvm::zip_equal(nodes, loads)) {
    if (node.kind == Load)
      own.insert(node.immediate);
    for (size_t place : node.operands)
      own.insert(loads[place].begin(), loads[place].end());
    // A reduction takes in the loads of other columns, which have no cells
    // here.
    if (node.isReduction())
      own.insert({-1, -2});
    isUnary.push_back(own.size() <= 1);
  }
}

const Grid<Estimate> &Evaluator::run(const Row &row) {
  all.reset(row.columns(), nodes.size());
  for (size_t index = 0; index < nodes.size(); ++index) {
    const PlainOp &node = nodes[index];
    if (node.isReduction()) {
      row.forEachGroup(node.immediate, [&](int64_t start, int64_t end) {
        Estimate total = reduce(node, start, end);
        for (int64_t column = start; column < end; ++column)
          all[column][index] = total;
      });
      continue;
    }
    for (int64_t column = 0; column < row.columns(); ++column) {
      estimates = all[column];
      estimates[index] = evaluate(node, row, column);
      traceRange(index);
    }
  }
  return all;
}

Grouping check::findGrouping(const PlainBody &body, const Signature &signature,
                             TargetFamily family) {
  Grouping grouping;
  auto add = [&](int64_t size) {
    grouping.sharesColumns = true;
    // The SFPU has no short last group.
    if (size > 0 && family == TargetFamily::Tensix)
      grouping.widthStep = std::lcm(grouping.widthStep, size);
  };
  for (const PlainOp &node : body)
    if (node.isReduction())
      add(node.immediate);
  for (const View &view : signature.views)
    if (view.indexing == Indexing::Group)
      add(view.groupSize);
  return grouping;
}

static Expected expectStored(const PlainOp &store, const Estimate &result) {
  Expected expected = {.value = result.value,
                       .bounds = result.bounds,
                       .leavesRange = result.rangeLoss != RangeLoss::None,
                       .nanIsExempt = result.nanIsExempt};
  if (store.kind == TruncatingStore && result.bounds.mayBeNan)
    expected.kind = Expected::Kind::Unspecified;
  else if (!result.isDecided)
    expected.kind = Expected::Kind::Bounded;
  return expected;
}

Reference check::bodyReference(PlainBody body, TargetFamily family) {
  return [evaluator = Evaluator(std::move(body), family)](
             const Row &row, Grid<Expected> &stored) mutable {
    const Grid<Estimate> &results = evaluator.run(row);
    for (auto [index, node] : llvm::enumerate(evaluator.body()))
      if (node.isStore())
        for (int64_t column = 0; column < row.columns(); ++column)
          stored[column][static_cast<size_t>(node.immediate)] =
              expectStored(node, results[column][index]);
  };
}
