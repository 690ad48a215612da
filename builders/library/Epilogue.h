// What surrounds an elementwise kernel's function: the layout of its tensors,
// and the dropout, residual and scaled store that may follow it.

#ifndef LANEWISE_BUILDERS_LIBRARY_EPILOGUE_H
#define LANEWISE_BUILDERS_LIBRARY_EPILOGUE_H

#include "builders/library/Quantizer.h"
#include "builders/library/TensorKeys.h"

namespace lanewise {

class Epilogue {
public:
  enum class Dropout {
    Optional,
    Always,
    /// As Optional, but the function itself calls `drop`.
    InFunction
  };

  struct Output {
    std::string name;
    Value value;
    /// Set if the output has two parts.
    Value second;
  };

  /// Reads dtype, the quantizer's keys, dropout, rng, mask, residual and
  /// experts.
  Epilogue(KeyReader &keys, bool backward, Dropout mode = Dropout::Optional);

  /// From now on, `keys` has the last word on each view's type and layout.
  void obey(TensorKeys &keys) { tensorKeys = &keys; }
  bool hasResidual() const { return addsResidual; }
  ElementType outputType() const { return quantizer.outputType(); }

  /// Of the data's type, and one for each expert if there are any.
  View inputView(std::string name, Access access = Access::Plain,
                 Indexing indexing = Indexing::Element) const;
  ViewRef declareInput(Builder &b, std::string name,
                       Access access = Access::Plain,
                       Indexing indexing = Indexing::Element) const;

  /// Each call has a mask of its own. Without `p`, it takes the scalar.
  Builder::Dropped drop(Builder &b, Operand x, std::optional<Operand> p = {});
  /// For a function that has declared the scalar `p` itself.
  void useProbability(Value p) { probability = p; }

  /// Declares the remaining views, and stores the outputs. Dropout, the
  /// residual and the scale apply to the last.
  void store(Builder &b, std::span<const Output> outputs);
  void store(Builder &b, const Output &output) {
    store(b, std::span(&output, 1));
  }

  /// What is left of a function's promise after these steps.
  Promise weaken(Promise promise) const {
    return promise == Promise::Formula && rng == Rng::Hardware ? Promise::Model
                                                               : promise;
  }

  /// For a function that reduces. `check` has a formula for its forward kernel
  /// alone, and for no mask that it cannot draw itself.
  Promise promiseOfRows(bool backward) const {
    return backward || rng == Rng::Hardware ? Promise::PerOp : Promise::Formula;
  }

private:
  /// With one element for each row or group, if that is the `scope` of its
  /// value.
  View outputView(std::string name, ElementType type,
                  std::optional<Scope> scope = {}) const;
  View adjust(View view) const;
  void storePlainly(Builder &b, const Output &output) const;
  void storeAfterSteps(Builder &b, const Output &output, ViewRef residual);

  ElementType dataType;
  Quantizer quantizer;
  bool drops, writesMask, addsResidual, hasExperts;
  Rng rng;
  Value probability;
  uint32_t streams = 0;
  TensorKeys *tensorKeys = nullptr;
};

} // namespace lanewise

#endif // LANEWISE_BUILDERS_LIBRARY_EPILOGUE_H
