#include "python/native/TorchDevice.h"

using namespace lanewise;
using namespace lanewise::python;

nb::object python::intern(const std::string &text) {
  return nb::steal(PyUnicode_InternFromString(text.c_str()));
}

Shape python::toShape(nb::handle tuple) {
  Shape shape(PyTuple_Size(tuple.ptr()));
  for (size_t place = 0; place < shape.size(); ++place)
    shape[place] = PyLong_AsLongLong(
        PyTuple_GetItem(tuple.ptr(), static_cast<Py_ssize_t>(place)));
  return shape;
}

nb::object python::toTuple(const Shape &shape) {
  nb::object tuple = nb::steal(PyTuple_New(std::ssize(shape)));
  for (Py_ssize_t place = 0; place < std::ssize(shape); ++place)
    PyTuple_SetItem(tuple.ptr(), place, PyLong_FromLongLong(shape[place]));
  return tuple;
}

nb::object python::toTuple(llvm::ArrayRef<nb::handle> items) {
  nb::object tuple = nb::steal(PyTuple_New(std::ssize(items)));
  for (Py_ssize_t place = 0; place < std::ssize(items); ++place)
    PyTuple_SetItem(tuple.ptr(), place, items[place].inc_ref().ptr());
  return tuple;
}

TorchDevice::TorchDevice(nb::handle fields)
    : device(fields.attr("device")), allocator(fields.attr("allocate")),
      gpu(fields.attr("gpu")), enter(fields.attr("enter")),
      leave(fields.attr("leave")), findStream(fields.attr("stream")) {}

std::optional<TensorRef> TorchDevice::read(nb::handle tensor,
                                           nb::handle dtype) const {
  if (!torch.isTensor(tensor) || !nb::getattr(tensor, torch.dtype).is(dtype) ||
      !nb::getattr(tensor, torch.device).equal(device) ||
      tensor.attr(torch.isNegated)().is(Py_True))
    return std::nullopt;
  try {
    void *data = torch.getAddress(tensor);
    // A flag may stand for zeros that have no memory.
    if (!data && tensor.attr(torch.isZero)().is(Py_True))
      return std::nullopt;
    return TensorRef{.shape = toShape(nb::getattr(tensor, torch.shape)),
                     .strides = toShape(tensor.attr(torch.stride)()),
                     .data = data};
  } catch (nb::python_error &error) {
    // A sparse or nested tensor has no strides or no address.
    if (!error.matches(PyExc_RuntimeError))
      throw;
    return std::nullopt;
  }
}

void TorchDevice::whileCurrent(llvm::function_ref<void()> work) const {
  nb::object previous = gpu.is_none() ? gpu : enter(gpu);
  auto restore = [&] {
    if (!previous.equal(gpu))
      leave(previous);
  };
  try {
    work();
  } catch (...) {
    restore();
    throw;
  }
  restore();
}

void TorchDevice::launch(Dispatcher::Prepared prepared) const {
  auto stream = gpu.is_none() ? 0 : nb::cast<uintptr_t>(findStream(gpu));
  auto threads = gpu.is_none() ? nb::cast<unsigned>(torch.countThreads()) : 1;
  // PyTorch gives the memory out again only to later work in this stream.
  nb::object workspace;
  auto makeWorkspace = [&](uint64_t bytes) -> Result<void *> {
    nb::gil_scoped_acquire acquire;
    workspace =
        allocate(nb::make_tuple(bytes), nb::make_tuple(1), torch.byteType);
    return torch.getAddress(workspace);
  };
  nb::gil_scoped_release release;
  raiseIfFailed(std::move(prepared).run(
      toPointer(stream), {threads, torch.openMp}, makeWorkspace));
}
