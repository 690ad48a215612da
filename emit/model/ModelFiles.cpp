#include "emit/model/ModelFiles.h"

#include "emit/model/ModelReport.h"
#include "emit/model/TableFile.h"
#include "lanewise/support/Json.h"
#include "support/Files.h"
#include "support/Text.h"
#include "llvm/Support/FileSystem.h"

using namespace lanewise;
namespace fs = llvm::sys::fs;

/// Some models claim ten million positions; that size must be asked for.
static constexpr int64_t maxDefaultTableBytes = int64_t{256} << 20;
static constexpr int64_t assumedContext = 8192;

namespace {
/// Gathers files in a hidden folder, so that a failure leaves the old set
/// whole instead of a new kernel beside an old table.
class StagedFolder {
public:
  explicit StagedFolder(std::string folder)
      : folder(std::move(folder)), isNew(!fs::exists(this->folder)) {}
  StagedFolder(const StagedFolder &) = delete;
  StagedFolder &operator=(const StagedFolder &) = delete;
  ~StagedFolder() {
    if (!stage.empty())
      std::ignore = fs::remove_directories(stage);
    // This only succeeds if it is still empty.
    if (isNew)
      std::ignore = fs::remove(folder);
  }

  Status open() {
    LW_TRY(createDirectories(folder));
    llvm::SmallString<128> prefix(folder + "/.staged"), created;
    LW_TRY(ioError("write to", folder, fs::make_absolute(prefix)));
    LW_TRY(ioError("write to", folder,
                   fs::createUniqueDirectory(prefix, created)));
    stage = created.str();
    return {};
  }

  /// Where to write the file.
  std::string add(const std::string &name) {
    names.push_back(name);
    return stage + "/" + name;
  }

  Result<std::vector<std::string>> commit() {
    for (const std::string &name : names)
      if (fs::is_directory(destinationOf(name)))
        return ioError("write", destinationOf(name),
                       std::make_error_code(std::errc::is_a_directory));
    for (const std::string &name : names)
      LW_TRY(ioError("write", destinationOf(name),
                     fs::rename(stage + "/" + name, destinationOf(name))));
    return names;
  }

private:
  std::string destinationOf(const std::string &name) const {
    return folder + "/" + name;
  }

  std::string folder;
  bool isNew;
  std::string stage;
  std::vector<std::string> names;
};
} // namespace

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

static Result<CompiledKernel> addKernel(const ModelKernel &kernel,
                                        const Target &target,
                                        StagedFolder &folder) {
  LW_ASSIGN(Kernel built, buildKernel(kernel.spec()));
  LW_ASSIGN(CompiledKernel compiled, compile(built, target.name));
  const std::string &name = built.signature().name;
  LW_ASSIGN(std::string manifest, compiled.emit(Format::Manifest));
  LW_TRY(writeFile(folder.add(name + ".manifest.json"), manifest));

  auto add = [&](Format format, const std::string &file) -> Status {
    LW_ASSIGN(std::string contents, compiled.emit(format));
    return writeFile(folder.add(file), contents);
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

Result<std::vector<std::string>>
lanewise::writeModelFiles(Model &model, const Target &target,
                          const std::string &folder, int64_t positions) {
  if (target.family == TargetFamily::Tensix)
    replaceF16(model, target);
  StagedFolder staged(folder);
  LW_TRY(staged.open());
  for (ModelRope &rope : model.ropes) {
    Result<CompiledKernel> compiled = addKernel(rope, target, staged);
    LW_TRY(compiled.status().in(rope.name));
    fitContext(rope, ropeTableRowBytes(*compiled, rope.config), positions,
               model.warnings);
    LW_TRY(writeRopeTables(staged.add(rope.name + ".safetensors"), *compiled,
                           RopePositions::first(rope.context)));
  }
  std::vector<ModelKernel *> kernels = model.kernels();
  for (ModelKernel *kernel : llvm::drop_begin(kernels, model.ropes.size()))
    LW_TRY(addKernel(*kernel, target, staged).status().in(kernel->name));
  LW_TRY(writeFile(staged.add("model.json"), printModelJson(model)));
  return staged.commit();
}
