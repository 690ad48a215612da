#include "emit/model/ModelFiles.h"

#include "emit/model/ModelReport.h"
#include "emit/model/TableFile.h"
#include "lanewise/support/Json.h"
#include "support/Files.h"
#include "support/Folder.h"
#include "support/Text.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace lanewise;
using Files = std::vector<NamedFile>;

/// Some models claim ten million positions; that size must be asked for.
static constexpr int64_t maxDefaultTableBytes = int64_t{256} << 20;
static constexpr int64_t assumedContext = 8192;

static void replaceF16(Model &model, const Target &target) {
  bool replaced = false;
  for (ModelKernel *kernel : model.kernels()) {
    const Finding *type = kernel->find("dtype");
    if (type && type->value == "f16" && type->source != userSource) {
      kernel->set({"dtype", "bf16", formatText("{0} has no f16", target.name)});
      replaced = true;
    }
  }
  if (replaced)
    model.warnings.push_back(formatText(
        "the model is stored in f16, which {0} lacks, so the kernels "
        "take bf16; dtype=f32 is the other choice",
        target.name));
}

/// Drops the forms that the target lacks, and gives gfx942 its own fp8.
static void fitForms(std::vector<ModelKernel> &forms, Model &model,
                     const Target &target) {
  std::erase_if(forms, [&](ModelKernel &form) {
    if (form.find("quant") && target.name == "gfx942")
      form.set({"out_dtype", "e4m3fnuz", "the fp8 of gfx942"});
    Result<Kernel> kernel = buildKernel(form.spec());
    Status status =
        kernel.ok() ? compile(*kernel, target.name).status() : kernel.status();
    if (!status.ok())
      model.notes.push_back(formatText("There is no {0} for {1}: {2}.",
                                       form.name, target.name,
                                       status.message()));
    return !status.ok();
  });
}

static Result<CompiledKernel> addKernel(const ModelKernel &kernel,
                                        const Target &target, Files &files,
                                        std::vector<std::string> &warnings) {
  LW_ASSIGN(Kernel built, buildKernel(kernel.spec()));
  LW_ASSIGN(CompiledKernel compiled, compile(built, target.name));
  const std::string &name = built.signature().name;
  LW_ASSIGN(std::string manifest, compiled.emit(Format::Manifest));
  files.push_back({name + ".manifest.json", manifest});
  llvm::append_range(warnings, compiled.warnings());

  auto add = [&](Format format, const std::string &file) -> Status {
    LW_ASSIGN(std::string contents, compiled.emit(format));
    files.push_back({file, std::move(contents)});
    return {};
  };
  if (target.family == TargetFamily::Cpu) {
    LW_TRY(add(Format::Object, name + ".o"));
    return compiled;
  }
  // On Tensix the header is the code, and tt-metal has a rule for its name. A
  // kernel in stages has none.
  if (Json entries = Json::parse(manifest); !entries.contains("stages"))
    LW_TRY(add(Format::Header, entries.value("header", name + ".h")));
  if (target.family == TargetFamily::Amdgpu)
    LW_TRY(add(Format::Hsaco, name + ".hsaco"));
  else if (target.family == TargetFamily::Nvptx)
    LW_TRY(add(Format::Ptx, name + ".ptx"));
  else
    LW_TRY(add(Format::Ttnn, name + ".py"));
  return compiled;
}

/// Makes the context the number of rows that the table will have.
static void fitContext(ModelRope &rope, int64_t rowBytes, int64_t positions,
                       std::vector<std::string> &warnings) {
  if (positions != 0) {
    if (rope.variant != "short" || positions < rope.context) {
      rope.context = positions;
      rope.contextSource = userSource;
    }
    return;
  }
  int64_t rows = std::min(rope.context == 0 ? assumedContext : rope.context,
                          maxDefaultTableBytes / rowBytes);
  if (rows == rope.context)
    return;
  rope.contextSource =
      rope.context == 0 ? "the config gives no context length"
                        : formatText("the model's {0} would take over {1} MiB",
                                     rope.context, maxDefaultTableBytes >> 20);
  rope.context = rows;
  warnings.push_back(formatText(
      "the table of {0} has {1} positions, as {2}; --positions sets the number",
      rope.name, rows, rope.contextSource));
}

