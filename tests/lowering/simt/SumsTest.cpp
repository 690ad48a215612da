// Sums across rows, of whole numbers, which f32 adds exactly in any order. The
// test finds each sum with its own loops.

#include "emit/Dispatcher.h"
#include "lanewise/builders/Builder.h"
#include "support/Text.h"
#include "tests/TestKernels.h"

#include <random>

using namespace lanewise;

namespace {
enum class Teams { None, Rows, Groups };

/// x of `shape`, and two summed outputs whose shapes broadcast to it.
struct Case {
  Shape shape, first, second;
  Teams teams = Teams::None;
  bool isBatched = false;
};

class Sums : public testing::TestWithParam<const char *> {
protected:
  void expectSums(const Case &given);
  TensorMap launch(const Kernel &kernel, TensorMap tensors, unsigned threads);

  // NOLINTNEXTLINE(bugprone-random-generator-seed): tests must repeat.
  std::mt19937_64 random{7};
  std::map<std::string, std::unique_ptr<Dispatcher>> dispatchers;
};
} // namespace

/// y is x, but passes through a reduction if the kernel has teams.
static Kernel buildKernel(Teams teams, bool isBatched) {
  Builder b("sums");
  auto declare = [&](const char *name, Role role, bool isSummed) {
    return b.declare({.name = name,
                      .type = isSummed ? ElementType::F32 : ElementType::BF16,
                      .role = role,
                      .batched = isBatched,
                      .summed = isSummed});
  };
  ViewRef input = declare("x", Role::Input, false);
  Value x = b.load(input), y = x;
  if (teams != Teams::None)
    y = b.min(x,
              b.reduce(Combiner::Max, x,
                       teams == Teams::Rows ? Scope::row() : Scope::group(32)));
  b.store(declare("y", Role::Output, false), y);
  b.store(declare("first", Role::Output, true), y);
  b.store(declare("second", Role::Output, true), b.mul(x, y));
  return valueOf(b.finish());
}

TensorMap Sums::launch(const Kernel &kernel, TensorMap tensors,
                       unsigned threads) {
  std::unique_ptr<Dispatcher> &dispatcher = dispatchers[kernel.ir()];
  if (!dispatcher)
    dispatcher = std::make_unique<Dispatcher>(
        kernel, GetParam(),
        [](const CompiledKernel &compiled) { return compiled.load(); });
  TensorRefs refs;
  for (auto &[name, tensor] : tensors)
    refs[name] = {tensor.type(), tensor.shape(), {}, tensor.bytes().data()};
  Operands operands = valueOf(findOperands(dispatcher->layout(), refs));
  Binding binding = valueOf(dispatcher->bind(operands));
  EXPECT_THAT(valueOf(dispatcher->prepare(binding, dispatcher->arrange(binding),
                                          operands, {}))
                  .run(nullptr, {threads},
                       [](uint64_t) { return Result<void *>(nullptr); }),
              IsOk());
  return tensors;
}

static Tensor sumTo(const Tensor &terms, const Shape &shape, int power) {
  Tensor sums(ElementType::F32, shape);
  for (size_t index = 0; index < terms.size(); ++index) {
    size_t rest = index, place = 0, step = 1;
    for (size_t back = 1; back <= shape.size(); ++back) {
      size_t size = terms.shape()[terms.shape().size() - back];
      size_t kept = shape[shape.size() - back];
      place += rest % size % kept * step;
      rest /= size;
      step *= kept;
    }
    double term = terms.get(index);
    sums.set(place, sums.get(place) + (power == 2 ? term * term : term));
  }
  return sums;
}

static std::vector<double> listValues(const Tensor &tensor) {
  std::vector<double> values(tensor.size());
  for (size_t index = 0; index < values.size(); ++index)
    values[index] = tensor.get(index);
  return values;
}

void Sums::expectSums(const Case &given) {
  SCOPED_TRACE(formatText("{0} to {1} and {2}, teams {3}, batched {4}",
                          formatShape(given.shape), formatShape(given.first),
                          formatShape(given.second), int(given.teams),
                          given.isBatched));
  Tensor x(ElementType::BF16, given.shape);
  for (size_t index = 0; index < x.size(); ++index)
    x.set(index, static_cast<double>(random() % 7) - 3);
  TensorMap tensors = {{"x", x},
                       {"y", Tensor(x.type(), x.shape())},
                       {"first", Tensor(ElementType::F32, given.first)},
                       {"second", Tensor(ElementType::F32, given.second)}};
  for (const char *name : {"first", "second"})
    std::ranges::fill(tensors[name].bytes(), std::byte{0x7f});
  tensors = launch(buildKernel(given.teams, given.isBatched), tensors,
                   GetParam() == std::string("cpu") ? 3 : 1);
  EXPECT_EQ(listValues(tensors["y"]), listValues(x));
  EXPECT_EQ(listValues(tensors["first"]), listValues(sumTo(x, given.first, 1)));
  EXPECT_EQ(listValues(tensors["second"]),
            listValues(sumTo(x, given.second, 2)));
}

