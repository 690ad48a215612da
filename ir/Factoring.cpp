#include "ir/Factoring.h"

#include "ir/PostOrder.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>
#include <numeric>

using namespace mlir;
using namespace lanewise;
using namespace lanewise::lw;

/// A larger polynomial stays as it was built, and counts as one factor.
static constexpr size_t maxTerms = 16;
static constexpr int maxDegree = 24;

Factoring::Factoring(KernelOp kernel, ImplicitLocOpBuilder &builder,
                     const DenseSet<Value> &chained)
    : kernel(kernel), builder(builder), chained(chained), levels(kernel) {
  for (Operation &op : *kernel.getBody())
    for (Value result : op.getResults())
      placeOf(result);
}

/// The first value of the body that is computed as `value` is. On the way, this
/// takes in the ops that have been appended since the last call.
Value Factoring::originalOf(Value value) {
  while (lastSeen != &kernel.getBody()->back()) {
    Operation *op = lastSeen =
        lastSeen ? lastSeen->getNextNode() : &kernel.getBody()->front();
    if (op->getNumResults() == 0)
      continue;
    for (OpOperand &operand : op->getOpOperands())
      operand.set(originals.at(operand.get()));
    levels.visit(op);
    Value original = (*distinct.insert(op).first)->getResult(0);
    originals[op->getResult(0)] = original;
    if (chained.contains(op->getResult(0)))
      chainedOriginals.insert(original);
  }
  return originals.at(value);
}

/// Places follow the dataflow, since C++ leaves open in which order the ops of
/// a slope are built.
unsigned Factoring::placeOf(Value value) {
  value = originalOf(value);
  for (Operation *op : postOrder(value.getDefiningOp(), [&](Operation *user) {
         return places.contains(user->getResult(0)) ? OpList()
                                                    : definingOpsOf(user);
       }))
    if (places.try_emplace(op->getResult(0), values.size()).second)
      values.push_back(op->getResult(0));
  return places.at(value);
}

bool Factoring::isShared(Value value) const {
  int64_t level = levels.of(value);
  return sharedLevel ? std::gcd(level, *sharedLevel) == *sharedLevel
                     : level != 1;
}

bool Factoring::isMask(unsigned place) const {
  return values[place].getType().isInteger(1);
}

Factoring::Monomial Factoring::sharedPart(Monomial monomial) const {
  std::erase_if(monomial,
                [&](auto factor) { return !isShared(values[factor.first]); });
  return monomial;
}

template <typename Map>
static Map without(Map monomial, const Map &part) {
  std::erase_if(monomial,
                [&](auto factor) { return part.contains(factor.first); });
  return monomial;
}

/// Adds terms to a polynomial, or powers to a monomial.
template <typename Map>
static Map add(Map total, const Map &more) {
  for (const auto &[key, amount] : more)
    total[key] += amount;
  std::erase_if(total, [](const auto &entry) { return entry.second == 0; });
  return total;
}

//===----------------------------------------------------------------------===//
// From ops to polynomials
//===----------------------------------------------------------------------===//

std::optional<Factoring::Polynomial>
Factoring::multiply(const Polynomial &a, const Polynomial &b) const {
  Polynomial product;
  for (const auto &[left, leftNumber] : a) {
    for (const auto &[right, rightNumber] : b) {
      Monomial both = add(left, right);
      int degree = 0;
      for (auto &[place, power] : both) {
        power = isMask(place) ? 1 : power;
        degree += std::abs(power);
      }
      double number = leftNumber * rightNumber;
      if (degree > maxDegree || !std::isnormal(static_cast<float>(number)))
        return std::nullopt;
      product = add(std::move(product), {{both, number}});
    }
  }
  return product;
}

/// Only a single term of shared factors has an inverse that is worth having.
std::optional<Factoring::Polynomial>
Factoring::invert(const Polynomial &divisor) const {
  if (divisor.size() != 1)
    return std::nullopt;
  Monomial inverse;
  for (auto [place, power] : divisor.begin()->first) {
    if (isMask(place) || !isShared(values[place]))
      return std::nullopt;
    inverse[place] = -power;
  }
  return multiply({{inverse, 1}}, {{{}, 1 / divisor.begin()->second}});
}

