#include "builders/library/Epilogue.h"

#include "builders/Conversion.h"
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
  KeyReader reader(keys);
  TensorKeys tensors(reader);
  llvm::StringRef name = view.name;
  if (tensors.hasType(name) ||
      (name.consume_front("d") && tensors.hasType(name)) ||
      (keys.contains("save_reductions") && name.starts_with("saved")))
    return "";
  // An input of another type is the gradient of a result.
  return view.type == readDataType(reader) ? "dtype" : "out_dtype";
}

View Epilogue::adjust(View view) const {
  if (tensorKeys)
    tensorKeys->apply(view);
  return view;
}

View Epilogue::inputView(std::string name, Access access,
                         Indexing indexing) const {
  return adjust({.name = std::move(name),
                 .type = dataType,
                 .access = access,
                 .indexing = indexing,
                 .batched = hasExperts});
}

ViewRef Epilogue::declareInput(Builder &b, std::string name, Access access,
                               Indexing indexing) const {
  return b.declare(inputView(std::move(name), access, indexing));
}

View Epilogue::outputView(std::string name, ElementType type,
                          std::optional<Scope> scope) const {
  return adjust({.name = std::move(name),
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

void Epilogue::storePlainly(Builder &b, const Output &output) const {
  ElementType type = quantizer.outputType();
  View view = outputView(output.name, isQuantized(type) ? dataType : type,
                         b.scopeOf(output.value));
  ViewRef declared = b.declare(view);
  for (auto [part, value] :
       llvm::enumerate(std::array{output.value, output.second}))
    if (value)
      b.store(declared, convert(b, value, valueTypeOf(view.type)), part);
}

void Epilogue::storeAfterSteps(Builder &b, const Output &output,
                               ViewRef residual) {
  ElementType type = quantizer.outputType();
  Builder::Dropped result = {convert(b, output.value, ValueType::F32)};
  if (drops)
    result = drop(b, result.value);
  if (addsResidual)
    result.value = b.add(result.value, b.load(residual));
  View view =
      outputView(output.name, type,
                 isQuantized(type) ? std::nullopt : b.scopeOf(result.value));
  if (output.second || (view.type != type && isQuantized(type)))
    b.fail(StatusCode::InvalidArgument,
           formatText("dropout, residual and a scale apply to the last output, "
                      "{0}, so it cannot have {1}",
                      quote(view.name),
                      output.second ? "two parts" : "a type of its own"));
  ViewRef declared = b.declare(view);
  if (writesMask)
    b.store(b.declare(outputView("mask", Bool)), result.kept);
  // The vendor's dropout loop truncates, and rng=hardware matches its bits.
  bool truncates = drops && rng == Rng::Hardware && view.type == BF16;
  b.store(declared,
          convert(b, quantizer.divideByScale(b, result.value, hasExperts),
                  valueTypeOf(view.type)),
          0, truncates ? StoreRounding::Truncate : StoreRounding::Nearest);
}

void Epilogue::store(Builder &b, std::span<const Output> outputs) {
  ViewRef residual = addsResidual ? declareInput(b, "residual") : ViewRef();
  for (const Output &output : outputs.first(outputs.size() - 1))
    storePlainly(b, output);
  if (drops || addsResidual || isQuantized(quantizer.outputType()))
    storeAfterSteps(b, outputs.back(), residual);
  else
    storePlainly(b, outputs.back());
  if (hasExperts)
    b.declare({.name = "counts", .type = I32, .indexing = Indexing::Count});
}
