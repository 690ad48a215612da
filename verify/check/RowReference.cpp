// Each result's slack is what the contract allows the sums that lead to it.

#include "verify/check/RowReference.h"

#include "verify/check/FusedSteps.h"
#include "llvm/ADT/STLExtras.h"

using namespace lanewise;
using namespace lanewise::check;
using Kind = Expected::Kind;
using Cell = std::optional<size_t>;
using Numbers = std::vector<double>;

/// What a few steps of f32 arithmetic may lose.
static constexpr double stepsError = 0x1p-21;

static Term sumOf(const Numbers &terms) {
  double total = 0, magnitudes = 0;
  for (double term : terms) {
    total += term;
    magnitudes += std::abs(term);
  }
  double roundings = std::ceil(std::log2(terms.size())) + 3;
  Term sum = {total, (roundings * 0x1p-24 + stepsError) * magnitudes};
  sum.mayOverflow = magnitudes > FLT_MAX / 2;
  return sum;
}

static Term meanOf(const Numbers &terms) {
  return product({sumOf(terms), 1.0 / terms.size()});
}

/// The row of `x`, plus that of `addend` if there is one, as an f32.
static Numbers readRow(const Row &row, size_t x, Cell addend) {
  Numbers values;
  for (int64_t column = 0; column < row.columns(); ++column)
    values.push_back(
        static_cast<float>(row.loaded[column][x]) +
        static_cast<float>(addend ? row.loaded[column][*addend] : -0.0));
  return values;
}

namespace {
/// Stores a function's result to `y`, after the fused steps.
struct Finish {
  Finish(const Signature &signature, std::optional<Rng> rng, bool hasResidual)
      : rng(rng), y(*findCell(signature, "y")),
        mask(findCell(signature, "mask")),
        residual(hasResidual ? findCell(signature, "residual") : Cell()) {}

  void operator()(const Instance &instance, Term result,
                  std::span<Expected> stored) const;

  std::optional<Rng> rng;
  size_t y;
  Cell mask, residual;
};

class NormReference {
public:
  NormReference(std::string_view kernel, KeyReader &keys,
                const Signature &signature, Finish finish)
      : finish(finish), isCentred(kernel.ends_with("layer_norm")),
        eps(static_cast<float>(keys.number("eps", isCentred ? 1e-5 : 1e-6))),
        weightOffset(keys.text("weight", "") == "plus_one"),
        x(*findCell(signature, "x")), total(findCell(signature, "sum")),
        residual(total ? findCell(signature, "residual") : Cell()),
        weight(findCell(signature, "weight")),
        bias(findCell(signature, "bias")) {}

  void operator()(const Row &row, Grid<Expected> &stored) const;

private:
  Term findNormaliser(const Numbers &values, Term mean) const;

  Finish finish;
  bool isCentred;
  double eps, weightOffset;
  size_t x;
  Cell total, residual, weight, bias;
};

/// The logarithm of a row's softmax.
class LogSoftmax {
public:
  LogSoftmax(KeyReader &keys, const Signature &signature)
      : cap(keys.number("softcap", 0)), x(*findCell(signature, "x")),
        bias(findCell(signature, "bias")) {}

  std::vector<Term> operator()(const Row &row) const;
  Numbers findLogits(const Row &row) const;

private:
  double cap;
  size_t x;
  Cell bias;
};
} // namespace

void Finish::operator()(const Instance &instance, Term result,
                        std::span<Expected> stored) const {
  Dropout dropout = drawDropout(rng, instance);
  double scale = 1 / floatScalar(instance.scalars, "scale", 1);
  if (dropout.scale * scale != 1)
    result = product({result, dropout.scale, scale});
  stored[y] = dropout.isKept == false ? Expected{.kind = Kind::PositiveZero}
                                      : expect(result);
  if (residual)
    stored[y] = addResidual(stored[y], instance.loaded[*residual], scale);
  if (mask)
    stored[*mask] = {dropout.isKept == true ? 1.0 : 0.0, Kind::Exact};
}

/// 1 / sqrt(mean((x - mean)^2) + eps).
Term NormReference::findNormaliser(const Numbers &values, Term mean) const {
  Numbers squares;
  for (double value : values)
    squares.push_back((value - mean.value) * (value - mean.value));
  Term variance = meanOf(squares);
  double divisor = variance.value + eps;
  double error = variance.slack +
                 mean.slack * (2 * std::sqrt(variance.value) + mean.slack);
  Term normaliser = 1 / std::sqrt(divisor);
  normaliser.slack = normaliser.value * (error / divisor / 2 + stepsError);
  // The mean's own error may be all that a row of equal values has left.
  normaliser.mayOverflow = variance.mayOverflow || mean.mayOverflow ||
                           divisor < 0x1p-100 || error > divisor / 4;
  return normaliser;
}

