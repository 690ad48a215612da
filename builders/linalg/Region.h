// Ops of one block that may become one kernel.

#ifndef LANEWISE_BUILDERS_LINALG_REGION_H
#define LANEWISE_BUILDERS_LINALG_REGION_H

#include "builders/linalg/Importer.h"
#include "llvm/ADT/SetVector.h"

#include <set>

namespace lanewise::importer {

/// A root, and producers that lead to it. The call will stand after the root.
class HostRegion {
public:
  using Test = llvm::function_ref<bool(mlir::Operation *)>;

  explicit HostRegion(mlir::Operation *root);

  /// From the root backwards.
  llvm::ArrayRef<mlir::Operation *> getOps() const { return ops.getArrayRef(); }

  /// Adds up to `count` producers that can be done here instead and pass
  /// `mayTake`, the latest first. Gives how many it has added.
  size_t take(size_t count, Test mayTake);

  /// After an import that succeeded. Adds producers for as long as one does.
  void grow(bool exactCasts, Test mayTake);

  /// Whether it does more than to move and cast elements.
  bool hasWork() const;

  /// An error says why the region is no kernel.
  mlir::LogicalResult import(bool exactCasts);

  /// After an import that succeeded. Calls `name`, and erases what that leaves
  /// unused, telling `erasing` of each op first.
  lw::CallOp replaceByCall(mlir::StringRef name,
                           llvm::function_ref<void(mlir::Operation *)> erasing);

  mlir::OwningOpRef<lw::KernelOp> takeKernel() {
    return std::move(imported.kernel);
  }

private:
  struct IsLater {
    bool operator()(mlir::Operation *a, mlir::Operation *b) const {
      return b->isBeforeInBlock(a);
    }
  };

  mlir::Operation *root() const { return ops.front(); }
  void add(mlir::Operation *op);
  bool canTake(mlir::Operation *producer) const;
  bool isNeededOutside(mlir::Value value) const;

  llvm::SetVector<mlir::Operation *> ops;
  /// The moves among them that others need too.
  llvm::DenseSet<mlir::Operation *> stays;
  /// What they use that has been neither taken nor passed over.
  std::set<mlir::Operation *, IsLater> producers;

  // Of the last import that succeeded.
  ImportedKernel imported;
  llvm::SmallVector<mlir::Value> inputs, outputs;
};

} // namespace lanewise::importer

#endif // LANEWISE_BUILDERS_LINALG_REGION_H
