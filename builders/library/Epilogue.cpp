#include "builders/library/Epilogue.h"

#include "builders/library/Kernels.h"
#include "support/Text.h"

using namespace lanewise;
using enum ElementType;

Epilogue::Epilogue(KeyReader &keys, bool backward, Dropout mode)
    : dataType(readDataType(keys)), quantizer(keys, dataType) {
  drops = mode == Dropout::Always || keys.flag("dropout", false);
  rng = keys.choice("rng", Rng::Threefry, namesOf(Rng()));
  writesMask = keys.flag("mask", false);
  addsResidual = keys.flag("residual", false);
  hasExperts = keys.flag("experts", false);
  if (!drops &&
      ((keys.has("rng") && mode != Dropout::InFunction) || writesMask))
    keys.reject(
        formatText("{0} needs dropout=true", writesMask ? "mask=true" : "rng"));
  if (backward && isQuantized(quantizer.outputType()))
    keys.reject(formatText("out_dtype={0} has no backward kernel; valid "
                           "choices with backward=true: bf16, f16, f32",
                           nameOf(quantizer.outputType())));
}

std::string_view lanewise::findEpilogueTypeKey(const View &view,
                                               const KeyMap &keys) {
  if (!view.isRead() || !isFloat(view.type))
    return "";
  // An input of another type is the gradient of a result.
  KeyReader reader(keys);
  return view.type == readDataType(reader) ? "dtype" : "out_dtype";
}

ViewRef Epilogue::declareInput(Builder &b, std::string name, Access access,
                               Indexing indexing) const {
  return b.declare({.name = std::move(name),
                    .type = dataType,
                    .access = access,
                    .indexing = indexing,
                    .batched = hasExperts});
}

ViewRef Epilogue::declareOutput(Builder &b, std::string name, ElementType type,
                                std::optional<Scope> scope) const {
  return b.declare({.name = std::move(name),
                    .type = type,
                    .role = Role::Output,
                    .indexing = scope ? Indexing::Group : Indexing::Element,
                    .groupSize = scope ? scope->columns : 0,
                    .batched = hasExperts});
}

Builder::Dropped Epilogue::drop(Builder &b, Operand x,
                                std::optional<Operand> p) {
  if (!p && !probability)
    probability = b.scalar({"p", F32, 0.5, 0, 1});
  return b.dropout(x, p.value_or(probability), rng, streams++);
}

void Epilogue::store(Builder &b, std::span<const Output> outputs) {
  ViewRef residual = addsResidual ? declareInput(b, "residual") : ViewRef();
  ElementType type = quantizer.outputType();
  for (const auto &[name, value] : outputs.first(outputs.size() - 1))
    b.store(declareOutput(b, name, isQuantized(type) ? dataType : type,
                          b.scopeOf(value)),
            value);

  Builder::Dropped result = {outputs.back().value};
  if (drops)
    result = drop(b, result.value);
  if (addsResidual)
    result.value = b.add(result.value, b.load(residual));
  ViewRef output =
      declareOutput(b, outputs.back().name, type,
                    isQuantized(type) ? std::nullopt : b.scopeOf(result.value));
  if (writesMask)
    b.store(declareOutput(b, "mask", Bool), result.kept);
  // The vendor's dropout loop truncates, and rng=hardware matches its bits.
  bool truncates = drops && rng == Rng::Hardware && type == BF16;
  b.store(output, quantizer.divideByScale(b, result.value, hasExperts), 0,
          truncates ? StoreRounding::Truncate : StoreRounding::Nearest);
  if (hasExperts)
    b.declare({.name = "counts", .type = I32, .indexing = Indexing::Count});
}
