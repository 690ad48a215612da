#include "lowering/simt/Constraints.h"

#include <numeric>

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

bool simt::isBlockSize(unsigned threads) {
  return llvm::is_contained({0u, 32u, 64u, 128u, 256u, 512u, 1024u}, threads);
}

bool simt::draws(lw::KernelOp kernel, lw::Generator generator) {
  return llvm::any_of(kernel.getOps<lw::RandomOp>(), [&](lw::RandomOp op) {
    return op.getGenerator() == generator;
  });
}

/// Neither a head nor an aligned row has a tail.
int64_t simt::findColumnGrain(const Signature &signature) {
  int64_t width = signature.options.width;
  int64_t grain = signature.options.aligned ? width : 0;
  for (const View &view : signature.views)
    if (AddressMap map = addressMapOf(view, signature);
        map.has(Coordinate::Head))
      for (const TensorSlice &tensor : map.tensors)
        grain = std::gcd(grain, std::gcd(width, tensor.firstChannel));
  return grain;
}

bool simt::needsTail(const KernelOptions &options, unsigned columns) {
  return options.width ? options.width % columns != 0
                       : !options.aligned && columns > 1;
}

LogicalResult simt::verifyFit(const Schedule &schedule, lw::KernelOp kernel) {
  Signature signature = kernel.getSignature();
  unsigned columns = schedule.vectorColumns;
  auto error = [&] { return emitError(kernel.getLoc(), "the schedule's "); };
  if (int64_t grain = findColumnGrain(signature); grain % columns != 0)
    return error() << "columns must divide " << grain
                   << ", so that no vector crosses the end of a view";
  if (schedule.hasTail != needsTail(signature.options, columns))
    return error() << "tail must be set exactly if columns can be left after "
                      "the last whole vector";
  bool hasHeads = !findHeadGroups(signature).empty();
  if (!hasHeads && schedule.headsPerThread > 1)
    return error() << "heads must be 1 in a kernel without heads";
  if (hasHeads && schedule.vectorsPerThread * schedule.vectorSpacing > 1)
    return error() << "vectors and spacing must be 1 in a kernel with heads";
  if (draws(kernel, lw::Generator::Threefry) && columns > 1 &&
      (schedule.vectorsPerThread != 2 ||
       schedule.vectorSpacing * columns != threefrySpacing))
    return error() << "vectors must be two, " << threefrySpacing
                   << " columns apart, to share Threefry's bits";
  return success();
}
