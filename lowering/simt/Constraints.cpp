#include "lowering/simt/Constraints.h"
#include "ir/Levels.h"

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

static bool needsTeams(const View &view) {
  bool isPlainHead = view.role == Role::InPlace &&
                     llvm::none_of(view.heads, [](const HeadGroup &group) {
                       return group.whole || group.name.empty();
                     });
  return view.batched || !view.scatter.empty() || !view.fallback.empty() ||
         view.indexing == Indexing::Group || packingOf(view.type) > 1 ||
         (!view.heads.empty() && !isPlainHead);
}

bool simt::needsTeams(lw::KernelOp kernel) {
  return !lw::findSharedLevels(kernel).empty() ||
         !kernel.getOps<lw::CoversOp>().empty() ||
         llvm::any_of(kernel.getSignature().views,
                      [](const View &view) { return ::needsTeams(view); });
}

FailureOr<Sharing> simt::findSharing(lw::KernelOp kernel) {
  SmallVector<int64_t, 2> levels = lw::findSharedLevels(kernel);
  if (levels.empty())
    return Sharing();
  Sharing sharing = {levels.back(), levels.size() > 1 ? levels.front() : 0};
  int64_t inner = sharing.innerGroup;
  if (levels.size() > 2 ||
      (inner > 0 && (!llvm::isPowerOf2_64(inner) || inner > maxInnerGroup ||
                     *sharing.span % inner != 0)))
    return emitError(kernel.getLoc(),
                     "beside its largest scope, a kernel can have one size of "
                     "group: a power of two up to ")
           << maxInnerGroup << " that divides that scope";
  if (*sharing.span % findPacking(kernel.getSignature()) != 0)
    return emitError(kernel.getLoc(), "groups of ")
           << *sharing.span
           << " columns would share the bytes of a narrow type";
  return sharing;
}

unsigned simt::findPacking(const Signature &signature) {
  unsigned packing = 1;
  for (const View &view : signature.views)
    packing = std::max(packing, packingOf(view.type));
  return packing;
}

/// Neither a head nor an aligned row has a tail.
int64_t simt::findColumnGrain(const Signature &signature) {
  int64_t width = signature.options.width;
  int64_t grain = signature.options.aligned ? width : 0;
  for (const View &view : signature.views) {
    AddressMap map = addressMapOf(view, signature);
    if (!map.isGrouped())
      continue;
    unsigned step = map.channels.columnStep();
    for (auto [group, tensor] : llvm::enumerate(map.tensors))
      for (int64_t multiple :
           {width, map.countColumns(group, width),
            tensor.firstChannel % step ? 1 : tensor.firstChannel / step})
        grain = std::gcd(grain, multiple);
  }
  return grain;
}

bool simt::needsTail(const KernelOptions &options, unsigned columns) {
  return options.width ? options.width % columns != 0
                       : columns > (options.aligned ? maxVectorColumns : 1);
}

bool simt::canMergeRows(lw::KernelOp kernel) {
  auto isBlindToRows = [](const View &view) {
    return view.indexing == Indexing::Single ||
           (view.indexing == Indexing::Element && view.parts() == 1 &&
            view.rowMap.empty() && view.heads.empty());
  };
  return kernel.getWidth() > 0 && !needsTeams(kernel) &&
         kernel.getOps<lw::RandomOp>().empty() &&
         llvm::all_of(kernel.getSignature().views, isBlindToRows);
}

static LogicalResult verifyTeams(const Schedule &schedule, lw::KernelOp kernel,
                                 bool hasHeads) {
  FailureOr<Sharing> sharing = findSharing(kernel);
  if (failed(sharing))
    return failure();
  unsigned columns = schedule.vectorColumns;
  auto error = [&] { return emitError(kernel.getLoc(), "the schedule's "); };
  int64_t span = sharing->span.value_or(hasHeads ? 0 : columns);
  if (schedule.spanColumns != span || span % columns != 0)
    return error() << "span must be " << span << ", and made of whole vectors";
  if (int64_t inner = sharing->innerGroup;
      inner % columns != 0 || inner > columns * schedule.teamThreads)
    return error() << "team must take whole groups of " << inner
                   << " columns, in whole vectors";
  if (columns < findPacking(kernel.getSignature()))
    return error() << "columns must fill whole bytes";
  return success();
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
  if (schedule.mergesRows &&
      (!schedule.hasTail || schedule.hasTeams() || !canMergeRows(kernel)))
    return error() << "rows can be merged only if they have a fixed width and "
                      "a tail, and nothing tells one from another";
  bool hasHeads = !findHeadSets(signature).empty();
  if (!hasHeads && schedule.headsPerThread > 1)
    return error() << "heads must be 1 in a kernel without heads";
  if (schedule.hasTeams())
    return verifyTeams(schedule, kernel, hasHeads);
  if (needsTeams(kernel))
    return error() << "team must be set for this kernel";
  if (hasHeads && schedule.vectorsPerThread * schedule.vectorSpacing > 1)
    return error() << "vectors and spacing must be 1 in a kernel with heads";
  if (draws(kernel, lw::Generator::Threefry) && columns > 1 &&
      (schedule.vectorsPerThread < 2 ||
       schedule.vectorSpacing * columns != threefrySpacing))
    return error() << "vectors must be at least two, " << threefrySpacing
                   << " columns apart, to share Threefry's bits";
  return success();
}
