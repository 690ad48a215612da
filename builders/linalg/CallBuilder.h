// Builds the lw.call of an imported kernel: its operands, sizes and strides.

#ifndef LANEWISE_BUILDERS_LINALG_CALLBUILDER_H
#define LANEWISE_BUILDERS_LINALG_CALLBUILDER_H

#include "builders/linalg/Importer.h"

namespace lanewise::importer {

class CallBuilder {
public:
  /// `inputs` and `outputs` are the host's values for the imported function's
  /// arguments and results. The call goes after `root`.
  CallBuilder(mlir::Operation *root, const ImportedKernel &imported,
              mlir::ArrayRef<mlir::Value> inputs,
              mlir::ArrayRef<mlir::Value> outputs);

  /// Emits an error unless `build` would work. It changes nothing.
  mlir::LogicalResult verify() const;
  lw::CallOp build(mlir::StringRef name);

private:
  /// A dimension that is `factor` times one run-time size.
  struct Witness {
    mlir::Value tensor;
    size_t dim;
    int64_t factor;
  };

  mlir::Value valueOf(const ViewSource &source) const;
  std::optional<Witness> findWitness(const std::string &size) const;
  mlir::Value measure(mlir::Value tensor, size_t dim);
  mlir::OpFoldResult count(const Extent &extent);
  mlir::Value operandFor(const ViewSource &source);

  mlir::ImplicitLocOpBuilder builder;
  const ImportedKernel &imported;
  mlir::ArrayRef<mlir::Value> inputs, outputs;
};

} // namespace lanewise::importer

#endif // LANEWISE_BUILDERS_LINALG_CALLBUILDER_H
