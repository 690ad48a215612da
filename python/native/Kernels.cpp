// Making kernels, and emitting, checking and running them.

#include "emit/model/TableFile.h"
#include "ir/layout/Gradient.h"
#include "lanewise/builders/MlirInput.h"
#include "lanewise/verify/check/Check.h"
#include "python/native/Module.h"
#include "runtime/TensorLayout.h"

#include <algorithm>

using namespace lanewise;
using namespace lanewise::python;

using Warnings = std::vector<std::string>;

namespace {
/// One tensor of a launch.
struct Parameter {
  std::string name, view;
  std::string_view type;
  std::string indexing;
  bool isGiven, isRead, isWritten, isOptional;
  /// Whether each row and column has an element of its own.
  bool isDense;
  /// Whether its gradient is a sum.
  bool isBroadcast;
  /// Its heads' size, and the tensor that counts them. Else 0 and empty.
  int64_t headSize;
  std::string leader;
  unsigned parts;
  std::vector<Coordinate> coordinates;
  /// Which of the kernel's leading dimensions a partly broadcast tensor has.
  std::vector<std::pair<int64_t, int64_t>> rowMap;
  /// Whether it is an output of which a launch may leave a part unwritten.
  bool hasGaps = false;
};
} // namespace

static bool hasGaps(const TensorLayout &tensor, const Signature &signature) {
  auto skipsRows = [](const View &view) {
    return view.indexing == Indexing::Count ||
           (view.indexing == Indexing::Table && view.fallback.empty());
  };
  const TensorSlice &slice = tensor.map.tensors[tensor.headGroup];
  bool skipsChannels =
      !slice.whole &&
      slice.channels > tensor.map.channels.count(signature.options.width);
  return !tensor.isGiven() &&
         (skipsChannels || std::ranges::any_of(signature.views, skipsRows));
}

static std::vector<Parameter> listParameters(const Kernel &kernel) {
  std::vector<Parameter> parameters;
  for (const TensorLayout &tensor : layoutsOf(kernel.signature())) {
    const View &view = *tensor.view;
    Parameter &added = parameters.emplace_back(
        Parameter{tensor.name, view.name, nameOf(storageType(view.type)),
                  nameOf(view.indexing), tensor.isGiven(), view.isRead(),
                  view.isWritten(), tensor.headGroup > 0, tensor.map.isDense(),
                  lw::isBroadcast(view, kernel.signature()),
                  tensor.map.tensors[tensor.headGroup].channels, tensor.leader,
                  view.parts()});
    for (const Dimension &dimension : tensor.map.dimensions)
      added.coordinates.push_back(dimension.coordinate);
    for (const RowTerm &term : view.rowMap)
      added.rowMap.emplace_back(term.divisor, term.extent);
    added.hasGaps = hasGaps(tensor, kernel.signature());
  }
  return parameters;
}

static void bindSignatures(nb::module_ &module) {
  using enum Coordinate;
  nb::enum_<Coordinate>(module, "Coordinate")
      .value("ROW", Row)
      .value("HEAD", Head)
      .value("CHANNEL", Channel)
      .value("AXIS", Axis)
      .value("LOOKUP", Coordinate::Lookup)
      .value("BATCH", Batch)
      .value("GROUP", Group)
      .value("PAGE", Page)
      .value("PLACE", Place)
      .value("CHUNK", Chunk)
      .value("ENTRY", Entry);
  nb::class_<Parameter>(module, "Parameter")
      .def_ro("name", &Parameter::name)
      .def_ro("type", &Parameter::type)
      .def_ro("indexing", &Parameter::indexing)
      .def_ro("is_given", &Parameter::isGiven)
      .def_ro("is_read", &Parameter::isRead)
      .def_ro("is_written", &Parameter::isWritten)
      .def_ro("is_optional", &Parameter::isOptional)
      .def_ro("is_dense", &Parameter::isDense)
      .def_ro("is_broadcast", &Parameter::isBroadcast)
      .def_ro("has_gaps", &Parameter::hasGaps)
      .def_ro("view", &Parameter::view)
      .def_ro("head_size", &Parameter::headSize)
      .def_ro("leader", &Parameter::leader)
      .def_ro("parts", &Parameter::parts)
      .def_ro("coordinates", &Parameter::coordinates)
      .def_ro("row_map", &Parameter::rowMap);
  nb::class_<Scalar>(module, "Scalar")
      .def_ro("name", &Scalar::name)
      .def_ro("is_on_device", &Scalar::isOnDevice)
      .def_prop_ro("type",
                   [](const Scalar &scalar) { return nameOf(scalar.type); });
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
  bindSignatures(module);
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
      .def_prop_ro("parameters", listParameters)
      .def_prop_ro(
          "scalars",
          [](const Kernel &kernel) { return kernel.signature().scalars; })
      .def("emit", emitCode)
      .def("check", check, WithoutGil())
      .def("run", run, WithoutGil())
      .def("tables", buildTables, WithoutGil());
}
