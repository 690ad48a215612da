// Pins kernels in a project's own tests. Run it from this folder; with
// LANEWISE_UPDATE_GOLDENS=1 it rewrites the goldens.

#include <lanewise/builders/Builder.h>
#include <lanewise/verify/run/Run.h>
#include <lanewise/verify/testing/Matchers.h>

#include <cmath>

using namespace lanewise;

static Result<Kernel> buildSoftSign() {
  Builder b("soft_sign");
  ViewRef x = b.input("x"), y = b.output("y");
  Value value = b.load(x);
  b.store(y, b.div(value, b.add(1.0, b.abs(value))));
  return b.finish();
}

TEST(Kernels, SpecsKeepTheirOutput) {
  EXPECT_THAT("golden", MatchesSnapshots());
}

TEST(SoftSign, KeepsItsIr) {
  Result<Kernel> kernel = buildSoftSign();
  ASSERT_TRUE(kernel.ok()) << kernel.status().toString();
  EXPECT_THAT(kernel->ir(), MatchesGolden("soft_sign.ir.golden"));
}

// A golden shows that output is stable. Only running it shows that it is right.
TEST(SoftSign, IsWithinOneUlpOnWormhole) {
  Tensor x(ElementType::BF16, {4, 32}), expected = x;
  for (size_t i = 0; i < x.size(); ++i) {
    x.set(i, 0.25 * i - 16);
    expected.set(i, x.get(i) / (1 + std::abs(x.get(i))));
  }
  Result<Kernel> kernel = buildSoftSign();
  ASSERT_TRUE(kernel.ok()) << kernel.status().toString();
  Result<TensorMap> outputs = runKernel(*kernel, "wormhole", {{"x", x}});
  ASSERT_TRUE(outputs.ok()) << outputs.status().toString();
  EXPECT_THAT(outputs->at("y"), TensorNear(expected, TensorTolerance::ulps(1)));
}
