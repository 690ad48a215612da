// What may follow an elementwise kernel's function: dropout, and a scaled
// store to fp8.

#ifndef LANEWISE_BUILDERS_LIBRARY_EPILOGUE_H
#define LANEWISE_BUILDERS_LIBRARY_EPILOGUE_H

#include "lanewise/builders/Builder.h"

namespace lanewise {

class Epilogue {
public:
  enum class Dropout { Optional, Always };

  /// Reads dtype, out_dtype, dropout, rng and mask.
  Epilogue(KeyReader &keys, bool backward, Dropout mode = Dropout::Optional);

  ElementType inputType() const { return dataType; }

  /// Declares the output, and the mask if there is one, and stores them.
  void store(Builder &b, std::string_view name, Value result) const;

  /// What is left of a function's promise after these steps.
  Promise weaken(Promise promise) const {
    return promise == Promise::Formula && rng == Rng::Hardware ? Promise::Model
                                                               : promise;
  }

private:
  ElementType dataType, outputType;
  bool drops, writesMask;
  Rng rng;
};

} // namespace lanewise

#endif // LANEWISE_BUILDERS_LIBRARY_EPILOGUE_H
