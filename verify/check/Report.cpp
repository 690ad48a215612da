// A check's report, as text and as JSON.

#include "lanewise/support/Json.h"
#include "lanewise/support/Version.h"
#include "lanewise/verify/check/Check.h"
#include "support/Text.h"
#include "llvm/ADT/StringExtras.h"

#include <charconv>
#include <cmath>

using namespace lanewise;

namespace {
struct FaultName {
  const char *key;
  const char *sentence;
};
} // namespace

// In the order of CheckFault.
static constexpr FaultName faultNames[] = {
    {"inaccurate", "results are past their error bound"},
    {"not_exact", "results are not the exact value promised"},
    {"out_of_range", "results leave the function's range"},
    {"unexpected_nan", "results are NaN where the reference is a number"},
    {"lost_nan", "results are numbers where the reference is NaN"},
    {"stray_write", "elements that the kernel must not write were changed"},
    {"unmeasured", "results belong to an output that could hardly be measured: "
                   "its true values are not finite, or f32 cannot decide them"},
};

static const FaultName &wordsFor(CheckFault fault) {
  return faultNames[static_cast<size_t>(fault)];
}

static std::string withDigits(double value, int digits) {
  if (std::isnan(value))
    return "NaN";
  std::array<char, 32> text;
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(),
                                     value, std::chars_format::general, digits)
                           .ptr};
}

/// Never rounds 0.9996 up to a 1 that would look like a failure.
static std::string formatError(double error) {
  return withDigits(error, error < 1 && error > 0.999 ? 9 : 3);
}

static std::string describe(const CheckSample &sample) {
  std::vector<std::string> inputs;
  inputs.reserve(sample.inputs.size());
  for (const auto &[name, value] : sample.inputs)
    inputs.push_back(name + " = " + withDigits(value, 9));
  return formatText("{0}{1}{2} = {3} for {4}", llvm::join(inputs, ", "),
                    inputs.empty() ? "" : ": ", sample.output,
                    withDigits(sample.result, 9),
                    withDigits(sample.reference, 9));
}

static std::string describeInputs(const CheckReport &report) {
  if (report.sweptInput.empty())
    return "dense and edge samples";
  std::string swept = formatText(
      "{0}{1} {2} values of {3}", report.isExhaustive ? "all " : "",
      report.sweptValues, nameOf(report.sweptType), report.sweptInput);
  if (report.isExhaustive && report.results == report.sweptValues)
    return swept;
  return swept + ", with dense and edge samples";
}

static std::string describeLimit(const CheckReport &report) {
  if (!report.ulpLimit)
    return "no limit with accuracy=fast";
  return formatText("limit: {0} {1}",
                    *report.ulpLimit == 1 ? "below" : "at most",
                    formatNumber(*report.ulpLimit));
}

std::string lanewise::printCheckText(const CheckReport &report) {
  std::string text =
      formatText("{0} on {1}: {2}\n", report.kernel, report.target,
                 report.passed() ? "PASS" : "FAIL");
  auto line = [&](llvm::StringRef label, const std::string &value) {
    text += formatText("  {0,-11}{1}\n", label, value);
  };
  auto example = [&](const CheckTally &tally) {
    if (tally.sample)
      line("", "at " + describe(*tally.sample));
  };
  line("method", report.method);
  if (report.ranWorstCases)
    line("", "and again with approximate instructions at their worst");
  line("reference", report.reference);
  line("inputs", describeInputs(report));
  line("results", std::to_string(report.results) +
                      (report.unspecified == 0
                           ? ""
                           : formatText(", of which {0} have no promised value",
                                        report.unspecified)));
  if (report.ulps.count > 0)
    line("worst",
         formatText("{0} ULP ({1})", formatError(report.ulps.worstError),
                    describeLimit(report)));
  example(report.ulps);
  if (report.cancellations.count > 0)
    line("cancelling",
         formatText("{0} results are past the limit, but within the bounds of "
                    "their steps; the worst is {1} ULP off",
                    report.cancellations.count,
                    formatError(report.cancellations.worstError)));
  example(report.cancellations);
  if (report.overflows.count > 0)
    line("overflow",
         formatText("{0} results are lost because a step overflows or "
                    "underflows f32",
                    report.overflows.count));
  example(report.overflows);
  if (!report.ulpLimit && report.ulps.count > 0)
    line("", formatError(report.scaledError) + " of max(|reference|, 1)");
  if (report.ulpLimit && report.allowances.count > 0)
    line("allowance", formatText("{0} results are tiny, cancel, are scales or "
                                 "lie in a GELU's tail; the "
                                 "worst uses {1} of its allowance",
                                 report.allowances.count,
                                 formatError(report.allowances.worstError)));
  for (const auto &[fault, tally] : report.faults) {
    line("FAULT", formatText("{0} {1}", tally.count, wordsFor(fault).sentence));
    example(tally);
  }
  return text;
}

/// JSON has no NaN and no infinity, so those are strings.
static Json toJson(double value) {
  return std::isfinite(value) ? Json(value) : Json(withDigits(value, 1));
}

static Json toJson(const std::optional<CheckSample> &sample) {
  if (!sample)
    return nullptr;
  Json inputs = Json::object();
  for (const auto &[name, value] : sample->inputs)
    inputs[name] = toJson(value);
  return {{"inputs", inputs},
          {"output", sample->output},
          {"result", toJson(sample->result)},
          {"reference", toJson(sample->reference)}};
}

std::string lanewise::printCheckJson(const CheckReport &report) {
  Json faults = Json::array();
  for (const auto &[fault, tally] : report.faults)
    faults.push_back({{"kind", wordsFor(fault).key},
                      {"count", tally.count},
                      {"at", toJson(tally.sample)}});
  return printJson({
      {"version", formatVersion},
      {"kernel", report.kernel},
      {"target", report.target},
      {"passed", report.passed()},
      {"method", report.method},
      {"worst_case_device_math", report.ranWorstCases},
      {"reference", report.reference},
      {"swept_values", report.sweptValues},
      {"exhaustive", report.isExhaustive},
      {"results", report.results},
      {"measured", report.measured},
      {"unspecified", report.unspecified},
      {"ulp_limit", report.ulpLimit ? Json(*report.ulpLimit) : Json()},
      {"max_ulp", toJson(report.ulps.worstError)},
      {"max_ulp_at", toJson(report.ulps.sample)},
      {"within_step_bounds", report.excused},
      {"cancelled_results", report.cancellations.count},
      {"max_cancelled_ulp", toJson(report.cancellations.worstError)},
      {"overflowed_results", report.overflows.count},
      {"allowance_results", report.allowances.count},
      {"max_allowance_share", toJson(report.allowances.worstError)},
      {"max_allowance_at", toJson(report.allowances.sample)},
      {"max_scaled_error", toJson(report.scaledError)},
      {"faults", faults},
  });
}

std::string lanewise::printCheckProgress(uint64_t done, uint64_t total) {
  constexpr uint64_t width = 40;
  uint64_t thousandths = done * 1000 / total, filled = done * width / total;
  if (done > 1 && thousandths == (done - 1) * 1000 / total)
    return "";
  return formatText("\r[{0}{1}] {2,3}%, launch {3} of {4}{5}",
                    std::string(filled, '#'), std::string(width - filled, ' '),
                    thousandths / 10, done, total, done == total ? "\n" : "");
}
