#include "verify/check/Samples.h"

#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <cfloat>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

using namespace lanewise;
using namespace lanewise::check;
using Values = Trial::Values;

static constexpr int64_t trialElements = 1 << 18;
static constexpr int64_t maxFixedElements = 1 << 26;
static constexpr int64_t wideRow = 1024;
static constexpr int64_t tableRows = 61;
/// The heads of q and of k: unequal, and no powers of two.
static constexpr int64_t headCounts[] = {5, 3};

static int64_t choosePageSize(const Signature &signature) {
  int64_t chunk = 0;
  for (const View &view : signature.views)
    chunk = std::max(chunk, view.chunksSlots ? view.chunk : 0);
  return chunk > 0 ? 3 * chunk : 5;
}

static int64_t countBatches(const Signature &signature) {
  return signature.isBatched() ? 3 : 1;
}

Sizes check::sampleSizes(const Signature &signature, const Trial &trial) {
  int64_t batches = countBatches(signature);
  int64_t pageSize = choosePageSize(signature);
  Sizes sizes = {batches,
                 trial.rows,
                 trial.width,
                 {1},
                 {{"table_rows", tableRows},
                  {"axes", positionAxisCount(signature)},
                  {"length", trial.rows - trial.variant % 2},
                  {"page_size", pageSize},
                  {"pages", batches * trial.rows / pageSize + 2}}};
  for (const View &view : signature.views)
    if (!view.heads.empty())
      sizes.heads.assign(headCounts, headCounts + view.heads.size());
  // Sizes that differ show which is which. Later ones are small, since a
  // tensor may have the product of all as its rows.
  constexpr int64_t first[] = {3, 5, 2, 7};
  for (unsigned number = 0; number < 16; ++number)
    sizes.named["n" + std::to_string(number)] =
        number < 4 ? first[(number + trial.variant) % 4]
                   : 1 + ((number + trial.variant) % 3 == 0);
  return sizes;
}

static bool isFullSize(const View &view) {
  return view.indexing == Indexing::Element && view.rowMap.empty();
}

const View *check::sweptView(const Signature &signature) {
  for (const View &view : signature.views)
    if (view.isRead() && isFloat(view.type) && isFullSize(view) &&
        view.heads.empty())
      return &view;
  return nullptr;
}

static bool isUnary(const Signature &signature) {
  unsigned parts = 0;
  for (const View &view : signature.views)
    parts += view.isRead() ? view.parts() : 0;
  return parts == 1 && sweptView(signature);
}

//===----------------------------------------------------------------------===//
// The plan
//===----------------------------------------------------------------------===//

namespace {
class Planner {
public:
  explicit Planner(const Signature &signature);

  Status checkSize() const;
  /// Adds trials of at least `count` samples, `width` wide if that is free.
  void add(Values values, uint64_t count, int64_t width, unsigned variant);

  SamplePlan plan;

private:
  const Signature &signature;
  std::optional<int64_t> fixedRows, fixedWidth;
  int64_t heads = 1;
};
} // namespace

Planner::Planner(const Signature &signature) : signature(signature) {
  if (signature.options.width > 0)
    fixedWidth = signature.options.width;
  for (const View &view : signature.views) {
    if (!view.heads.empty())
      heads = headCounts[0] + (view.heads.size() > 1 ? headCounts[1] : 0);
    if (view.shape.empty() || !isFullSize(view) || !view.heads.empty() ||
        view.batched)
      continue;
    fixedWidth = fixedWidth.value_or(view.shape.back() / view.parts());
    fixedRows = elementCount(view.shape) /
                std::max<int64_t>(view.parts() * *fixedWidth, 1);
  }
}

Status Planner::checkSize() const {
  if (fixedRows == 0)
    return invalidArgument("the kernel's shape has no elements to check");
  for (const View &view : signature.views) {
    int64_t rows = view.indexing == Indexing::Table ? tableRows : 1;
    for (unsigned variant = 0; variant < 4; ++variant)
      rows = std::max(
          rows,
          rowsOfView(view, sampleSizes(signature, {{},
                                                   fixedRows.value_or(1),
                                                   fixedWidth.value_or(wideRow),
                                                   0,
                                                   variant})));
    int64_t columns = hasColumns(view) ? fixedWidth.value_or(wideRow) : 1;
    if (elementCount(view.shape) > maxFixedElements ||
        rows > maxFixedElements / columns)
      return unsupported(
          formatText("tensor '{0}' has a fixed size of more than 2^26 "
                     "elements; check the kernel at a smaller shape",
                     view.name));
  }
  return {};
}

/// How many of the first rows have places of their own in `view`.
static int64_t countDistinctRows(const View &view, Sizes sizes) {
  sizes.rows = int64_t{1} << 60;
  return rowsOfView(view, sizes);
}

