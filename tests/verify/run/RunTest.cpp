#include "lanewise/builders/Builder.h"
#include "tests/TestKernels.h"

#include <cmath>

using namespace lanewise;
using enum ElementType;
using testing::ElementsAre;
using testing::HasSubstr;

static Runner load(const std::string &words) {
  return valueOf(Runner::load(valueOf(kernelFrom(words)), "cpu"));
}

TEST(Run, TakesAnyRank) {
  Runner runner = load("relu");
  for (const Shape &shape :
       std::vector<Shape>{{}, {3}, {2, 1, 3}, {0, 4}, {4, 0}, {1l << 40, 0}})
    EXPECT_TRUE(valueOf(runner.run({{"x", Tensor(BF16, shape, {2, -1})}})) ==
                (TensorMap{{"y", Tensor(BF16, shape, {2, 0})}}))
        << formatShape(shape);
}

TEST(Run, NamesWhatIsWrongWithATensor) {
  Runner runner = load("silu_and_mul bias=true");
  Tensor x(BF16, {3, 8}), bias(BF16, {8});
  EXPECT_THAT(runner.run({}),
              FailsWith("tensor 'x' is missing; the input has no tensors"));
  EXPECT_THAT(runner.run({{"X", x}}), FailsWith("the input has 'X'"));
  EXPECT_THAT(runner.run({{"x", Tensor(F32, {3, 8})}, {"bias", bias}}),
              FailsWith("'x' has type f32, but the kernel takes bf16"));
  EXPECT_THAT(runner.run({{"x", Tensor(BF16, {3, 7})}, {"bias", bias}}),
              FailsWith("must be even"));
  EXPECT_THAT(
      runner.run({{"x", x}, {"bias", Tensor(BF16, {4})}}),
      FailsWith("'bias' has shape [4], but it must be [8] to go with 'x'"));
  EXPECT_THAT(runner.run({{"x", x}, {"bias", bias}}, {{"p", "1"}}),
              FailsWith("unknown run-time value 'p'"));
  EXPECT_THAT(load("relu aligned=true").run({{"x", Tensor(BF16, {2, 12})}}),
              FailsWith("aligned=true"));

  ASSERT_THAT(runner.run({{"x", x}, {"bias", bias}, {"z", x}}), IsOk());
  EXPECT_THAT(runner.warnings(), ElementsAre(HasSubstr("tensor 'z'")));
}

/// A kernel that stores the sum of `inputs`.
static Runner loadSum(const std::vector<View> &inputs, const Shape &shape = {},
                      int64_t width = 0) {
  Builder b("sum", {.width = width});
  Value sum = b.constant(0);
  for (const View &input : inputs) {
    ViewRef view = b.declare(input);
    sum = b.add(sum, b.load(view));
  }
  b.store(b.declare({.name = "y", .role = Role::Output, .shape = shape}), sum);
  return valueOf(Runner::load(valueOf(b.finish()), "cpu"));
}

TEST(Run, BroadcastsRowsAndColumns) {
  Runner runner = loadSum({{.name = "r", .indexing = Indexing::Row},
                           {.name = "c", .indexing = Indexing::Column},
                           {.name = "s", .indexing = Indexing::Single}});
  TensorMap inputs = {{"r", Tensor(BF16, {2, 1}, {10, 20})},
                      {"c", Tensor(BF16, {1, 3}, {1, 2, 3})},
                      {"s", Tensor(BF16, {}, {100})}};
  EXPECT_TRUE(valueOf(runner.run(inputs)).at("y") ==
              Tensor(BF16, {2, 3}, {111, 112, 113, 121, 122, 123}));
  inputs["s"] = Tensor(BF16, {2});
  EXPECT_THAT(runner.run(inputs), FailsWith("'s' has shape [2]"));
}

TEST(Run, KeepsFixedShapes) {
  Runner runner =
      loadSum({{.name = "x", .shape = {2, 2, 2}},
               {.name = "m", .rowMap = {{2, 2}}, .shape = {2, 1, 2}}},
              {8}, 2);
  Tensor m(BF16, {2, 1, 2}, {10, 20, 30, 40});
  EXPECT_TRUE(
      valueOf(runner.run({{"x", filledTensor(BF16, {2, 2, 2}, 1)}, {"m", m}}))
          .at("y") == Tensor(BF16, {8}, {11, 21, 11, 21, 31, 41, 31, 41}));
  EXPECT_THAT(runner.run({{"x", Tensor(BF16, {4, 2})}, {"m", m}}),
              FailsWith("the kernel takes [2, 2, 2]"));
}

