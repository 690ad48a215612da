#include "python/native/TorchKernel.h"

#include "runtime/Runs.h"
#include "runtime/Scalars.h"

using namespace lanewise;
using namespace lanewise::python;

/// `value` is a Python float or int.
static Number toNumber(const Scalar &scalar, nb::handle value) {
  if (int64_t whole = 0; nb::try_cast(value, whole, false)) {
    // PyTorch's ops hold a seed's 64 bits as a signed number.
    return scalar.type == ElementType::I64 && scalar.name == seedScalar
               ? Number(static_cast<uint64_t>(whole))
               : Number(whole);
  }
  uint64_t large = 0;
  return nb::try_cast(value, large, false) ? Number(large)
                                           : Number(nb::cast<double>(value));
}

TorchKernel::TorchKernel(const Kernel &kernel, nb::handle device,
                         const nb::dict &dtypes)
    : device(device),
      dispatcher(
          kernel, nb::cast<std::string>(device.attr("target")),
          Dispatcher::loadOnto(
              {nb::cast<std::optional<int>>(device.attr("gpu")).value_or(0),
               nb::cast<std::string>(device.attr("driver"))})) {
  for (const IndexMap &map : maps) {
    if (map.isGiven())
      inputs.push_back(names.size());
    names.push_back(intern(map.name));
  }
  for (const Scalar &scalar : kernel.signature().scalars)
    names.push_back(intern(scalar.name));
  for (size_t index = 0; index < names.size(); ++index) {
    places[names[index]] = index;
    this->dtypes.push_back(dtypes[names[index]]);
  }
}

bool TorchKernel::sortArguments(const nb::tuple &ordered, const nb::dict &named,
                                bool takesOutputs, Values &values) const {
  size_t count = ordered.size();
  if (count > inputs.size())
    return false;
  values.resize(names.size());
  for (size_t place = 0; place < count; ++place)
    values[inputs[place]] = ordered[place];
  for (auto [name, value] : named) {
    PyObject *place = PyDict_GetItem(places.ptr(), name.ptr());
    if (!place)
      return false;
    size_t index = PyLong_AsSize_t(place);
    if (values[index].is_valid() ||
        (index < maps.size() && !maps[index].isGiven() && !takesOutputs))
      return false;
    values[index] = nb::borrow(value);
  }
  for (nb::object &value : values)
    if (value.is_none())
      value.reset();
  return true;
}

std::optional<TensorRef> TorchKernel::read(const Values &values, size_t index,
                                           ElementType type) const {
  std::optional<TensorRef> tensor = device.read(values[index], dtypes[index]);
  if (tensor)
    tensor->type = type;
  return tensor;
}

bool TorchKernel::readScalars(const Values &values,
                              llvm::SmallVectorImpl<uint64_t> &scalars) const {
  for (const Scalar &scalar : dispatcher.signature().scalars) {
    size_t index = maps.size() + scalars.size();
    nb::handle value = values[index];
    if (scalar.isOnDevice) {
      std::optional<TensorRef> tensor = read(values, index, scalar.type);
      if (!tensor)
        return false;
      scalars.push_back(valueOf(addressOf(scalar, *tensor)));
    } else if (!value.is_valid()) {
      // Python draws a seed that is left out.
      if (dispatcher.layout().drawOffset && scalar.name == seedScalar)
        return false;
      scalars.push_back(valueOf(bitsOf(scalar, std::nullopt)));
    } else if (PyLong_CheckExact(value.ptr()) ||
               (PyFloat_CheckExact(value.ptr()) && isFloat(scalar.type))) {
      scalars.push_back(valueOf(bitsOf(scalar, toNumber(scalar, value))));
    } else {
      return false;
    }
  }
  return true;
}

/// Takes the shapes of summed outputs out of `values`.
bool TorchKernel::bind(Values &values, Bound &bound) const {
  Operands &operands = bound.operands;
  operands.resize(maps.size());
  for (size_t index = 0; index < maps.size(); ++index) {
    ElementType type = storageType(maps[index].type);
    if (!values[index].is_valid())
      continue;
    if (maps[index].isSummed && nb::isinstance<nb::tuple>(values[index])) {
      Shape shape = toShape(std::exchange(values[index], nb::object()));
      operands[index] = TensorRef{type, shape, layOutLike({}, shape)};
      continue;
    }
    operands[index] = read(values, index, type);
    if (!operands[index])
      return false;
  }
  if (!readScalars(values, bound.scalars))
    return false;
  Result<Binding> binding = dispatcher.bind(operands);
  if (!binding.ok())
    return false;
  bound.binding = *std::move(binding);
  bound.arrangement = dispatcher.arrange(bound.binding);
  return bound.arrangement.needCopies.empty();
}

bool TorchKernel::needsZeros(size_t index, bool isGiven,
                             const Bound &bound) const {
  return (!isGiven || maps[index].isSummed) &&
         hasGaps(maps[index], dispatcher.layout(),
                 isEmpty(dispatcher.layout(), bound.binding));
}

Dispatcher::Prepared TorchKernel::prepare(const Bound &bound) {
  return valueOf(dispatcher.prepare(bound.binding, bound.arrangement,
                                    bound.operands, bound.scalars));
}

