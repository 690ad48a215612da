// Stores a result in a type of 8 bits or fewer, with a scale that is given or
// is found from each row or group.

#ifndef LANEWISE_BUILDERS_LIBRARY_QUANTIZER_H
#define LANEWISE_BUILDERS_LIBRARY_QUANTIZER_H

#include "lanewise/builders/Builder.h"
#include "lanewise/builders/KeyReader.h"

namespace lanewise {

class Quantizer {
public:
  /// Reads out_dtype, quant, group_size, quant_max and scale_rounding.
  Quantizer(KeyReader &keys, ElementType dataType);

  ElementType outputType() const { return type; }

  /// What to store for `result`. A dynamic scale is declared and stored here.
  Value divideByScale(Builder &b, Value result, bool isBatched) const;

private:
  enum class Mode { Static, Row, Group, Mx };
  enum class Rounding { None, Up, Down, Even };

  struct Scale {
    Value stored;
    Value inverse;
  };

  void checkKeys(KeyReader &keys) const;
  Scale findScale(Builder &b, Value amax) const;

  Mode mode;
  ElementType type;
  /// 0 for a whole row.
  int64_t groupSize;
  float largest;
  Rounding rounding;
};

/// The largest finite value of a quantised type.
float largestOf(ElementType type);

/// The inverse of a new run-time scale of that name.
Value invertScalar(Builder &b, std::string name);

} // namespace lanewise

#endif // LANEWISE_BUILDERS_LIBRARY_QUANTIZER_H
