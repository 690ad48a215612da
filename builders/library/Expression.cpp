// The `expr` kernel: gives the names in an expression their meaning.

#include "builders/expr/Parser.h"
#include "builders/library/Epilogue.h"
#include "builders/library/Inputs.h"
#include "builders/library/Kernels.h"
#include "support/Text.h"
#include "llvm/ADT/StringMap.h"

using namespace lanewise;
using llvm::StringRef;

namespace {
/// The inputs and scalars of an expression.
class Names {
public:
  Names(Builder &builder, ElementType type) : b(builder), type(type) {}

  Value addInput(StringRef name) {
    checkName(name);
    ViewRef view = b.input(name, type);
    return values[name] = b.load(view);
  }
  void define(StringRef name, Value value) { values[name] = value; }
  /// `text` is "name" or "name=default".
  void addScalar(StringRef text);
  /// Without a list of inputs, each new name is the next one.
  Value resolve(StringRef name, bool inputsAreListed);
  bool contains(StringRef name) const { return values.contains(name); }

private:
  void checkName(StringRef name) {
    if (expr::isConstant(name))
      b.fail(StatusCode::InvalidArgument,
             formatText("{0} is a constant in every expression; give the input "
                        "or scalar another name",
                        quote(name)));
  }

  Builder &b;
  ElementType type;
  llvm::StringMap<Value> values;
};
} // namespace

void Names::addScalar(StringRef text) {
  auto [name, defaultText] = text.split('=');
  Scalar scalar{name.trim().str(), ElementType::F32, parseNumber(defaultText)};
  if (text.contains('=') && !scalar.defaultValue)
    b.fail(StatusCode::InvalidArgument,
           formatText("invalid default {0} for scalar {1}; it must be a number",
                      quote(defaultText), quote(scalar.name)));
  checkName(scalar.name);
  values[scalar.name] = b.scalar(scalar);
}

Value Names::resolve(StringRef name, bool inputsAreListed) {
  if (Value value = values.lookup(name))
    return value;
  if (inputsAreListed) {
    std::vector<std::string> choices(values.keys().begin(),
                                     values.keys().end());
    llvm::sort(choices);
    b.fail(StatusCode::InvalidArgument,
           unknownChoice("name", name, choices).message());
  }
  return addInput(name);
}

static llvm::SmallVector<StringRef> splitList(StringRef text) {
  llvm::SmallVector<StringRef> items;
  text.trim().ltrim('[').rtrim(']').split(items, ',', -1, /*KeepEmpty=*/false);
  return items;
}

Result<Kernel> lanewise::buildExpression(KeyReader &keys,
                                         const CommonKeys &common) {
  std::string body = keys.text("body", ""), inputs = keys.text("inputs", "");
  std::string scalars = keys.text("scalars", "");
  std::string output = keys.text("output", "");
  Gating gating = readGating(keys);
  bool hasBias = keys.flag("bias", false);
  Epilogue epilogue(keys, common.backward);
  if (!keys.has("body"))
    keys.reject("a body is required, such as body='x * sigmoid(1.702 * x)'");
  LW_TRY(keys.finish());

  Builder b(common.name, common.options);
  Names names(b, epilogue.inputType());
  if (keys.has("gating")) {
    auto [gate, up] = loadGated(b, epilogue.inputType(), gating, hasBias);
    names.define("gate", gate);
    names.define("up", up);
  } else if (hasBias) {
    names.define("x", loadBiased(b, epilogue.inputType(), hasBias));
  }
  for (StringRef name : splitList(inputs))
    names.addInput(name.trim());
  for (StringRef text : splitList(scalars))
    names.addScalar(text);
  LW_TRY(b.status());

  auto resolve = [&](StringRef name) {
    return names.resolve(name, keys.has("inputs"));
  };
  LW_ASSIGN(Value result, expr::parse(body, b, resolve));
  if (output.empty())
    output = names.contains("y") ? "out" : "y";
  epilogue.store(b, output, result);
  return b.finish();
}
