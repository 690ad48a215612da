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
  /// `broadcast` says how each input is indexed that is not by element.
  Names(Builder &builder, Epilogue &epilogue,
        llvm::StringMap<Indexing> broadcast)
      : b(builder), epilogue(epilogue), broadcast(std::move(broadcast)) {}

  Value addInput(StringRef name) {
    checkName(name);
    Indexing indexing = broadcast.lookup(name);
    broadcast.erase(name);
    ViewRef view =
        epilogue.declareInput(b, name.str(), Access::Plain, indexing);
    return values[name] = b.load(view);
  }
  void define(StringRef name, Value value) { values[name] = value; }
  /// `text` is "name" or "name=default".
  void addScalar(StringRef text);
  /// Without a list of inputs, each new name is the next one.
  Value resolve(StringRef name, bool inputsAreListed);
  bool contains(StringRef name) const { return values.contains(name); }

  /// Refuses a name in per_column or per_row that has not become an input.
  Status checkAllUsed() const {
    if (broadcast.empty())
      return {};
    return invalidArgument(formatText(
        "{0} is in per_column or per_row, but is no input of the body",
        quote(*llvm::min_element(broadcast.keys()))));
  }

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
  llvm::StringMap<Indexing> broadcast;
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
  if (scalar.name == "p")
    epilogue.useProbability(values[scalar.name]);
}

Value Names::resolve(StringRef name, bool inputsAreListed) {
  if (Value value = values.lookup(name))
    return value;
  if (inputsAreListed && !broadcast.contains(name)) {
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

static llvm::StringMap<Indexing> readBroadcastInputs(KeyReader &keys) {
  llvm::StringMap<Indexing> broadcast;
  for (const std::string &name : keys.names("per_column"))
    broadcast[name] = Indexing::Column;
  for (const std::string &name : keys.names("per_row"))
    if (broadcast.try_emplace(name, Indexing::Row).first->second !=
        Indexing::Row)
      keys.reject(quote(name) + " is in both per_column and per_row");
  return broadcast;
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
            const std::string &resultName) {
  std::vector<Epilogue::Output> outputs;
  for (const std::string &name : listed) {
    Value value = body.definitions.lookup(name);
    if (!value && name == resultName)
      value = body.result;
    if (!value)
      return invalidArgument(formatText(
          "outputs has {0}, which the body does not define; write {1} = ...;",
          quote(name), name));
    outputs.push_back({name, value});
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
  llvm::StringMap<Indexing> broadcast = readBroadcastInputs(keys);
  Gating gating = readGating(keys);
  bool hasBias = keys.flag("bias", false);
  llvm::Regex callsDropout("(^|[^[:alnum:]_])dropout[[:space:]]*\\(");
  Epilogue epilogue(keys, common.backward,
                    callsDropout.match(body) ? Epilogue::Dropout::InFunction
                                             : Epilogue::Dropout::Optional);
  if (!keys.has("body"))
    keys.reject("a body is required, such as body='x * sigmoid(1.702 * x)'");
  LW_TRY(keys.finish());

  Builder b(common.name, common.options);
  Names names(b, epilogue, std::move(broadcast));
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
  LW_TRY(names.checkAllUsed());
  if (output.empty())
    output = names.contains("y") ? "out" : "y";
  LW_ASSIGN(std::vector<Epilogue::Output> outputs,
            findOutputs(parsed, listed, output));
  epilogue.store(b, outputs);
  return b.finish();
}