void Planner::add(Values values, uint64_t count, int64_t width,
                  unsigned variant) {
  width = fixedWidth.value_or(width);
  int64_t perRow = width * heads * countBatches(signature);
  for (uint64_t end = plan.samples + count; plan.samples < end;) {
    int64_t wanted = std::min<uint64_t>(end - plan.samples, trialElements);
    int64_t rows = fixedRows.value_or(llvm::divideCeilSigned(wanted, perRow));
    Trial trial = {values, rows, width, plan.samples, variant};
    // More rows than a written view's digits can count would overlap.
    for (const View &view : signature.views)
      if (view.isWritten() && !view.summed)
        trial.rows = std::min(
            trial.rows, countDistinctRows(view, sampleSizes(signature, trial)));
    plan.trials.push_back(trial);
    plan.samples += trial.rows * perRow;
  }
}

/// The widths go from one thread's share to more than a block keeps.
static void addRowsToReduce(Planner &planner, uint64_t samples, int64_t step) {
  planner.add(Values::Ordinary, samples / 4, llvm::alignTo(wideRow, step), 0);
  unsigned variant = 0;
  for (int64_t width : {256, 77, 3000, 1, 8200, 131, 20000, 17001})
    planner.add(Values::ScaledRows, samples / (width > 1 ? 12 : 512) + 1,
                llvm::alignTo(width, step), variant++ % 4);
  planner.add(Values::Edges, samples / 64 + 1, llvm::alignTo(3, step), 1);
}

Result<SamplePlan> check::planSamples(const Signature &signature,
                                      const CheckOptions &options,
                                      Grouping grouping) {
  Planner planner(signature);
  LW_TRY(planner.checkSize());
  const View *swept = sweptView(signature);
  if (options.exhaustive && (!swept || grouping.sharesColumns))
    return invalidArgument("this kernel has no one input to take every value");
  // The narrow rows end in a part of a vector, where the kernel allows that.
  // Where a byte holds two columns, 16 bytes take 32.
  bool isPacked = llvm::any_of(signature.views, [](const View &view) {
    return packingOf(view.type) > 1;
  });
  int64_t narrow = !signature.options.aligned ? 77 : isPacked ? 96 : 80;
  uint64_t samples = std::max<uint64_t>(options.samples, 1);

  int64_t step = std::lcm(grouping.widthStep,
                          signature.options.aligned ? 16 << isPacked : 1);
  // Among the other samples, nearly every sum across many rows meets a NaN.
  auto addRowsToSum = [&] {
    if (llvm::any_of(signature.views, std::mem_fn(&View::summed)))
      for (auto [width, variant] : {std::pair(24, 0), {301, 1}, {9000, 0}})
        planner.add(Values::Ordinary, samples / 3 + 1,
                    llvm::alignTo(width, step), variant);
  };

  if (grouping.sharesColumns) {
    addRowsToReduce(planner, samples, step);
    addRowsToSum();
    return planner.plan;
  }
  bool isShort = swept && byteSize(swept->type) == 2;
  bool isExhaustive = options.exhaustive || (isShort && samples >= 1 << 16);
  if (isExhaustive && isShort) {
    int64_t rest = (1 << 16) - 256 * narrow;
    planner.add(Values::Sweep, rest, rest / 32, 0);
    planner.add(Values::Sweep, 256 * narrow, narrow, 1);
  } else if (swept) {
    planner.add(Values::Sweep, isExhaustive ? uint64_t{1} << 32 : samples,
                wideRow, 0);
  }
  planner.plan.isExhaustive = isExhaustive;
  planner.plan.sweptValues =
      std::min(planner.plan.samples, uint64_t{1} << (isShort ? 16 : 32));
  addRowsToSum();
  if (isExhaustive && isUnary(signature) && signature.scalars.empty())
    return planner.plan;

  planner.add(Values::Ordinary, isShort ? samples / 4 : samples, wideRow, 0);
  planner.add(Values::Ordinary, samples / 4, narrow, 1);
  if (!isUnary(signature))
    planner.add(Values::AnyBits, samples / 4, wideRow / 4, 0);
  planner.add(Values::Edges, samples / 8 + 1, narrow, 1);
  if (!signature.scalars.empty())
    for (unsigned variant : {2, 3})
      planner.add(Values::Edges, samples / 16, narrow, variant);
  return planner.plan;
}

//===----------------------------------------------------------------------===//
// The values
//===----------------------------------------------------------------------===//

namespace {
class Sampler {
public:
  Sampler(const Signature &signature, const Trial &trial)
      : signature(signature), trial(trial), random(trial.first) {}

