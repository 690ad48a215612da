#include "ir/ModuleText.h"

#include "ir/Diagnostics.h"
#include "ir/TextLimits.h"
#include "lanewise/support/Version.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace lanewise;

/// A newer file may not even parse, so its version is read before the rest.
static Status checkVersion(StringRef text) {
  llvm::Regex pattern("^ *= *([0-9]{1,18})");
  for (StringRef line : llvm::split(text, '\n')) {
    StringRef value = line.split("//").first.split("lw.version").second;
    SmallVector<StringRef> match;
    int64_t version = 0;
    if (!value.empty() && pattern.match(value.take_front(64), &match) &&
        !match[1].getAsInteger(10, version))
      return checkFormatVersion("IR", version);
  }
  return {};
}

/// `text` is a std::string because the lexer needs its final null character.
static Result<OwningOpRef<ModuleOp>>
parse(const std::string &text, StringRef fileName, MLIRContext &context) {
  OwningOpRef<ModuleOp> module;
  LW_TRY(captureErrors(&context, StatusCode::InvalidArgument, [&] {
    module = parseSourceString<ModuleOp>(text, &context, fileName);
    return success(static_cast<bool>(module));
  }));
  return module;
}

Result<OwningOpRef<ModuleOp>> lanewise::parseModule(std::string_view text,
                                                    std::string_view fileName,
                                                    MLIRContext &context) {
  if (text.starts_with("ML\xefR"))
    return invalidArgument("MLIR bytecode is not read; turn it into text with "
                           "mlir-opt first")
        .in(fileName);
  LW_TRY(checkVersion(text).in(fileName));
  LW_TRY(checkTextLimits(text, fileName));
  return parse(std::string(text), fileName, context);
}

Result<OwningOpRef<ModuleOp>>
lanewise::parsePrintedModule(const std::string &text, MLIRContext &context) {
  return parse(text, "", context);
}

std::string lanewise::printModule(ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  module.print(stream, OpPrintingFlags()
                           .enableDebugInfo(false)
                           .printGenericOpForm(false)
                           .useLocalScope()
                           .printValueUsers(false)
                           .printUniqueSSAIDs(false)
                           .printNameLocAsPrefix(false)
                           .assumeVerified());
  return text + "\n";
}