INSTANTIATE_TEST_SUITE_P(Target, Sums,
                         testing::Values("cpu", "sm_90", "gfx942"),
                         [](auto &info) { return std::string(info.param); });

TEST_P(Sums, OfColumnsAtEveryWidth) {
  for (Teams teams : {Teams::None, Teams::Rows})
    for (auto [rows, width] : {std::pair<int64_t, int64_t>{1, 8},
                               {37, 3},
                               {700, 64},
                               {41, 768},
                               {19, 1101},
                               {9, 40000}})
      expectSums({{rows, width}, {width}, {1, width}, teams});
}

TEST_P(Sums, OfVeryManyTermsGoInBunches) {
  expectSums({{30000, 8}, {8}, {1, 8}});
  expectSums({{5, 30001}, {1}, {1, 1}});
}

TEST_P(Sums, KeepAnyDigitsOfTheRow) {
  expectSums({{3, 50, 72}, {3, 1, 72}, {72}, Teams::Rows});
  expectSums({{9, 5, 40}, {1, 5, 40}, {5, 1}});
  expectSums({{3, 4, 70}, {3, 1, 70}, {4, 70}, Teams::Groups});
  expectSums({{2, 3, 7, 2, 9}, {2, 1, 7, 1, 9}, {3, 1, 1, 1}});
}

TEST_P(Sums, KeepOrLoseTheBatch) {
  expectSums({{3, 21, 40}, {3, 1, 40}, {1, 21, 40}, Teams::None, true});
}

TEST_P(Sums, ThatLackNoAxisAreStores) {
  expectSums({{6, 24}, {6, 24}, {6, 1}});
}

TEST_P(Sums, OfRandomShapes) {
  for (int trial = 0; trial < (std::getenv("LANEWISE_LARGE_TESTS") ? 12 : 3);
       ++trial) {
    Case made = {.teams = Teams(random() % 3), .isBatched = random() % 4 == 0};
    for (size_t rank = 3 + random() % 2; rank > 0; --rank) {
      made.shape.push_back(1 + random() % (rank == 1 ? 90 : 9));
      for (Shape *sum : {&made.first, &made.second})
        sum->push_back(random() % 2 ? made.shape.back() : 1);
    }
    expectSums(made);
  }
}

TEST_P(Sums, OfHeadsCountEachOnce) {
  Builder b("heads", {.width = 16});
  auto withHeads = [](const char *q, const char *k, Role role,
                      Indexing indexing = Indexing::Element) {
    return View{.name = q,
                .type = ElementType::F32,
                .role = role,
                .access = Access::Halves,
                .indexing = indexing,
                .heads = {{q, 32}, {k, 32}},
                .summed = role == Role::Output};
  };
  ViewRef input = b.declare(withHeads("q", "k", Role::Input));
  ViewRef weights =
      b.declare(withHeads("dq", "dk", Role::Output, Indexing::Column));
  ViewRef table = b.declare({.name = "dcos",
                             .type = ElementType::F32,
                             .role = Role::Output,
                             .summed = true});
  for (unsigned part : {0, 1})
    b.store(weights, b.load(input, part), part);
  b.store(table, b.load(input, 1));

  TensorMap tensors = {{"q", Tensor(ElementType::F32, {23, 5, 32})},
                       {"k", Tensor(ElementType::F32, {23, 3, 32})}};
  Tensor expected(ElementType::F32, {23, 16});
  for (auto &[name, tensor] : tensors) {
    for (size_t index = 0; index < tensor.size(); ++index) {
      tensor.set(index, static_cast<double>(random() % 7));
      size_t place = index / (tensor.size() / 23) * 16 + index % 16;
      if (index % 32 >= 16)
        expected.set(place, expected.get(place) + tensor.get(index));
    }
  }
  TensorMap results =
      valueOf(runKernel(valueOf(b.finish()), GetParam(), tensors));
  EXPECT_EQ(listValues(results["dq"]),
            listValues(sumTo(tensors["q"], {32}, 1)));
  EXPECT_EQ(listValues(results["dk"]),
            listValues(sumTo(tensors["k"], {32}, 1)));
  EXPECT_EQ(listValues(results["dcos"]), listValues(expected));
}

TEST_P(Sums, HaveTheSameBitsOnAnyNumberOfThreads) {
  Tensor x(ElementType::BF16, {2500, 96});
  for (size_t index = 0; index < x.size(); ++index)
    x.set(index, std::ldexp(static_cast<double>(random() % 255) - 127,
                            static_cast<int>(random() % 20)));
  TensorMap tensors = {{"x", x},
                       {"y", x},
                       {"first", Tensor(ElementType::F32, {96})},
                       {"second", Tensor(ElementType::F32, {96})}};
  Kernel kernel = buildKernel(Teams::None, false);
  EXPECT_EQ(
      listValues(launch(kernel, tensors, 1)["second"]),
      listValues(launch(kernel, tensors,
                        GetParam() == std::string("cpu") ? 3 : 1)["second"]));
}
