#include "runtime/Call.h"

#include "tests/NamedLaunch.h"
#include "tests/StatusMatchers.h"

#include <bit>
#include <cmath>

using namespace lanewise;
using namespace lanewise::simt;

namespace {

const Signature dropout = {
    .name = "k",
    .views = {{.name = "x"}, {.name = "y", .role = Role::Output}},
    .scalars = {{.name = "p", .min = 0, .max = 0.1},
                {.name = "column_offset", .type = ElementType::I32}}};
alignas(16) std::array<std::byte, 16> memory;

/// The parameter is the threads of a block: the CPU has no launch rule.
class PlanCall : public testing::TestWithParam<unsigned> {
protected:
  Result<std::optional<Call>> plan() const {
    return planCall(makeAbi(dropout, {.blockThreads = GetParam(),
                                      .vectorColumns = 8,
                                      .hasTail = true}),
                    launch.of(dropout));
  }

  NamedLaunch launch = {
      .rows = 3,
      .width = 7,
      .buffers = {{"x", {memory.data(), 0}}, {"y", {memory.data(), -7}}},
      .scalars = {{"p", std::bit_cast<uint32_t>(0.1F)}, {"column_offset", 64}}};
};
INSTANTIATE_TEST_SUITE_P(, PlanCall, testing::Values(0U, 256U));

TEST_P(PlanCall, GivesTheArgumentsInOrder) {
  std::vector<uint64_t> arguments = valueOf(plan()).value_or(Call()).arguments;
  arguments.resize(8);
  auto address = reinterpret_cast<uintptr_t>(memory.data());
  EXPECT_THAT(arguments, testing::ElementsAre(address, 0, address, -7, 3, 7,
                                              launch.scalars["p"], 64));
}

TEST_P(PlanCall, RefusesResultsThatOverlap) {
  for (int64_t stride : {6, 0, -6}) {
    launch.buffers["y"].rowStride = stride;
    EXPECT_THAT(plan(),
                FailsWith("row_stride_y must not make results overlap"));
  }
  launch.rows = 1;
  EXPECT_THAT(plan(), IsOk());
}

TEST_P(PlanCall, RefusesImpossibleAddresses) {
  launch.buffers["x"].data = nullptr;
  EXPECT_THAT(plan(), FailsWith("data_x must not be null"));
  launch.buffers["x"].data = &memory[1];
  EXPECT_THAT(plan(), FailsWith("data_x must be a multiple of 2"));
}

TEST_P(PlanCall, EmptyWorkNeedsNoAddressesButSoundValues) {
  launch.buffers = {{"x", {}}, {"y", {}}};
  launch.rows = 0;
  EXPECT_FALSE(valueOf(plan()).has_value());
  launch.width = -1;
  EXPECT_THAT(plan(), FailsWith("width is -1"));
}

TEST_P(PlanCall, HoldsScalarsToTheirBounds) {
  launch.scalars["column_offset"] = 48;
  EXPECT_THAT(plan(), FailsWith("must be a multiple of 32"));
  for (float p : {0.11F, -1.0F, NAN}) {
    launch.scalars["p"] = std::bit_cast<uint32_t>(p);
    EXPECT_THAT(plan(), FailsWith("scalar_p must be from 0 to 0.1"));
  }
}

} // namespace
