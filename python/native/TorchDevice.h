// One of PyTorch's devices: its tensors, its memory and its current stream.

#ifndef LANEWISE_PYTHON_NATIVE_TORCHDEVICE_H
#define LANEWISE_PYTHON_NATIVE_TORCHDEVICE_H

#include "emit/Dispatcher.h"
#include "python/native/Module.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"

namespace lanewise::python {

nb::object intern(const std::string &text);
Shape toShape(nb::handle tuple);
nb::object toTuple(const Shape &shape);
nb::object toTuple(llvm::ArrayRef<nb::handle> items);

/// The parts of PyTorch that a call uses.
struct Torch {
  bool isTensor(nb::handle value) const {
    return value.is_valid() &&
           (value.type().is(tensorType) || value.type().is(parameterType));
  }
  void *getAddress(nb::handle tensor) const {
    return toPointer(nb::cast<uintptr_t>(tensor.attr(address)()));
  }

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

class TorchDevice {
public:
  /// `fields` is a lanewise.torch._devices.Device.
  explicit TorchDevice(nb::handle fields);

  /// Gives nothing unless the tensor is here, has this dtype, and its memory is
  /// all that a launch must know. The result's type is not set.
  std::optional<TensorRef> read(nb::handle tensor, nb::handle dtype) const;

  /// Makes this the current GPU while `work` allocates and launches.
  void whileCurrent(llvm::function_ref<void()> work) const;
  nb::object allocate(nb::handle shape, nb::handle strides,
                      nb::handle dtype) const {
    return allocator(shape, strides, dtype);
  }
  void launch(Dispatcher::Prepared prepared) const;

  const Torch torch;

private:
  nb::object device, allocator;
  /// These are None on the CPU.
  nb::object gpu, enter, leave, findStream;
};

} // namespace lanewise::python

#endif // LANEWISE_PYTHON_NATIVE_TORCHDEVICE_H
