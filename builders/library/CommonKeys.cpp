#include "builders/library/CommonKeys.h"

using namespace lanewise;

CommonKeys lanewise::readCommonKeys(KeyReader &keys, std::string_view name,
                                    KernelOptions options) {
  options.accuracy =
      keys.choice("accuracy", options.accuracy, namesOf(options.accuracy));
  options.assumeFinite = keys.flag("assume_finite", options.assumeFinite);
  options.aligned = keys.flag("aligned", options.aligned);
  options.replaySlots = static_cast<int>(
      keys.integerChoice("replay_slots", options.replaySlots, {16, 32}));
  CommonKeys common{keys.text("name", name), options,
                    keys.flag("backward", false)};
  if (Status status = validateName("kernel", common.name); !status.ok())
    keys.reject(status.message());
  return common;
}

ElementType lanewise::readDataType(KeyReader &keys) {
  using enum ElementType;
  return keys.type("dtype", BF16, {BF16, F16, F32});
}
