#include "lanewise/emit/LoadedKernel.h"

#include "emit/Dispatcher.h"
#include "runtime/Scalars.h"
#include "support/Text.h"

#include <algorithm>

using namespace lanewise;

Result<LoadedKernel> LoadedKernel::load(const Kernel &kernel,
                                        std::string_view target,
                                        const Device &device) {
  auto dispatcher = std::make_shared<Dispatcher>(kernel, std::string(target),
                                                 Dispatcher::loadOnto(device));
  LW_TRY(dispatcher->loadDeclared());
  return LoadedKernel(std::move(dispatcher));
}

/// A misspelt name could otherwise pass for a tensor that is left out.
static Result<Operands> readOperands(const Dispatcher &dispatcher,
                                     const TensorRefs &tensors) {
  const std::vector<IndexMap> &maps = dispatcher.layout().tensors;
  for (const auto &[name, tensor] : tensors) {
    const Scalar *scalar = dispatcher.signature().findScalar(name);
    if (std::ranges::count(maps, name, &IndexMap::name) == 0 &&
        !(scalar && scalar->isOnDevice))
      return invalidArgument("the kernel does not take tensor " + quote(name));
  }
  return findOperands(dispatcher.layout(), tensors);
}

Result<std::map<std::string, OutputRef>>
LoadedKernel::outputsFor(const TensorRefs &inputs) const {
  const Layout &layout = dispatcher->layout();
  LW_ASSIGN(Operands operands, readOperands(*dispatcher, inputs));
  LW_ASSIGN(Binding binding, dispatcher->bind(operands));
  std::map<std::string, OutputRef> outputs;
  for (size_t index = 0; index < operands.size(); ++index)
    if (const IndexMap &map = layout.tensors[index];
        operands[index] && (map.isSummed || !inputs.contains(map.name)))
      outputs[map.name] = {*operands[index],
                           hasGaps(map, layout, isEmpty(layout, binding))};
  return outputs;
}

Result<uint64_t> LoadedKernel::workspaceFor(const TensorRefs &tensors) const {
  LW_ASSIGN(Operands operands, readOperands(*dispatcher, tensors));
  LW_ASSIGN(Binding binding, dispatcher->bind(operands));
  return dispatcher->measureWorkspace(binding, dispatcher->arrange(binding),
                                      operands);
}

static Result<uint64_t> findArgument(const Scalar &scalar,
                                     const TensorRefs &tensors,
                                     const Numbers &numbers) {
  auto number = numbers.find(scalar.name);
  if (!scalar.isOnDevice)
    return bitsOf(scalar, number == numbers.end()
                              ? std::nullopt
                              : std::optional(number->second));
  auto tensor = tensors.find(scalar.name);
  if (tensor == tensors.end() || number != numbers.end())
    return invalidArgument(formatText(
        "scalar '{0}' is in device memory, so it must be given as a tensor",
        scalar.name));
  return addressOf(scalar, tensor->second);
}

Status LoadedKernel::launch(const TensorRefs &tensors, const Numbers &scalars,
                            const LaunchOptions &options) const {
  const Layout &layout = dispatcher->layout();
  for (const auto &[name, number] : scalars)
    LW_TRY(checkScalarName(dispatcher->signature(), name));
  llvm::SmallVector<uint64_t> arguments;
  for (const Scalar &scalar : dispatcher->signature().scalars) {
    LW_ASSIGN(arguments.emplace_back(), findArgument(scalar, tensors, scalars));
  }
  LW_ASSIGN(Operands operands, readOperands(*dispatcher, tensors));
  LW_ASSIGN(Binding binding, dispatcher->bind(operands));
  LW_TRY(requireOutputs(layout, operands, tensors));
  Arrangement arrangement = dispatcher->arrange(binding);
  if (!arrangement.needCopies.empty())
    return unsupported(formatText(
        "the kernel cannot follow the strides of '{0}'; pass a row-major copy",
        layout.tensors[arrangement.needCopies.front()].name));
  auto allocate = [&](uint64_t bytes) -> Result<void *> {
    if (options.workspace && options.workspaceBytes < bytes)
      return invalidArgument(
          formatText("the workspace has {0} bytes, but the launch needs {1}",
                     options.workspaceBytes, bytes));
    return options.workspace;
  };
  LW_ASSIGN(Dispatcher::Prepared prepared,
            dispatcher->prepare(binding, arrangement, operands, arguments));
  return std::move(prepared).run(options.stream, {options.threads}, allocate);
}
