// What surrounds an elementwise kernel's function: the layout of its tensors,
// and the dropout, residual and scaled store that may follow it.

#ifndef LANEWISE_BUILDERS_LIBRARY_EPILOGUE_H
#define LANEWISE_BUILDERS_LIBRARY_EPILOGUE_H

#include "builders/library/Quantizer.h"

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
  };

  /// Reads dtype, the quantizer's keys, dropout, rng, mask, residual and
  /// experts.
  Epilogue(KeyReader &keys, bool backward, Dropout mode = Dropout::Optional);

  /// Of the data's type, and one for each expert if there are any.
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

private:
  /// With one element for each row or group, if that is the `scope` of its
  /// value.
  ViewRef declareOutput(Builder &b, std::string name, ElementType type,
                        std::optional<Scope> scope = {}) const;

  ElementType dataType;
  Quantizer quantizer;
  bool drops, writesMask, addsResidual, hasExperts;
  Rng rng;
  Value probability;
  uint32_t streams = 0;
};

} // namespace lanewise

#endif // LANEWISE_BUILDERS_LIBRARY_EPILOGUE_H