  Tensor sample(const View &view, const Shape &shape);

private:
  /// The standard's distributions differ between libraries; its engines do not.
  double uniform(double low, double high) {
    return low + (high - low) * static_cast<double>(random() >> 11) * 0x1p-53;
  }
  double ordinary();
  void setEdge(Tensor &tensor, size_t index);
  void setFloat(Tensor &tensor, size_t index);
  void sweep(const View &view, Tensor &tensor) const;
  void fillTable(Tensor &table);
  void fillSlots(Tensor &slots);
  int64_t pickColumn();
  void scaleRows(Tensor &tensor);

  const Signature &signature;
  const Trial &trial;
  std::mt19937_64 random;
};
} // namespace

double Sampler::ordinary() {
  constexpr double reaches[] = {1, 2, 4, 4, 8, 16, 110};
  size_t choice = random() % (std::size(reaches) + 1);
  double reach = choice < std::size(reaches)
                     ? reaches[choice]
                     : std::ldexp(1, -static_cast<int>(random() % 16));
  return uniform(-reach, reach);
}

void Sampler::setEdge(Tensor &tensor, size_t index) {
  // clang-format off
  constexpr double edges[] = {
      0, FLT_MIN, 0x1p-116, 0x1p-64, 0x1p-24, 0x1p-14, 0.5, 1, 2, 3, 7, 9, 10,
      20, 44.361419, 87.336548, 88.722839, 103.97208, 128, 448, 65504, 0x1p23,
      0x1p64, 0x1p126, 0x1.fep127, FLT_MAX, HUGE_VAL, NAN};
  // clang-format on
  double edge = edges[random() % std::size(edges)];
  tensor.set(index, random() % 2 == 0 ? edge : -edge);
  // Neighbours too. Those of zero and infinity are the awkward NaNs.
  constexpr int steps[] = {-1, 0, 0, 1};
  tensor.setBits(index, tensor.getBits(index) + steps[random() % 4]);
}

void Sampler::setFloat(Tensor &tensor, size_t index) {
  if (trial.values == Values::Edges)
    setEdge(tensor, index);
  else if (trial.values == Values::AnyBits)
    tensor.setBits(index, random());
  else
    tensor.set(index, ordinary());
}

/// An odd multiplier visits every bit pattern once, and spreads any shorter run
/// evenly over them.
void Sampler::sweep(const View &view, Tensor &tensor) const {
  for (int64_t sample = 0; sample < std::ssize(tensor) / view.parts();
       ++sample) {
    int64_t index = view.access == Access::Halves
                        ? sample + sample / trial.width * trial.width
                        : sample * view.parts();
    tensor.setBits(index, (trial.first + sample) * 0x9E3779B1);
  }
}

/// Cosines, then sines, of angles that include 0 and nearly a right angle.
void Sampler::fillTable(Tensor &table) {
  size_t half = llvm::divideCeil(table.shape()[1], 2);
  double angle = 0;
  for (size_t start = 0; start < table.size(); start += table.shape()[1]) {
    for (size_t at = start; at < start + half; ++at) {
      table.set(at, std::cos(angle));
      if (at + half < start + table.shape()[1])
        table.set(at + half, std::sin(angle));
      angle = random() % 8 == 0 ? random() % 4 * std::numbers::pi / 2
                                : uniform(-4, 4);
    }
  }
}

/// No two are equal, and some are out of range at either end.
void Sampler::fillSlots(Tensor &slots) {
  int64_t count = sampleSizes(signature, trial).named.at("pages") *
                  choosePageSize(signature);
  std::vector<int64_t> unused(count);
  std::iota(unused.begin(), unused.end(), 0);
  int64_t outside[] = {-1, count, -count,
                       slots.type() == ElementType::I64 ? int64_t{1} << 32
                                                        : INT32_MAX};
  for (size_t index = 0; index < slots.size(); ++index) {
    std::swap(unused[index], unused[index + random() % (count - index)]);
    slots.setBits(index,
                  random() % 8 == 0 ? outside[random() % 4] : unused[index]);
  }
}

/// An integer for a row may be a label. Some are ignored, or out of range.
int64_t Sampler::pickColumn() {
  int64_t others[] = {-100, -1, trial.width, int64_t{1} << 32, INT32_MIN};
  return random() % 4 == 0 ? others[random() % std::size(others)]
                           : int64_t(random() % trial.width);
}

