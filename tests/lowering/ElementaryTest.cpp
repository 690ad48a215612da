// Holds the SFPU's expansions of exact ops to the host's results.

#include "TestKernel.h"

using namespace lanewise;
using namespace lanewise::recipes;

namespace {

/// Compares the SFPU's expansion of `body` with `truth` on all pairs of edges.
/// `truth` gives nothing where any result will do.
void expectExactOnSfpu(
    const std::string &body,
    llvm::function_ref<std::optional<float>(float, float)> truth) {
  auto [x, z] = pairsOfEdges();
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

} // namespace
