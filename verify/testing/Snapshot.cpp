#include "lanewise/verify/testing/Snapshot.h"

#include "lanewise/emit/Compile.h"
#include "lanewise/support/Json.h"
#include "support/Files.h"
#include "support/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SHA256.h"

#include <set>

using namespace lanewise;
using llvm::StringRef;
namespace fs = llvm::sys::fs;

namespace {
/// How much of an output its golden holds.
enum class Detail { Text, Digest };

/// What a spec's "snapshot" member asks for, beside the IR.
struct Request {
  std::map<std::string, std::map<Format, Detail>> formatsByTarget;
  Settings settings;
};
} // namespace

static Status readTargets(const Json &targets, Detail detail,
                          Request &request) {
  for (const auto &[target, formats] : targets.items()) {
    LW_TRY(findTarget(target).status());
    if (!formats.is_array() ||
        !llvm::all_of(formats, std::mem_fn(&Json::is_string)))
      return invalidArgument(target + " must have a list of formats");
    for (const Json &name : formats) {
      LW_ASSIGN(Format format, parseFormat(name.get<std::string>()));
      auto entry =
          request.formatsByTarget[target].emplace(format, detail).first;
      if (entry->second != detail)
        return invalidArgument(
            formatText("{0} of {1} is under both targets and digests; keep one",
                       nameOf(format), target));
    }
  }
  return {};
}

static Result<Request> readRequest(const Json &member) {
  if (!member.is_object())
    return invalidArgument("must be an object");
  Request request;
  for (const auto &[key, value] : member.items()) {
    if (key != "targets" && key != "digests" && key != "set")
      return unknownChoice("key", key, {"targets", "digests", "set"});
    if (!value.is_object())
      return invalidArgument(key + " must be an object");
    if (key != "set")
      LW_TRY(readTargets(
          value, key == "targets" ? Detail::Text : Detail::Digest, request));
    else
      for (const auto &[name, number] : value.items())
        request.settings[name] =
            number.is_string() ? number.get<std::string>() : number.dump();
  }
  return request;
}

static std::string digestOf(StringRef output) {
  auto hash = llvm::SHA256::hash(llvm::arrayRefFromStringRef(output));
  return formatText("{0} bytes, SHA-256 {1}\n", output.size(),
                    llvm::toHex(hash, /*LowerCase=*/true));
}

/// A changed hash tells a reviewer nothing, so SFPU code also shows its cost.
static Result<std::string> describeCycles(const CompiledKernel &compiled) {
  if (compiled.target().family != TargetFamily::Tensix)
    return "";
  LW_ASSIGN(std::string manifest, compiled.emit(Format::Manifest));
  return formatText("{0} modelled cycles a tile\n",
                    Json::parse(manifest)["cost"]["cycles_per_tile"].dump());
}

static Result<std::string> goldenText(const CompiledKernel &compiled,
                                      Format format, Detail detail,
                                      const Settings &settings) {
  LW_ASSIGN(
      std::string output,
      compiled.emit(format, format == Format::Words ? settings : Settings()));
  // A golden is text, so that it diffs and survives a CRLF checkout.
  bool isBinary = format == Format::Object || format == Format::Hsaco;
  if (detail == Detail::Text && !isBinary)
    return output;
  LW_ASSIGN(std::string cycles, describeCycles(compiled));
  return cycles + digestOf(output);
}

static bool dependsOnLlvm(const Target &target, Format format) {
  return target.family != TargetFamily::Tensix && format != Format::Ir &&
         format != Format::Lowered;
}

static Status addGoldens(const std::string &stem, const Kernel &kernel,
                         const Request &request, std::vector<Golden> &goldens) {
  goldens.push_back({stem + ".ir.golden", kernel.ir()});
  for (const auto &[target, formats] : request.formatsByTarget) {
    LW_ASSIGN(CompiledKernel compiled, compile(kernel, target));
    for (auto [format, detail] : formats) {
      LW_ASSIGN(std::string text,
                goldenText(compiled, format, detail, request.settings));
      goldens.push_back(
          {formatText("{0}.{1}.{2}.golden", stem, target, nameOf(format)),
           std::move(text), dependsOnLlvm(compiled.target(), format)});
    }
  }
  return {};
}

/// `stem` is a path that has a .json file, an .mlir file, or both.
static Status addGoldensOf(const std::string &stem,
                           std::vector<Golden> &goldens) {
  std::string specPath = stem + ".json", kernelPath = stem + ".mlir";
  if (!fs::exists(kernelPath))
    kernelPath = specPath;
  Result<Request> request = Request();
  if (fs::exists(specPath)) {
    LW_ASSIGN(Json spec, readJsonFile(specPath));
    if (auto member = spec.find("snapshot"); member != spec.end())
      request = readRequest(*member);
    LW_TRY(request.status().in(specPath + ": snapshot"));
    if (kernelPath != specPath && spec.contains("kernel"))
      return invalidArgument(formatText(
          "{0} and {1} would share their goldens; rename one of them", specPath,
          kernelPath));
  }
  LW_ASSIGN(Kernel kernel, loadKernel(kernelPath, {}));
  return addGoldens(stem, kernel, *request, goldens).in(specPath);
}

namespace {
struct FolderContents {
  /// The paths of the specs and kernels, without their extensions.
  std::set<std::string> stems;
  std::set<std::string> goldens;
};
} // namespace

static Result<FolderContents> listFolder(const std::string &folder) {
  FolderContents contents;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end && !error;
       entry.increment(error)) {
    StringRef path = entry->path();
    // Editors and archivers leave hidden files beside the real ones.
    if (llvm::sys::path::filename(path).starts_with("."))
      continue;
    if (path.consume_back(".json") || path.consume_back(".mlir"))
      contents.stems.insert(path.str());
    else if (path.ends_with(".golden"))
      contents.goldens.insert(path.str());
  }
  LW_TRY(ioError("read the folder", folder, error));
  if (contents.stems.empty() && contents.goldens.empty())
    return invalidArgument(folder + " holds no .json spec or .mlir kernel");
  return contents;
}

Result<SnapshotReport> lanewise::checkSnapshots(const std::string &folder,
                                                GoldenMode mode) {
  LW_ASSIGN(FolderContents contents, listFolder(folder));
  std::vector<Golden> goldens;
  for (const std::string &stem : contents.stems)
    LW_TRY(addGoldensOf(stem, goldens));

  SnapshotReport report;
  for (const Golden &golden : goldens) {
    LW_ASSIGN(GoldenResult result, checkGolden(golden, mode));
    report.goldens.push_back(std::move(result));
    contents.goldens.erase(golden.path);
  }
  for (const std::string &orphan : contents.goldens) {
    if (mode == GoldenMode::Update)
      LW_TRY(ioError("remove", orphan, fs::remove(orphan)));
    report.goldens.push_back({orphan, mode == GoldenMode::Update
                                          ? GoldenState::Removed
                                          : GoldenState::Orphaned});
  }
  std::ranges::sort(report.goldens, {}, &GoldenResult::path);
  return report;
}

bool SnapshotReport::passed() const {
  return llvm::all_of(goldens, std::mem_fn(&GoldenResult::passed));
}

std::string SnapshotReport::describe() const {
  std::string text;
  std::map<GoldenState, int> counts;
  for (const GoldenResult &golden : goldens) {
    ++counts[golden.state];
    if (golden.state != GoldenState::Matches)
      text += golden.describe();
  }
  text += formatText("goldens: {0}", goldens.size());
  for (auto [state, count] : counts)
    text += formatText(", {0}: {1}", nameOf(state), count);
  return text + "\n";
}
