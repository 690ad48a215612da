#include "targets/source/Source.h"

#include "ir/FunctionFacts.h"
#include "lanewise/support/Version.h"
#include "lowering/recipes/Recipe.h"
#include "support/Text.h"
#include "targets/source/Order.h"
#include "targets/source/Steps.h"
#include "targets/tensix/Tiling.h"
#include "llvm/Support/SaveAndRestore.h"

#include <list>

using namespace mlir;
using namespace lanewise;
using namespace lanewise::source;

static Status refuse(lw::KernelOp kernel, const Twine &reason) {
  return unsupported(
      formatText("{0} cannot be a function of one element, which "
                 "the format 'source' gives: {1}",
                 kernel.getSymName(), reason.str()));
}

Status source::prepare(lw::KernelOp kernel) {
  if (!kernel.getOps<lw::ReduceOp>().empty())
    return refuse(kernel, "its reduction (lw.reduce) needs other columns");
  if (!kernel.getOps<lw::RandomOp>().empty())
    return refuse(kernel,
                  "its random bits (lw.random) need the element's place");
  if (!kernel.getOps<lw::CoversOp>().empty())
    return refuse(kernel, "it treats some columns differently (lw.covers)");
  Signature signature = kernel.getSignature();
  if (signature.readsColumn)
    return refuse(kernel, "it needs the element's place (lw.column)");
  for (const View &view : signature.views)
    if (view.summed)
      return refuse(kernel, quote(view.name) + " is summed over many elements");
  for (const Scalar &scalar : signature.scalars)
    signature.views.push_back({.name = scalar.name,
                               .type = scalar.type,
                               .indexing = Indexing::Single});
  kernel.replaceViews(signature.views);
  kernel.replaceDeviceScalars({});
  for (auto op : llvm::make_early_inc_range(kernel.getOps<lw::ScalarOp>())) {
    OpBuilder builder(op);
    op->replaceAllUsesWith(lw::LoadOp::create(
        builder, op.getLoc(), op.getType(), op.getScalarName()));
    op.erase();
  }
  return {};
}

static size_t kindOf(Type type) {
  return type.isF32() ? 0 : 1 + type.isInteger(1);
}

namespace {
/// One part of a view, or a scalar. No name of a user's stands alone, so none
/// can be taken for a function or a macro.
struct Parameter {
  std::string name;
  std::string meaning;
  size_t kind;
};

class FunctionPrinter {
public:
  FunctionPrinter(lw::KernelOp kernel, const Signature &signature,
                  const Target &target)
      : kernel(kernel), signature(signature), target(target),
        language(Language::of(target.family)) {}

  Result<std::string> print();

private:
  Parameter describe(const View &view, unsigned part, bool isOutput) const;
  void findParameters();
  void define(Value value, const std::string &expression);
  void printStore(lw::StoreOp store);
  Status printStep(Operation *op);
  Status printFarAngle(lw::FarAngleOp op);
  std::string printComment() const;
  std::string printPrototype() const;

  lw::KernelOp kernel;
  const Signature &signature;
  const Target &target;
  const Language &language;
  std::vector<Parameter> inputs, outputs;
  /// They live as long as `spellings`, which is keyed by address.
  std::list<Block> farSteps;
  DenseMap<Value, std::string> spellings;
  std::string body, indent = "  ";
  unsigned values = 0;
};
} // namespace

Parameter FunctionPrinter::describe(const View &view, unsigned part,
                                    bool isOutput) const {
  static constexpr const char *parts[][2] = {
      {"", ""},
      {"the first half of ", "the second half of "},
      {"the even element of ", "the odd element of "}};
  bool isScalar = signature.findScalar(view.name);
  size_t kind = kindOf(lw::getBodyType(kernel->getContext(), view.type));
  return {formatText("{0}{1}_{2}", isOutput ? "out" : "in",
                     view.parts() > 1 ? std::to_string(part) : "", view.name),
          formatText("{0}{1}{2}, {3} {4}{5}", isScalar ? "the scalar " : "",
                     parts[static_cast<int>(view.access)][part], view.name,
                     isOutput ? "to be stored as" : "a value of type",
                     nameOf(view.type), kind == 2 ? language.booleans : ""),
          kind};
}

void FunctionPrinter::findParameters() {
  for (const View &view : kernel.getSignature().views) {
    for (unsigned part : llvm::seq(view.holdsIndices() ? 0 : view.parts())) {
      if (view.isRead())
        inputs.push_back(describe(view, part, /*isOutput=*/false));
      if (view.isWritten())
        outputs.push_back(describe(view, part, /*isOutput=*/true));
    }
  }
}

void FunctionPrinter::define(Value value, const std::string &expression) {
  spellings[value] = formatText("v{0}", values++);
  body += formatText("{0}const {1} {2} = {3};\n", indent,
                     language.valueTypes[kindOf(value.getType())],
                     spellings[value], expression);
}