void NormReference::operator()(const Row &row, Grid<Expected> &stored) const {
  Numbers values = readRow(row, x, residual);
  Term mean = isCentred ? meanOf(values) : 0;
  Term normaliser = findNormaliser(values, mean);
  for (auto [column, value] : llvm::enumerate(values)) {
    Instance instance = row[column];
    double gain = weight ? instance.loaded[*weight] + weightOffset : 1;
    Term y = product({{value - mean.value, mean.slack}, normaliser, gain});
    if (bias)
      y = sum(y, instance.loaded[*bias]);
    y.mayOverflow |= std::isinf(gain);
    finish(instance, y, stored[column]);
    if (total)
      stored[column][*total] = {value};
  }
}

Numbers LogSoftmax::findLogits(const Row &row) const {
  Numbers logits = readRow(row, x, bias);
  for (double &logit : logits)
    logit = cap == 0 ? logit : cap * std::tanh(logit / cap);
  return logits;
}

std::vector<Term> LogSoftmax::operator()(const Row &row) const {
  Numbers logits = findLogits(row), powers;
  double top = -infinity, largest = 0;
  for (double logit : logits) {
    top = std::max(top, logit);
    largest = std::max(largest, std::abs(logit));
  }
  for (double logit : logits)
    powers.push_back(std::exp(logit - top));
  Term total = sumOf(powers);
  double slack =
      total.slack / total.value + (cap == 0 ? 0 : 4 * stepsError * largest);
  std::vector<Term> results;
  for (double logit : logits) {
    double value = logit - top - std::log(total.value);
    results.emplace_back(value, std::isfinite(value) ? slack : 0);
  }
  return results;
}

static Reference softmaxReference(LogSoftmax logSoftmax, Finish finish,
                                  bool takesLogarithm) {
  return [=](const Row &row, Grid<Expected> &stored) {
    for (auto [column, logarithm] : llvm::enumerate(logSoftmax(row))) {
      double share = std::exp(logarithm.value);
      Term result = withFactor({share, share * logarithm.slack}, share);
      if (logarithm.value == -infinity)
        result = cutOff();
      logarithm.mayOverflow =
          logarithm.value < -FLT_MAX && std::isfinite(logarithm.value);
      finish(row[column], takesLogarithm ? logarithm : result, stored[column]);
    }
  };
}

/// A smoothed label gives the share `smoothing` of its weight to all classes.
static Term findLoss(const std::vector<Term> &logarithms, const Numbers &logits,
                     size_t label, double smoothing) {
  if (smoothing == 0)
    return {-logarithms[label].value, logarithms[label].slack};
  Term average = 0, meanLogit = meanOf(logits);
  for (const Term &logarithm : logarithms) {
    average.value += logarithm.value / logarithms.size();
    average.slack += logarithm.slack / logarithms.size();
  }
  average.slack += meanLogit.slack;
  // Neither term is negative, so their sum overflows wherever one of them does.
  return {(smoothing - 1) * logarithms[label].value - smoothing * average.value,
          logarithms[label].slack + smoothing * average.slack};
}

static Reference crossEntropyReference(KeyReader &keys,
                                       const Signature &signature) {
  return [logSoftmax = LogSoftmax(keys, signature),
          ignored = keys.number("ignore_index", -100),
          smoothing = keys.number("label_smoothing", 0),
          labels = *findCell(signature, "labels"),
          loss = *findCell(signature, "loss")](const Row &row,
                                               Grid<Expected> &stored) {
    double label = row.loaded[0][labels];
    if (label == ignored)
      stored[0][loss] = {0, Kind::Exact};
    else if (label < 0 || label >= row.columns())
      stored[0][loss] = {NAN};
    else
      stored[0][loss] = expect(findLoss(
          logSoftmax(row), logSoftmax.findLogits(row), label, smoothing));
  };
}

Reference check::rowReference(std::string_view kernel, KeyReader &keys,
                              std::optional<Rng> rng,
                              const Signature &signature) {
  if (kernel == "cross_entropy")
    return crossEntropyReference(keys, signature);
  if (!kernel.ends_with("_norm") && !kernel.ends_with("softmax"))
    return {};
  Finish finish(signature, rng, keys.flag("residual", false));
  if (kernel.ends_with("_norm"))
    return NormReference(kernel, keys, signature, finish);
  return softmaxReference(LogSoftmax(keys, signature), finish,
                          kernel == "log_softmax");
}