std::optional<Factoring::Polynomial>
Factoring::expandOp(Operation *op,
                    function_ref<Polynomial(unsigned)> expanded) {
  using Expanded = std::optional<Polynomial>;
  return TypeSwitch<Operation *, Expanded>(op)
      .Case([&](arith::ConstantOp constant) {
        float number =
            cast<FloatAttr>(constant.getValue()).getValue().convertToFloat();
        if (number == 0)
          return Expanded(Polynomial());
        return std::isnormal(number) ? Expanded(Polynomial{{{}, number}})
                                     : std::nullopt;
      })
      .Case([&](arith::NegFOp) { return multiply(expanded(0), {{{}, -1}}); })
      .Case([&](arith::MulFOp) { return multiply(expanded(0), expanded(1)); })
      .Case([&](RcpOp) { return invert(expanded(0)); })
      .Case([&](arith::DivFOp) {
        Expanded inverse = invert(expanded(1));
        return inverse ? multiply(expanded(0), *inverse) : std::nullopt;
      })
      .Case([&](arith::AddFOp) -> Expanded {
        if (!chainedOriginals.contains(op->getResult(0)))
          return std::nullopt;
        return add(expanded(0), expanded(1));
      })
      .Case([&](arith::SubFOp difference) -> Expanded {
        if (!chainedOriginals.contains(difference))
          return std::nullopt;
        Expanded negated = multiply(expanded(1), {{{}, -1}});
        return negated ? add(expanded(0), *negated) : negated;
      })
      .Case([&](arith::SelectOp select) -> Expanded {
        if (!chainedOriginals.contains(select))
          return std::nullopt;
        return multiply(atom(select.getCondition()), expanded(1));
      })
      .Default([](Operation *) { return std::nullopt; });
}

Factoring::Polynomial Factoring::expand(Value value) {
  value = values[placeOf(value)];
  auto isOpen = [&](Operation *op) {
    Value result = op->getResult(0);
    return result.getType().isF32() &&
           (isShared(result) || chainedOriginals.contains(result));
  };
  DenseMap<Value, Polynomial> expansions;
  for (Operation *op : postOrder(value.getDefiningOp(), [&](Operation *user) {
         return isOpen(user) && !isa<ReduceOp>(user) ? definingOpsOf(user)
                                                     : OpList();
       })) {
    std::optional<Polynomial> expansion;
    if (isOpen(op))
      expansion = expandOp(op, [&](unsigned operand) {
        return expansions.at(op->getOperand(operand));
      });
    Value result = op->getResult(0);
    expansions[result] =
        expansion && expansion->size() <= maxTerms ? *expansion : atom(result);
  }
  return expansions.at(value);
}

/// Takes apart a factor that the kernel's author scaled by a shared value, as
/// in exp(x - max) / total. A term with two such factors is left alone, since
/// their product may overflow without the scales.
Factoring::Polynomial Factoring::splitScale(Monomial monomial, double number) {
  Polynomial whole = {{monomial, number}};
  std::optional<Polynomial> split;
  for (auto [place, power] : without(monomial, sharedPart(monomial))) {
    Operation *op = values[place].getDefiningOp();
    if (!isa<arith::MulFOp, arith::DivFOp>(op))
      continue;
    auto isScale = [&](Value operand) {
      return isShared(operand) && !matchPattern(operand, m_Constant());
    };
    if (llvm::none_of(op->getOperands(), isScale))
      continue;
    if (split || power > 1)
      return whole;
    split = expandOp(op, [&](unsigned index) {
      Value operand = op->getOperand(index);
      return isShared(operand) ? expand(operand) : atom(operand);
    });
    if (!split)
      return whole;
    monomial.erase(place);
  }
  return split ? multiply(*split, {{monomial, number}}).value_or(whole) : whole;
}

//===----------------------------------------------------------------------===//
// Sums over columns
//===----------------------------------------------------------------------===//

/// Whether `value` is v - mean(v), whose sum is zero.
bool Factoring::isCentred(Value value, Scope scope) {
  auto difference = value.getDefiningOp<arith::SubFOp>();
  if (!difference || !isShared(difference.getRhs()))
    return false;
  auto total = [&](Value operand) {
    return placeOf(ReduceOp::create(builder, Combiner::Add, operand, scope));
  };
  Monomial mean = {{total(difference.getLhs()), 1}, {total(constant(1)), -1}};
  return expand(difference.getRhs()) == Polynomial{{mean, 1}};
}

Factoring::Polynomial Factoring::sumOf(Value operand, Scope scope) {
  if (isCentred(operand, scope))
    return {};
  return atom(ReduceOp::create(builder, Combiner::Add, operand, scope));
}

Value Factoring::sum(Value value, Scope scope) {
  sharedLevel = scope.columns;
  Polynomial terms;
  for (const auto &[monomial, number] : expand(value))
    terms = add(std::move(terms), splitScale(monomial, number));
  std::map<Monomial, Polynomial> bySharedPart;
  for (const auto &[monomial, number] : terms) {
    Monomial shared = sharedPart(monomial);
    bySharedPart[shared][without(monomial, shared)] = number;
  }

  Polynomial total;
  for (auto &[shared, summands] : bySharedPart) {
    // With its first number 1, a sum can serve several gradients.
    double first = summands.begin()->second;
    bool isMasked = false;
    for (auto &[monomial, number] : summands) {
      number /= first;
      isMasked |= llvm::any_of(
          monomial, [&](auto factor) { return isMask(factor.first); });
    }
    for (const auto &[own, one] : sumOf(build(summands), scope)) {
      Monomial term = add(shared, own);
      // What the masks cut off stays 0, though a shared factor is infinite.
      if (isMasked && !shared.empty())
        term[placeOf(arith::CmpFOp::create(builder, arith::CmpFPredicate::UNE,
                                           values[own.begin()->first],
                                           constant(0)))] = 1;
      total = add(std::move(total), {{term, first}});
    }
  }
  return total.empty() ? Value() : build(total);
}

