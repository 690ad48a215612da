// A whole call on PyTorch's tensors: reads them, allocates the outputs and
// launches. Nothing is remembered from one call to the next but code.

#include "emit/Dispatcher.h"
#include "python/native/Module.h"
#include "runtime/Runs.h"
#include "runtime/Scalars.h"
#include "llvm/ADT/ArrayRef.h"

using namespace lanewise;
using namespace lanewise::python;

static nb::object intern(const std::string &text) {
  return nb::steal(PyUnicode_InternFromString(text.c_str()));
}

static bool isTrue(const nb::object &flag) { return flag.ptr() == Py_True; }

static Shape toShape(const nb::object &tuple) {
  Shape shape(PyTuple_Size(tuple.ptr()));
  for (size_t place = 0; place < shape.size(); ++place)
    shape[place] = PyLong_AsLongLong(
        PyTuple_GetItem(tuple.ptr(), static_cast<Py_ssize_t>(place)));
  return shape;
}

static nb::object toTuple(const Shape &shape) {
  nb::object tuple = nb::steal(PyTuple_New(std::ssize(shape)));
  for (Py_ssize_t place = 0; place < std::ssize(shape); ++place)
    PyTuple_SetItem(tuple.ptr(), place, PyLong_FromLongLong(shape[place]));
  return tuple;
}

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

static nb::object toTuple(llvm::ArrayRef<nb::handle> items) {
  nb::object tuple = nb::steal(PyTuple_New(std::ssize(items)));
  for (Py_ssize_t place = 0; place < std::ssize(items); ++place)
    PyTuple_SetItem(tuple.ptr(), place, items[place].inc_ref().ptr());
  return tuple;
}

namespace {
/// The parts of PyTorch that a call uses.
struct Torch {
  nb::object module = nb::module_::import_("torch");
  nb::object tensorType = module.attr("Tensor");
  nb::object parameterType = module.attr("nn").attr("Parameter");
  nb::object byteType = module.attr("uint8");
  nb::object isGradEnabled = module.attr("is_grad_enabled");
  nb::object countThreads = module.attr("get_num_threads");
  OpenMp openMp =
      findOpenMp(nb::cast<std::string>(module.attr("_C").attr("__file__")));
  nb::object noteChange =
      module.attr("autograd").attr("graph").attr("increment_version");
  /// The names of a tensor's attributes.
  nb::object dtype = intern("dtype"), device = intern("device"),
             shape = intern("shape"), stride = intern("stride"),
             address = intern("data_ptr"), isNegated = intern("is_neg"),
             isZero = intern("_is_zerotensor"),
             requiresGrad = intern("requires_grad");
};

/// A kernel on one of PyTorch's devices. A call gives None, and has done
/// nothing, if Python must first look at its arguments: to convert or copy
/// them, to record a gradient, or to say what is wrong with them.
class TorchKernel {
public:
  /// `device` is a lanewise.torch._devices.Device. `dtypes` has the type of
  /// each tensor and scalar, by name.
  TorchKernel(const Kernel &kernel, nb::handle device, const nb::dict &dtypes);

  /// Takes what an op takes, and gives what it gives.
  nb::object call(const nb::tuple &ordered, const nb::dict &named);
  /// Makes a call whose inputs need gradients, but leaves recording it to the
  /// caller. Gives the kind of call, the input tensors and the outputs.
  nb::object callForAutograd(const nb::tuple &ordered, const nb::dict &named);
  /// The names of such a call's inputs, of its outputs, of the inputs that need
  /// a gradient, and of those that are repeated.
  std::vector<std::vector<std::string>> describe(const nb::bytes &kind) const;
  /// The arguments may include outputs, or for a summed one a tuple with the
  /// shape to make it in. It gives those that it has made, by name.
  nb::object launch(const nb::dict &arguments);

private:
  /// Each of the layout's tensors, and then each scalar. One that is not given
  /// is null.
  using Values = llvm::SmallVector<nb::object, 16>;

  /// A kind of call has these bits for each value.
  enum Use : char { Input = 1, Output = 2, Wanted = 4, Repeated = 8 };

  bool sortArguments(const nb::tuple &ordered, const nb::dict &named,
                     bool takesOutputs, Values &values) const;
  bool isTensor(nb::handle value) const {
    return value.is_valid() && (value.type().is(torch.tensorType) ||
                                value.type().is(torch.parameterType));
  }
  bool requiresGrad(nb::handle value) const {
    return isTensor(value) && isTrue(value.attr(torch.requiresGrad));
  }
  bool needsGradients(const Values &values) const {
    return llvm::any_of(values,
                        [&](nb::handle each) { return requiresGrad(each); }) &&
           isTrue(torch.isGradEnabled());
  }
  std::optional<TensorRef> read(const Values &values, size_t index,
                                ElementType type) const;
  bool readScalars(const Values &values,
                   llvm::SmallVectorImpl<uint64_t> &scalars) const;
  bool run(Values &values, std::string *kind = nullptr);

