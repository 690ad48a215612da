// The importer, as the passes that are built on it see it.

#ifndef LANEWISE_BUILDERS_LINALG_IMPORTER_H
#define LANEWISE_BUILDERS_LINALG_IMPORTER_H

#include "lanewise/ir/Dialect.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace lanewise::importer {

struct ImportOptions {
  /// An `lw.call` will give the sizes and strides. So views have no fixed
  /// shape, and may take their tensors' dimensions in any order.
  bool isCalled = false;
  /// Whether every cast to 16 bits rounds, or only those that can be observed.
  bool exactCasts = true;
};

/// The tensor of the function that a view stands for.
struct ViewSource {
  /// A result's number, or an argument's. Constants follow the arguments.
  unsigned number;
  bool isResult;
  std::vector<Extent> shape, strides;
};

struct ImportedKernel {
  mlir::OwningOpRef<lw::KernelOp> kernel;
  /// The numbers of batches, rows, heads and columns.
  std::vector<Extent> sizes;
  /// One for each view.
  std::vector<ViewSource> sources;
  /// False if its threads divide by run-time sizes, or gather their columns.
  bool isCheap = true;
};

/// Gives a kernel that is in no module yet. Callees are looked up from `scope`.
mlir::FailureOr<ImportedKernel>
importFunction(mlir::FunctionOpInterface function, mlir::Operation *scope,
               mlir::StringRef name, ImportOptions options);

} // namespace lanewise::importer

#endif // LANEWISE_BUILDERS_LINALG_IMPORTER_H
