// The C API for model configs and RoPE tables.

#include "emit/capi/Handles.h"
#include "emit/model/ModelReport.h"
#include "emit/model/TableFile.h"
#include "support/Text.h"

using namespace lanewise;
using namespace lanewise::capi;

struct LwModel {
  Model value;
  size_t kernelCount = value.kernels().size();
};

LwModel *lwModelRead(const char *config, const LwKey *keys, LwStatus *status) {
  return create<LwModel>(status, [&]() -> Result<Model> {
    LW_TRY(require(config, "config"));
    LW_ASSIGN(KeyMap map, readKeys(keys));
    return readModel(config, map);
  });
}

void lwModelDestroy(LwModel *model) { delete model; }

size_t lwModelKernelCount(const LwModel *model) {
  return model ? model->kernelCount : 0;
}

LwKernel *lwModelKernel(const LwModel *model, size_t index, LwStatus *status) {
  return create<LwKernel>(status, [&]() -> Result<Kernel> {
    LW_TRY(require(model, "model"));
    if (index >= model->kernelCount)
      return invalidArgument(
          formatText("there is no kernel {0}; the model has {1}", index,
                     model->kernelCount));
    return buildKernel(model->value.kernels()[index]->spec());
  });
}

LwBytes *lwModelJson(const LwModel *model, LwStatus *status) {
  return create<LwBytes>(status, [&]() -> Result<std::string> {
    LW_TRY(require(model, "model"));
    return printModelJson(model->value);
  });
}

LwTensors *lwRopeTables(const LwCompiled *rope, const int64_t *positions,
                        int32_t axes, int64_t rows, LwStatus *status) {
  return create<LwTensors>(status, [&]() -> Result<TensorMap> {
    LW_TRY(require(rope, "compiled kernel"));
    if (!positions)
      return buildKernelTables(rope->value, RopePositions::first(rows));
    LW_TRY(tensorByteSize(ElementType::I64, {axes, rows})
               .status()
               .in("positions"));
    return buildKernelTables(
        rope->value, RopePositions::listed(
                         {positions, static_cast<size_t>(axes * rows)}, axes));
  });
}