/// Adds the outputs that `values` lacks, and marks the repeated inputs in
/// `kind`.
bool TorchKernel::run(Values &values, std::string *kind) {
  Bound bound;
  if (!bind(values, bound))
    return false;
  Operands &operands = bound.operands;
  for (size_t index = 0; kind && index < maps.size(); ++index)
    if (operands[index] &&
        isRepeated(maps[index], *operands[index], bound.binding))
      (*kind)[index] |= Repeated;

  llvm::SmallVector<nb::handle> changed;
  device.whileCurrent([&] {
    for (size_t index = 0; index < maps.size(); ++index) {
      std::optional<TensorRef> &tensor = operands[index];
      if (!tensor || !maps[index].isWritten())
        continue;
      nb::object &made = values[index];
      bool isGiven = made.is_valid();
      if (isGiven)
        changed.push_back(made);
      else
        made = device.allocate(toTuple(tensor->shape), toTuple(tensor->strides),
                               dtypes[index]);
      if (needsZeros(index, isGiven, bound))
        made.attr("zero_")();
      tensor->data = torch.getAddress(made);
    }
    device.launch(prepare(bound));
  });
  if (!changed.empty()) {
    nb::list tensors;
    for (nb::handle tensor : changed)
      tensors.append(tensor);
    torch.noteChange(tensors);
  }
  return true;
}

nb::object TorchKernel::call(const nb::tuple &ordered, const nb::dict &named) {
  Values values;
  if (!sortArguments(ordered, named, /*takesOutputs=*/false, values) ||
      needsGradients(values) || !run(values))
    return nb::none();
  llvm::SmallVector<nb::handle> results;
  for (size_t index = 0; index < maps.size(); ++index)
    if (values[index].is_valid() && maps[index].isWritten())
      results.push_back(values[index]);
  return results.size() == 1 ? nb::borrow(results.front()) : toTuple(results);
}

nb::object TorchKernel::callForAutograd(const nb::tuple &ordered,
                                        const nb::dict &named) {
  Values values;
  if (!sortArguments(ordered, named, /*takesOutputs=*/false, values) ||
      !needsGradients(values))
    return nb::none();
  std::string kind(values.size(), 0);
  llvm::SmallVector<nb::handle> given, made;
  for (size_t index = 0; index < values.size(); ++index) {
    if (!torch.isTensor(values[index]))
      continue;
    // Autograd has to see a change in place.
    if (index < maps.size() && maps[index].isWritten())
      return nb::none();
    kind[index] = requiresGrad(values[index]) ? Input | Wanted : Input;
    given.push_back(values[index]);
  }
  if (!run(values, &kind))
    return nb::none();
  for (size_t index = 0; index < maps.size(); ++index) {
    if (!values[index].is_valid() || !maps[index].isWritten())
      continue;
    kind[index] = Output;
    made.push_back(values[index]);
  }
  return nb::make_tuple(nb::bytes(kind.data(), kind.size()), toTuple(given),
                        toTuple(made));
}

std::vector<std::vector<std::string>>
TorchKernel::describe(const nb::bytes &kind) const {
  std::vector<std::vector<std::string>> lists;
  for (Use use : {Input, Output, Wanted, Repeated}) {
    std::vector<std::string> &list = lists.emplace_back();
    for (size_t index = 0; index < std::min(names.size(), kind.size()); ++index)
      if (kind.c_str()[index] & use)
        list.push_back(nb::cast<std::string>(names[index]));
  }
  return lists;
}

nb::object TorchKernel::launch(const nb::dict &arguments) {
  Values values;
  if (!sortArguments(nb::tuple(), arguments, /*takesOutputs=*/true, values))
    return nb::none();
  llvm::SmallVector<size_t> lacking;
  for (size_t index = 0; index < maps.size(); ++index)
    if (!torch.isTensor(values[index]))
      lacking.push_back(index);
  if (needsGradients(values) || !run(values))
    return nb::none();
  nb::dict made;
  for (size_t index : lacking)
    if (values[index].is_valid())
      made[names[index]] = values[index];
  return made;
}

std::optional<Dispatcher::Prepared>
TorchKernel::prepare(const nb::dict &arguments) {
  Values values;
  Bound bound;
  if (!sortArguments(nb::tuple(), arguments, /*takesOutputs=*/true, values) ||
      !bind(values, bound))
    return std::nullopt;
  for (size_t index = 0; index < maps.size(); ++index)
    if (!values[index].is_valid() || needsZeros(index, /*isGiven=*/true, bound))
      return std::nullopt;
  Dispatcher::Prepared prepared = prepare(bound);
  return prepared.variant ? std::optional(std::move(prepared)) : std::nullopt;
}

void python::bindTorchKernel(nb::module_ &module) {
  nb::class_<TorchKernel>(module, "TorchKernel")
      .def(nb::init<const Kernel &, nb::handle, const nb::dict &>(),
           nb::sig("def __init__(self, kernel: Kernel, device: object, "
                   "dtypes: dict[str, typing.Any], /) -> None"))
      .def("call", &TorchKernel::call,
           nb::sig("def call(self, ordered: tuple[typing.Any, ...], "
                   "named: dict[str, typing.Any], /) -> typing.Any"))
      .def("call_for_autograd", &TorchKernel::callForAutograd,
           nb::sig(
               "def call_for_autograd(self, ordered: tuple[typing.Any, ...], "
               "named: dict[str, typing.Any], /) -> typing.Any"))
      .def("describe", &TorchKernel::describe)
      .def("launch", &TorchKernel::launch,
           nb::sig("def launch(self, arguments: dict[str, typing.Any], /) "
                   "-> dict[str, typing.Any] | None"));
  module.def(
      "check_scalar",
      [](const Scalar &scalar, nb::handle value) {
        valueOf(bitsOf(scalar, value.is_none()
                                   ? std::nullopt
                                   : std::optional(toNumber(scalar, value))));
      },
      nb::arg(), nb::arg().none());
}
