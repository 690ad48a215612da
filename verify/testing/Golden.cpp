#include "lanewise/verify/testing/Golden.h"

#include "lanewise/support/Version.h"
#include "support/Files.h"
#include "support/Text.h"
#include "verify/testing/UnifiedDiff.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace lanewise;
using llvm::StringRef;

static constexpr llvm::StringLiteral llvmMark = "# Depends on LLVM ";

static std::string withUnixNewlines(StringRef text) {
  return llvm::join(llvm::split(text, "\r\n"), "\n");
}

static std::string fileContents(const Golden &golden) {
  std::string text = withUnixNewlines(golden.text);
  return golden.dependsOnLlvm
             ? formatText("{0}{1}\n{2}", llvmMark, llvmVersion(), text)
             : text;
}

static Result<GoldenResult> compareWithFile(const Golden &golden) {
  if (!llvm::sys::fs::exists(golden.path))
    return GoldenResult{golden.path, GoldenState::Missing};
  LW_ASSIGN(std::string raw, readTextFile(golden.path));
  std::string stored = withUnixNewlines(raw);

  StringRef version = StringRef(stored).split('\n').first;
  if (golden.dependsOnLlvm && version.consume_front(llvmMark) &&
      version != StringRef(llvmVersion()))
    return GoldenResult{golden.path, GoldenState::OtherLlvm, version.str()};
  std::string expected = fileContents(golden);
  if (stored == expected)
    return GoldenResult{golden.path, GoldenState::Matches};
  return GoldenResult{
      golden.path, GoldenState::Differs,
      unifiedDiff(golden.path, stored, golden.path + " (now)", expected)};
}

Result<GoldenResult> lanewise::checkGolden(const Golden &golden,
                                           GoldenMode mode) {
  LW_ASSIGN(GoldenResult result, compareWithFile(golden));
  if (mode == GoldenMode::Check || result.state == GoldenState::Matches)
    return result;
  LW_TRY(writeFile(golden.path, fileContents(golden)));
  return GoldenResult{golden.path, GoldenState::Written};
}

std::string_view lanewise::nameOf(GoldenState state) {
  static constexpr std::string_view names[] = {
      "matching",     "different", "missing", "orphaned",
      "not compared", "written",   "removed"};
  return names[static_cast<size_t>(state)];
}

std::string GoldenResult::describe() const {
  std::string lead = formatText("{0}: {1}", nameOf(state), path);
  if (state == GoldenState::Orphaned)
    return lead + " belongs to no spec\n";
  if (state == GoldenState::OtherLlvm)
    return formatText("{0} depends on the LLVM build; it is from LLVM {1}, and "
                      "this is LLVM {2}\n",
                      lead, detail, llvmVersion());
  return lead + "\n" + detail;
}
