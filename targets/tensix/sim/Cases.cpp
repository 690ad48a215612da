// Reads each case, runs it, and then compares or records its final state.

#include "targets/tensix/sim/Cases.h"

#include "lanewise/support/ElementType.h"
#include "support/Text.h"
#include "targets/tensix/sim/Simulator.h"
#include "targets/tensix/sim/StateJson.h"
#include "llvm/ADT/StringExtras.h"

namespace lanewise::tensix {
namespace {

Status checkCase(const Json &object) {
  // The last two are what `simulate` adds beside a final state.
  LW_TRY(checkKeys(object, {"name", "dst_mode", "words", "init", "final",
                            "disputed", "cycles", "words_issued"}));
  for (const char *key : {"name", "dst_mode", "words"})
    if (!object.contains(key) || !object[key].is_string())
      return invalidArgument(formatText("a case needs a string '{0}'", key));
  return {};
}

Result<DstMode> readDstMode(const std::string &name) {
  std::optional<ElementType> type = parseElementType(name);
  if (type == ElementType::BF16)
    return DstMode::BF16;
  if (type == ElementType::F32)
    return DstMode::FP32;
  return unknownChoice("dst_mode", name, {"bf16", "fp32"});
}

/// Points at the first lane or column that differs, if the values are lists.
std::string describeDifference(const Json &wanted, const Json &got) {
  if (!wanted.is_string())
    return formatText("expected {0}, got {1}", wanted.dump(), got.dump());
  llvm::SmallVector<llvm::StringRef> left, right;
  llvm::SplitString(wanted.get_ref<const std::string &>(), left);
  llvm::SplitString(got.get_ref<const std::string &>(), right);
  size_t at = 0;
  while (left[at % left.size()] == right[at % right.size()])
    ++at;
  return formatText(
      "expected {0}, got {1}{2}", left[at % left.size()],
      right[at % right.size()],
      left.size() + right.size() > 2 ? formatText(" at position {0}", at) : "");
}

/// Each state's changes from the other have the same keys, with its own values.
std::string listDifferences(const std::string &place, const State &expected,
                            const State &actual) {
  const Json wanted = describeChanges(actual, expected);
  const Json got = describeChanges(expected, actual);
  std::string text;
  for (const auto &[key, value] : wanted.items()) {
    if (!value.is_object()) {
      text += formatText("{0}: {1}: {2}\n", place, key,
                         describeDifference(value, got[key]));
      continue;
    }
    for (const auto &[index, list] : value.items())
      text += formatText("{0}: {1} {2}: {3}\n", place, key, index,
                         describeDifference(list, got[key][index]));
  }
  return text;
}

Status runCase(Json object, Chip chip, const std::string &place,
               CaseReport &report) {
  LW_ASSIGN(DstMode mode, readDstMode(object["dst_mode"].get<std::string>()));
  Result<std::vector<uint32_t>> words = readHexList(object["words"]);
  LW_TRY(words.status().in("words"));
  Simulator simulator(chip, mode);
  if (object.contains("init"))
    LW_TRY(
        readInitialState(object["init"], chip, simulator.state()).in("init"));
  State reference = simulator.state();
  LW_ASSIGN(RunCost cost, simulator.run(*words));
  report.cycles += cost.cycles;

  if (!object.contains("final")) {
    object["final"] = describeChanges(reference, simulator.state());
    object["cycles"] = cost.cycles;
    object["words_issued"] = cost.words;
    report.completedCases += object.dump() + "\n";
    return {};
  }
  LW_TRY(readFinalState(object["final"], reference).in("final"));
  std::string differences =
      listDifferences(place, reference, simulator.state());
  ++report.compared;
  report.matched += differences.empty();
  report.differences += differences;
  return {};
}

Status checkLimits(const CaseReport &report) {
  if (report.cycles > kMaxCycles)
    return invalidArgument(
        formatText("a file runs for at most {0} cycles", kMaxCycles));
  if (report.completedCases.size() + report.differences.size() >
      kMaxReportBytes)
    return invalidArgument(
        formatText("a file prints at most {0} MiB", kMaxReportBytes >> 20));
  return {};
}

} // namespace

Result<CaseReport> runCases(llvm::StringRef text, Chip chip) {
  CaseReport report;
  int caseCount = 0;
  int lineNumber = 0;
  for (llvm::StringRef line : llvm::split(text, '\n')) {
    ++lineNumber;
    if (line.trim().empty())
      continue;
    std::string place = formatText("line {0}", lineNumber);
    if (++caseCount > kMaxCases)
      return invalidArgument(
          formatText("{0}: a file holds at most {1} cases", place, kMaxCases));
    Result<Json> object = parseJson(line);
    LW_TRY(object.status().in(place));
    LW_TRY(checkCase(*object).in(place));
    place += ", case " + quote((*object)["name"].get<std::string>());
    LW_TRY(runCase(*std::move(object), chip, place, report).in(place));
    LW_TRY(checkLimits(report).in(place));
  }
  if (caseCount == 0)
    return invalidArgument("there are no cases; expected a JSON object a line");
  return report;
}

} // namespace lanewise::tensix