  Torch torch;
  Dispatcher dispatcher;
  const std::vector<IndexMap> &maps = dispatcher.layout().tensors;
  Values names, dtypes;
  nb::dict places;
  /// The tensors that a caller gives in order.
  llvm::SmallVector<size_t> inputs;
  nb::object device, allocate;
  /// These are None on the CPU.
  nb::object gpu, enter, leave, findStream;
};
} // namespace

TorchKernel::TorchKernel(const Kernel &kernel, nb::handle device,
                         const nb::dict &dtypes)
    : dispatcher(
          kernel, nb::cast<std::string>(device.attr("target")),
          Dispatcher::loadOnto(
              {nb::cast<std::optional<int>>(device.attr("gpu")).value_or(0),
               nb::cast<std::string>(device.attr("driver"))})),
      device(device.attr("device")), allocate(device.attr("allocate")),
      gpu(device.attr("gpu")), enter(device.attr("enter")),
      leave(device.attr("leave")), findStream(device.attr("stream")) {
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

/// Gives nothing unless the tensor's memory is all that a launch must know.
std::optional<TensorRef> TorchKernel::read(const Values &values, size_t index,
                                           ElementType type) const {
  nb::handle tensor = values[index];
  if (!isTensor(tensor) ||
      !nb::getattr(tensor, torch.dtype).is(dtypes[index]) ||
      !nb::getattr(tensor, torch.device).equal(device) ||
      isTrue(tensor.attr(torch.isNegated)()))
    return std::nullopt;
  try {
    void *data = toPointer(nb::cast<uintptr_t>(tensor.attr(torch.address)()));
    // A flag may stand for zeros that have no memory.
    if (!data && isTrue(tensor.attr(torch.isZero)()))
      return std::nullopt;
    return TensorRef{type, toShape(tensor.attr(torch.shape)),
                     toShape(tensor.attr(torch.stride)()), data};
  } catch (nb::python_error &error) {
    // A sparse or nested tensor has no strides or no address.
    if (!error.matches(PyExc_RuntimeError))
      throw;
    return std::nullopt;
  }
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

/// Adds the outputs that `values` lacks, and marks the repeated inputs in
/// `kind`.
bool TorchKernel::run(Values &values, std::string *kind) {
  Operands operands(maps.size());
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
  llvm::SmallVector<uint64_t, 8> scalars;
  if (!readScalars(values, scalars))
    return false;
  Result<Binding> binding = dispatcher.bind(operands);
  if (!binding.ok())
    return false;
  Arrangement arrangement = dispatcher.arrange(*binding);
  if (!arrangement.needCopies.empty())
    return false;
  for (size_t index = 0; kind && index < maps.size(); ++index)
    if (operands[index] && isRepeated(maps[index], *operands[index], *binding))
      (*kind)[index] |= Repeated;

  // The tensors' GPU is the current one until the launch is queued.
  nb::object previous = gpu.is_none() ? gpu : enter(gpu);
  auto restore = [&] {
    if (!previous.equal(gpu))
      leave(previous);
  };
  llvm::SmallVector<nb::handle> changed;
  try {
    for (size_t index = 0; index < maps.size(); ++index) {
      std::optional<TensorRef> &tensor = operands[index];
      if (!tensor || !maps[index].isWritten())
        continue;
      nb::object &made = values[index];
      bool isGiven = made.is_valid();
      if (isGiven)
        changed.push_back(made);
      else
        made = allocate(toTuple(tensor->shape), toTuple(tensor->strides),
                        dtypes[index]);
      if ((!isGiven || maps[index].isSummed) &&
          hasGaps(maps[index], dispatcher.layout(),
                  isEmpty(dispatcher.layout(), *binding)))
        made.attr("zero_")();
      tensor->data = toPointer(nb::cast<uintptr_t>(made.attr(torch.address)()));
    }
    auto stream = gpu.is_none() ? 0 : nb::cast<uintptr_t>(findStream(gpu));
    auto threads = gpu.is_none() ? nb::cast<unsigned>(torch.countThreads()) : 1;
    // PyTorch gives the memory out again only to later work in this stream.
    nb::object workspace;
    auto makeWorkspace = [&](uint64_t bytes) -> Result<void *> {
      nb::gil_scoped_acquire acquire;
      workspace =
          allocate(nb::make_tuple(bytes), nb::make_tuple(1), torch.byteType);
      return toPointer(nb::cast<uintptr_t>(workspace.attr(torch.address)()));
    };
    nb::gil_scoped_release release;
    raiseIfFailed(dispatcher.launch(*binding, arrangement, operands, scalars,
                                    toPointer(stream), {threads, torch.openMp},
                                    makeWorkspace));
  } catch (...) {
    restore();
    throw;
  }
  restore();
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
    if (!isTensor(values[index]))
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
    if (!isTensor(values[index]))
      lacking.push_back(index);
  if (needsGradients(values) || !run(values))
    return nb::none();
  nb::dict made;
  for (size_t index : lacking)
    if (values[index].is_valid())
      made[names[index]] = values[index];
  return made;
}

void python::bindCalls(nb::module_ &module) {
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
