#include "ir/Diagnostics.h"

#include "mlir/Pass/PassManager.h"
#include "support/Text.h"

using namespace mlir;
using namespace lanewise;

LogicalResult lanewise::report(Location location, const Status &status) {
  return status.ok() ? success() : emitError(location, status.message());
}

static std::string describe(Diagnostic &diagnostic) {
  auto place = diagnostic.getLocation()->findInstanceOf<FileLineColLoc>();
  // MLIR calls unnamed text "-". It is a kernel's own, which no user has seen.
  if (!place || llvm::is_contained({"", "-"}, place.getFilename().getValue()))
    return diagnostic.str();
  return formatText("{0}:{1}:{2}: {3}", place.getFilename().getValue(),
                    place.getLine(), place.getColumn(), diagnostic.str());
}

Status lanewise::captureErrors(MLIRContext *context, StatusCode code,
                               function_ref<LogicalResult()> action) {
  std::string first;
  ScopedDiagnosticHandler handler(context, [&](Diagnostic &diagnostic) {
    if (first.empty() && diagnostic.getSeverity() == DiagnosticSeverity::Error)
      first = describe(diagnostic);
  });
  if (succeeded(action()))
    return {};
  return first.empty() ? internalError("a step failed without a message")
                       : Status(code, first);
}

Status lanewise::runPasses(ModuleOp module,
                           function_ref<void(OpPassManager &)> addPasses) {
  auto passes = PassManager::on<ModuleOp>(module.getContext());
  addPasses(passes);
  return captureErrors(module.getContext(), StatusCode::Unsupported,
                       [&] { return passes.run(module); });
}
