#include "verify/check/Measure.h"

#include "verify/check/Elements.h"
#include "verify/check/GuardedRun.h"
#include "verify/check/Judge.h"
#include "verify/check/Samples.h"
#include "verify/check/Total.h"
#include "verify/check/Views.h"
#include "llvm/ADT/STLExtras.h"

#include <bit>
#include <cmath>

using namespace lanewise;
using namespace lanewise::check;

/// The profile has a bin for each value of an f32's highest bits.
static constexpr int binBits = 14;

namespace {
/// How the results of one part of a written view were judged.
struct Evidence {
  /// An output needs a measured result, and one for every hundred that only had
  /// to lie within an interval.
  bool suffices() const { return measured > 0 && measured * 100 >= vague; }

  /// Those for which the contract promises anything.
  uint64_t promised = 0;
  uint64_t measured = 0, vague = 0;
};

/// One part of a written view, as each run of the trial left it.
struct Output {
  Elements elements;
  Judge judge;
  std::vector<Tensor *> runs;
};

/// A tensor of a summed view, which is judged once all its terms are in.
struct SummedOutput {
  Output output;
  std::vector<Total> totals;
};

class Measurement {
public:
  Measurement(const Reference &reference, Runner &runner, NanPolicy nanPolicy,
              bool sharesColumns, const Saved &saved);

  Status runTrial(const Trial &trial, const Settings &settings);
  CheckReport finish(const SamplePlan &plan);

private:
  /// Calls `visit` for each run of columns, with its inputs loaded.
  void forEachRun(size_t group, llvm::function_ref<void(Place)> visit);
  int64_t findElements(size_t group);
  /// For one of the columns in hand: its head, and its place in that.
  std::pair<Place, int64_t> locate(Place place, int64_t column) const;
  void fillSaved(Place place);
  void judgeColumns(Place place);
  void judgeTotals(SummedOutput &summed);
  void loadInputs(Place place, int64_t count);
  int64_t countRows(int64_t batch) const;
  void judgeElement(Output &output, size_t index);
  void record(const Verdict &verdict, const Output &output, double result);
  void weigh(const Verdict &verdict, const Output &output, double result);
  void tally(CheckTally &tally, double error, const Output &output,
             double result);
  CheckSample describe(const Output &output, double result) const;
  uint64_t countChanges(const TensorMap &after) const;

  const Reference &reference;
  Runner &runner;
  const Saved &saved;
  /// With the sources of what is saved.
  Signature signature;
  NanPolicy nanPolicy;
  bool sharesColumns;
  std::vector<DeviceMath> modes = {DeviceMath::Nominal};
  std::optional<size_t> sweptCell;
  CheckReport report;
  std::vector<std::optional<ErrorBin>> bins;
  /// By cell.
  std::vector<Evidence> evidence;

  // The trial in hand.
  TensorMap before;
  ScalarValues scalars;
  Sizes sizes;
  std::vector<TensorMap> runs;
  std::vector<Elements> inputs;

  std::vector<Output> outputs;
  std::map<std::string, SummedOutput> summedOutputs;

  // The columns in hand, and one of them.
  Row row;
  Grid<Expected> allExpected;
  std::span<const double> loaded;
  std::span<const Expected> expected;
  bool inputsAreFinite = true;
};
} // namespace

Measurement::Measurement(const Reference &reference, Runner &runner,
                         NanPolicy nanPolicy, bool sharesColumns,
                         const Saved &saved)
    : reference(reference), runner(runner), saved(saved),
      signature(saved.extend(runner.signature())), nanPolicy(nanPolicy),
      sharesColumns(sharesColumns), bins(1 << binBits),
      evidence(cellOf(signature.views.size(), 0)) {
  using enum DeviceMath;
  TargetFamily family = runner.target().family;
  if (family == TargetFamily::Amdgpu || family == TargetFamily::Nvptx)
    modes = {Nominal, WorstLow, WorstHigh, WorstExpLow, WorstExpHigh};
  if (const View *swept = sweptView(signature))
    sweptCell = cellOf(swept - signature.views.data(), 0);
}

