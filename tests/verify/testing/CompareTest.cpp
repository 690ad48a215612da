// Tensor comparisons, layouts and fills, and the matchers built on them.

#include "lanewise/verify/testing/Matchers.h"
#include "tests/StatusMatchers.h"

#include <cmath>

using namespace lanewise;
using enum ElementType;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

static constexpr double inf = std::numeric_limits<double>::infinity();
static constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();

static Tensor vectorOf(ElementType type, const std::vector<double> &values) {
  return {type, {std::ssize(values)}, values};
}

static TensorComparison compare(ElementType type, const std::vector<double> &a,
                                const std::vector<double> &b,
                                TensorTolerance tolerance = {}) {
  return valueOf(
      compareTensors(vectorOf(type, a), vectorOf(type, b), tolerance));
}

static bool passesTensile(ElementType type, double a, double b) {
  return compare(type, {a}, {b}, TensorTolerance::tensile()).passed();
}

TEST(CompareTensors, NeighboursAreOneUlpApart) {
  for (ElementType type : {BF16, F16, F8E4M3FN, F8E4M3FNUZ, F8E5M2}) {
    Tensor a(type, {1}), b(type, {1});
    uint64_t positives = uint64_t{1} << (8 * byteSize(type) - 1);
    for (uint64_t bits = 1; bits < positives; ++bits) {
      a.setBits(0, bits - 1);
      b.setBits(0, bits);
      if (!std::isfinite(b.get(0)))
        break;
      ASSERT_EQ(valueOf(compareTensors(a, b)).worstUlps, 1) << bits;
    }
  }
  EXPECT_EQ(compare(F64, {0x1p900}, {std::nextafter(0x1p900, 0)}).worstUlps, 1);
  EXPECT_EQ(compare(F32, {-0x1p-149}, {0x1p-148}).worstUlps, 3);
}

TEST(CompareTensors, ReportsTheWorstPlace) {
  Tensor a(BF16, {2, 3}, {1, 1, 1, 1, 1, 1});
  Tensor b(F32, {2, 3}, {1, 1 + 0x1p-8, 1, 1, 1, 1 + 0x3p-7});
  TensorComparison result =
      valueOf(compareTensors(a, b, TensorTolerance::ulps(0.5)));
  EXPECT_EQ(result.judgedAs, BF16);
  EXPECT_EQ(result.mismatches, 1);
  EXPECT_EQ(result.worstUlps, 3);
  EXPECT_THAT(result.worstAt, ElementsAre(1, 2));
  EXPECT_DOUBLE_EQ(result.maxRelativeError, 3.0 / 387);
  EXPECT_THAT(compareTensors(a, Tensor(BF16, {3, 2})), FailsWith("[3, 2]"));
}

TEST(CompareTensors, InfinityAndNaNCarryToTheMaximum) {
  EXPECT_TRUE(std::isnan(
      compare(F32, {notANumber, 0}, {notANumber, 9}).maxRelativeError));
  EXPECT_EQ(compare(F32, {0, inf}, {9, inf}).maxRelativeError, inf);
  EXPECT_EQ(compare(F32, {notANumber, 1, 0}, {0, inf, 0}).maxRelativeError,
            inf);
  EXPECT_EQ(compare(F32, {inf, notANumber}, {1, 0}).maxRelativeError, inf);

  EXPECT_TRUE(
      compare(F32, {notANumber, inf, 0}, {notANumber, inf, -0.0}).passed());
  EXPECT_EQ(compare(F32, {notANumber, inf, inf}, {1, -inf, 3e38},
                    TensorTolerance::ulps(1e30))
                .mismatches,
            3);
}

TEST(CompareTensors, AppliesTensilesLimits) {
  // Against 0, the ratio is b / (b + 1).
  std::tuple<ElementType, double, double> cases[] = {
      {F16, 0.01, 0.0102},
      {BF16, 0.11, 0.112},
      {F8E4M3FN, 0.140625, 0.15625},
      {F8E5M2, 0.3125, 0.375},
      {F32, 1e-4, 1.001e-4},
      {F64, 0.99e-12, 1.01e-12},
      {I32, 0, 1}};
  for (auto [type, inside, outside] : cases) {
    EXPECT_TRUE(passesTensile(type, 0, inside)) << nameOf(type);
    EXPECT_FALSE(passesTensile(type, 0, outside)) << nameOf(type);
  }
  EXPECT_TRUE(passesTensile(F16, inf, inf));
  EXPECT_FALSE(passesTensile(F16, inf, -inf));
  EXPECT_FALSE(passesTensile(F16, 65504, inf));
  EXPECT_FALSE(passesTensile(F32, inf, inf));
  EXPECT_FALSE(passesTensile(F32, notANumber, notANumber));
}

