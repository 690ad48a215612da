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
static void fitFusedForms(Model &model, const Target &target) {
  std::erase_if(model.fusedForms, [&](ModelKernel &form) {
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
  // On Tensix the header is the code, and tt-metal has a rule for its name.
  LW_TRY(
      add(Format::Header, Json::parse(manifest).value("header", name + ".h")));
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

/// Of a folder's `others`, those that belong to a kernel with a manifest there.
static std::vector<std::string>
findLeftovers(const std::vector<std::string> &others,
              std::vector<std::string> all) {
  llvm::append_range(all, others);
  std::vector<std::string> leftovers;
  for (const std::string &other : others) {
    llvm::StringRef stem = llvm::StringRef(other).split('.').first;
    stem.consume_front("ckernel_sfpu_");
    stem.consume_front("lanewise_");
    if (llvm::is_contained(all, stem.str() + ".manifest.json"))
      leftovers.push_back(other);
  }
  return leftovers;
}

Result<std::vector<std::string>>
lanewise::writeModelFiles(Model &model, const Target &target,
                          const std::string &folder, int64_t positions) {
  if (target.family == TargetFamily::Tensix)
    replaceF16(model, target);
  fitFusedForms(model, target);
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

  LW_ASSIGN(std::vector<std::string> others, replaceFiles(folder, files));
  std::vector<std::string> names;
  for (const NamedFile &file : files)
    names.push_back(file.name);
  if (auto leftovers = findLeftovers(others, names); !leftovers.empty())
    model.warnings.push_back(
        formatText("{0} also holds files of an earlier run, for another target "
                   "or model, which were left: {1}",
                   folder, llvm::join(leftovers, ", ")));
  return names;
}
