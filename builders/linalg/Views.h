// Derives a kernel's views from where a host's function reads and writes.

#ifndef LANEWISE_BUILDERS_LINALG_VIEWS_H
#define LANEWISE_BUILDERS_LINALG_VIEWS_H

#include "builders/linalg/Position.h"
#include "lanewise/ir/Dialect.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace lanewise::importer {

/// A load that does not name its view yet.
struct Read {
  mlir::BlockArgument argument;
  Index index;
  lw::LoadOp load;
};

/// A store that does not name its view yet.
struct Write {
  /// A result of the function, or one of its memref arguments.
  mlir::Value target;
  std::optional<unsigned> resultNumber;
  lw::StoreOp store;
};

/// The name of an argument: its `lw.name`, or `arg<N>`.
std::string argumentName(mlir::FunctionOpInterface function, unsigned number);

/// The type of a view of `value`. Emits an error if there is none.
mlir::FailureOr<ElementType> viewType(mlir::Value value);

/// Gives `kernel` its views and width, and names them in the loads and stores.
mlir::LogicalResult assignViews(lw::KernelOp kernel,
                                mlir::FunctionOpInterface function,
                                mlir::ArrayRef<Read> reads,
                                mlir::ArrayRef<Write> writes);

} // namespace lanewise::importer

#endif // LANEWISE_BUILDERS_LINALG_VIEWS_H
