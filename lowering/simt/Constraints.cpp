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

FailureOr<Sharing> simt::findSharing(lw::KernelOp kernel) {
  SmallVector<int64_t, 2> levels = lw::findSharedLevels(kernel);
  // A thread needs no team to know how many columns its row has.
  Signature signature = kernel.getSignature();
  bool onlyCounts =
      llvm::all_of(kernel.getOps<lw::ReduceOp>(),
                   [](lw::ReduceOp op) {
                     return op.isCount() && op.getScope() == Scope::row();
                   }) &&
      llvm::none_of(signature.views, [](const View &view) {
        return view.groupSize > 0 ||
               (view.isWritten() && lw::levelOf(view) != 1);
      });
  if (levels.empty() || onlyCounts)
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
  if (*sharing.span % findPacking(layoutOf(signature)) != 0)
    return emitError(kernel.getLoc(), "groups of ")
           << *sharing.span
           << " columns would share the bytes of a narrow type";
  return sharing;
}

unsigned simt::findPacking(const Layout &layout) {
  unsigned packing = 1;
  for (const IndexMap &map : layout.tensors)
    packing = std::max(packing, packingOf(map.type));
  return packing;
}

/// Neither a head nor an aligned row has a tail.
int64_t simt::findColumnGrain(const Layout &layout, bool isAligned) {
  auto width = static_cast<int64_t>(layout.width.constant().value_or(0));
  int64_t grain = isAligned ? width : 0;
  for (const IndexMap &map : layout.tensors) {
    if (!map.group)
      continue;
    const Channels &channels = map.channels;
    unsigned step = channels.columnStep();
    for (int64_t multiple : {width, channels.countColumns(width),
                             channels.first % step ? 1 : channels.first / step})
      grain = std::gcd(grain, multiple);
  }
  return grain;
}

bool simt::needsTail(const KernelOptions &options, unsigned columns) {
  return options.width ? options.width % columns != 0
                       : columns > (options.aligned ? maxVectorColumns : 1);
}

bool simt::canMergeRows(lw::KernelOp kernel) {
  Layout layout = layoutOf(kernel.getSignature());
  return layout.width.constant() && layout.isElementwise &&
         !layout.drawOffset && layout.sums.empty() &&
         llvm::all_of(layout.tensors, [](const IndexMap &map) {
           return map.dimensions.empty() ||
                  (map.isDense() && map.neighbouringChannels() == 0);
         });
}

static LogicalResult verifyTeams(const Schedule &schedule, lw::KernelOp kernel,
                                 bool hasHeads) {
  FailureOr<Sharing> sharing = findSharing(kernel);
  if (failed(sharing))
    return failure();
  unsigned columns = schedule.vectorColumns;
  auto error = [&] { return emitError(kernel.getLoc(), "the schedule's "); };
  if (!schedule.exchanges()) {
    if (sharing->span)
      return error() << "team must be set for this kernel";
    if (hasHeads && schedule.vectorsPerThread * schedule.vectorSpacing > 1)
      return error() << "vectors and spacing must be 1 in a kernel with heads";
    return success();
  }
  int64_t span = sharing->span.value_or(hasHeads ? 0 : columns);
  if (schedule.spanColumns != span || span % columns != 0)
    return error() << "span must be " << span << ", and made of whole vectors";
  if (int64_t inner = sharing->innerGroup;
      inner % columns != 0 || inner > columns * schedule.teamThreads)
    return error() << "team must take whole groups of " << inner
                   << " columns, in whole vectors";
  return success();
}

LogicalResult simt::verifyFit(const Schedule &schedule, lw::KernelOp kernel) {
  Signature signature = kernel.getSignature();
  Layout layout = layoutOf(signature);
  unsigned columns = schedule.vectorColumns;
  auto error = [&] { return emitError(kernel.getLoc(), "the schedule's "); };
  if (int64_t grain = findColumnGrain(layout, signature.options.aligned);
      grain % columns != 0)
    return error() << "columns must divide " << grain
                   << ", so that no vector crosses the end of a view";
  if (schedule.hasTail != needsTail(signature.options, columns))
    return error() << "tail must be set exactly if columns can be left after "
                      "the last whole vector";
  if (schedule.mergesRows &&
      (!schedule.hasTail || schedule.exchanges() || !canMergeRows(kernel)))
    return error() << "rows can be merged only if they have a fixed width and "
                      "a tail, and nothing tells one from another";
  bool hasHeads = hasTeamsForHeads(layout);
  if (!hasHeads && schedule.headsPerThread > 1)
    return error() << "heads must be 1 in a kernel without heads, or that "
                      "joins them";
  if (!isBlockSize(schedule.blockThreads) && hasHeads)
    return error() << "threads must be a power of two in a kernel with heads";
  if (schedule.packsRows && !layout.heads.empty())
    return error() << "rows cannot be packed in a kernel with heads";
  if (columns < findPacking(layout))
    return error() << "columns must fill whole bytes";
  return verifyTeams(schedule, kernel, hasHeads);
}