CheckSample Measurement::describe(const Output &output, double result) const {
  CheckSample sample = {.output = output.elements.label(),
                        .result = result,
                        .reference = expected[output.elements.cell].value};
  for (const Elements &input : inputs)
    sample.inputs.emplace_back(input.label(), loaded[input.cell]);
  for (const Scalar &scalar : signature.scalars) {
    if (scalar.type == ElementType::I64)
      continue;
    Tensor value(scalar.type, {});
    value.setBits(0, scalars.at(scalar.name));
    sample.inputs.emplace_back(scalar.name, value.get(0));
  }
  return sample;
}

void Measurement::tally(CheckTally &tally, double error, const Output &output,
                        double result) {
  ++tally.count;
  // Of equal errors, the smallest input says best where a fault begins.
  bool isWorst = !tally.sample || error > tally.worstError ||
                 (error == tally.worstError && !inputs.empty() &&
                  !tally.sample->inputs.empty() &&
                  std::abs(loaded[inputs[0].cell]) <
                      std::abs(tally.sample->inputs[0].second));
  if (!isWorst)
    return;
  tally.worstError = error;
  tally.sample = describe(output, result);
}

void Measurement::weigh(const Verdict &verdict, const Output &output,
                        double result) {
  const Expected &wanted = expected[output.elements.cell];
  if (wanted.kind == Expected::Kind::Unspecified)
    return;
  Evidence &own = evidence[output.elements.cell];
  ++own.promised;
  if (verdict.isExcused || wanted.kind == Expected::Kind::Bounded)
    ++own.vague;
  else if (std::isfinite(wanted.value) &&
           (verdict.fault || !std::isnan(result)))
    ++own.measured;
}

void Measurement::record(const Verdict &verdict, const Output &output,
                         double result) {
  bool isInUlps = verdict.measure == Verdict::Measure::Ulps;
  ++report.results;
  weigh(verdict, output, result);
  report.unspecified +=
      expected[output.elements.cell].kind == Expected::Kind::Unspecified;
  report.excused += verdict.isExcused;
  bool isOutOfRange =
      verdict.isExcused && expected[output.elements.cell].leavesRange;
  if (!isOutOfRange)
    report.scaledError = std::max(report.scaledError, verdict.scaledError);
  if (verdict.isExcused)
    tally(isOutOfRange ? report.overflows : report.cancellations, verdict.error,
          output, result);
  else if (verdict.measure != Verdict::Measure::None)
    tally(isInUlps ? report.ulps : report.allowances, verdict.error, output,
          result);
  if (verdict.fault)
    tally(report.faults[*verdict.fault], verdict.error, output, result);
  if (!sweptCell || inputs.empty() || !std::isfinite(loaded[*sweptCell]) ||
      !(isInUlps || verdict.fault))
    return;
  auto input = static_cast<float>(loaded[*sweptCell]);
  auto &bin = bins[std::bit_cast<uint32_t>(input) >> (32 - binBits)];
  if (!bin)
    bin = ErrorBin{input, 0, false};
  bin->ulps = std::max(bin->ulps, isInUlps ? verdict.error : 0);
  bin->hasFault |= verdict.fault.has_value();
}

/// Keeps the worst of the runs, and undoes the write so that others stand out.
void Measurement::judgeElement(Output &output, size_t index) {
  bool excuseNan = nanPolicy == NanPolicy::Excuse || !inputsAreFinite;
  auto severity = [](const Verdict &verdict) {
    return std::pair(verdict.fault.has_value(), verdict.error);
  };
  const Elements &elements = output.elements;
  uint64_t nominalBits = elements.getBits(*output.runs.front(), index);
  std::optional<Verdict> worst;
  double worstResult = 0;
  for (Tensor *run : output.runs) {
    if (!worst || elements.getBits(*run, index) != nominalBits) {
      double result = elements.get(*run, index);
      Verdict verdict =
          output.judge(result, expected[output.elements.cell], excuseNan);
      if (!worst || severity(verdict) > severity(*worst))
        std::tie(worst, worstResult) = std::pair(verdict, result);
    }
    elements.restore(*run, index);
  }
  record(*worst, output, worstResult);
}

std::pair<Place, int64_t> Measurement::locate(Place place,
                                              int64_t column) const {
  column += row.firstColumn;
  if (!signature.joinsHeads)
    return {place, column};
  place.head = column / row.headColumns;
  return {place, column % row.headColumns};
}

