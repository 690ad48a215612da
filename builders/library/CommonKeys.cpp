#include "builders/library/CommonKeys.h"

#include <utility>

using namespace lanewise;

CommonKeys lanewise::readCommonKeys(KeyReader &keys, std::string_view name,
                                    KernelOptions options) {
  options.accuracy =
      keys.choice("accuracy", options.accuracy, namesOf(options.accuracy));
  options.assumeFinite = keys.flag("assume_finite", options.assumeFinite);
  options.aligned = keys.flag("aligned", options.aligned);
  options.replaySlots = static_cast<int>(
      keys.integerChoice("replay_slots", options.replaySlots, {16, 32}));
  options.dstMode =
      keys.choice("dst_mode", options.dstMode, namesOf(options.dstMode));
  if (std::vector<std::string> names = keys.names("device_scalars");
      keys.has("device_scalars"))
    options.deviceScalars = std::move(names);
  CommonKeys common{keys.text("name", name), options,
                    keys.flag("save_reductions", false),
                    keys.flag("backward", false), readGradientKeys(keys)};
  for (const char *key : {"gradients", "no_gradient", "summed"})
    if (keys.has(key) && !common.backward)
      keys.reject(std::string(key) + " needs backward=true");
  if (Status status = validateName("kernel", common.name); !status.ok())
    keys.reject(status.message());
  return common;
}

Result<Kernel> CommonKeys::derive(const Kernel &forward) const {
  LW_ASSIGN(Kernel kernel, savesReductions ? forward.savingReductions()
                                           : Result<Kernel>(forward));
  return backward ? kernel.backward(gradients) : kernel;
}

GradientOptions lanewise::readGradientKeys(KeyReader &keys) {
  return {keys.names("gradients"), keys.names("no_gradient"),
          keys.names("summed")};
}

ElementType lanewise::readDataType(KeyReader &keys) {
  using enum ElementType;
  return keys.type("dtype", BF16, {BF16, F16, F32});
}
