// Measures every recipe against double precision, and holds it to its bound.

#include "Interpreter.h"

#include "lanewise/ir/Diagnostics.h"
#include "lanewise/ir/Passes.h"
#include "lanewise/lowering/Pipeline.h"
#include "lanewise/lowering/recipes/Recipe.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/FormatVariadic.h"

#include <bit>
#include <cmath>
#include <gtest/gtest.h>

using namespace lanewise;
using namespace lanewise::recipes;

namespace {

struct Model {
  const char *chip;
  MachineModel arithmetic;
};

constexpr Model cpu = {"cpu", {Machine::Portable}};
constexpr Model gpuHigh = {"gfx942", {Machine::Gpu, 1}};
constexpr Model gpuLow = {"gfx942", {Machine::Gpu, -1}};
constexpr Model wormhole = {"wormhole", {Machine::Wormhole}};
constexpr Model blackhole = {"blackhole", {Machine::Blackhole}};

float asFloat(uint32_t bits) { return std::bit_cast<float>(bits); }

/// A kernel that stores %y, which `body` computes from %x and %z.
class TestKernel {
public:
  explicit TestKernel(llvm::StringRef body, llvm::StringRef type = "f32",
                      llvm::StringRef attributes = "")
      : context(lw::createContext()) {
    std::string text = llvm::formatv(
        R"(lw.kernel @k(input "x" : f32, input "z" : f32, output "y" : {0}) {1} {{
             %x = lw.load "x" : f32
             %z = lw.load "z" : f32
             {2}
             lw.store %y, "y" : f32
           })",
        type, attributes, body);
    module = mlir::parseSourceString<mlir::ModuleOp>(text, context.get());
  }

  lw::KernelOp kernel() { return *module->getOps<lw::KernelOp>().begin(); }

  Column run(const Model &model, llvm::ArrayRef<Column> inputs) {
    Status status = runPasses(*module, [&](mlir::OpPassManager &passes) {
      passes.addPass(lw::createSetTargetPass({model.chip}));
      addRecipePasses(passes);
    });
    EXPECT_TRUE(status.ok()) << status.message();
    return interpret(kernel(), model.arithmetic, inputs);
  }

  /// Expands %y alone, by its 16-bit recipe. Gives the error that this states.
  double applyNarrowRecipe(Machine machine) {
    mlir::Operation *function = kernel().getBody()->back().getPrevNode();
    mlir::ImplicitLocOpBuilder builder(function->getLoc(), function);
    Emitter emitter(builder, builder.getF32Type(), machine);
    Recipe recipe = chooseRecipe(function, machine, Accuracy::Accurate, 1);
    function->getResult(0).replaceAllUsesWith(
        applyRecipe(emitter, recipe, function, function->getOperands()));
    lw::canonicalizeOrder(kernel());
    return recipe.error;
  }

private:
  std::unique_ptr<mlir::MLIRContext> context;
  mlir::OwningOpRef<mlir::ModuleOp> module;
};

double logistic(double x) { return 1 / (1 + std::exp(-x)); }
double gate(double x, double factor) { return factor == 0 ? 0 : x * factor; }
double softplus(double x) { return x > 700 ? x : std::log1p(std::exp(x)); }