TEST(CompareTensors, IntegersAreExact) {
  Tensor a(I64, {2}), b(U64, {2});
  a.setBits(0, (uint64_t{1} << 60) + 1);
  b.setBits(0, uint64_t{1} << 60);
  a.setBits(1, UINT64_MAX);
  b.setBits(1, UINT64_MAX);
  EXPECT_EQ(
      valueOf(compareTensors(a, b, TensorTolerance::tensile())).mismatches, 2);
}

TEST(CompareTensors, ComplexNumbersAreJudgedByParts) {
  Tensor a(Complex64, {1}), b(Complex128, {1});
  a.set(0, 1e6, 1);
  b.set(0, 1e6 + 1, 1);
  EXPECT_THAT(a, TensorNear(b, TensorTolerance::tensile()));
  b.set(0, 1e6, 2);
  EXPECT_THAT(a, Not(TensorNear(b, TensorTolerance::tensile())));
}

TEST(MatrixLayout, FillsAgreeAcrossLayouts) {
  MatrixLayout strided = {.rows = 2,
                          .columns = 3,
                          .order = MatrixOrder::ColumnMajor,
                          .leadingDimension = 4,
                          .batches = 2,
                          .batchStride = 16};
  Tensor a = filledTensor(F16, {32}, constantFill(-7));
  ASSERT_THAT(fillMatrix(a, strided, indexFill()), IsOk());
  EXPECT_THAT((std::vector{a.get(1), a.get(2), a.get(4), a.get(25)}),
              ElementsAre(3, -7, 1, 11));

  Tensor b = filledTensor(I8, {2, 2, 3}, indexFill());
  MatrixLayout dense = MatrixLayout::of(b.shape());
  EXPECT_THAT(a, MatrixNear(strided, b, dense));
  a.set(24, 0);
  testing::StringMatchResultListener why;
  EXPECT_FALSE(ExplainMatchResult(MatrixNear(strided, b, dense), a, &why));
  EXPECT_THAT(why.str(), HasSubstr("at [1, 0, 2]: 0 vs 8"));
}

TEST(MatrixLayout, RefusesWhatDoesNotFit) {
  Tensor tensor(F32, {12});
  auto check = [&](MatrixLayout layout) { return layout.checkFits(tensor); };
  EXPECT_THAT(check({.rows = 3, .columns = 2, .leadingDimension = 5}), IsOk());
  EXPECT_THAT(check({.rows = 3, .columns = 3, .leadingDimension = 5}),
              FailsWith("needs 13 elements"));
  EXPECT_THAT(check({.rows = 2, .columns = 3, .leadingDimension = 2}),
              FailsWith("leading dimension 2"));
  EXPECT_THAT(check({.rows = 2, .columns = 2, .batches = 2, .batchStride = 3}),
              FailsWith("batch stride 3"));
  EXPECT_THAT(check({.rows = 5, .columns = 1, .leadingDimension = INT64_MAX}),
              FailsWith("but the tensor has 12"));
  EXPECT_THAT(check({.rows = -1}), FailsWith("negative"));
}

TEST(Fill, SmallIntegersAreSignedWhereTheTypeIs) {
  EXPECT_EQ(filledTensor(F8E5M2, {7}, smallIntegerFill()),
            vectorOf(F8E5M2, {0, -1, -2, 3, -4, 0, -1}));
  EXPECT_EQ(filledTensor(U8, {6}, smallIntegerFill()),
            vectorOf(U8, {0, 1, 2, 3, 4, 0}));
}

TEST(Fill, ABorderShowsEveryWriteOutOfBounds) {
  for (MatrixOrder order : {MatrixOrder::RowMajor, MatrixOrder::ColumnMajor}) {
    PaddedMatrix clean = valueOf(PaddedMatrix::create(
        F32, {.rows = 2, .columns = 3, .order = order, .batches = 2}, 1,
        notANumber, indexFill()));
    EXPECT_THAT(clean, HasIntactBorder());
    for (size_t index = 0; index < clean.storage.size(); ++index) {
      PaddedMatrix written = clean;
      written.storage.set(index, 99);
      EXPECT_EQ(written.checkBorder().ok(),
                !std::isnan(clean.storage.get(index)));
    }
  }
  PaddedMatrix matrix = valueOf(
      PaddedMatrix::create(F32, {.rows = 2, .columns = 3}, 2, -1, indexFill()));
  static_cast<float *>(matrix.data())[3] = 5;
  EXPECT_THAT(matrix.checkBorder(),
              FailsWith("5 was written out of bounds, at row 0, column 3"));
}
