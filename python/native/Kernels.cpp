// Making kernels, and emitting, checking and running them.

#include "emit/model/TableFile.h"
#include "ir/layout/IndexMap.h"
#include "lanewise/builders/MlirInput.h"
#include "lanewise/verify/check/Check.h"
#include "python/native/Module.h"

using namespace lanewise;
using namespace lanewise::python;

using Warnings = std::vector<std::string>;

/// The names of the kernel's tensors that `IsWanted` picks, in order.
template <auto IsWanted>
static std::vector<std::string> listTensors(const Kernel &kernel) {
  std::vector<std::string> names;
  for (const IndexMap &map : layoutOf(kernel.signature()).tensors)
    if ((map.*IsWanted)())
      names.push_back(map.name);
  return names;
}

static std::optional<std::pair<std::string, KeyMap>>
findSpec(const Kernel &kernel) {
  if (!kernel.spec())
    return std::nullopt;
  return std::pair(kernel.spec()->kernel, kernel.spec()->keys);
}

static std::pair<nb::bytes, Warnings> emitCode(const Kernel &kernel,
                                               std::string_view format,
                                               std::string_view target,
                                               const Settings &settings) {
  Warnings warnings;
  std::string code;
  {
    nb::gil_scoped_release release;
    code = valueOf(
        emit(kernel, valueOf(parseFormat(format)), target, settings, warnings));
  }
  return {nb::bytes(code.data(), code.size()), warnings};
}

/// The report as text, and as JSON.
static std::pair<std::string, std::string> check(const Kernel &kernel,
                                                 std::string_view target,
                                                 bool exhaustive,
                                                 const Settings &settings) {
  // Python runs its signal handlers only when native code asks it to.
  auto onProgress = [&](uint64_t done, uint64_t total) {
    nb::gil_scoped_acquire acquire;
    if (PyErr_CheckSignals() != 0)
      throw nb::python_error();
    if (exhaustive)
      PySys_WriteStderr("%s", printCheckProgress(done, total).c_str());
  };
  CheckReport report = valueOf(checkKernel(kernel, target,
                                           {.exhaustive = exhaustive,
                                            .settings = settings,
                                            .onProgress = onProgress}));
  return {printCheckText(report), printCheckJson(report)};
}

static std::pair<TensorMap, Warnings> run(const Kernel &kernel,
                                          std::string_view target,
                                          TensorMap inputs,
                                          const Settings &settings) {
  Runner runner = valueOf(Runner::load(kernel, target));
  TensorMap outputs = valueOf(runner.run(std::move(inputs), settings));
  return {std::move(outputs), runner.warnings()};
}

/// For the `listed` positions, [axes, count]. If there are none, for the first
/// `count`.
static TensorMap buildTables(const Kernel &kernel, std::string_view target,
                             int64_t count,
                             const std::vector<int64_t> &listed) {
  return valueOf(buildKernelTables(
      valueOf(compile(kernel, target)),
      listed.empty() ? RopePositions::first(count)
                     : RopePositions::listed(listed, listed.size() / count)));
}

void python::bindKernels(nb::module_ &module) {
  nb::class_<Scalar>(module, "Scalar")
      .def_ro("name", &Scalar::name)
      .def_ro("is_on_device", &Scalar::isOnDevice)
      .def_prop_ro("type",
                   [](const Scalar &scalar) { return nameOf(scalar.type); });
  nb::class_<Kernel>(module, "Kernel")
      .def_static("load",
                  [](const std::string &source, const KeyMap &keys) {
                    return valueOf(loadKernel(source, keys));
                  })
      .def_static("parse",
                  [](std::string_view text, const KeyMap &keys) {
                    return valueOf(readMlirKernel(text, "<text>", keys));
                  })
      .def_prop_ro("ir", &Kernel::ir)
      .def_prop_ro("spec", findSpec)
      .def_prop_ro("warnings", &Kernel::warnings)
      .def_prop_ro("name",
                   [](const Kernel &kernel) { return kernel.signature().name; })
      .def_prop_ro("inputs", listTensors<&IndexMap::isGiven>)
      .def_prop_ro("outputs", listTensors<&IndexMap::isWritten>)
      .def_prop_ro(
          "scalars",
          [](const Kernel &kernel) { return kernel.signature().scalars; })
      .def("emit", emitCode)
      .def("check", check, WithoutGil())
      .def("run", run, WithoutGil())
      .def("tables", buildTables, WithoutGil());
}