struct Function {
  const char *name;
  const char *body;
  double (*truth)(double);
  double ulps = 8;
  bool hasGeluTail = false;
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

/// Every eighth bf16, then values with random low bits: from every binade, and
/// more from 2^-4 to 2^7, where the functions bend.
const Column &samples() {
  static const Column values = [] {
    Column all;
    for (uint32_t high = 0; high < 0x10000; high += 8)
      all.push_back(high << 16);
    uint32_t count = getenv("DENSE") ? atoi(getenv("DENSE")) : 20000;
    for (uint32_t i = 0; i < count; ++i) {
      uint32_t random = i * 0x9e3779b9;
      uint32_t bend = 0x3d800000 + random % (11 << 23);
      all.push_back(i % 4 == 0 ? random + i / 4 : bend | (random & 0x80000000));
    }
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
    if (getenv("DENSE"))
      printf("## %s %s %g of %g at %.9g\n",
             testing::UnitTest::GetInstance()->current_test_info()->name(),
             model.chip, worst, bound, worstAt);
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

TEST_P(Recipes, StatedError) {
  for (const Model &model : {gpuHigh, gpuLow, wormhole, blackhole}) {
    TestKernel test(GetParam().body);
    if (double stated = test.applyNarrowRecipe(model.arithmetic.machine))
      expectWithin(stated, model,
                   interpret(test.kernel(), model.arithmetic, samples()),
                   [](double, double y) { return sizeOf(y); });
  }
}

TEST_P(Recipes, TruncatedBySfpuStore) {
  for (const Model &model : {wormhole, blackhole}) {
    Column results = TestKernel(GetParam().body, "bf16").run(model, samples());
    for (uint32_t &bits : results)
      bits &= 0xffff0000;
    expectWithin(1, model, results,
                 [](double, double y) { return ulpOf(y, 8); });
  }
}

INSTANTIATE_TEST_SUITE_P(Each, Recipes, testing::ValuesIn(functions),
                         [](const auto &info) { return info.param.name; });

/// Values at which exact ops tend to go wrong, as floats or as integers.
constexpr uint32_t edges[] = {
    0x00000000, 0x80000000, 0x00800000, 0x00800001, 0x80800000, 0x80800001,
    0x3f800000, 0xbf800000, 0x3f7fffff, 0x3f808000, 0x3f818000, 0xbf818001,
    0x3fc00000, 0xc0200000, 0x471c4080, 0xc77fff80, 0x4affffff, 0x4effffff,
    0xcf000000, 0x7f7fffff, 0xff7fffff, 0x7f800000, 0xff800000, 0x7f800001,
    0x7fc00000, 0xffffffff, 0x7fffffff, 0x01000001, 0xfeffff7f};

/// Compares the SFPU's expansion of `body` with `truth` on all pairs of edges.
/// `truth` gives nothing where any result will do.
void expectExactOnSfpu(
    const std::string &body,
    llvm::function_ref<std::optional<float>(float, float)> truth) {
  Column x, z;
  for (uint32_t first : edges)
    for (uint32_t second : edges)
      x.push_back(first), z.push_back(second);
  for (const Model &model : {wormhole, blackhole}) {
    Column y = TestKernel(body).run(model, {x, z});
    for (size_t i = 0; i < y.size(); ++i) {
      std::optional<float> expected = truth(asFloat(x[i]), asFloat(z[i]));
      ASSERT_TRUE(!expected || *expected == asFloat(y[i]) ||
                  (std::isnan(*expected) && std::isnan(asFloat(y[i]))))
          << body << " on " << model.chip << std::hex << " of " << x[i]
          << " and " << z[i] << " gave " << y[i];
    }
  }
}

constexpr const char *asIntegers = R"(%i = arith.bitcast %x : f32 to i32
                                      %j = arith.bitcast %z : f32 to i32
                                      )";
constexpr const char *oneIfTrue = R"(
    %one = arith.constant 1.0 : f32
    %zero = arith.constant 0.0 : f32
    %y = arith.select %holds, %one, %zero : f32)";

TEST(ExactRecipes, FloatComparisons) {
  using namespace mlir::arith;
  for (uint64_t index = 0; index <= getMaxEnumValForCmpFPredicate(); ++index) {
    auto predicate = static_cast<CmpFPredicate>(index);
    std::string compare =
        "%holds = arith.cmpf " + stringifyEnum(predicate).str();
    auto truth = [&](float x, float z) -> float {
      return applyCmpPredicate(predicate, llvm::APFloat(x), llvm::APFloat(z));
    };
    expectExactOnSfpu(compare + ", %x, %z : f32" + oneIfTrue, truth);
    // A constant has cheaper forms.
    for (uint32_t bits :
         {0U, 0x80000000U, 0x00800001U, 0xbf800000U, 0x7f800000U})
      expectExactOnSfpu(
          llvm::formatv("%c = arith.constant {0:x} : f32\n{1}, %x, %c : f32{2}",
                        bits, compare, oneIfTrue),
          [&](float x, float) { return truth(x, asFloat(bits)); });
  }
}

TEST(ExactRecipes, IntegerComparisons) {
  using namespace mlir::arith;
  for (uint64_t index = 0; index <= getMaxEnumValForCmpIPredicate(); ++index) {
    auto predicate = static_cast<CmpIPredicate>(index);
    expectExactOnSfpu(
        llvm::formatv("{0}%holds = arith.cmpi {1}, %i, %j : i32{2}", asIntegers,
                      stringifyEnum(predicate), oneIfTrue),
        [&](float x, float z) -> float {
          return applyCmpPredicate(predicate, llvm::APInt::floatToBits(x),
                                   llvm::APInt::floatToBits(z));
        });
  }
}

TEST(ExactRecipes, Extrema) {
  expectExactOnSfpu("%y = arith.minimumf %x, %z : f32", [](float x, float z) {
    return std::isunordered(x, z) ? quietNaN : std::min(x, z);
  });
  expectExactOnSfpu("%y = arith.maxnumf %x, %z : f32", [](float x, float z) {
    return std::isnan(x) ? z : std::max(x, z);
  });
}

TEST(ExactRecipes, Conversions) {
  expectExactOnSfpu(
      std::string(asIntegers) + "%y = arith.sitofp %i : i32 to f32",
      [](float x, float) -> float { return std::bit_cast<int32_t>(x); });
  expectExactOnSfpu(R"(%i = arith.fptosi %x : f32 to i32
                       %y = arith.sitofp %i : i32 to f32)",
                    [](float x, float) {
                      return x >= -0x1p31 && x < 0x1p31
                                 ? std::optional(std::trunc(x))
                                 : std::nullopt;
                    });
  expectExactOnSfpu(
      std::string(asIntegers) + R"(%n = arith.constant 9 : i32
                       %k = arith.shrsi %i, %n : i32
                       %y = arith.sitofp %k : i32 to f32)",
      [](float x, float) -> float { return std::bit_cast<int32_t>(x) >> 9; });
  expectExactOnSfpu("%y = lw.round %x to bf16", [](float x, float) {
    llvm::APFloat value(x);
    bool isInexact = false;
    value.convert(llvm::APFloat::BFloat(), llvm::APFloat::rmNearestTiesToEven,
                  &isInexact);
    return value.convertToFloat();
  });
}

TEST(Division, IsWithinItsBoundAtTheEdges) {
  Column x, z;
  for (uint32_t first : edges)
    for (uint32_t second : edges)
      x.push_back(first), z.push_back(second);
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
      if (getenv("DENSE"))
        printf("## fast %s %s %g\n", function.name, model.chip, worst);
      EXPECT_LT(worst, isSfpu(model.arithmetic.machine) ? bound->second : 5e-4)
          << function.name << " on " << model.chip;
    }
  }
}

} // namespace
