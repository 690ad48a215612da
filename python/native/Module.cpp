// lanewise._core: the library with plain types. The package's Python files give
// it a friendly face.

#include "python/native/Module.h"

#include "builders/expr/Functions.h"
#include "emit/model/ModelReport.h"
#include "lanewise/ir/Target.h"
#include "lanewise/support/Version.h"
#include "support/Files.h"
#include "tools/lanewise/Dispatch.h"

using namespace lanewise;
using namespace lanewise::python;

static int runCommand(const std::vector<nb::bytes> &arguments) {
  std::vector<const char *> argv = {"lanewise"};
  for (const nb::bytes &argument : arguments)
    argv.push_back(argument.c_str());
  return tool::runCommandLine(static_cast<int>(argv.size()), argv.data());
}

static std::vector<std::string_view> listTargets() {
  std::vector<std::string_view> names;
  for (const Target &target : allTargets())
    names.push_back(target.name);
  return names;
}

static std::map<std::string, std::string> listKernels() {
  std::map<std::string, std::string> summaries;
  for (const LibraryKernel &kernel : libraryKernels())
    summaries[kernel.name] = kernel.summary;
  return summaries;
}

static std::vector<std::string> listFunctions() {
  std::vector<std::string> names = {"select", "dropout"};
  for (const auto &named : expr::allFunctions())
    names.push_back(named.first);
  return names;
}

static std::vector<std::pair<std::string, Kernel>>
buildKernels(const Model &model) {
  std::vector<std::pair<std::string, Kernel>> kernels;
  for (const ModelKernel *kernel : model.kernels())
    kernels.emplace_back(kernel->name, valueOf(buildKernel(kernel->spec())));
  return kernels;
}

static void bindModels(nb::module_ &module) {
  nb::class_<Model>(module, "Model")
      .def_static("read",
                  [](std::string_view text, const KeyMap &keys) {
                    return valueOf(readModel(text, keys));
                  })
      .def_static("load",
                  [](const std::string &path, const KeyMap &keys) {
                    Result<Model> model =
                        readModel(valueOf(readTextFile(path)), keys);
                    raiseIfFailed(model.status().in(path));
                    return *std::move(model);
                  })
      .def_ro("warnings", &Model::warnings)
      .def("kernels", buildKernels)
      .def("text", describeModel)
      .def("json", printModelJson);
}

NB_MODULE(_core, module) {
  // PyTorch's registry keeps the ops that it has traced until the process ends.
  nb::set_leak_warnings(false);
  nb::exception<Error> error(module, "Error");
  error.attr("__doc__") = "Any input that Lanewise refuses, with the cause.";
  module.def("version", [] { return std::string(lanewiseVersion()); });
  module.def("main", runCommand);
  module.def("targets", listTargets);
  module.def("library", listKernels);
  module.def("functions", listFunctions);
  python::bindTensors(module);
  bindKernels(module);
  bindModels(module);
  bindLayouts(module);
  bindTorchKernel(module);
  bindSites(module);
  bindWatching(module);
}
