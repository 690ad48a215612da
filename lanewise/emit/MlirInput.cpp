#include "lanewise/emit/MlirInput.h"

#include "lanewise/builders/KernelModule.h"
#include "lanewise/builders/library/CommonKeys.h"

using namespace lanewise;

static Result<Kernel> applyKeys(const Kernel &kernel, const KeyMap &keys) {
  KeyReader reader(keys);
  const Signature &signature = kernel.signature();
  CommonKeys common = readCommonKeys(reader, signature.name, signature.options);
  LW_TRY(reader.finish());

  LW_ASSIGN(KernelModule source, KernelModule::open(kernel));
  lw::KernelOp op = source.kernel();
  op.setSymName(common.name);
  op.setFast(common.options.accuracy == Accuracy::Fast);
  op.setAssumeFinite(common.options.assumeFinite);
  op.setAligned(common.options.aligned);
  op.setReplaySlots(common.options.replaySlots);
  LW_ASSIGN(Kernel changed, KernelModule::capture(*source.module));
  return common.backward ? changed.backward() : changed;
}

Result<Kernel> lanewise::readMlirKernel(std::string_view text,
                                        std::string_view fileName,
                                        const KeyMap &keys) {
  LW_ASSIGN(Kernel kernel, Kernel::parse(text, fileName));
  return keys.empty() ? kernel : applyKeys(kernel, keys);
}