void Sampler::scaleRows(Tensor &tensor) {
  constexpr double factors[] = {1,       1,        1, 1,  0x1p-4, 0x1p-9,
                                0x1p-30, 0x1p-120, 0, 32, 0x1p20};
  size_t length = tensor.shape().empty() ? 1 : tensor.shape().back();
  for (size_t start = 0; start < tensor.size(); start += length) {
    double factor = factors[random() % std::size(factors)];
    for (size_t index = start; index < start + length; ++index)
      tensor.set(index, tensor.get(index) * factor);
    if (random() % 8 == 0)
      setEdge(tensor, start + random() % length);
    if (random() % 32 == 0)
      tensor.set(start + random() % length, NAN);
    // A mask for attention makes either end of a row -infinity.
    if (random() % 16 == 0) {
      size_t count = random() % (length + 1);
      size_t first = random() % 2 == 0 ? start : start + length - count;
      for (size_t index = first; index < first + count; ++index)
        tensor.set(index, -HUGE_VAL);
    }
  }
}

Tensor Sampler::sample(const View &view, const Shape &shape) {
  Tensor tensor(storageType(view.type), shape);
  if (view.indexing == Indexing::Table) {
    fillTable(tensor);
    return tensor;
  }
  if (view.indexing == Indexing::Slot) {
    fillSlots(tensor);
    return tensor;
  }
  bool isSwept = trial.values == Values::Sweep && &view == sweptView(signature);
  size_t randomCount = isSwept && view.parts() == 1 ? 0 : tensor.size();
  for (size_t index = 0; index < randomCount; ++index) {
    if (isFloat(view.type))
      setFloat(tensor, index);
    else if (view.indexing == Indexing::Position)
      // From -1 to just past the table: padding, and a row of NaN.
      tensor.setBits(index, random() % (tableRows + 2) - 1);
    else if (view.indexing == Indexing::Count)
      // A sweep must reach every row. Otherwise one count is out of range.
      tensor.set(index, trial.values == Values::Sweep ? trial.rows
                        : index == 1 ? (trial.variant % 2 ? -2 : trial.rows + 2)
                                     : int64_t(random() % (trial.rows + 1)));
    else if (view.type == ElementType::Bool)
      tensor.setBits(index, random() % 2);
    else if (view.indexing == Indexing::Row && byteSize(view.type) >= 4)
      tensor.setBits(index, pickColumn());
    else
      tensor.setBits(index, trial.values == Values::AnyBits
                                ? random()
                                : random() % 33 - 16);
  }
  if (isSwept)
    sweep(view, tensor);
  if (trial.values == Values::ScaledRows && isFloat(view.type) &&
      view.isRead() && isFullSize(view))
    scaleRows(tensor);
  if (signature.options.assumeFinite)
    for (size_t index = 0; index < tensor.size(); ++index)
      if (!std::isfinite(tensor.get(index)))
        tensor.setBits(index, 0);
  return tensor;
}

TensorMap check::sampleTensors(const Signature &signature, const Trial &trial,
                               bool withOutputs) {
  Sampler sampler(signature, trial);
  Sizes sizes = sampleSizes(signature, trial);
  TensorMap tensors;
  for (const auto &[name, view, group] : listTensors(signature)) {
    Shape shape;
    for (const Axis &axis : axesOf(view, group, sizes))
      shape.push_back(axis.size);
    if (view.isRead() || !view.scatter.empty() ||
        (withOutputs && sumsEveryElement(view)))
      tensors[name] = sampler.sample(view, shape);
    else if (withOutputs)
      tensors[name] = Tensor(storageType(view.type), shape);
  }
  return tensors;
}

Settings check::sampleScalars(const Signature &signature, const Trial &trial,
                              Settings given) {
  using Variants = std::array<double, 4>;
  // The second offset carries into the row's high word within a tile.
  static const std::map<std::string_view, Variants> byName = {
      {"p", {0.1, 0.5, 0, 1}},
      {"scale", {1, 0.37, 256, 0x1p-10}},
      {"k_scale", {1, 0.37, 16, 0x1p-6}},
      {"v_scale", {0.5, 3, 1, 0x1p-4}},
      {seedScalar, {0x123456789ABCD, 42, 0, 0x1p63}},
      {offsetScalar, {0, 0x1p32 - 13, 7, 0x1p40}},
      {columnOffsetScalar, {0, 96, 0, 0x1p20}}};
  for (const Scalar &scalar : signature.scalars) {
    auto named = byName.find(scalar.name);
    if (named == byName.end() && scalar.defaultValue)
      continue;
    Variants variants =
        named != byName.end() ? named->second : Variants{1.7, -0.6, 3, 0};
    double value = std::clamp(variants[trial.variant], scalar.min, scalar.max);
    if (!isFloat(scalar.type))
      value =
          std::ceil(value) <= scalar.max ? std::ceil(value) : std::floor(value);
    given.try_emplace(scalar.name, scalar.type == ElementType::I64
                                       ? std::to_string(uint64_t(value))
                                       : formatNumber(value));
  }
  return given;
}

int64_t check::sampleGap(const Signature &signature, const Trial &trial) {
  return trial.variant == 0 || signature.options.aligned ? 16 : 3;
}