void Measurement::loadInputs(Place place, int64_t count) {
  row.index = place.batch * sizes.rows + place.row;
  row.loaded.reset(count, row.covered.size());
  for (const Elements &input : inputs) {
    for (int64_t column = 0; column < count; ++column) {
      auto [head, own] = locate(place, column);
      std::optional<size_t> index = input.indexOf(head, own);
      double &value = row.loaded[column][input.cell];
      value = index ? input.tensor.get(*index) : input.getMissing(head, own);
      if (input.view.type == ElementType::I64)
        value = std::clamp<double>(value, INT32_MIN, INT32_MAX);
    }
  }
}

void Measurement::fillSaved(Place place) {
  saved.values(row, allExpected);
  for (const Elements &input : inputs) {
    if (!llvm::is_contained(saved.views, input.cell / 2))
      continue;
    Tensor &tensor = before.at(input.name);
    for (int64_t column = 0; column < row.columns(); ++column) {
      auto [head, own] = locate(place, column);
      if (std::optional<size_t> index = input.indexOf(head, own))
        tensor.set(*index, allExpected[column][input.cell].value);
    }
  }
}

void Measurement::judgeColumns(Place place) {
  auto areFinite = [](std::span<const double> values) {
    return std::ranges::all_of(
        values, [](double value) { return std::isfinite(value); });
  };
  reference(row, allExpected);
  bool othersAreFinite = !sharesColumns || areFinite(row.loaded.cells);
  for (int64_t column = 0; column < row.columns(); ++column) {
    loaded = row.loaded[column];
    expected = allExpected[column];
    inputsAreFinite = othersAreFinite && areFinite(loaded);
    auto [head, own] = locate(place, column);
    for (Output &output : outputs) {
      const Elements &elements = output.elements;
      std::optional<size_t> index = elements.indexOf(head, own);
      if (!index || !startsElement(elements.view, own))
        continue;
      if (elements.view.summed)
        summedOutputs.at(elements.name)
            .totals[*index]
            .add(expected[elements.cell], inputsAreFinite);
      else
        judgeElement(output, *index);
    }
  }
}

void Measurement::judgeTotals(SummedOutput &summed) {
  const Elements &elements = summed.output.elements;
  // No one input stands for a sum.
  inputs.clear();
  std::vector<Expected> cells(elements.cell + 1);
  expected = cells;
  for (auto [index, total] : llvm::enumerate(summed.totals)) {
    if (total.countTerms() == 0 && !sumsEveryElement(elements.view))
      continue;
    cells.back() = total.expect(elements.view.type);
    inputsAreFinite = total.hasFiniteInputs();
    judgeElement(summed.output, index);
  }
}

int64_t Measurement::countRows(int64_t batch) const {
  const View *counts = signature.findView(Indexing::Count);
  return counts
             ? std::min(before.at(counts->name).getInteger(batch), sizes.rows)
             : sizes.rows;
}

/// Lists the group's inputs and outputs, and gives its number of columns.
int64_t Measurement::findElements(size_t group) {
  inputs.clear();
  outputs.clear();
  row.covered.assign(cellOf(signature.views.size(), 0), 0);
  int64_t columns = sizes.width;
  for (auto [index, view] : llvm::enumerate(signature.views)) {
    if (view.holdsIndices() || tensorName(view, group).empty())
      continue;
    for (unsigned part = 0; part < view.parts(); ++part) {
      Elements elements(signature, index, part, group, sizes, before);
      row.covered[elements.cell] = elements.columns();
      columns = std::max(columns, hasColumns(view) ? elements.columns() : 0);
      if (view.isRead())
        inputs.push_back(elements);
      if (!view.isWritten() || runs.empty())
        continue;
      outputs.push_back({elements, {view.type, signature.options.accuracy}});
      for (TensorMap &run : runs)
        outputs.back().runs.push_back(&run.at(elements.name));
      if (view.summed)
        summedOutputs.try_emplace(
            elements.name,
            SummedOutput{outputs.back(),
                         std::vector<Total>(elements.tensor.size())});
    }
  }
  return columns;
}

