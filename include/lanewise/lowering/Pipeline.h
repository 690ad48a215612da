// The passes between a built kernel and its back end.

#ifndef LANEWISE_LOWERING_PIPELINE_H
#define LANEWISE_LOWERING_PIPELINE_H

namespace mlir {
class OpPassManager;
} // namespace mlir

namespace lanewise {

/// Expands the functions in a module that has a target, simplifies, and leaves
/// the kernels in canonical order.
void addRecipePasses(mlir::OpPassManager &passes);

void registerRecipePasses();

} // namespace lanewise

#endif // LANEWISE_LOWERING_PIPELINE_H
