// Measures every recipe against double precision, and holds it to its bound.

#include "TestKernel.h"

#include "lowering/recipes/Rounding.h"

using namespace lanewise;
using namespace lanewise::recipes;

namespace {

double logistic(double x) { return 1 / (1 + std::exp(-x)); }
double gate(double x, double factor) { return factor == 0 ? 0 : x * factor; }
double softplus(double x) { return x > 700 ? x : std::log1p(std::exp(x)); }

struct Function {
  const char *name;
  const char *body;
  double (*truth)(double);
  double ulps = 8;
  bool hasGeluTail = false;
  /// Of a slope with a root: the size of the terms that cancel there.
  double cancelling = 0;
};

const Function functions[] = {
    {"exp", "%y = math.exp %x : f32", [](double x) { return std::exp(x); }},
    {"exp2", "%y = math.exp2 %x : f32", [](double x) { return std::exp2(x); }},
    {"expm1", "%y = math.expm1 %x : f32",
     [](double x) { return std::expm1(x); }},
    {"log", "%y = math.log %x : f32", [](double x) { return std::log(x); }},
    {"log1p", "%y = math.log1p %x : f32",
     [](double x) { return std::log1p(x); }},
    {"tanh", "%y = math.tanh %x : f32", [](double x) { return std::tanh(x); }},
    {"erf", "%y = math.erf %x : f32", [](double x) { return std::erf(x); }},
    {"erfc", "%y = math.erfc %x : f32", [](double x) { return std::erfc(x); },
     16},
    {"sqrt", "%y = math.sqrt %x : f32", [](double x) { return std::sqrt(x); }},
    {"rsqrt", "%y = math.rsqrt %x : f32",
     [](double x) { return 1 / std::sqrt(x); }},
    {"rcp", "%y = lw.rcp %x", [](double x) { return 1 / x; }},
    {"pow", "%c = arith.constant 2.7 : f32\n%y = math.powf %x, %c : f32",
     [](double x) { return std::pow(x, double{2.7F}); }},
    {"sigmoid", "%y = lw.sigmoid %x", logistic},
    {"silu", "%y = lw.silu %x", [](double x) { return gate(x, logistic(x)); }},
    {"softplus", "%y = lw.softplus %x", softplus},
    {"tanh_softplus", "%s = lw.softplus %x\n%y = math.tanh %s : f32",
     [](double x) { return std::tanh(softplus(x)); }},
    {"gelu", "%y = lw.gelu %x",
     [](double x) { return gate(x, std::erfc(-x / std::sqrt(2.0)) / 2); }, 8,
     true},
    {"gelu_tanh", "%y = lw.gelu_tanh %x",
     [](double x) {
       return gate(x,
                   logistic(std::sqrt(8 / M_PI) * (x + 0.044715 * x * x * x)));
     },
     8, true},
};

double bell(double x) { return logistic(x) * logistic(-x); }
double gatedSlope(double u, double stretch) {
  return logistic(u) + gate(stretch, bell(u));
}

const Function slopes[] = {
    {"sigmoid", "%y = lw.slope sigmoid %x", bell},
    {"tanh", "%y = lw.slope tanh %x", [](double x) { return 4 * bell(2 * x); }},
    {.name = "silu",
     .body = "%y = lw.slope silu %x",
     .truth = [](double x) { return gatedSlope(x, x); },
     .cancelling = 0.22},
    {.name = "gelu_tanh",
     .body = "%y = lw.slope gelu_tanh %x",
     .truth =
         [](double x) {
           double linear = std::sqrt(8 / M_PI) * x,
                  cubic = 0.044715 * x * x * linear;
           return gatedSlope(linear + cubic, linear + 3 * cubic);
         },
     .cancelling = 0.23},
    {.name = "gelu",
     .body = "%y = lw.slope gelu %x",
     .truth =
         [](double x) {
           return std::erfc(-x / std::sqrt(2.0)) / 2 +
                  gate(x, std::exp(-x * x / 2) / std::sqrt(2 * M_PI));
         },
     .cancelling = 0.23},
    {.name = "mish",
     .body = "%y = lw.slope mish %x",
     .truth =
         [](double x) {
           return std::tanh(softplus(x)) +
                  gate(x, logistic(x) * 4 * bell(2 * softplus(x)));
         },
     .cancelling = 0.26},
};

const Function waves[] = {
    {"sin", "%y = math.sin %x : f32", [](double x) { return std::sin(x); }},
    {"cos", "%y = math.cos %x : f32", [](double x) { return std::cos(x); }},
};

const Column &everyBf16() {
  static const Column values = [] {
    Column all;
    for (uint32_t high = 0; high < 0x10000; ++high)
      all.push_back(high << 16);
    return all;
  }();
  return values;
}

/// Every eighth bf16, then values with random low bits: from every binade, and
/// more from 2^-4 to 2^7, where the functions bend. Last come those
/// beside the slopes' roots and beside 1, where a logarithm has its own.
const Column &samples() {
  static const Column values = [] {
    Column all;
    for (uint32_t high = 0; high < 0x10000; high += 8)
      all.push_back(high << 16);
    for (uint32_t i = 0; i < 40000; ++i) {
      uint32_t random = i * 0x9e3779b9;
      uint32_t bend = 0x3d800000 + random % (11 << 23);
      all.push_back(i % 4 == 0 ? random + i / 4 : bend | (random & 0x80000000));
    }
    for (float root :
         {-1.2784645F, -0.7524614F, -0.7517915F, -1.1924312F, 1.0F})
      for (int32_t step = -300; step <= 300; ++step)
        all.push_back(std::bit_cast<uint32_t>(root) + step * std::abs(step));
    return all;
  }();
  return values;
}

double sizeOf(double value) { return std::min(std::abs(value), 0x1p128); }

double ulpOf(double value, int precision) {
  return std::ldexp(1,
                    std::clamp(std::ilogb(value), -126, 127) - precision + 1);
}

/// |result - truth| / unit, after what every bound allows.
double errorIn(double unit, double result, double truth) {
  if (std::isnan(truth) || std::isnan(result))
    return std::isnan(truth) == std::isnan(result) ? 0 : infinity;
  auto saturate = [](double x) { return std::clamp(x, -0x1p128, 0x1p128); };
  // A product can make a tiny value large, so it must be right or be zero.
  if (std::abs(truth) < 0x1p-116 && std::abs(result) < smallestNormal)
    return 0;
  return std::abs(saturate(result) - saturate(truth)) / unit;
}

class Recipes : public testing::TestWithParam<Function> {
protected:
  /// Holds `results` within `bound` units, whose size depends on x and f(x).
  static void expectWithin(double bound, const Model &model,
                           const Column &results,
                           llvm::function_ref<double(double, double)> unit) {
    double worst = 0, worstAt = 0;
    for (size_t i = 0; i < results.size(); ++i) {
      float x = asFloat(samples()[i]);
      if (isSfpu(model.arithmetic.machine) && std::abs(x) < smallestNormal)
        x = std::copysign(0.0F, x);
      double truth = GetParam().truth(x);
      double result = asFloat(results[i]);
      // The SFPU may lose the sign of a zero, and so of its reciprocal.
      if (x == 0 && std::isinf(truth) && isSfpu(model.arithmetic.machine))
        result = std::copysign(result, truth);
      double error = errorIn(unit(x, truth), result, truth);
      if (error > worst)
        worst = error, worstAt = x;
    }
    EXPECT_LT(worst, bound) << model.chip << " at x = " << worstAt;
  }
};

TEST_P(Recipes, F32) {
  for (const Model &model : {cpu, gpuHigh, gpuLow, wormhole, blackhole})
    expectWithin(GetParam().ulps, model,
                 TestKernel(GetParam().body).run(model, samples()),
                 [](double x, double y) {
                   return GetParam().hasGeluTail && x < -1
                              ? sizeOf(y) * 5e-5 / GetParam().ulps
                              : ulpOf(y, 24);
                 });
}

class NarrowRecipes : public testing::TestWithParam<Function> {
protected:
  static double worstError(const Model &model, const Recipe &recipe,
                           double gain, const char *type, float highest) {
    const Column &inputs =
        type == std::string_view("f32") ? samples() : everyBf16();
    TestKernel test(GetParam().body, "f32", "", type);
    test.apply(model.arithmetic.machine, recipe, gain, highest);
    double worst = 0;
    for (auto [bits, result] : llvm::zip(
             inputs, interpret(test.kernel(), model.arithmetic, inputs))) {
      float x = asFloat(bits);
      if (isSfpu(model.arithmetic.machine) && std::abs(x) < smallestNormal)
        x = std::copysign(0.0F, x);
      double truth = GetParam().truth(x);
      // The SFPU may lose the sign of a zero, and so of its reciprocal.
      if (x == 0 && std::isinf(truth))
        continue;
      double size = sizeOf(truth);
      if (x > -2 && x < 0)
        size = std::max(size, GetParam().cancelling * 0x1p-20 / recipe.error);
      // What is only stored may be off by a tiny amount.
      if (recipe.isLooseNearZero)
        size = std::max(size, 0x1p-116 / recipe.error);
      if (!(x > highest))
        worst = std::max(worst, errorIn(size, asFloat(result) / gain, truth));
    }
    return worst;
  }
};

TEST_P(NarrowRecipes, HaveTheirStatedError) {
  for (const Model &model : {cpu, gpuHigh, gpuLow, wormhole, blackhole})
    for (const char *type : {"f32", "bf16"})
      for (const Recipe &recipe :
           listRecipes(TestKernel(GetParam().body, "f32", "", type).function(),
                       model.arithmetic.machine))
        for (auto [gain, highest] : {std::pair(1.0, infinity),
                                     {1, 0},
                                     {truncationGain, infinity},
                                     {awayGain, infinity}})
          if (recipe.error > 0 && (gain == 1 || recipe.takesGain)) {
            EXPECT_LT(worstError(model, recipe, gain, type, highest),
                      recipe.error)
                << model.chip << ", " << type << ", gain " << gain << ", up to "
                << highest;
          }
}

INSTANTIATE_TEST_SUITE_P(Functions, NarrowRecipes, testing::ValuesIn(functions),
                         [](const auto &info) { return info.param.name; });
INSTANTIATE_TEST_SUITE_P(Slopes, NarrowRecipes, testing::ValuesIn(slopes),
                         [](const auto &info) { return info.param.name; });

class Waves : public testing::TestWithParam<Function> {};

/// The floats beside a multiple of pi / 2 are where the reduction cancels most,
/// and where the result comes closest to 1.
TEST_P(Waves, AreWithinTheirBoundsAndNeverExceedOne) {
  Column x;
  for (int quarter = 1; quarter * M_PI_2 < 0x1p14; ++quarter)
    for (int step = quarter > 2 ? -1 : -6000; step <= (quarter > 2 ? 1 : 6000);
         ++step)
      x.push_back(std::bit_cast<uint32_t>(float(quarter * M_PI_2)) + step);
  llvm::copy_if(samples(), std::back_inserter(x), [](uint32_t bits) {
    return std::abs(asFloat(bits)) <= 0x1p14;
  });
  for (const Model &model : {cpu, gpuHigh, wormhole, blackhole}) {
    MachineKind machine = model.arithmetic.machine;
    for (const Recipe &recipe :
         listRecipes(TestKernel(GetParam().body).function(), machine)) {
      TestKernel test(GetParam().body);
      test.apply(machine, recipe, 1, infinity);
      for (auto [bits, result] :
           llvm::zip(x, interpret(test.kernel(), model.arithmetic, x))) {
        double truth = GetParam().truth(asFloat(bits));
        double bound = std::max(
            {8 * ulpOf(truth, 24), recipe.error * std::abs(truth), 0x1p-36});
        ASSERT_NEAR(asFloat(result), truth, bound)
            << model.chip << " at " << asFloat(bits);
        ASSERT_LE(std::abs(asFloat(result)), 1 + recipe.error) << model.chip;
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, Waves, testing::ValuesIn(waves),
                         [](const auto &info) { return info.param.name; });

TEST_P(Recipes, TruncatedBySfpuStore) {
  for (const Model &model : {wormhole, blackhole}) {
    TestKernel test(GetParam().body, "bf16");
    bool isLoose = listRecipes(test.function(), model.arithmetic.machine)
                       .front()
                       .isLooseNearZero;
    Column results = test.run(model, samples());
    for (uint32_t &bits : results)
      bits &= 0xffff0000;
    expectWithin(1, model, results, [&](double, double y) {
      return std::max(ulpOf(y, 8), isLoose ? 0x1p-116 : 0);
    });
  }
}

INSTANTIATE_TEST_SUITE_P(Each, Recipes, testing::ValuesIn(functions),
                         [](const auto &info) { return info.param.name; });

TEST(ExactValues, HoldInEveryTier) {
  struct Case {
    const char *body;
    std::vector<float> x, y;
    bool holdsWhenFast = true;
  };
  const Case cases[] = {
      {"%y = math.exp %x : f32", {0, -infinity, infinity}, {1, 0, infinity}},
      {"%y = lw.sigmoid %x", {0, -infinity, infinity}, {0.5, 0, 1}},
      {"%y = lw.gelu %x", {0, -infinity, infinity}, {0, 0, infinity}},
      {"%y = lw.silu %x", {0, -infinity, infinity}, {0, 0, infinity}},
      {"%y = math.cos %x : f32", {0}, {1}, false},
      {"%y = math.log %x : f32", {0, 1, infinity}, {-infinity, 0, infinity}},
      {"%y = math.sqrt %x : f32", {0, 4, infinity}, {0, 2, infinity}, false},
      {"%y = math.rsqrt %x : f32", {0, infinity}, {infinity, 0}},
      {"%y = math.tanh %x : f32", {0, -infinity, infinity}, {0, -1, 1}}};
  for (const Case &test : cases) {
    Column x;
    for (float number : test.x)
      x.push_back(std::bit_cast<uint32_t>(number));
    auto check = [&](const Model &model, const char *type,
                     const char *attributes) {
      Column y = TestKernel(test.body, type, attributes).run(model, x);
      uint32_t stored = type == std::string_view("bf16") ? 0xffff0000 : ~0U;
      for (auto [result, expected] : llvm::zip(y, test.y))
        EXPECT_EQ(asFloat(result & stored), expected)
            << test.body << " on " << model.chip << ' ' << type << attributes;
    };
    for (const Model &model : {cpu, gpuHigh, gpuLow, wormhole, blackhole}) {
      check(model, "f32", "");
      if (test.holdsWhenFast)
        check(model, "f32", "attributes {fast}");
    }
    for (const Model &model : {wormhole, blackhole})
      check(model, "bf16", "");
  }
}

TEST(Division, IsWithinItsBoundAtTheEdges) {
  auto [x, z] = pairsOfEdges();
  for (const Model &model : {cpu, gpuHigh, gpuLow, wormhole, blackhole}) {
    Column y = TestKernel("%y = arith.divf %x, %z : f32").run(model, {x, z});
    for (size_t i = 0; i < y.size(); ++i) {
      double truth = double{asFloat(x[i])} / asFloat(z[i]);
      double result = asFloat(y[i]);
      if (asFloat(z[i]) == 0)
        result = std::copysign(result, truth);
      EXPECT_LT(errorIn(ulpOf(truth, 24), result, truth), 8)
          << model.chip << std::hex << ": " << x[i] << " / " << z[i];
    }
  }
}

TEST(Division, IsWithinABf16sBudgetAtTheEdges) {
  auto [x, z] = pairsOfEdges();
  for (const Model &model : {wormhole, blackhole}) {
    Column y =
        TestKernel("%y = arith.divf %x, %z : f32", "bf16").run(model, {x, z});
    for (size_t i = 0; i < y.size(); ++i) {
      double truth = double{asFloat(x[i])} / asFloat(z[i]);
      double result = asFloat(y[i] & 0xffff0000);
      if (asFloat(z[i]) == 0)
        result = std::copysign(result, truth);
      EXPECT_LT(errorIn(ulpOf(truth, 8), result, truth), 1)
          << model.chip << std::hex << ": " << x[i] << " / " << z[i];
    }
  }
}

/// The largest |result - truth| / max(1, |truth|).
TEST(FastRecipes, StayNearTheTruth) {
  const std::map<std::string, double> bounds = {
      {"exp", 0.062},  {"sigmoid", 0.03}, {"silu", 0.08},
      {"tanh", 0.018}, {"gelu", 0.06},    {"gelu_tanh", 0.06}};
  for (const Function &function : functions) {
    auto bound = bounds.find(function.name);
    if (bound == bounds.end())
      continue;
    for (const Model &model : {gpuHigh, blackhole}) {
      Column y = TestKernel(function.body, "f32", "attributes {fast}")
                     .run(model, samples());
      double worst = 0;
      for (auto [x, result] : llvm::zip(samples(), y)) {
        double truth = function.truth(asFloat(x));
        worst = std::max(worst, errorIn(std::max(1.0, sizeOf(truth)),
                                        asFloat(result), truth));
      }
      RecordProperty(std::string(function.name) + "_" + model.chip,
                     llvm::formatv("{0:e1}", worst).str());
      EXPECT_LT(worst, isSfpu(model.arithmetic.machine) ? bound->second : 5e-4)
          << function.name << " on " << model.chip;
    }
  }
}

} // namespace
