// Draws a check's error against its input, as SVG.

#include "lanewise/verify/check/Check.h"
#include "support/Text.h"
#include "llvm/ADT/StringExtras.h"

#include <cmath>

using namespace lanewise;

static constexpr int left = 64, top = 48, plotWidth = 640, plotHeight = 200;
static constexpr int right = left + plotWidth, bottom = top + plotHeight;
static constexpr int barWidth = 2;
static constexpr double largestInput = 128;

/// Linear near zero and logarithmic beyond. Larger inputs share the end bars.
static int xOf(double input) {
  double share = std::asinh(16 * input) / std::asinh(16 * largestInput);
  return left + static_cast<int>((std::clamp(share, -1.0, 1.0) + 1) / 2 *
                                 (plotWidth - barWidth));
}

namespace {
/// Linear, unless the errors are so large that they would hide the limit.
class ErrorAxis {
public:
  explicit ErrorAxis(const CheckReport &report) {
    double worst = std::min(report.ulps.worstError, 0x1p24);
    worst = std::max({worst, report.ulpLimit.value_or(1), 1.0});
    isLinear = worst <= 16;
    double step = isLinear ? 1 : 4;
    highest = std::exp2(step * std::ceil(std::log2(worst) / step));
  }

  int yOf(double ulps) const {
    double share =
        isLinear ? ulps / highest
                 : std::log2(std::max(ulps * 4, 1.0)) / std::log2(highest * 4);
    return bottom - static_cast<int>(std::min(share, 1.0) * plotHeight);
  }

  std::vector<double> ticks() const {
    if (isLinear)
      return {0, highest / 4, highest / 2, highest * 3 / 4, highest};
    std::vector<double> powers;
    for (int64_t tick = 1; tick <= static_cast<int64_t>(highest); tick *= 16)
      powers.push_back(tick);
    return powers;
  }

private:
  bool isLinear;
  double highest;
};
} // namespace

static std::string label(int x, int y, llvm::StringRef anchor,
                         llvm::StringRef text) {
  std::string escaped;
  llvm::raw_string_ostream stream(escaped);
  llvm::printHTMLEscaped(text, stream);
  return formatText("<text x='{0}' y='{1}' text-anchor='{2}'>{3}</text>\n", x,
                    y, anchor, escaped);
}

static std::string rule(int y, llvm::StringRef style) {
  return formatText("<path d='M{0} {1}H{2}' {3}/>\n", left, y, right, style);
}

static std::string drawAxes(const ErrorAxis &axis) {
  std::string svg;
  for (double tick : axis.ticks())
    svg += rule(axis.yOf(tick), "stroke='#ddd'") +
           label(left - 6, axis.yOf(tick) + 4, "end", formatNumber(tick));
  for (double input : {-100., -10., -1., -0.1, 0., 0.1, 1., 10., 100.})
    svg += formatText("<path d='M{0} {1}v5' stroke='#444'/>\n", xOf(input),
                      bottom) +
           label(xOf(input), bottom + 18, "middle", formatNumber(input));
  return svg;
}

static std::string drawBars(const CheckReport &report, const ErrorAxis &axis) {
  std::map<int, ErrorBin> bars;
  for (const ErrorBin &bin : report.profile) {
    ErrorBin &bar = bars[xOf(bin.input) / barWidth * barWidth + barWidth / 2];
    bar.ulps = std::max(bar.ulps, bin.ulps);
    bar.hasFault |= bin.hasFault;
  }
  std::string errors, faults;
  for (const auto &[x, bar] : bars) {
    errors += formatText("M{0} {1}V{2}", x, bottom, axis.yOf(bar.ulps));
    if (bar.hasFault)
      faults += formatText("M{0} {1}V{2}", x, bottom, top);
  }
  return formatText("<g stroke-width='{0}'>\n<path d='{1}' stroke='#f4b6b0'/>\n"
                    "<path d='{2}' stroke='#2f6fb0'/>\n</g>\n",
                    barWidth, faults, errors);
}

Result<std::string> lanewise::printCheckPlot(const CheckReport &report) {
  if (report.sweptInput.empty())
    return invalidArgument(formatText(
        "{0} has no one input to plot its error against", report.kernel));
  ErrorAxis axis(report);
  std::string svg = formatText(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' "
      "viewBox='0 0 {0} {1}' font-family='sans-serif' font-size='12'>\n"
      "<rect width='{0}' height='{1}' fill='white'/>\n",
      right + 24, bottom + 44);
  svg += label(left, 20, "start",
               formatText("{0} ({1}) on {2}: worst error in ULP", report.kernel,
                          nameOf(report.sweptType), report.target));
  svg += label(left, 36, "start",
               report.passed() ? "Dashed: the limit, if there is one."
                               : "Dashed: the limit. Red: inputs that fail.");
  svg += drawAxes(axis) + drawBars(report, axis);
  if (report.ulpLimit)
    svg += rule(axis.yOf(*report.ulpLimit),
                "stroke='#b3261e' stroke-dasharray='6 4'");
  svg += label(left + plotWidth / 2, bottom + 36, "middle",
               report.sweptInput + " (the end bars hold all inputs beyond)");
  return svg + "</svg>\n";
}
