#include "lanewise/support/Tensor.h"

#include "tests/StatusMatchers.h"

#include <cmath>

using namespace lanewise;
using enum ElementType;

TEST(Tensor, RoundsOnceToNearestEven) {
  EXPECT_EQ(roundTo(BF16, 1 + 0x1p-8), 1);
  EXPECT_EQ(roundTo(BF16, 1 + 0x3p-8), 1 + 0x1p-6);
  // Going through f32 would land on the tie, and then round down.
  EXPECT_EQ(roundTo(BF16, 1 + 0x1p-8 + 0x1p-40), 1 + 0x1p-7);
  EXPECT_EQ(roundTo(F16, 0x1p-24), 0x1p-24);
  EXPECT_EQ(roundTo(F16, 65520), INFINITY);
  EXPECT_EQ(roundTo(F8E4M3FN, 450), 448);
  EXPECT_TRUE(std::isnan(roundTo(F8E4M3FNUZ, 300)));
}

TEST(Tensor, HoldsIntegers) {
  Tensor bytes(I8, {3}, {-2.5, 1000, -1000});
  EXPECT_EQ(bytes.get(0), -2);
  EXPECT_EQ(bytes.getBits(0), 0xfeU);
  EXPECT_EQ(bytes.getInteger(1), 127);
  EXPECT_EQ(bytes.getInteger(2), -128);

  Tensor wide(U64, {});
  wide.setBits(0, uint64_t{1} << 63);
  EXPECT_EQ(wide.get(0), 0x1p63);
}

TEST(Tensor, HoldsComplexNumbersByParts) {
  for (ElementType type : {Complex64, Complex128}) {
    Tensor tensor(type, {2});
    tensor.set(1, 3, -4);
    EXPECT_EQ(tensor.get(0), 0);
    EXPECT_EQ(tensor.get(1), 3);
    EXPECT_EQ(tensor.getImaginary(1), -4);
  }
}

TEST(Tensor, ChecksSizes) {
  EXPECT_EQ(valueOf(tensorByteSize(BF16, {})), 2U);
  EXPECT_EQ(valueOf(tensorByteSize(F32, {5, 0})), 0U);
  EXPECT_THAT(tensorByteSize(F32, {2, -1}), FailsWith("negative"));
  EXPECT_THAT(tensorByteSize(F32, {0, 1LL << 31, 1LL << 31}),
              FailsWith("overflows"));
}
