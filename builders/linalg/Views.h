// Derives a kernel's views from where a host's function reads and writes.

#ifndef LANEWISE_BUILDERS_LINALG_VIEWS_H
#define LANEWISE_BUILDERS_LINALG_VIEWS_H

#include "builders/linalg/Domain.h"
#include "builders/linalg/Frame.h"
#include "builders/linalg/Importer.h"

namespace lanewise::importer {

/// A load that does not name its view yet.
struct Read {
  /// An argument, or a constant whose elements differ.
  mlir::Value source;
  Position position;
  lw::LoadOp load;
};

/// A store that does not name its view yet.
struct Write {
  /// A result of the function, or one of its memref arguments.
  mlir::Value target;
  std::optional<unsigned> resultNumber;
  Position position;
  lw::StoreOp store;
};

/// All that a kernel's body asks of its views.
struct Accesses {
  llvm::SmallVector<Read> reads;
  llvm::SmallVector<Write> writes;
  /// Set by a reduction, whose terms must fill a row.
  std::optional<int64_t> width;
};

/// The name of an argument: its `lw.name`, or `arg<N>`.
std::string argumentName(mlir::FunctionOpInterface function, unsigned number);

/// The type of a view of `value`. Emits an error if there is none.
mlir::FailureOr<ElementType> viewType(mlir::Value value);

/// Gives the kernel its frame, views and width, and names the views in the
/// loads and stores.
mlir::LogicalResult assignViews(ImportedKernel &imported,
                                mlir::FunctionOpInterface function,
                                const Domain &domain, const Accesses &accesses,
                                bool isCalled);

} // namespace lanewise::importer

#endif // LANEWISE_BUILDERS_LINALG_VIEWS_H
