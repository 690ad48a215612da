// A whole call on PyTorch's tensors: reads them, allocates the outputs and
// launches. Nothing is remembered from one call to the next but code.

#include "emit/Dispatcher.h"
#include "python/native/Module.h"
#include "runtime/Scalars.h"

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

namespace {
/// The parts of PyTorch that a call uses.
struct Torch {
  nb::object module = nb::module_::import_("torch");
  nb::object tensorType = module.attr("Tensor");
  nb::object parameterType = module.attr("nn").attr("Parameter");
  nb::object isGradEnabled = module.attr("is_grad_enabled");
  nb::object countThreads = module.attr("get_num_threads");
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
  /// The arguments may include outputs. It gives the others, by name.
  nb::object launch(const nb::dict &arguments);

private:
  /// Each of the layout's tensors, and then each scalar. One that is not given
  /// is null.
  using Values = llvm::SmallVector<nb::object, 16>;

  bool sortNamed(const nb::dict &named, bool takesOutputs,
                 Values &values) const;
  std::optional<TensorRef> read(const Values &values, size_t index,
                                ElementType type) const;
  bool readScalars(const Values &values,
                   llvm::SmallVectorImpl<uint64_t> &scalars) const;
  bool run(Values &values);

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

bool TorchKernel::sortNamed(const nb::dict &named, bool takesOutputs,
                            Values &values) const {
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
  if (!tensor.is_valid() ||
      !(tensor.type().is(torch.tensorType) ||
        tensor.type().is(torch.parameterType)) ||
      !nb::getattr(tensor, torch.dtype).is(dtypes[index]) ||
      !nb::getattr(tensor, torch.device).equal(device) ||
      (isTrue(tensor.attr(torch.requiresGrad)) &&
       isTrue(torch.isGradEnabled())) ||
      isTrue(tensor.attr(torch.isNegated)()) ||
      isTrue(tensor.attr(torch.isZero)()))
    return std::nullopt;
  try {
    return TensorRef{
        type, toShape(tensor.attr(torch.shape)),
        toShape(tensor.attr(torch.stride)()),
        toPointer(nb::cast<uintptr_t>(tensor.attr(torch.address)()))};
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

/// Adds the outputs that `values` lacks.
bool TorchKernel::run(Values &values) {
  Operands operands(maps.size());
  for (size_t index = 0; index < maps.size(); ++index) {
    operands[index] = read(values, index, storageType(maps[index].type));
    if (values[index].is_valid() && !operands[index])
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
      workspace = allocate(nb::make_tuple(bytes), nb::make_tuple(1),
                           torch.module.attr("uint8"));
      return toPointer(nb::cast<uintptr_t>(workspace.attr(torch.address)()));
    };
    nb::gil_scoped_release release;
    raiseIfFailed(dispatcher.launch(*binding, arrangement, operands, scalars,
                                    toPointer(stream), threads, makeWorkspace));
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
  Values values(names.size());
  size_t count = ordered.size();
  if (count > inputs.size())
    return nb::none();
  for (size_t place = 0; place < count; ++place)
    values[inputs[place]] = ordered[place];
  if (!sortNamed(named, /*takesOutputs=*/false, values) || !run(values))
    return nb::none();
  llvm::SmallVector<nb::handle> results;
  for (size_t index = 0; index < maps.size(); ++index)
    if (values[index].is_valid() && maps[index].isWritten())
      results.push_back(values[index]);
  if (results.size() == 1)
    return nb::borrow(results.front());
  nb::object tuple = nb::steal(PyTuple_New(std::ssize(results)));
  for (Py_ssize_t place = 0; place < std::ssize(results); ++place)
    PyTuple_SetItem(tuple.ptr(), place, results[place].inc_ref().ptr());
  return tuple;
}

nb::object TorchKernel::launch(const nb::dict &arguments) {
  Values values(names.size());
  if (!sortNamed(arguments, /*takesOutputs=*/true, values) || !run(values))
    return nb::none();
  nb::dict made;
  for (size_t index = 0; index < maps.size(); ++index)
    if (values[index].is_valid() && !arguments.contains(names[index]))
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
