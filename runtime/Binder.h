// The state of `bindOperands`. Bind.cpp has its steps, and BindErrors.cpp says
// why a tensor does not fit.

#ifndef LANEWISE_RUNTIME_BINDER_H
#define LANEWISE_RUNTIME_BINDER_H

#include "runtime/Runs.h"

namespace lanewise {

class Binder {
public:
  Binder(const Layout &layout, Operands &operands, Fitting fitting,
         std::span<const std::string_view> typeKeys, Binding &binding)
      : layout(layout), operands(operands), fitting(fitting),
        typeKeys(typeKeys), binding(binding), splits(operands.size()) {
    size_t variables = layout.parameters.size() + layout.shapeSizes.size();
    binding.values.resize(variables);
    binding.origins.resize(variables);
    binding.tensors.resize(operands.size());
  }

  Status bind();

private:
  bool isKnown(const Formula &size) const;
  int64_t evaluate(const Formula &size) const {
    return static_cast<int64_t>(size.evaluate(binding.values));
  }
  void learn(const Formula &size, const Run &run);
  bool mayBroadcast(const IndexMap &map) const;
  bool hasCallersShape(const IndexMap &map) const;
  Status learnCallersShapes();
  Status splitTensor(size_t index);
  Status measure(size_t index);
  Status settlePageSize();
  Status settleSizes();
  Status fitRows(size_t index);
  Status fitTensor(size_t index);
  Shape measureOutput(size_t index);
  Shape layOutLikeInputs(const Shape &shape) const;
  Status addOutput(size_t index);
  Status checkOperand(size_t index) const;
  Status wrongShape(size_t index, const std::string &wanted) const;
  Status refuseShape(size_t index) const;

  const Layout &layout;
  Operands &operands;
  Fitting fitting;
  std::span<const std::string_view> typeKeys;
  Binding &binding;
  llvm::SmallVector<std::optional<Split>, 8> splits;
  Runs &rowAxes = binding.rowAxes;
  /// The tensor that `rowAxes` come from.
  std::optional<size_t> rowsFrom;
  /// Of the tensors fitted so far, the one that divides the rows most finely.
  std::optional<size_t> finest;
  bool usesDynamicShapes = true;
};

} // namespace lanewise

#endif // LANEWISE_RUNTIME_BINDER_H
