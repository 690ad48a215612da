// Random kernels on tensors that lie in memory in random ways, against the same
// kernels on dense copies. The test finds each element by its own arithmetic.

#include "emit/Dispatcher.h"
#include "support/Text.h"
#include "tests/TestKernels.h"
#include "tests/differential/RandomKernel.h"

#include <cmath>
#include <numeric>
#include <random>

using namespace lanewise;

namespace {
/// A tensor somewhere in a larger piece of memory.
struct Laid {
  /// The place in `memory` of each element of `shape`, in row-major order.
  std::vector<int64_t> listPlaces() const {
    std::vector<int64_t> places = {start};
    for (size_t dim = 0; dim < shape.size(); ++dim) {
      std::vector<int64_t> outer = std::exchange(places, {});
      for (int64_t place : outer)
        for (int64_t index = 0; index < shape[dim]; ++index)
          places.push_back(place + index * strides[dim]);
    }
    return places;
  }

  Tensor copyDensely() const {
    Tensor dense(memory.type(), shape);
    size_t index = 0;
    for (int64_t place : listPlaces())
      dense.setBits(index++, memory.getBits(place));
    return dense;
  }

  Tensor memory;
  Shape shape, strides;
  int64_t start = 0;
};

class RandomLayouts : public testing::TestWithParam<uint64_t> {
protected:
  void SetUp() override;
  /// `elements` is about how many the launch has.
  void expectDenseBits(const std::string &target, int64_t elements,
                       std::initializer_list<unsigned> threadCounts);

private:
  int64_t below(int64_t limit) { return random() % limit; }
  void chooseSizes(int64_t elements);
  Shape shapeOf(const View &view, size_t group) const;
  Laid layOut(ElementType type, const Shape &shape, bool mayRepeat);
  TensorRef refer(Laid &laid, size_t optionalDims);

  std::mt19937_64 random{GetParam()};
  std::optional<Kernel> kernel;
  Shape rows, heads;
  int64_t batches = 1, width = 1;
  /// Tensors often share an order of dimensions, and then those can merge.
  std::vector<uint64_t> commonOrder;
};
} // namespace

void RandomLayouts::SetUp() {
  RandomKernel made = below(2)
                          ? RandomKernel::generate(GetParam())
                          : RandomKernel::generateShared(GetParam(), false);
  made.options.aligned = false;
  std::erase_if(made.views, std::mem_fn(&View::holdsIndices));
  for (View &view : made.views) {
    view.scatter.clear();
    view.chunk = 0;
    view.batched = made.views.front().batched;
  }
  kernel = valueOf(made.build());
}

void RandomLayouts::chooseSizes(int64_t elements) {
  width = kernel->signature().options.width;
  if (width == 0)
    width = Shape{1, 3, 8, 16, 37, 64, 130, 1100}[below(8)];
  batches = kernel->signature().isBatched() ? 1 + below(3) : 1;
  heads = {1 + below(4), 1 + below(3)};
  rows.resize(1 + below(3));
  for (int64_t &size : rows)
    size = 1 + below(5);
  int64_t columns = width;
  for (const View &view : kernel->signature().views)
    for (const HeadGroup &group : view.heads)
      columns = std::max(columns, group.headDim / 2);
  rows[below(rows.size())] *= 1 + elements / (elementCount(rows) * columns);
  commonOrder.resize(6);
  std::ranges::generate(commonOrder, std::ref(random));
}

Shape RandomLayouts::shapeOf(const View &view, size_t group) const {
  bool hasRows =
      view.indexing == Indexing::Element || view.indexing == Indexing::Row;
  Shape shape = hasRows ? rows : Shape();
  if (!view.heads.empty())
    shape.insert(view.batched ? shape.begin() : shape.end(), heads[group]);
  if (view.batched)
    shape.insert(shape.begin(), batches);
  if (view.indexing == Indexing::Element || view.indexing == Indexing::Column)
    shape.push_back(view.heads.empty() ? view.parts() * width
                                       : view.heads[group].headDim);
  else if (hasRows)
    shape.push_back(1);
  return shape;
}

Laid RandomLayouts::layOut(ElementType type, const Shape &shape,
                           bool mayRepeat) {
  std::vector<size_t> order(shape.size());
  std::iota(order.rbegin(), order.rend(), 0);
  std::vector<uint64_t> keys = commonOrder;
  if (below(3) == 0)
    std::ranges::generate(keys, std::ref(random));
  if (below(3) > 0)
    std::ranges::sort(order, {}, [&](size_t dim) { return keys[dim]; });

  Laid laid = {Tensor(), shape, shape, below(2) * below(9)};
  int64_t length = 1, odds = below(2) ? 4 : 24;
  for (size_t dim : order) {
    int64_t &stride = laid.strides[dim] = 0;
    if (mayRepeat && below(4) == 0)
      continue;
    stride = length * (below(odds) == 0 ? 2 + below(2) : 1);
    length = stride * shape[dim] + (below(odds) == 0 ? 1 + below(8) : 0);
    if (below(odds) == 0) {
      laid.start += stride * (shape[dim] - 1);
      stride = -stride;
    }
  }
  laid.memory = Tensor(type, {length + 16});
  for (size_t index = 0; index < laid.memory.size(); ++index)
    laid.memory.set(index, static_cast<double>(below(8001)) / 1000 - 4);
  return laid;
}

