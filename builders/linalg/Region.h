// Ops of one block that may become one kernel.

#ifndef LANEWISE_BUILDERS_LINALG_REGION_H
#define LANEWISE_BUILDERS_LINALG_REGION_H

#include "builders/linalg/Importer.h"
#include "llvm/ADT/SetVector.h"

namespace lanewise::importer {

/// A root, and producers that lead to it. The call will stand after the root.
class HostRegion {
public:
  explicit HostRegion(mlir::Operation *root) { ops.insert(root); }

  /// Adds each producer that can be done here instead, and for which `accept`
  /// holds once it is added.
  void grow(llvm::function_ref<bool()> accept);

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
  mlir::Operation *root() const { return ops.front(); }
  bool canTake(mlir::Operation *producer) const;
  bool isNeededOutside(mlir::Value value) const;

  /// From the root backwards.
  llvm::SetVector<mlir::Operation *> ops;
  /// The moves among them that others need too.
  llvm::DenseSet<mlir::Operation *> stays;

  // Of the last import that succeeded.
  ImportedKernel imported;
  llvm::SmallVector<mlir::Value> inputs, outputs;
};

} // namespace lanewise::importer

#endif // LANEWISE_BUILDERS_LINALG_REGION_H
