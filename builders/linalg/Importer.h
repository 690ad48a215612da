// The importer, as the passes that are built on it see it.

#ifndef LANEWISE_BUILDERS_LINALG_IMPORTER_H
#define LANEWISE_BUILDERS_LINALG_IMPORTER_H

#include "builders/linalg/Frame.h"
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
  Position position;
  std::vector<Index> strides;
};

struct ImportedKernel {
  mlir::OwningOpRef<lw::KernelOp> kernel;
  Frame frame;
  /// One for each view.
  std::vector<ViewSource> sources;
};

/// Gives a kernel that is in no module yet. Callees are looked up from `scope`.
mlir::FailureOr<ImportedKernel>
importFunction(mlir::FunctionOpInterface function, mlir::Operation *scope,
               mlir::StringRef name, ImportOptions options);

} // namespace lanewise::importer

#endif // LANEWISE_BUILDERS_LINALG_IMPORTER_H
