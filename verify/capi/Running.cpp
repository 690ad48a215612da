// The C API for running and checking a kernel.

#include "emit/capi/Handles.h"
#include "lanewise/verify/check/Check.h"
#include "lanewise/verify/run/Run.h"

using namespace lanewise;
using namespace lanewise::capi;

struct LwRunner {
  Runner value;
};

LwRunner *lwRunnerLoad(const LwKernel *kernel, const char *target,
                       LwStatus *status) {
  return create<LwRunner>(status, [&]() -> Result<Runner> {
    LW_TRY(require(kernel, "kernel"));
    LW_TRY(require(target, "target"));
    return Runner::load(kernel->value, target);
  });
}

void lwRunnerDestroy(LwRunner *runner) { delete runner; }

LwTensors *lwRun(LwRunner *runner, const LwTensor *inputs, const LwKey *scalars,
                 LwStatus *status) {
  return create<LwTensors>(status, [&]() -> Result<TensorMap> {
    LW_TRY(require(runner, "runner"));
    LW_ASSIGN(TensorMap tensors, readTensors(inputs));
    LW_ASSIGN(Settings settings, readKeys(scalars));
    return runner->value.run(std::move(tensors), settings);
  });
}

LwBytes *lwRunnerWarnings(const LwRunner *runner, LwStatus *status) {
  return create<LwBytes>(status, [&]() -> Result<std::string> {
    LW_TRY(require(runner, "runner"));
    return joinLines(runner->value.warnings());
  });
}

LwBytes *lwCheck(const LwKernel *kernel, const char *target, int *passed,
                 LwStatus *status) {
  if (passed)
    *passed = 0;
  return create<LwBytes>(status, [&]() -> Result<std::string> {
    LW_TRY(require(kernel, "kernel"));
    LW_TRY(require(target, "target"));
    LW_ASSIGN(CheckReport report, checkKernel(kernel->value, target));
    if (passed)
      *passed = report.passed();
    return printCheckJson(report);
  });
}
