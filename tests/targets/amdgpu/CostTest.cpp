#include "lanewise/emit/Compile.h"
#include "lanewise/support/Json.h"
#include "support/Files.h"
#include "tests/SourcePath.h"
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

/// The number that starts a cell of a table in the manual. `row` is how the
/// cell's row starts, and column 0 follows that.
double statedCost(const std::string &row, size_t column = 0) {
  auto page = valueOf(readFile(sourcePath("docs/performance.md")));
  llvm::SmallVector<llvm::StringRef> cells;
  page->getBuffer()
      .split("## AMD instruction counts")
      .second.split("\n" + row)
      .second.split('\n')
      .first.split(cells, '|');
  // The manual rounds to one decimal.
  return std::stod(cells[std::min(column, cells.size() - 1)].str()) + 0.0501;
}

TEST(AmdgpuCost, IsWhatTheManualStates) {
  const char *chips[] = {"gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201"};
  for (std::string kernel : {"sigmoid", "tanh", "silu_and_mul",
                             "gelu_tanh_and_mul", "rope", "dropout"}) {
    Kernel aligned = valueOf(buildKernel({kernel, {{"aligned", "true"}}}));
    std::string row = "| `" + kernel + " aligned=true` |";
    for (auto [column, chip] : llvm::enumerate(chips))
      EXPECT_LE(
          manifestOf(aligned, chip)["cost"]["vector_instructions_per_element"],
          statedCost(row, column))
          << kernel << " on " << chip;
    EXPECT_LE(costOf({kernel}), statedCost(row, 1) + 0.3) << kernel;
  }
  EXPECT_LE(costOf({"rope", {{"pairing", "adjacent"}}}), 6.6);
}

TEST(AmdgpuCost, OfAFusedKernelIsWhatTheManualStates) {
  for (auto [chip, fp8, column] :
       {std::tuple("gfx942", "e4m3fnuz", 0), {"gfx950", "e4m3fn", 3}}) {
    std::vector<std::pair<std::string, Spec>> kernels = {
        {"swiglu_fp8_group",
         {"silu_and_mul", {{"quant", "group"}, {"out_dtype", fp8}}}},
        {"swiglu_fp8_row",
         {"silu_and_mul", {{"quant", "row"}, {"out_dtype", fp8}}}},
        {"swiglu_mxfp4",
         {"silu_and_mul", {{"quant", "mx"}, {"out_dtype", "e2m1"}}}},
        {"rope_cache", {"rope", {{"kv_cache", "paged"}}}},
        {"norm_rope_cache",
         {"rope", {{"kv_cache", "paged"}, {"qk_norm", "rms"}}}}};
    for (std::string name :
         {"rms_norm", "layer_norm", "add_rms_norm", "add_layer_norm", "softmax",
          "log_softmax", "cross_entropy"}) {
      kernels.emplace_back(name, Spec{name});
      kernels.emplace_back(
          name + "_backward",
          Spec{name, {{"backward", "true"}, {"save_reductions", "true"}}});
    }
    for (const auto &[name, spec] : kernels) {
      Json manifest = manifestOf(valueOf(buildKernel(spec)), chip);
      EXPECT_EQ(manifest["registers"]["scratch_bytes"], 0);
      EXPECT_LE(manifest["cost"]["vector_instructions_per_element"],
                statedCost("| `" + name + "` |", column))
          << name << " on " << chip;
    }
  }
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
  // A row too long for the registers has two passes, with a copy for each.
  for (auto [scale, copies] : {std::pair("group", 1), std::pair("row", 3)}) {
    Spec spec = {"silu_and_mul", {{"quant", scale}, {"out_dtype", "e4m3fnuz"}}};
    Kernel kernel = valueOf(buildKernel(spec));
    Json manifest = manifestOf(kernel, "gfx942");
    EXPECT_LE(manifest["registers"]["vgprs"], 64) << scale;
    EXPECT_EQ(llvm::StringRef(valueOf(emit(kernel, Format::Asm, "gfx942")))
                  .count("v_exp_f32"),
              copies * manifest["cost"]["elements_per_thread"].get<size_t>())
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
  auto costOfFp8 = [](const char *type, const char *chip) {
    return costOf({"sigmoid", {{"out_dtype", type}}}, chip);
  };
  EXPECT_LE(costOfFp8("e4m3fn", "gfx950"),
            costOfFp8("e4m3fnuz", "gfx950") - 12);
  // gfx942 borrows the instruction of a format that it has.
  EXPECT_LE(costOfFp8("e4m3fn", "gfx942"),
            costOfFp8("e4m3fnuz", "gfx942") + 2.5);
}

TEST(AmdgpuCost, NoMaximumOnlyQuietsItsOperand) {
  std::string assembly =
      valueOf(emit(valueOf(buildKernel({"silu"})), Format::Asm, "gfx942"));
  EXPECT_EQ(llvm::StringRef(assembly).count("v_max_f32"), 8);
}

TEST(AmdgpuCost, SubtractsInPairs) {
  Spec difference = {"expr", {{"body", "a - b"}}},
       sum = {"expr", {{"body", "a + b"}}};
  EXPECT_LE(costOf(difference), costOf(sum) + 0.25);
}

/// A weight is read by every row, and so should stay in the cache.
TEST(AmdgpuCost, OnlyStreamedTensorsAreNontemporal) {
  Spec scaled = {"expr",
                 {{"body", "x * w"}, {"per_column", "w"}, {"aligned", "true"}}};
  std::string assembly =
      valueOf(emit(valueOf(buildKernel(scaled)), Format::Asm, "gfx942"));
  EXPECT_EQ(llvm::StringRef(assembly).count("\tglobal_"), 3);
  EXPECT_EQ(llvm::StringRef(assembly).count(" nt\n"), 2);
}

TEST(AmdgpuCost, TheFirstLoadWaitsForNoArgument) {
  Kernel kernel = valueOf(buildKernel({"silu_and_mul"}));
  for (const char *chip : {"gfx942", "gfx950"}) {
    std::string assembly = valueOf(emit(kernel, Format::Asm, chip));
    // Firmware that preloads skips the code up to this branch.
    llvm::StringRef code = llvm::StringRef(assembly).split("s_branch").second;
    auto [start, rest] = code.split("global_load");
    EXPECT_FALSE(rest.empty()) << chip;
    EXPECT_FALSE(start.contains("s_waitcnt")) << chip;
  }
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