void Measurement::forEachRun(size_t group,
                             llvm::function_ref<void(Place)> visit) {
  int64_t heads = sizes.heads[group], columns = findElements(group);
  if (signature.joinsHeads) {
    row.headColumns = columns;
    columns *= std::exchange(heads, 1);
  }
  auto visitFrom = [&](Place place, int64_t first, int64_t count) {
    row.firstColumn = first;
    loadInputs(place, count);
    allExpected.reset(count, row.covered.size());
    visit(place);
  };
  // A reference holds every step of every column that it is given.
  int64_t step = sharesColumns ? columns : 64;
  for (Place place; place.batch < sizes.batches; ++place.batch)
    for (place.row = 0; place.row < countRows(place.batch); ++place.row)
      if (llvm::none_of(inputs, [&](const Elements &input) {
            return input.skipsRow(place);
          }))
        for (place.head = 0; place.head < heads; ++place.head)
          for (int64_t first = 0; first < columns; first += step)
            visitFrom(place, first, std::min(step, columns - first));
}

uint64_t Measurement::countChanges(const TensorMap &after) const {
  uint64_t changes = 0;
  for (const auto &[name, tensor] : after) {
    const Tensor &original = before.at(name);
    if (tensor != original)
      for (size_t index = 0; index < tensor.size(); ++index)
        changes += tensor.getBits(index) != original.getBits(index);
  }
  return changes;
}

Status Measurement::runTrial(const Trial &trial, const Settings &settings) {
  before = sampleTensors(signature, trial, /*withOutputs=*/true);
  LW_ASSIGN(scalars,
            bindScalars(signature, sampleScalars(signature, trial, settings)));
  sizes = sampleSizes(signature, trial);
  row.scalars = scalars;
  runs.clear();
  summedOutputs.clear();
  for (size_t group = 0; saved.values && group < sizes.heads.size(); ++group)
    forEachRun(group, [&](Place place) { fillSaved(place); });

  runs.assign(modes.size(), before);
  std::vector<uint64_t> strays(modes.size());
  for (auto [mode, run, count] : llvm::zip_equal(modes, runs, strays)) {
    LW_ASSIGN(count,
              runGuarded(*runner.executable(), runner.signature(), sizes,
                         scalars, run, sampleGap(signature, trial), mode));
  }

  for (size_t group = 0; group < sizes.heads.size(); ++group)
    forEachRun(group, [&](Place place) { judgeColumns(place); });
  for (SummedOutput &summed : llvm::make_second_range(summedOutputs))
    judgeTotals(summed);

  for (auto [run, count] : llvm::zip_equal(runs, strays))
    count += countChanges(run);
  if (uint64_t most = *llvm::max_element(strays))
    report.faults[CheckFault::StrayWrite].count += most;
  return {};
}

CheckReport Measurement::finish(const SamplePlan &plan) {
  report.kernel = signature.name;
  report.target = runner.target().name;
  report.method = runner.method();
  report.ranWorstCases = modes.size() > 1;
  if (const View *swept = sweptView(signature); swept && !sharesColumns) {
    report.sweptInput = swept->name;
    report.sweptType = swept->type;
    report.sweptValues = plan.sweptValues;
    report.isExhaustive = plan.isExhaustive;
  }
  for (const View &view : llvm::reverse(signature.views))
    if (view.isWritten() && (isFloat(view.type) || isQuantized(view.type)) &&
        signature.options.accuracy == Accuracy::Accurate)
      report.ulpLimit = Judge(view.type, Accuracy::Accurate).ulpLimit();
  for (const Evidence &output : evidence) {
    report.measured += output.measured;
    if (output.promised > 0 && !output.suffices())
      report.faults[CheckFault::Unmeasured].count += output.promised;
  }
  if (report.measured == 0)
    report.faults[CheckFault::Unmeasured].count = report.results;
  for (const std::optional<ErrorBin> &bin : bins)
    if (bin)
      report.profile.push_back(*bin);
  std::ranges::sort(report.profile, {}, &ErrorBin::input);
  return std::move(report);
}

Result<CheckReport> check::measure(const Reference &reference, Runner &runner,
                                   const CheckOptions &options,
                                   NanPolicy nanPolicy, Grouping grouping,
                                   const Saved &saved) {
  LW_ASSIGN(SamplePlan plan,
            planSamples(saved.extend(runner.signature()), options, grouping));
  Measurement measurement(reference, runner, nanPolicy, grouping.sharesColumns,
                          saved);
  for (auto [index, trial] : llvm::enumerate(plan.trials)) {
    LW_TRY(measurement.runTrial(trial, options.settings));
    if (options.onProgress)
      options.onProgress(index + 1, plan.trials.size());
  }
  return measurement.finish(plan);
}
