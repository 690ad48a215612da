// A whole call on PyTorch's tensors: reads them, allocates the outputs and
// launches. Nothing is remembered from one call to the next but code.

#ifndef LANEWISE_PYTHON_NATIVE_TORCHKERNEL_H
#define LANEWISE_PYTHON_NATIVE_TORCHKERNEL_H

#include "python/native/TorchDevice.h"

namespace lanewise::python {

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
  /// That launch, if the arguments have all outputs and it is all that a call
  /// would do.
  std::optional<Dispatcher::Prepared> prepare(const nb::dict &arguments);

private:
  /// Each of the layout's tensors, and then each scalar. One that is not given
  /// is null.
  using Values = llvm::SmallVector<nb::object, 16>;

  /// A kind of call has these bits for each value.
  enum Use : char { Input = 1, Output = 2, Wanted = 4, Repeated = 8 };

  struct Bound {
    Operands operands;
    llvm::SmallVector<uint64_t, 8> scalars;
    Binding binding;
    Arrangement arrangement;
  };

  bool sortArguments(const nb::tuple &ordered, const nb::dict &named,
                     bool takesOutputs, Values &values) const;
  bool requiresGrad(nb::handle value) const {
    return torch.isTensor(value) &&
           nb::getattr(value, torch.requiresGrad).is(Py_True);
  }
  bool needsGradients(const Values &values) const {
    return llvm::any_of(values,
                        [&](nb::handle each) { return requiresGrad(each); }) &&
           torch.isGradEnabled().is(Py_True);
  }
  std::optional<TensorRef> read(const Values &values, size_t index,
                                ElementType type) const;
  bool readScalars(const Values &values,
                   llvm::SmallVectorImpl<uint64_t> &scalars) const;
  bool bind(Values &values, Bound &bound) const;
  bool needsZeros(size_t index, bool isGiven, const Bound &bound) const;
  Dispatcher::Prepared prepare(const Bound &bound);
  bool run(Values &values, std::string *kind = nullptr);

  TorchDevice device;
  const Torch &torch = device.torch;
  Dispatcher dispatcher;
  const std::vector<IndexMap> &maps = dispatcher.layout().tensors;
  Values names, dtypes;
  nb::dict places;
  /// The tensors that a caller gives in order.
  llvm::SmallVector<size_t> inputs;
};

} // namespace lanewise::python

#endif // LANEWISE_PYTHON_NATIVE_TORCHKERNEL_H
