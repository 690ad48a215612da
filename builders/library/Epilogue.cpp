#include "builders/library/Epilogue.h"

#include "builders/library/CommonKeys.h"
#include "support/Text.h"

using namespace lanewise;
using enum ElementType;

Epilogue::Epilogue(KeyReader &keys, bool backward, Dropout mode) {
  dataType = readDataType(keys);
  outputType = keys.optionalType("out_dtype",
                                 {BF16, F16, F32, F8E4M3FN, F8E4M3FNUZ, F8E5M2})
                   .value_or(dataType);
  drops = mode == Dropout::Always || keys.flag("dropout", false);
  rng = keys.choice("rng", Rng::Threefry, namesOf(Rng()));
  writesMask = keys.flag("mask", false);

  if (!drops && (keys.has("rng") || writesMask))
    keys.reject(
        formatText("{0} needs dropout=true", writesMask ? "mask=true" : "rng"));
  if (backward && isFp8(outputType))
    keys.reject(formatText("out_dtype={0} has no backward kernel; valid "
                           "choices with backward=true: bf16, f16, f32",
                           nameOf(outputType)));
}

void Epilogue::store(Builder &b, std::string_view name, Value result) const {
  ViewRef output = b.output(name, outputType);
  if (drops) {
    Builder::Dropped dropped =
        b.dropout(result, b.scalar({"p", F32, 0.5, 0, 1}), rng);
    result = dropped.value;
    if (writesMask)
      b.store(b.output("mask", Bool), dropped.kept);
  }
  // The bounds keep the reciprocal a normal number.
  if (isFp8(outputType))
    result = b.mul(result, b.div(1, b.scalar({"scale", F32, 1, 1e-30, 1e30})));
  // The vendor's dropout loop truncates, and rng=hardware matches its bits.
  bool truncates = drops && rng == Rng::Hardware && outputType == BF16;
  b.store(output, result, 0,
          truncates ? StoreRounding::Truncate : StoreRounding::Nearest);
}
