#include "tests/builders/linalg/HostPasses.h"

#include "ir/Diagnostics.h"
#include "ir/ModuleText.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Pass/PassRegistry.h"

using namespace lanewise;

const std::vector<std::string> &lanewise::hostPipelines() {
  static const std::string
      unfused = "func.func(tosa-to-linalg-named,tosa-to-linalg)",
      lowered = unfused + ",tosa-to-arith,tosa-to-tensor",
      fused = lowered + ",canonicalize,linalg-fuse-elementwise-ops,cse",
      bufferize = ",one-shot-bufferize{bufferize-function-boundaries}";
  static const std::vector<std::string> pipelines = {
      unfused,
      fused,
      lowered + ",linalg-specialize-generic-ops",
      fused + ",linalg-fold-unit-extent-dims,canonicalize",
      lowered + bufferize,
      fused + bufferize + ",canonicalize"};
  return pipelines;
}

Result<std::string> lanewise::runHostPipeline(const std::string &tosa,
                                              const std::string &pipeline) {
  static mlir::MLIRContext *context = [] {
    mlir::registerAllPasses();
    mlir::DialectRegistry registry;
    mlir::registerAllDialects(registry);
    return new mlir::MLIRContext(registry,
                                 mlir::MLIRContext::Threading::DISABLED);
  }();
  LW_ASSIGN(auto module, parseModule(tosa, "tosa", *context));
  Status parsed;
  LW_TRY(runPasses(*module, [&](mlir::OpPassManager &passes) {
    if (failed(mlir::parsePassPipeline(pipeline, passes)))
      parsed = invalidArgument("bad pipeline " + pipeline);
  }));
  LW_TRY(parsed);
  return printModule(*module);
}
