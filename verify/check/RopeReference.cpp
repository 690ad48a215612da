#include "verify/check/RopeReference.h"

#include "lanewise/support/Tensor.h"
#include "verify/check/Term.h"

#include "llvm/ADT/STLExtras.h"

using namespace lanewise;
using namespace lanewise::check;
using Kind = Expected::Kind;
using Cell = std::optional<size_t>;

namespace {
/// A result, before it is stored in some type.
struct Finished {
  Term term;
  /// It is a copy, or has been rounded as the kernel rounds it.
  bool isExact = false;
};

class RopeReference {
public:
  RopeReference(KeyReader &keys, const Signature &signature);

  void operator()(const Row &row, Grid<Expected> &stored) const;

private:
  Term findNormaliser(const Row &row) const;
  Finished finish(const Instance &instance, unsigned part, Term normaliser,
                  bool turns) const;
  void store(std::span<Expected> stored, Cell cell, unsigned part,
             Finished result, double scale = 1) const;

  void storeCache(const Row &row, Grid<Expected> &stored, Cell cache,
                  const char *scaleName, std::vector<Finished> head) const;

  Signature signature;
  bool isStaged, isBackward;
  double eps, weightOffset;
  Cell x, out, weight, table, cos, sin, v, keyCache, valueCache;
};
} // namespace

RopeReference::RopeReference(KeyReader &keys, const Signature &signature)
    : signature(signature), isStaged(keys.text("rounding", "") == "staged"),
      isBackward(keys.flag("backward", false)),
      eps(static_cast<float>(keys.number("eps", 1e-6))),
      weightOffset(keys.text("qk_norm", "") == "rms_plus_one"),
      x(findCell(signature, isBackward ? "dqk" : "qk")),
      out(findCell(signature, "qk_out")),
      weight(findCell(signature, "qk_weight")),
      table(findCell(signature, "table")), cos(findCell(signature, "cos")),
      sin(findCell(signature, "sin")), v(findCell(signature, "v")),
      keyCache(findCell(signature, "key_cache")),
      valueCache(findCell(signature, "value_cache")) {}

static Term unspecified() {
  Term term = 0;
  term.mayOverflow = true;
  return term;
}

/// 1 / sqrt(mean(x^2) + eps).
Term RopeReference::findNormaliser(const Row &row) const {
  double squares = 0, count = 0;
  for (int64_t column = 0; column < row.columns(); ++column) {
    if (row[column].column >= row.covered[*x])
      continue;
    for (double value : row.loaded[column].subspan(*x, 2))
      squares += value * value;
    count += 2;
  }
  double divisor = squares / count + eps;
  if (squares > FLT_MAX / 2 || divisor < 0x1p-100)
    return unspecified();
  return 1 / std::sqrt(divisor);
}

/// a * b + c * d, with each step rounded to bf16.
static Term rotateStaged(double a, double b, double c, double d) {
  auto round = [](double x) {
    return roundTo(ElementType::BF16, roundTo(ElementType::F32, x));
  };
  auto isSubnormal = [](double x) { return x != 0 && std::abs(x) < FLT_MIN; };
  double first = round(a * b), second = round(c * d);
  if (llvm::any_of(std::array{a, b, c, d, a * b, c * d, first + second},
                   isSubnormal) ||
      std::isinf(first) || std::isinf(second))
    return unspecified();
  return round(first + second);
}

Finished RopeReference::finish(const Instance &instance, unsigned part,
                               Term normaliser, bool turns) const {
  std::span<const double> loaded = instance.loaded;
  double own = loaded[*x + part], partner = loaded[*x + 1 - part];
  if (!turns && !weight)
    return {own, true};
  double cosine = table ? loaded[*table] : loaded[*cos + part];
  double sine = table ? loaded[*table + 1] : loaded[*sin + part];
  // The transpose of a rotation turns the other way.
  if ((part == 0) != isBackward)
    sine = -sine;
  auto weightOf = [&](unsigned which) {
    return weight ? loaded[*weight + which] + weightOffset : 1;
  };
  if (llvm::any_of(
          std::array{own, partner, cosine, sine, weightOf(0), weightOf(1)},
          [](double value) { return std::isinf(value); }))
    return {unspecified()};
  if (!turns)
    return {product({own, normaliser, weightOf(part)})};
  if (isStaged)
    return {rotateStaged(own, cosine, partner, sine), true};
  return {sum(product({own, normaliser, weightOf(part), cosine}),
              product({partner, normaliser, weightOf(1 - part), sine}))};
}

void RopeReference::store(std::span<Expected> stored, Cell cell, unsigned part,
                          Finished result, double scale) const {
  if (!cell)
    return;
  ElementType type = signature.views[*cell / 2].type;
  Expected &expected = stored[*cell + part];
  expected =
      expect(scale == 1 ? result.term : product({result.term, 1 / scale}));
  if (result.isExact && !isQuantized(type) && expected.kind == Kind::Rounded)
    expected = {roundTo(type, expected.value), Kind::Exact};
}

/// The head's largest magnitude, of at least 1e-8, maps to the type's largest.
static Term findScale(const std::vector<Finished> &head, ElementType type) {
  double largest = type == ElementType::F8E5M2     ? 57344
                   : type == ElementType::F8E4M3FN ? 448
                                                   : 240;
  double amax = 1e-8, slack = 0;
  for (const auto &[term, isExact] : head) {
    if (term.mayOverflow || std::abs(term.value) > FLT_MAX / 2)
      return unspecified();
    amax = std::isnan(term.value) ? term.value
                                  : std::max(amax, std::abs(term.value));
    slack = std::max(slack, term.slack);
  }
  return {amax / largest, (amax * 0x1p-11 + slack) / largest};
}

/// `head` has both parts of each column in turn.
void RopeReference::storeCache(const Row &row, Grid<Expected> &stored,
                               Cell cache, const char *scaleName,
                               std::vector<Finished> head) const {
  if (!cache)
    return;
  Term scale = floatScalar(row.scalars, scaleName, 1);
  if (Cell scales = findCell(signature, scaleName)) {
    scale = findScale(head, signature.views[*cache / 2].type);
    stored[0][*scales] = expect(scale);
  }
  for (auto [index, result] : llvm::enumerate(head))
    store(stored[index / 2], cache, index % 2,
          scale.mayOverflow ? Finished{scale} : result, scale.value);
}

void RopeReference::operator()(const Row &row, Grid<Expected> &stored) const {
  Term normaliser = weight ? findNormaliser(row) : 1;
  std::vector<Finished> keys, values;
  for (int64_t column = 0; column < row.columns(); ++column) {
    Instance instance = row[column];
    for (unsigned part : {0, 1}) {
      keys.push_back(finish(instance, part, normaliser,
                            instance.column < signature.options.width));
      store(stored[column], out ? out : x, part, keys.back());
      if (v)
        values.push_back({instance.loaded[*v + part], true});
    }
  }
  storeCache(row, stored, keyCache, "k_scale", std::move(keys));
  storeCache(row, stored, valueCache, "v_scale", std::move(values));
}

Reference check::ropeReference(KeyReader &keys, const Signature &signature) {
  return RopeReference(keys, signature);
}