Value Factoring::regroup(Value value) {
  sharedLevel.reset();
  return build(expand(value));
}

//===----------------------------------------------------------------------===//
// From polynomials to ops
//===----------------------------------------------------------------------===//

Value Factoring::constant(double number) {
  return arith::ConstantOp::create(builder, builder.getF32FloatAttr(number));
}

Value Factoring::times(Value a, Value b) {
  for (auto [factor, other] : {std::pair(a, b), std::pair(b, a)}) {
    APFloat number(0.0F);
    if (!matchPattern(factor, m_ConstantFloat(&number)) ||
        !abs(number).isExactlyValue(1))
      continue;
    return number.isNegative() ? arith::NegFOp::create(builder, other) : other;
  }
  return arith::MulFOp::create(builder, a, b);
}

Value Factoring::plus(Value a, Value b) {
  if (a.getDefiningOp<arith::NegFOp>())
    std::swap(a, b);
  auto negation = b.getDefiningOp<arith::NegFOp>();
  Value sum =
      negation ? Value(arith::SubFOp::create(builder, a, negation.getOperand()))
               : arith::AddFOp::create(builder, a, b);
  chainedOriginals.insert(originalOf(sum));
  return sum;
}

/// Later factors come first. So a sum, which may be huge, meets the inverses
/// that bring it back into range one at a time.
Value Factoring::buildProduct(const Monomial &monomial, double number) {
  Value product = constant(1);
  for (auto [place, power] : llvm::reverse(monomial)) {
    Value factor =
        power > 0 ? values[place] : RcpOp::create(builder, values[place]);
    for (int count = 0; count < std::abs(power); ++count)
      product = times(product, factor);
  }
  return monomial.empty() ? constant(number) : times(product, constant(number));
}

/// One step of Horner's rule: the terms without `factor`, plus that factor
/// times what it leaves of the others.
Value Factoring::buildAround(unsigned factor, const Polynomial &polynomial) {
  Polynomial others, multiples, quotient;
  for (const auto &[monomial, number] : polynomial) {
    (monomial.contains(factor) ? multiples : others)[monomial] = number;
    quotient[add(monomial, {{factor, -1}})] = number;
  }
  if (!others.empty()) {
    Value first = build(others);
    return plus(first, build(multiples));
  }
  Value rest = build(quotient);
  if (!isMask(factor))
    return times(rest, values[factor]);
  Value masked =
      arith::SelectOp::create(builder, values[factor], rest, constant(0));
  chainedOriginals.insert(originalOf(masked));
  return masked;
}

/// The first of those with the highest count.
static unsigned findCommonest(const std::map<unsigned, unsigned> &counts) {
  return llvm::max_element(counts, llvm::less_second())->first;
}

/// The commonest factor goes outermost, or else the earliest. That tends to be
/// the order of reverse mode, so several gradients share their inner products.
Value Factoring::build(const Polynomial &polynomial) {
  if (polynomial.empty())
    return constant(0);
  const auto &[firstMonomial, firstNumber] = *polynomial.begin();
  Monomial shared = sharedPart(firstMonomial);
  std::map<unsigned, unsigned> masks, varying;
  Polynomial unscaled;
  for (const auto &[monomial, number] : polynomial) {
    for (unsigned place : llvm::make_first_range(monomial))
      if (isMask(place) || !isShared(values[place]))
        ++(isMask(place) ? masks : varying)[place];
    if (sharedPart(monomial) == shared &&
        std::abs(number) == std::abs(firstNumber))
      unscaled[without(monomial, shared)] = number / firstNumber;
  }
  if (!masks.empty())
    return buildAround(findCommonest(masks), polynomial);
  if (unscaled.size() == polynomial.size() && unscaled != polynomial) {
    Value rest = build(unscaled);
    return times(rest, buildProduct(shared, firstNumber));
  }
  if (!varying.empty())
    return buildAround(findCommonest(varying), polynomial);
  Value total = buildProduct(firstMonomial, firstNumber);
  for (const auto &[monomial, number] : llvm::drop_begin(polynomial))
    total = plus(total, buildProduct(monomial, number));
  return total;
}
