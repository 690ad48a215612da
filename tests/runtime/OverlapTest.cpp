#include "runtime/Overlap.h"

#include "tests/StatusMatchers.h"

#include <numeric>
#include <random>
#include <set>

using namespace lanewise;

namespace {

std::array<std::byte, 4096> memory;

/// A Footprint that owns its sizes.
struct Placed {
  std::string name;
  int64_t elementBytes;
  Shape shape, strides;
  bool isWritten = false;
};

Status check(const std::vector<Placed> &tensors,
             const std::vector<int64_t> &offsets) {
  std::vector<Footprint> footprints;
  footprints.reserve(tensors.size());
  for (const Placed &tensor : tensors)
    footprints.push_back({tensor.name, &memory.at(offsets[footprints.size()]),
                          tensor.elementBytes, tensor.shape, tensor.strides,
                          tensor.isWritten});
  return checkOverlap(footprints);
}

/// Lists a byte once for each element that holds it.
std::vector<int64_t> listBytes(const Placed &tensor, int64_t offset) {
  std::vector<int64_t> bytes(tensor.elementBytes);
  std::iota(bytes.begin(), bytes.end(), offset);
  for (size_t axis = 0; axis < tensor.shape.size(); ++axis)
    for (int64_t byte : std::exchange(bytes, {}))
      for (int64_t index = 0; index < tensor.shape[axis]; ++index)
        bytes.push_back(byte +
                        index * tensor.strides[axis] * tensor.elementBytes);
  return bytes;
}

TEST(Overlap, AgreesWithAListOfEveryByte) {
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
  auto pick = [&](int64_t least, int64_t most) {
    return std::uniform_int_distribution(least, most)(random);
  };
  std::array<int, 2> outcomes = {};
  for (int trial = 0; trial < 5000; ++trial) {
    std::vector<Placed> tensors;
    std::vector<int64_t> offsets;
    std::multiset<int64_t> all, written;
    for (const char *name : {"a", "b"}) {
      Placed tensor = {name, 1 << pick(0, 2), {}, {}, pick(0, 2) > 0};
      for (int64_t rank = pick(0, 3); rank > 0; --rank) {
        tensor.shape.push_back(pick(0, 4));
        tensor.strides.push_back(pick(-12, 12));
      }
      tensors.push_back(tensor);
      offsets.push_back(pick(2000, 2024));
      std::vector<int64_t> bytes = listBytes(tensor, offsets.back());
      all.insert(bytes.begin(), bytes.end());
      if (tensor.isWritten)
        written.insert(bytes.begin(), bytes.end());
    }
    bool overlaps = std::ranges::any_of(
        written, [&](int64_t byte) { return all.count(byte) > 1; });
    ASSERT_EQ(check(tensors, offsets).ok(), !overlaps) << "trial " << trial;
    ++outcomes[overlaps];
  }
  EXPECT_THAT(outcomes, testing::Each(testing::Gt(500)));
}

TEST(Overlap, TakesSlicesOfAHugePackedTensor) {
  int64_t tokens = int64_t{1} << 32;
  std::vector<Placed> tensors = {{"q", 2, {tokens, 8, 64}, {768, 64, 1}, true},
                                 {"k", 2, {tokens, 2, 64}, {768, 64, 1}, true},
                                 {"v", 2, {tokens, 2, 64}, {768, 64, 1}}};
  EXPECT_THAT(check(tensors, {0, 1024, 1280}), IsOk());
  EXPECT_THAT(check(tensors, {0, 1022, 1280}),
              FailsWith("'q' is written, and overlaps 'k'"));
  EXPECT_THAT(check(tensors, {0, 1024, 1282}),
              FailsWith("'q' is written, and overlaps 'v'"));
}

TEST(Overlap, NoStridesMeanDense) {
  std::vector<Placed> tensors = {{"x", 4, {3, 5}}, {"y", 4, {3, 5}, {}, true}};
  EXPECT_THAT(check(tensors, {0, 60}), IsOk());
  EXPECT_THAT(check(tensors, {0, 59}), FailsWith("overlaps 'x'"));
}

} // namespace
