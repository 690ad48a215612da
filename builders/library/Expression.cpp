// The `expr` kernel: gives the names in an expression their meaning.

#include "builders/expr/Parser.h"
#include "builders/library/Epilogue.h"
#include "builders/library/Inputs.h"
#include "builders/library/Kernels.h"
#include "support/Text.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Regex.h"

using namespace lanewise;
using llvm::StringRef;

namespace {
/// The inputs and scalars of an expression.
class Names {
public:
  Names(Builder &builder, Epilogue &epilogue, const TensorKeys &tensors)
      : b(builder), epilogue(epilogue), tensors(tensors) {}

  /// An input of two parts defines `name_0` and `name_1`.
  void addInput(StringRef name);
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
  Epilogue &epilogue;
  const TensorKeys &tensors;
  /// Null for an input of two parts.
  llvm::StringMap<Value> values;
};
} // namespace

static std::string nameOfPart(StringRef tensor, unsigned part) {
  return formatText("{0}_{1}", tensor, part);
}

void Names::addInput(StringRef name) {
  checkName(name);
  ViewRef view = epilogue.declareInput(b, name.str());
  values[name] = tensors.isPair(name) ? Value() : b.load(view);
  if (tensors.isPair(name))
    for (unsigned part : {0, 1})
      values[nameOfPart(name, part)] = b.load(view, part);
}

void Names::addScalar(StringRef text) {
  auto [name, defaultText] = text.split('=');
  Scalar scalar{name.trim().str(), ElementType::F32, parseNumber(defaultText)};
  if (text.contains('=') && !scalar.defaultValue)
    b.fail(StatusCode::InvalidArgument,
           formatText("invalid default {0} for scalar {1}; it must be a number",
                      quote(defaultText), quote(scalar.name)));
  checkName(scalar.name);
  values[scalar.name] = b.scalar(scalar);
  if (scalar.name == "p")
    epilogue.useProbability(values[scalar.name]);
}

Value Names::resolve(StringRef name, bool inputsAreListed) {
  if (Value value = values.lookup(name))
    return value;
  if (tensors.isPair(name))
    b.fail(StatusCode::InvalidArgument,
           formatText("{0} has two parts; write {1}_0 or {1}_1", quote(name),
                      name));
  StringRef tensor = name;
  if (!(tensor.consume_back("_0") || tensor.consume_back("_1")) ||
      !tensors.isPair(tensor))
    tensor = name;
  if (inputsAreListed && !tensors.isBroadcast(tensor)) {
    std::vector<std::string> choices(values.keys().begin(),
                                     values.keys().end());
    llvm::sort(choices);
    b.fail(StatusCode::InvalidArgument,
           unknownChoice("name", name, choices).message());
  }
  addInput(tensor);
  return values.lookup(name);
}

static llvm::SmallVector<StringRef> splitList(StringRef text) {
  llvm::SmallVector<StringRef> items;
  text.trim().ltrim('[').rtrim(']').split(items, ',', -1, /*KeepEmpty=*/false);
  return items;
}

static expr::Functions withDropout(Epilogue &epilogue) {
  auto drop = [&epilogue](Builder &b, std::span<const Operand> arguments) {
    if (arguments.size() == 1)
      return epilogue.drop(b, arguments[0]).value;
    if (std::optional<double> p = arguments[1].number;
        p && (std::isnan(*p) || *p < 0 || *p > 1))
      b.fail(StatusCode::InvalidArgument, "dropout's p must be from 0 to 1");
    return epilogue.drop(b, arguments[0], arguments[1]).value;
  };
  expr::Functions functions = expr::allFunctions();
  functions["dropout"] = {1, 2, drop};
  return functions;
}

/// The listed definitions, and then the body's result unless it is among them.
static Result<std::vector<Epilogue::Output>>
findOutputs(const expr::ParsedBody &body, llvm::ArrayRef<std::string> listed,
            const std::string &resultName, const TensorKeys &tensors) {
  auto findValue = [&](const std::string &output,
                       const std::string &name) -> Result<Value> {
    if (Value value = body.definitions.lookup(name))
      return value;
    if (name == resultName && body.result)
      return body.result;
    return invalidArgument(formatText(
        "outputs has {0}, which the body does not define; write {1} = ...;",
        quote(output), name));
  };
  std::vector<Epilogue::Output> outputs;
  for (const std::string &name : listed) {
    bool isPair = tensors.isPair(name);
    Epilogue::Output &output = outputs.emplace_back(Epilogue::Output{name});
    LW_ASSIGN(output.value,
              findValue(name, isPair ? nameOfPart(name, 0) : name));
    if (isPair) {
      LW_ASSIGN(output.second, findValue(name, nameOfPart(name, 1)));
    }
  }
  if (body.result &&
      std::ranges::count(outputs, body.result, &Epilogue::Output::value) == 0)
    outputs.push_back({resultName, body.result});
  return outputs;
}

Result<Kernel> lanewise::buildExpression(KeyReader &keys,
                                         const CommonKeys &common) {
  std::string body = keys.text("body", ""), inputs = keys.text("inputs", "");
  std::string scalars = keys.text("scalars", "");
  std::string output = keys.text("output", "");
  std::vector<std::string> listed = keys.names("outputs");
  TensorKeys tensors(keys);
  Gating gating = readGating(keys);
  bool hasBias = keys.flag("bias", false);
  llvm::Regex callsDropout("(^|[^[:alnum:]_])dropout[[:space:]]*\\(");
  Epilogue epilogue(keys, common.backward,
                    callsDropout.match(body) ? Epilogue::Dropout::InFunction
                                             : Epilogue::Dropout::Optional);
  if (!keys.has("body"))
    keys.reject("a body is required, such as body='x * sigmoid(1.702 * x)'");
  LW_TRY(keys.finish());

  KernelOptions options = common.options;
  options.width = tensors.width();
  Builder b(common.name, options);
  epilogue.obey(tensors);
  Names names(b, epilogue, tensors);
  if (keys.has("gating")) {
    auto [gate, up] = loadGated(b, epilogue, gating, hasBias);
    names.define("gate", gate);
    names.define("up", up);
  } else if (hasBias) {
    names.define("x", loadBiased(b, epilogue, hasBias));
  }
  for (StringRef name : splitList(inputs))
    names.addInput(name.trim());
  for (StringRef text : splitList(scalars))
    names.addScalar(text);
  LW_TRY(b.status());

  auto resolve = [&](StringRef name) {
    return names.resolve(name, keys.has("inputs"));
  };
  LW_ASSIGN(
      expr::ParsedBody parsed,
      expr::parse(body, b, resolve, withDropout(epilogue), !listed.empty()));
  if (output.empty())
    output = names.contains("y") ? "out" : "y";
  LW_ASSIGN(std::vector<Epilogue::Output> outputs,
            findOutputs(parsed, listed, output, tensors));
  epilogue.store(b, outputs);
  LW_TRY(b.status());
  LW_TRY(tensors.checkAllApplied());
  return b.finish();
}