/// Whether a file of this name would belong to a kernel among the `entries`.
static bool hasManifest(llvm::StringRef name,
                        const std::set<std::string> &entries) {
  return llvm::any_of(std::array{"", "ckernel_sfpu_", "lanewise_"},
                      [&](const char *prefix) {
                        llvm::StringRef stem = name.split('.').first;
                        return stem.consume_front(prefix) &&
                               entries.contains(stem.str() + ".manifest.json");
                      });
}

/// Whether an earlier run wrote the folder's entry `name`. A text shows that by
/// itself, and a binary file by its kernel's manifest.
static bool isGenerated(const std::string &folder, const std::string &name,
                        const std::set<std::string> &entries) {
  llvm::StringRef extension = llvm::sys::path::extension(name);
  if (extension != ".h" && extension != ".py" && extension != ".json")
    return hasManifest(name, entries);
  std::string path = folder + "/" + name;
  if (!llvm::sys::fs::is_regular_file(path))
    return false;
  Result<std::unique_ptr<llvm::MemoryBuffer>> file = readFile(path);
  llvm::StringRef text = file.ok() ? (*file)->getBuffer() : "";
  if (extension != ".json")
    return text.take_front(512).contains(" by Lanewise");
  return text.contains("\"version\":") && text.contains("\"spec\":");
}

/// Refuses to replace a file of the user's, and warns of other runs' files.
static Status checkFolder(const std::string &folder,
                          const std::set<std::string> &entries,
                          const std::vector<std::string> &names, Model &model) {
  std::vector<std::string> foreign, leftovers;
  for (const std::string &entry : entries) {
    if (llvm::is_contained(names, entry)) {
      if (!isGenerated(folder, entry, entries))
        foreign.push_back(entry);
    } else if (hasManifest(entry, entries) &&
               isGenerated(folder, entry, entries)) {
      leftovers.push_back(entry);
    }
  }
  if (!foreign.empty())
    return invalidArgument(formatText(
        "{0} holds files that are not from an earlier run, and that would be "
        "replaced: {1}. Move them, choose another folder, or give name=PREFIX",
        folder, llvm::join(foreign, ", ")));
  if (!leftovers.empty())
    model.warnings.push_back(
        formatText("{0} also holds files of an earlier run, for another target "
                   "or model, which were left: {1}",
                   folder, llvm::join(leftovers, ", ")));
  return model.checkWarnings();
}

Result<std::vector<std::string>>
lanewise::writeModelFiles(Model &model, const Target &target,
                          const std::string &folder, int64_t positions) {
  if (target.family == TargetFamily::Tensix)
    replaceF16(model, target);
  fitForms(model.fusedForms, model, target);
  fitForms(model.layerSteps, model, target);
  Files files;
  for (ModelRope &rope : model.ropes) {
    Result<CompiledKernel> compiled =
        addKernel(rope, target, files, model.warnings);
    LW_TRY(compiled.status().in(rope.name));
    fitContext(rope, ropeTableRowBytes(*compiled, rope.config), positions,
               model.warnings);
    LW_ASSIGN(std::string tables,
              printRopeTables(*compiled, RopePositions::first(rope.context)));
    files.push_back({rope.name + ".safetensors", std::move(tables)});
  }
  std::vector<ModelKernel *> kernels = model.kernels();
  for (ModelKernel *kernel : llvm::drop_begin(kernels, model.ropes.size()))
    LW_TRY(addKernel(*kernel, target, files, model.warnings)
               .status()
               .in(kernel->name));
  files.push_back({"model.json", printModelJson(model)});

  std::vector<std::string> names;
  for (const NamedFile &file : files)
    names.push_back(file.name);
  LW_TRY(replaceFiles(folder, files, [&](const std::set<std::string> &entries) {
    return checkFolder(folder, entries, names, model);
  }));
  return names;
}