void FunctionPrinter::printStore(lw::StoreOp store) {
  std::string value = spellings.at(store.getValue());
  if (store.getTruncate())
    value = "truncate_to_bf16(" + value + ")";
  if (store.getValue().getType().isF32())
    value = "result(" + value + ")";
  body +=
      outputs.size() == 1
          ? formatText("  return {0};\n", value)
          : formatText("  {0} = {1};\n",
                       describe(store.getView(), store.getPart(), true).name,
                       value);
}

/// Prints the long reduction inside an `if`.
Status FunctionPrinter::printFarAngle(lw::FarAngleOp op) {
  Block &steps = farSteps.emplace_back();
  ImplicitLocOpBuilder builder(op.getLoc(), op.getContext());
  builder.setInsertionPointToEnd(&steps);
  recipes::RecipeBuilder e(builder, op.getType(), recipes::MachineKind::Gpu);
  Value isFar = e.less(lw::largestNearAngle, e.abs(op.getX()));
  Value far = recipes::reduceFarAngle(e, op.getX(), op.getCosine());
  auto printUpTo = [&](Value result) -> Status {
    for (Operation *step : postOrder(result.getDefiningOp()))
      if (!spellings.contains(step->getResult(0)))
        LW_TRY(printStep(step));
    return {};
  };
  LW_TRY(printUpTo(isFar));
  std::string name = formatText("v{0}", values++);
  body += formatText("  Real {0} = {1};\n  if (__builtin_expect({2}, 0)) {{\n",
                     name, spellings.at(op.getNear()), spellings.at(isFar));
  llvm::SaveAndRestore nested(indent, indent + "  ");
  LW_TRY(printUpTo(far));
  body += formatText("    {0} = {1};\n  }\n", name, spellings.at(far));
  spellings[op] = name;
  return {};
}

Status FunctionPrinter::printStep(Operation *op) {
  if (auto far = dyn_cast<lw::FarAngleOp>(op))
    return printFarAngle(far);
  if (auto store = dyn_cast<lw::StoreOp>(op)) {
    printStore(store);
    return {};
  }
  Value result = op->getResult(0);
  std::array<std::string, 3> x;
  for (auto [text, operand] : llvm::zip(x, op->getOperands()))
    text = spellings.at(operand);
  if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
    spellings[result] = spellConstant(constant.getValue(), language);
  } else if (isa<lw::CleanNaNOp>(op)) {
    spellings[result] = x[0];
  } else if (auto load = dyn_cast<lw::LoadOp>(op)) {
    std::string name = describe(load.getView(), load.getPart(), false).name;
    define(result, result.getType().isF32() ? "argument(" + name + ")" : name);
  } else if (std::string pattern = patternOf(op); !pattern.empty()) {
    define(result, llvm::formatv(/*Validate=*/false, pattern.c_str(), x[0],
                                 x[1], x[2]));
  } else {
    return internalError("no source for " + op->getName().getStringRef().str());
  }
  return {};
}

std::string FunctionPrinter::printComment() const {
  std::string text =
      formatText("// {0} as a function of one element, in {1} C++ for {2}.\n"
                 "// Made by Lanewise {3}. Fast-math flags do not change its "
                 "results.\n//\n",
                 signature.name, language.name, target.name, lanewiseVersion());
  for (const Parameter &input : inputs)
    text += formatText("//   {0}: {1}\n", input.name, input.meaning);
  for (const Parameter &output : outputs)
    text += formatText("//   {0}: {1}\n",
                       outputs.size() == 1 ? "result" : output.name,
                       output.meaning);
  return text;
}

std::string FunctionPrinter::printPrototype() const {
  SmallVector<std::string> declared;
  for (const Parameter &input : inputs)
    declared.push_back(
        formatText("{0} {1}", language.parameterTypes[input.kind], input.name));
  if (outputs.size() > 1)
    for (const Parameter &output : outputs)
      declared.push_back(formatText(
          "{0} &{1}", language.parameterTypes[output.kind], output.name));
  return formatText(
      "{0} {1} lanewise_{2}({3})", language.qualifiers,
      outputs.size() > 1 ? "void" : language.parameterTypes[outputs[0].kind],
      signature.name, llvm::join(declared, ", "));
}

Result<std::string> FunctionPrinter::print() {
  OpList steps = orderSteps(kernel);
  unsigned needed = language.registers > 0 ? countRegisters(steps) : 0;
  if (needed > language.registers)
    return refuse(kernel,
                  formatText("it keeps {0} values at once, and {1} has "
                             "{2} registers and cannot spill",
                             needed, language.name, language.registers));
  findParameters();
  for (Operation *op : steps)
    LW_TRY(printStep(op));
  return formatText(
      "{0}\n#pragma once\n\n{1}namespace lanewise_steps_{2} {{\n\n"
      "{3}\n{4} {{\n{5}}\n\n}  // namespace lanewise_steps_{2}\n\n"
      "using lanewise_steps_{2}::lanewise_{2};\n",
      printComment(), language.includes, signature.name, language.steps,
      printPrototype(), body);
}

Result<std::string> source::print(lw::KernelOp kernel,
                                  const Signature &signature,
                                  const Target &target) {
  if (target.family == TargetFamily::Tensix)
    LW_TRY(tensix::chooseMode(kernel.getSignature()).status());
  return FunctionPrinter(kernel, signature, target).print();
}
