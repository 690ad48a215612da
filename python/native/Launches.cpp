// Launching kernels on memory that a framework owns.

#include "lanewise/emit/Compile.h"
#include "python/native/Module.h"
#include "runtime/Binding.h"
#include "runtime/PreparedLaunch.h"
#include "support/Text.h"
#include "llvm/ADT/SmallVector.h"

#include <algorithm>
#include <nanobind/stl/unique_ptr.h>

using namespace lanewise;
using namespace lanewise::python;

/// A tensor's or device scalar's name, type, shape, strides and address.
using Operand = std::tuple<std::string, std::string, Shape, Shape, uintptr_t>;

static void *toPointer(uintptr_t address) {
  return reinterpret_cast<void *>(address); // NOLINT(performance-no-int-to-ptr)
}

static Binding bindOperands(const Kernel &kernel,
                            const std::vector<Operand> &operands) {
  TensorRefs tensors;
  std::map<std::string, const void *, std::less<>> scalars;
  for (const auto &[name, spelled, shape, strides, address] : operands) {
    ElementType type = parseTensorType(name, spelled);
    const Scalar *scalar = kernel.signature().findScalar(name);
    if (!scalar)
      tensors[name] = {type, shape, strides, toPointer(address)};
    else if (type == scalar->type && elementCount(shape) == 1)
      scalars[name] = toPointer(address);
    else
      throw Error(formatText("scalar '{0}' must be one {1}, but is {2} {3}",
                             name, nameOf(scalar->type), nameOf(type),
                             formatShape(shape)));
  }
  Binding binding = valueOf(bindRefs(kernel.signature(), tensors));
  binding.launch.scalarAddresses = std::move(scalars);
  return binding;
}

/// Of those that a launch passes by value.
static ScalarValues bindNumbers(const Kernel &kernel,
                                const Settings &settings) {
  Signature byValue = {.scalars = kernel.signature().scalars};
  std::erase_if(byValue.scalars, std::mem_fn(&Scalar::isOnDevice));
  return valueOf(bindScalars(byValue, settings));
}

/// In the order of the operands. A scalar in device memory is only read.
static std::vector<Footprint>
listFootprints(const Binding &binding, const std::vector<Operand> &operands) {
  std::vector<Footprint> footprints;
  for (const auto &[name, type, shape, strides, address] : operands) {
    auto found = std::ranges::find(binding.footprints, name, &Footprint::name);
    footprints.push_back(
        found != binding.footprints.end()
            ? *found
            : Footprint{name, static_cast<int64_t>(
                                  byteSize(parseTensorType(name, type)))});
  }
  return footprints;
}

namespace {
/// Whether tensors overlap depends on their addresses, so each start asks.
struct CheckedLaunch {
  OverlapCheck overlaps;
  std::unique_ptr<PreparedLaunch> prepared;
};

/// A kernel that is ready to run on one device.
class LoadedKernel {
public:
  /// `driver` and `device` are for a GPU's target.
  LoadedKernel(const Kernel &kernel, std::string_view target,
               const std::string &driver, int device)
      : compiled(valueOf(compile(kernel, target))) {
    TargetFamily family = compiled.target().family;
    if (family == TargetFamily::Cpu) {
      hostCode = valueOf(compiled.load());
      return;
    }
    bool isAmd = family == TargetFamily::Amdgpu;
    std::string code =
        valueOf(compiled.emit(isAmd ? Format::Hsaco : Format::Ptx));
    function = valueOf((isAmd ? loadWithHip : loadWithCuda)(
        {driver, device, std::move(code), compiled.kernelAbi()->symbol}));
  }

  /// The operands are all of the kernel's, and none of them needs a copy.
  std::unique_ptr<CheckedLaunch> prepare(const std::vector<Operand> &operands,
                                         const Settings &settings) const {
    Binding binding = bindOperands(compiled.kernel(), operands);
    if (!binding.needCopies.empty())
      throw Error("the kernel cannot follow the strides of " +
                  quote(binding.needCopies.front()));
    Launch &launch = binding.launch;
    launch.scalars = bindNumbers(compiled.kernel(), settings);
    std::vector<std::string> names;
    names.reserve(operands.size());
    for (const Operand &operand : operands)
      names.push_back(std::get<0>(operand));
    auto checked = std::make_unique<CheckedLaunch>(
        CheckedLaunch{OverlapCheck(listFootprints(binding, operands))});
    checked->prepared =
        hostCode ? prepareOnHost(*hostCode, compiled.signature(),
                                 std::move(launch), std::move(names))
                 : valueOf(prepareOnDevice(*function, *compiled.kernelAbi(),
                                           launch, names));
    return checked;
  }

private:
  CompiledKernel compiled;
  std::unique_ptr<Executable> hostCode;
  std::unique_ptr<DeviceFunction> function;
};
} // namespace

using TorchTensors = nb::typed<nb::sequence, nb::any>;

/// Asking for the addresses here spares each call a loop in Python.
static llvm::SmallVector<void *, 16> addressesOf(const TorchTensors &tensors) {
  static nb::handle method = PyUnicode_InternFromString("data_ptr");
  llvm::SmallVector<void *, 16> addresses;
  for (nb::handle tensor : tensors)
    addresses.push_back(toPointer(nb::cast<uintptr_t>(tensor.attr(method)())));
  return addresses;
}

/// Takes the tensors that `prepare` was told of.
static void start(const CheckedLaunch &launch, const TorchTensors &tensors,
                  uintptr_t stream, unsigned threads) {
  auto addresses = addressesOf(tensors);
  raiseIfFailed(launch.overlaps.run(addresses));
  nb::gil_scoped_release release;
  raiseIfFailed(launch.prepared->start(addresses, toPointer(stream), threads));
}

/// This is for tensors that reach the launch as copies. `layouts` has the
/// fields of each one's Footprint.
static void checkOverlap(
    const std::vector<std::tuple<std::string, int64_t, Shape, Shape, bool>>
        &layouts,
    const TorchTensors &tensors) {
  std::vector<Footprint> footprints;
  footprints.reserve(layouts.size());
  for (const auto &[name, bytes, shape, strides, isWritten] : layouts)
    footprints.push_back({name, bytes, shape, strides, isWritten});
  raiseIfFailed(OverlapCheck(footprints).run(addressesOf(tensors)));
}

void python::bindLaunches(nb::module_ &module) {
  nb::class_<OutputAxis>(module, "OutputAxis")
      .def_ro("size", &OutputAxis::size)
      .def_ro("coordinate", &OutputAxis::coordinate)
      .def_prop_ro("formula",
                   [](const OutputAxis &axis) { return axis.formula.print(); });
  nb::class_<Binding>(module, "Binding")
      .def_ro("outputs", &Binding::outputs, nb::rv_policy::copy)
      .def_ro("need_copies", &Binding::needCopies);
  module.def("bind", bindOperands);
  module.def("check_scalars", bindNumbers);
  module.def("check_overlap", checkOverlap);
  nb::class_<CheckedLaunch>(module, "PreparedLaunch").def("start", start);
  nb::class_<LoadedKernel>(module, "LoadedKernel")
      .def(nb::init<const Kernel &, std::string_view, const std::string &,
                    int>(),
           WithoutGil())
      .def("prepare", &LoadedKernel::prepare, nb::keep_alive<0, 1>());
}
