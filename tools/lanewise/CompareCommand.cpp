// `lanewise compare`: two safetensors files, tensor by tensor.

#include "lanewise/support/Json.h"
#include "lanewise/support/Safetensors.h"
#include "lanewise/verify/testing/Compare.h"
#include "support/Text.h"
#include "tools/lanewise/Commands.h"
#include "llvm/Support/raw_ostream.h"

#include <cmath>
#include <set>

using namespace lanewise;
using namespace lanewise::tool;

namespace {
struct Side {
  std::string path;
  bool columnMajor = false;
  TensorMap tensors;
};

class CompareCommand : public Command {
public:
  CLI::App *declare(CLI::App &app) override;
  Result<Outcome> run() override;

private:
  Result<TensorTolerance> tolerance() const;
  Result<std::set<std::string>> namesToCompare() const;
  Result<MatrixLayout> layoutOf(const Side &side, const Tensor &tensor) const;
  /// An error here is a difference between the files, not bad input.
  Result<TensorComparison> compare(const std::string &name,
                                   TensorTolerance tolerance) const;

  Side a, b;
  std::string ulps = "0";
  bool tensile = false;
  std::vector<std::string> chosen;
  std::optional<int64_t> rows, columns;
  bool json = false;
};
} // namespace

CLI::App *CompareCommand::declare(CLI::App &app) {
  CLI::App *command = app.add_subcommand(
      "compare", "Compare the tensors of two safetensors files");
  command->add_option("A", a.path, "A safetensors file")->required();
  command->add_option("B", b.path, "The file to compare it with")->required();
  CLI::Option *byUlps = command->add_option(
      "--ulp", ulps,
      "Allow this many steps of the less precise type (default 0)");
  byUlps->type_name("N");
  command
      ->add_flag("--tensile", tensile,
                 "Judge by Tensile's limits on |a-b| / (|a| + |b| + 1)")
      ->excludes(byUlps);
  command
      ->add_option("--tensor", chosen, "Compare only this tensor; repeatable")
      ->allow_extra_args(false);
  command->add_flag("--a-column-major", a.columnMajor,
                    "A's last two dimensions are [columns, rows]");
  command->add_flag("--b-column-major", b.columnMajor, "The same for B");
  command->add_option("--rows", rows, "Compare only each matrix's first rows")
      ->check(CLI::NonNegativeNumber);
  command
      ->add_option("--columns", columns,
                   "Compare only each matrix's first columns")
      ->check(CLI::NonNegativeNumber);
  command->add_flag("--json", json, "Print JSON");
  return command;
}

Result<TensorTolerance> CompareCommand::tolerance() const {
  if (tensile)
    return TensorTolerance::tensile();
  std::optional<double> limit = parseNumber(ulps);
  if (!limit || !std::isfinite(*limit) || *limit < 0)
    return invalidArgument(formatText(
        "invalid value {0} for --ulp; valid choices: a number from 0 up",
        quote(ulps)));
  return TensorTolerance::ulps(*limit);
}

Result<std::set<std::string>> CompareCommand::namesToCompare() const {
  std::set<std::string> names;
  for (const Side *side : {&a, &b})
    for (const auto &[name, tensor] : side->tensors)
      names.insert(name);
  if (names.empty())
    return invalidArgument("neither file holds a tensor");
  for (const std::string &name : chosen)
    if (!names.contains(name))
      return unknownChoice("tensor", name,
                           std::vector(names.begin(), names.end()));
  return chosen.empty() ? names : std::set(chosen.begin(), chosen.end());
}

Result<MatrixLayout> CompareCommand::layoutOf(const Side &side,
                                              const Tensor &tensor) const {
  MatrixLayout layout = MatrixLayout::of(
      tensor.shape(),
      side.columnMajor ? MatrixOrder::ColumnMajor : MatrixOrder::RowMajor);
  if (rows > layout.rows || columns > layout.columns)
    return invalidArgument(formatText("{0} holds only {1} rows of {2} columns",
                                      side.path, layout.rows, layout.columns));
  layout.rows = rows.value_or(layout.rows);
  layout.columns = columns.value_or(layout.columns);
  return layout;
}

Result<TensorComparison>
CompareCommand::compare(const std::string &name,
                        TensorTolerance tolerance) const {
  for (const Side *side : {&a, &b})
    if (!side->tensors.contains(name))
      return invalidArgument("missing from " + side->path);
  const Tensor &tensorA = a.tensors.at(name), &tensorB = b.tensors.at(name);
  if (!a.columnMajor && !b.columnMajor && !rows && !columns)
    return compareTensors(tensorA, tensorB, tolerance);
  LW_ASSIGN(MatrixLayout layoutA, layoutOf(a, tensorA));
  LW_ASSIGN(MatrixLayout layoutB, layoutOf(b, tensorB));
  return compareMatrices(tensorA, layoutA, tensorB, layoutB, tolerance);
}

/// JSON has no infinity or NaN, so those become "inf" and "nan".
static Json numberToJson(double value) {
  return std::isfinite(value) ? Json(value) : Json(formatNumber(value));
}

static Json toJson(const std::string &name,
                   const Result<TensorComparison> &result) {
  if (!result.ok())
    return {{"name", name},
            {"passed", false},
            {"reason", result.status().message()}};
  return {{"name", name},
          {"passed", result->passed()},
          {"judged_as", nameOf(result->judgedAs)},
          {"elements", result->elements},
          {"mismatches", result->mismatches},
          {"worst_ulp", numberToJson(result->worstUlps)},
          {"worst_at", result->worstAt},
          {"worst_a", numberToJson(result->worstA)},
          {"worst_b", numberToJson(result->worstB)},
          {"max_relative_error", numberToJson(result->maxRelativeError)}};
}

Result<Outcome> CompareCommand::run() {
  LW_ASSIGN(TensorTolerance limit, tolerance());
  auto isCompared = [&](std::string_view name) {
    return chosen.empty() || llvm::is_contained(chosen, name);
  };
  LW_ASSIGN(a.tensors, readSafetensors(a.path, isCompared));
  LW_ASSIGN(b.tensors, readSafetensors(b.path, isCompared));
  LW_ASSIGN(std::set<std::string> names, namesToCompare());

  bool passed = true;
  Json results = Json::array();
  for (const std::string &name : names) {
    Result<TensorComparison> result = compare(name, limit);
    passed &= result.ok() && result->passed();
    if (json)
      results.push_back(toJson(name, result));
    else
      llvm::outs() << quote(name) << ": "
                   << (result.ok() ? result->describe()
                                   : result.status().message())
                   << "\n";
  }
  if (json)
    llvm::outs() << printJson({{"passed", passed}, {"tensors", results}});
  return passed ? Outcome::Done : Outcome::Differs;
}

std::unique_ptr<Command> tool::createCompareCommand() {
  return std::make_unique<CompareCommand>();
}