/// Each of the first `optionalDims` may be passed as 1 if it repeats.
TensorRef RandomLayouts::refer(Laid &laid, size_t optionalDims) {
  ElementType type = laid.memory.type();
  TensorRef tensor = {type, laid.shape, laid.strides,
                      &laid.memory.bytes()[laid.start * byteSize(type)]};
  for (size_t dim = 0; dim < optionalDims; ++dim)
    if (laid.strides[dim] == 0 && below(4) > 0)
      tensor.shape[dim] = 1;
  return tensor;
}

/// Counts the elements that differ. No target promises a NaN's bits.
static size_t countDifferences(const Tensor &first, const Tensor &second) {
  size_t count = 0;
  for (size_t index = 0; index < first.size(); ++index)
    count += first.getBits(index) != second.getBits(index) &&
             !(std::isnan(first.get(index)) && std::isnan(second.get(index)));
  return count;
}

void RandomLayouts::expectDenseBits(
    const std::string &target, int64_t elements,
    std::initializer_list<unsigned> threadCounts) {
  const Signature &signature = kernel->signature();
  chooseSizes(elements);
  std::map<std::string, Laid> laid;
  std::vector<std::string> written;
  TensorRefs refs;
  TensorMap dense;
  std::string trace = kernel->ir();
  for (const View &view : signature.views) {
    for (size_t group = 0; group < std::max<size_t>(view.heads.size(), 1);
         ++group) {
      std::string name =
          view.heads.empty() ? view.name : view.heads[group].name;
      Shape shape = shapeOf(view, group);
      Laid &own = laid[name] = layOut(view.type, shape, !view.isWritten());
      // The first view gives the sizes, and heads and parts do not broadcast.
      bool mayShrink = &view != signature.views.data() && view.heads.empty();
      refs[name] =
          refer(own, mayShrink ? shape.size() - (view.parts() - 1) : 0);
      trace += formatText("{0}: shape {1}, strides {2}, from {3}\n", name,
                          formatShape(refs[name].shape),
                          formatShape(own.strides), own.start);
      // A new output is zeros, in the channels that no view covers as well.
      if (view.isRead())
        dense[name] = own.copyDensely();
      else if (!view.heads.empty() && !view.heads[group].whole)
        for (int64_t place : own.listPlaces())
          own.memory.setBits(place, 0);
      if (view.isWritten())
        written.push_back(name);
    }
  }
  SCOPED_TRACE(trace);

  Settings settings;
  for (const Scalar &scalar : signature.scalars)
    settings[scalar.name] = std::to_string(32 * below(3));
  TensorMap results = valueOf(runKernel(*kernel, target, dense, settings));
  std::map<std::string, Laid> before = laid, expected = laid;
  for (const std::string &name : written) {
    size_t index = 0;
    for (int64_t place : laid[name].listPlaces())
      expected[name].memory.setBits(place, results.at(name).getBits(index++));
  }

  Dispatcher dispatcher(*kernel, target, [](const CompiledKernel &compiled) {
    return compiled.load();
  });
  Operands operands = valueOf(findOperands(dispatcher.layout(), refs));
  Binding binding = valueOf(dispatcher.bind(operands));
  Arrangement arrangement = dispatcher.arrange(binding);
  ASSERT_THAT(arrangement.needCopies, testing::IsEmpty());
  ScalarValues values = valueOf(bindScalars(signature, settings));
  std::vector<uint64_t> scalars;
  scalars.reserve(values.size());
  for (const Scalar &scalar : signature.scalars)
    scalars.push_back(values.at(scalar.name));
  for (unsigned threads : threadCounts) {
    for (auto &[name, own] : laid)
      std::ranges::copy(before[name].memory.bytes(),
                        own.memory.bytes().begin());
    ASSERT_THAT(
        valueOf(dispatcher.prepare(binding, arrangement, operands, scalars))
            .run(nullptr, {threads},
                 [](uint64_t) { return Result<void *>(nullptr); }),
        IsOk());
    // The memory between the elements must be as it was, too.
    for (const auto &[name, own] : laid)
      EXPECT_EQ(countDifferences(own.memory, expected[name].memory), 0u)
          << name << ", with " << threads << " threads";
  }
}

INSTANTIATE_TEST_SUITE_P(Seed, RandomLayouts, randomSeeds(),
                         testing::PrintToStringParamName());

// Here an input repeats along its columns, and whole heads have more of them.
INSTANTIATE_TEST_SUITE_P(Rare, RandomLayouts, testing::Values(157),
                         testing::PrintToStringParamName());

// A launch needs 2^15 elements for each thread that it uses.
TEST_P(RandomLayouts, Cpu) {
  expectDenseBits("cpu", GetParam() % 4 == 1 ? 200000 : 0, {1, 3});
}

TEST_P(RandomLayouts, Gpu) {
  const char *chips[] = {"gfx942", "sm_90", "gfx1201", "sm_90"};
  expectDenseBits(chips[GetParam() % std::size(chips)], 3000, {1});
}
