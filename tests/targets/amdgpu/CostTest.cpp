#include "lanewise/emit/Compile.h"
#include "lanewise/support/Json.h"
#include "tests/StatusMatchers.h"
#include "llvm/ADT/StringRef.h"

using namespace lanewise;

namespace {

Json manifestOf(const Kernel &kernel, const char *target) {
  return valueOf(parseJson(valueOf(emit(kernel, Format::Manifest, target))));
}

double costOf(const Spec &spec, const char *target = "gfx942") {
  Json manifest = manifestOf(valueOf(buildKernel(spec)), target);
  EXPECT_EQ(manifest["registers"]["scratch_bytes"], 0);
  // Up to 64, a CDNA SIMD holds all of its eight waves.
  EXPECT_THAT(manifest["registers"]["vgprs"].get<int>(),
              testing::AllOf(testing::Gt(0), testing::Le(64)));
  return manifest["cost"]["vector_instructions_per_element"];
}

TEST(AmdgpuCost, StaysWithinItsLimits) {
  for (auto [kernel, limit] : {std::pair("sigmoid", 10.5),
                               {"tanh", 15},
                               {"silu_and_mul", 14},
                               {"gelu_tanh_and_mul", 17},
                               {"rope", 7},
                               {"dropout", 22}}) {
    SCOPED_TRACE(kernel);
    double aligned = costOf({kernel, {{"aligned", "true"}}});
    EXPECT_LE(aligned, limit);
    EXPECT_NEAR(costOf({kernel}), aligned, 0.5);
  }
  EXPECT_LE(costOf({"rope", {{"pairing", "adjacent"}}}), 8);
}

/// The limits are 0.6 of Triton's counts. LLVM puts rare blocks after the end.
TEST(AmdgpuCost, RopeWithACacheKeepsRareWorkOffItsPath) {
  Kernel kernel = valueOf(buildKernel({"rope", {{"kv_cache", "paged"}}}));
  for (auto [chip, limit] : {std::pair("gfx942", 14.9), {"gfx950", 9.5}}) {
    std::string assembly = valueOf(emit(kernel, Format::Asm, chip));
    llvm::StringRef path = llvm::StringRef(assembly).split("s_endpgm").first;
    EXPECT_LE(path.count("\n\tv_") / 32.0, limit) << chip;
    EXPECT_EQ(path.count("global_store_dwordx4"), 16) << chip;
  }
}

/// A second copy, for tails or long rows, would double the time to compile.
TEST(AmdgpuCost, ADynamicScaleHoldsItsBodyOnce) {
  for (auto [scale, limit] : {std::pair("group", 19.0), {"row", 18.5}}) {
    Spec spec = {"silu_and_mul", {{"quant", scale}, {"out_dtype", "e4m3fnuz"}}};
    Kernel kernel = valueOf(buildKernel(spec));
    EXPECT_LE(costOf(spec), limit) << scale;
    EXPECT_EQ(llvm::StringRef(valueOf(emit(kernel, Format::Asm, "gfx942")))
                  .count("v_exp_f32"),
              manifestOf(kernel, "gfx942")["cost"]["elements_per_thread"])
        << scale;
  }
}

/// Two heads have 32 results, from 16 entries of the table.
TEST(AmdgpuCost, RopeNegatesForFreeAndSeeksNaNInItsTable) {
  std::string assembly =
      valueOf(emit(valueOf(buildKernel({"rope"})), Format::Asm, "gfx942"));
  llvm::StringRef path = llvm::StringRef(assembly).split("s_endpgm").first;
  EXPECT_EQ(path.count("v_xor_b32"), 0);
  EXPECT_EQ(path.count("v_cmp_u_f32") + path.count("v_cmp_o_f32"), 8);
}

/// Each kernel goes to one chip, and the chips take turns.
TEST(AmdgpuCost, NoLibraryKernelNeedsScratch) {
  const char *chips[] = {"gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201"};
  size_t turn = 0;
  for (const LibraryKernel &kernel : libraryKernels()) {
    if (kernel.name == "expr")
      continue;
    const char *chip = chips[turn++ % std::size(chips)];
    EXPECT_THAT(
        valueOf(emit(valueOf(buildKernel({kernel.name})), Format::Asm, chip)),
        testing::HasSubstr(".private_segment_fixed_size: 0\n"))
        << kernel.name << " on " << chip;
  }
}

TEST(AmdgpuCost, HardwareConversionsPayOff) {
  EXPECT_LE(costOf({"sigmoid"}, "gfx950"), costOf({"sigmoid"}) - 2);
  EXPECT_LE(costOf({"sigmoid", {{"out_dtype", "e4m3fnuz"}}}),
            costOf({"sigmoid", {{"out_dtype", "e4m3fn"}}}) - 8);
}

/// All 48 terms are live at once, which eight columns could not hold.
TEST(AmdgpuCost, AWideBodyTakesFewerColumnsInsteadOfScratch) {
  std::string forward = "x", backward = "x";
  for (int index = 2; index < 50; ++index) {
    std::string term = "abs(x - " + std::to_string(index) + ")";
    forward = "max(" + forward + " * x, " + term + ")";
    backward = "min(" + term + ", " + backward + " * x)";
  }
  Kernel kernel =
      valueOf(buildKernel({"expr", {{"body", forward + " + " + backward}}}));
  Json manifest = manifestOf(kernel, "gfx1100");
  EXPECT_LT(manifest["cost"]["elements_per_thread"], 8);
  EXPECT_EQ(manifest["registers"]["scratch_bytes"], 0);
}

} // namespace