TEST(Run, BuildsRopeTablesForAnyPosition) {
  Runner runner = load("rope head_dim=2 dtype=f32");
  Tensor q(F32, {3, 1, 2}, {1, 0, 1, 0, 1, 0});
  for (double far : {2.0, 1e12}) {
    TensorMap y = valueOf(
        runner.run({{"q", q}, {"positions", Tensor(I64, {3}, {far, -1, 1})}}));
    EXPECT_TRUE(y == (TensorMap{{"q", Tensor(F32, {3, 1, 2},
                                             {std::cos(far), std::sin(far), 1,
                                              0, std::cos(1), std::sin(1)})}}));
    EXPECT_THAT(runner.warnings(), ElementsAre(HasSubstr("1 of 3 rows")));
  }
}

TEST(Run, ChecksRopeTensors) {
  Runner runner = load("rope head_dim=8");
  Tensor q = filledTensor(BF16, {2, 3, 4, 8}, 1);
  Tensor positions(I32, {2, 3}, {1, 2, 3, 4, 5, 6});
  auto runWith = [&](const std::string &name, const Tensor &tensor) {
    return runner.run({{name, tensor}, {"q", q}, {"positions", positions}});
  };
  EXPECT_EQ(valueOf(runWith("k", Tensor(BF16, {2, 3, 0, 8}))).size(), 2U);
  EXPECT_THAT(runWith("k", Tensor(BF16, {6, 1, 8})), IsOk());
  EXPECT_THAT(runWith("positions", Tensor(I64, {6})), IsOk());
  EXPECT_THAT(runWith("k", Tensor(BF16, {3, 2, 1, 8})),
              FailsWith("tokens of 'q'"));
  EXPECT_THAT(runWith("positions", Tensor(I64, {3, 2})),
              FailsWith("tokens of 'q'"));
  EXPECT_THAT(runWith("q", Tensor(BF16, {6, 1, 16})),
              FailsWith("takes [tokens, heads, 8]"));
  EXPECT_THAT(runWith("positions", Tensor(I64, {5})), FailsWith("must be [6]"));
  EXPECT_THAT(runWith("positions", Tensor(F32, {6})), FailsWith("takes i64"));
  EXPECT_THAT(runWith("table", Tensor(F32, {9, 4})),
              FailsWith("takes [positions, 8]"));
  EXPECT_THAT(runner.run({{"q", q}}), FailsWith("'positions' is missing"));
  EXPECT_THAT(runner.run({{"q", Tensor(BF16, {0, 4, 8})},
                          {"positions", Tensor(I64, {0})}}),
              IsOk());
}

TEST(Run, GivesEveryAxisATextPosition) {
  TensorMap inputs = {{"q", filledTensor(BF16, {2, 1, 8}, 1)},
                      {"positions", Tensor(I64, {2}, {3, 70})}};
  EXPECT_TRUE(runWords("rope head_dim=8 mrope_section=2,1,1", "cpu", inputs) ==
              runWords("rope head_dim=8", "cpu", inputs));
}

TEST(Run, RefusesRowsInAnotherOrder) {
  Runner runner = load("silu_and_mul gating=tensors");
  auto runWith = [&](const Shape &up) {
    return runner.run(
        {{"gate", Tensor(BF16, {2, 3, 4})}, {"up", Tensor(BF16, up)}});
  };
  EXPECT_THAT(runWith({6, 4}), IsOk());
  EXPECT_THAT(runWith({1, 2, 3, 4}), IsOk());
  EXPECT_THAT(runWith({3, 2, 4}),
              FailsWith("rows of 'gate' have shape [2, 3]"));
}

TEST(Run, TakesPositionsForAxesThatNoPairFollows) {
  for (const char *sections : {"1,1,0", "2,0,0"}) {
    Runner runner = load(
        std::string("rope dtype=f32 head_dim=4 mrope_section=") + sections);
    TensorMap out =
        valueOf(runner.run({{"q", Tensor(F32, {1, 1, 4}, {1, 1, 0, 0})},
                            {"positions", Tensor(I64, {3, 1}, {1, 50, 7})}}));
    EXPECT_NEAR(out.at("q").get(0), std::cos(1), 1e-6);
    EXPECT_NEAR(out.at("q").get(1), std::cos(sections[0] == '1' ? 0.5 : 0.01),
                1e-6);
  }
}
