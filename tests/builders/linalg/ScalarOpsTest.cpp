// Imported ops are run, and compared with the C library.

#include "lanewise/builders/MlirInput.h"
#include "lanewise/verify/run/Run.h"
#include "lanewise/verify/testing/Matchers.h"
#include "support/Text.h"
#include "tests/StatusMatchers.h"
#include "tests/builders/linalg/HostPasses.h"

#include <cmath>

using namespace lanewise;
using enum ElementType;

namespace {

constexpr double inf = INFINITY, nan = NAN;

/// A function whose `body` makes the scalar %y from the scalars %a and %b.
Kernel importBody(const std::string &body, ElementType in, ElementType out) {
  auto spell = [](ElementType type) {
    return type == Bool ? "i1" : nameOf(type);
  };
  return valueOf(readMlirKernel(formatText(R"(
    func.func @f(%0: memref<?x{0}> {{lw.name = "a"},
                 %1: memref<?x{0}> {{lw.name = "b"}, %2: memref<?x{1}>) {{
      linalg.map ins(%0, %1 : memref<?x{0}>, memref<?x{0}>)
                 outs(%2 : memref<?x{1}>) (%a: {0}, %b: {0}, %old: {1}) {{
        {2}
        linalg.yield %y : {1}
      }
      return
    })",
                                           spell(in), spell(out), body),
                                "body.mlir"));
}

struct Case {
  std::string body;
  double (*reference)(double a, double b);
  ElementType in = F32, out = in;
  /// Relative. With none, the sign of zero counts too.
  double tolerance = 0;
};

/// Runs every pair of `samples` through the case.
void expectMatch(const Case &test, const std::vector<double> &samples) {
  SCOPED_TRACE(test.body);
  int64_t count = std::ssize(samples);
  Tensor a(test.in, {count * count}), b = a;
  for (size_t i = 0; i < a.size(); ++i) {
    a.set(i, samples[i / count]);
    b.set(i, samples[i % count]);
  }
  Tensor y = valueOf(runKernel(importBody(test.body, test.in, test.out), "cpu",
                               {{"a", a}, {"b", b}}))
                 .at("y");
  for (size_t i = 0; i < y.size(); ++i) {
    double got = y.get(i);
    double wanted = roundTo(test.out, test.reference(a.get(i), b.get(i)));
    bool isSame =
        std::isnan(wanted)
            ? std::isnan(got)
            : got == wanted && std::signbit(got) == std::signbit(wanted);
    ASSERT_TRUE(isSame || (test.tolerance > 0 && std::isfinite(wanted) &&
                           std::abs(got - wanted) <=
                               test.tolerance * std::abs(wanted) + 0x1p-116))
        << "(" << a.get(i) << ", " << b.get(i) << ") gives " << got << ", not "
        << wanted;
  }
}

const std::vector<double> floats = {
    0,     -0.0,       0.3,      -0.3,  0.5,
    -0.5,  0.49999997, 1,        -1,    1.5,
    -1.5,  2,          2.5,      -2.5,  3,
    -3,    7.75,       -8,       1e-7,  65519,
    65520, 8388607.5,  8388609,  -1e10, 1.00048828125,
    3e-8,  6e-5,       1.003906, inf,   -inf,
    nan};

#define REFERENCE(formula)                                                     \
  []([[maybe_unused]] double a, [[maybe_unused]] double b) -> double {         \
    return formula;                                                            \
  }

TEST(ImportLinalg, ExactFloatOps) {
  for (const Case &test : std::vector<Case>{
           {"%y = math.floor %a : f32", REFERENCE(std::floor(a))},
           {"%y = math.ceil %a : f32", REFERENCE(std::ceil(a))},
           {"%y = math.trunc %a : f32", REFERENCE(std::trunc(a))},
           {"%y = math.round %a : f32", REFERENCE(std::round(a))},
           {"%y = math.roundeven %a : f32", REFERENCE(std::nearbyint(a))},
           {"%y = math.isnan %a : f32", REFERENCE(std::isnan(a)), F32, Bool},
           {"%y = math.isinf %a : f32", REFERENCE(std::isinf(a)), F32, Bool},
           {"%y = math.isfinite %a : f32", REFERENCE(std::isfinite(a)), F32,
            Bool},
           {"%l = arith.constant -1.0 : f32 %h = arith.constant 2.0 : f32 "
            "%y = math.clampf %a to [%l, %h] : f32",
            REFERENCE(std::clamp(a, -1.0, 2.0))},
           {"%y = arith.addf %a, %b fastmath<fast> : f32", REFERENCE(a + b)},
           {"%c = arith.constant 0.5 : f64 %d = arith.truncf %c : f64 to f32 "
            "%y = arith.mulf %a, %d : f32",
            REFERENCE(a / 2)}})
    expectMatch(test, floats);
}

TEST(ImportLinalg, CastsAndComparisonsSeeRoundedValues) {
  for (const Case &test : std::vector<Case>{
           {"%h = arith.truncf %a : f32 to f16 %y = arith.extf %h : f16 to f32",
            REFERENCE(roundTo(F16, a))},
           {"%h = arith.truncf %a : f32 to bf16 "
            "%y = arith.extf %h : bf16 to f32",
            REFERENCE(roundTo(BF16, a))},
           {"%y = arith.truncf %a : f32 to f16", REFERENCE(a), F32, F16},
           {"%s = arith.addf %a, %b : bf16 %y = arith.extf %s : bf16 to f32",
            REFERENCE(roundTo(BF16, a + b)), BF16, F32},
           {"%s = arith.addf %a, %b : f16 %y = arith.cmpf oeq, %s, %a : f16",
            REFERENCE(roundTo(F16, a + b) == a), F16, Bool}})
    expectMatch(test, floats);
}

TEST(ImportLinalg, PowersAndLogarithms) {
  for (const Case &test : std::vector<Case>{
           {"%y = math.powf %a, %b : f32", REFERENCE(std::pow(a, b)), F32, F32,
            1e-4},
           {"%c = arith.constant -3.0 : f32 %y = math.powf %a, %c : f32",
            REFERENCE(std::pow(a, -3)), F32, F32, 1e-6},
           {"%c = arith.constant 6 : i64 %y = math.fpowi %a, %c : f32, i64",
            REFERENCE(std::pow(a, 6)), F32, F32, 1e-6},
           {"%y = math.log2 %a : f32", REFERENCE(std::log2(a)), F32, F32, 2e-6},
           {"%y = math.log10 %a : f32", REFERENCE(std::log10(a)), F32, F32,
            2e-6}})
    expectMatch(test, floats);
}

TEST(ImportLinalg, IntegerAndBooleanOps) {
  for (const Case &test : std::vector<Case>{
           {"%y = arith.maxsi %a, %b : i32", REFERENCE(std::max(a, b)), I32},
           {"%y = arith.minsi %a, %b : i32", REFERENCE(std::min(a, b)), I32},
           {"%y = arith.maxui %a, %b : i32",
            REFERENCE((a < 0) == (b < 0) ? std::max(a, b) : std::min(a, b)),
            I32},
           {"%y = arith.minui %a, %b : i32",
            REFERENCE((a < 0) == (b < 0) ? std::min(a, b) : std::max(a, b)),
            I32},
           {"%y = math.absi %a : i32", REFERENCE(std::abs(a)), I32},
           {"%y = arith.trunci %a : i32 to i1", REFERENCE(std::fmod(a, 2) != 0),
            I32, Bool}})
    expectMatch(test, {0, 1, -1, 6, -7, INT32_MAX, -INT32_MAX});
  for (const Case &test : std::vector<Case>{
           {"%y = arith.uitofp %a : i1 to f32", REFERENCE(a), Bool, F32},
           {"%y = arith.sitofp %a : i1 to f32", REFERENCE(0 - a), Bool, F32},
           {"%y = arith.extui %a : i1 to i32", REFERENCE(a), Bool, I32},
           {"%y = arith.extsi %a : i1 to i32", REFERENCE(0 - a), Bool, I32},
           {"%y = arith.cmpi ult, %a, %b : i1", REFERENCE(a < b), Bool},
           {"%y = arith.cmpi slt, %a, %b : i1", REFERENCE(-a < -b), Bool}})
    expectMatch(test, {0, 1});
}

const std::string biasSilu = R"(
  !x = tensor<?x3x40xbf16>
  func.func @f(%x: !x, %bias: tensor<40xbf16>) -> !x {
    %shape = tosa.const_shape {values = dense<[1, 1, 40]> : tensor<3xindex>}
      : () -> !tosa.shape<3>
    %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}>
      : () -> tensor<1xi8>
    %b = tosa.reshape %bias, %shape
      : (tensor<40xbf16>, !tosa.shape<3>) -> tensor<1x1x40xbf16>
    %sum = tosa.add %x, %b : (!x, tensor<1x1x40xbf16>) -> !x
    %gate = tosa.sigmoid %sum : (!x) -> !x
    %y = tosa.mul %sum, %gate, %shift : (!x, !x, tensor<1xi8>) -> !x
    return %y : !x
  })";

Kernel importBiasSilu(const std::string &pipeline) {
  return valueOf(
      readMlirKernel(valueOf(runHostPipeline(biasSilu, pipeline)), "f.mlir"));
}

TEST(ImportLinalg, EveryHostPipelineGivesTheSameKernel) {
  std::string first = importBiasSilu(hostPipelines().front()).ir();
  EXPECT_THAT(first, testing::HasSubstr("lw.silu"));
  for (const std::string &pipeline : hostPipelines())
    EXPECT_EQ(importBiasSilu(pipeline).ir(), first) << pipeline;
}

TEST(ImportLinalg, RunsOnEveryFamilyOfTargets) {
  Tensor x(BF16, {5, 3, 40}), bias(BF16, {40}), expected(F64, x.shape());
  for (size_t i = 0; i < bias.size(); ++i)
    bias.set(i, std::cos(i));
  for (size_t i = 0; i < x.size(); ++i) {
    x.set(i, 9 * std::sin(i));
    double sum = x.get(i) + bias.get(i % 40);
    expected.set(i, sum / (1 + std::exp(-sum)));
  }
  Kernel kernel = importBiasSilu(hostPipelines().front());
  for (const char *target : {"gfx942", "sm_90", "wormhole", "blackhole", "cpu"})
    EXPECT_THAT(
        valueOf(runKernel(kernel, target, {{"arg0", x}, {"arg1", bias}}))
            .at("y"),
        TensorNear(expected, TensorTolerance::ulps(1)))
        << target;
}

TEST(ImportLinalg, WorksInPlaceWithAScalarAndInterleavedParts) {
  Kernel kernel = valueOf(readMlirKernel(R"(
    !part = memref<2x2xf32, strided<[4, 2], offset: ?>>
    func.func @f(%sum: memref<2x2xf32>, %pairs: memref<2x4xf32>, %scale: f32) {
      %c1 = arith.constant 1 : index
      %odd = memref.subview %pairs[0, %c1] [2, 2] [1, 2] : memref<2x4xf32> to !part
      %t = memref.alloc() : memref<2x2xf32>
      linalg.fill ins(%scale : f32) outs(%t : memref<2x2xf32>)
      linalg.mul ins(%t, %odd : memref<2x2xf32>, !part) outs(%t : memref<2x2xf32>)
      linalg.sub ins(%sum, %t : memref<2x2xf32>, memref<2x2xf32>)
                 outs(%t : memref<2x2xf32>)
      memref.copy %t, %sum : memref<2x2xf32> to memref<2x2xf32>
      memref.dealloc %t : memref<2x2xf32>
      return
    })",
                                         "f.mlir"));
  TensorMap inputs = {{"arg0", Tensor(F32, {2, 2}, {100, 200, 300, 400})},
                      {"arg1", Tensor(F32, {2, 4}, {0, 1, 2, 3, 4, 5, 6, 7})}};
  EXPECT_EQ(
      valueOf(runKernel(kernel, "cpu", inputs, {{"arg2", "10"}})).at("arg0"),
      Tensor(F32, {2, 2}, {90, 170, 250, 330}));
}

} // namespace
