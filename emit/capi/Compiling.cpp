// The C API for errors, whole kernels and their output.

#include "builders/library/CommonKeys.h"
#include "emit/capi/Handles.h"
#include "lanewise/builders/KeyReader.h"
#include "lanewise/builders/MlirInput.h"
#include "lanewise/support/Version.h"
#include "support/Text.h"

using namespace lanewise;
using namespace lanewise::capi;

static_assert(LW_INTERNAL == static_cast<int>(StatusCode::Internal));

Status capi::require(const void *pointer, std::string_view what) {
  if (pointer)
    return {};
  return {StatusCode::NullValue, formatText("the {0} is null", what)};
}

Result<KeyMap> capi::readKeys(const LwKey *keys) {
  KeyMap map;
  for (; keys && keys->name; ++keys) {
    LW_TRY(require(keys->value, "value of " + quote(keys->name)));
    if (!map.emplace(keys->name, keys->value).second)
      return invalidArgument(quote(keys->name) + " is given twice");
  }
  return map;
}

std::string capi::joinLines(const std::vector<std::string> &lines) {
  std::string text;
  for (const std::string &line : lines)
    text += line + "\n";
  return text;
}

const char *lwVersion() { return lanewise::lanewiseVersion().data(); }

LwStatus *lwStatusCreate() { return new (std::nothrow) LwStatus; }
void lwStatusDestroy(LwStatus *status) { delete status; }

void lwStatusClear(LwStatus *status) {
  if (status)
    status->value = {};
}

LwCode lwStatusCode(const LwStatus *status) {
  return status ? static_cast<LwCode>(status->value.code()) : LW_NULL_VALUE;
}

const char *lwStatusMessage(const LwStatus *status) {
  return status ? status->value.message().c_str() : "the status is null";
}

const char *lwStatusFile(const LwStatus *status) {
  return status ? status->value.file().c_str() : "";
}

uint32_t lwStatusLine(const LwStatus *status) {
  return status ? status->value.line() : 0;
}

LwKernel *lwKernelLoad(const char *nameOrPath, const LwKey *keys,
                       LwStatus *status) {
  return create<LwKernel>(status, [&]() -> Result<Kernel> {
    LW_TRY(require(nameOrPath, "name"));
    LW_ASSIGN(KeyMap map, readKeys(keys));
    return loadKernel(nameOrPath, map);
  });
}

LwKernel *lwKernelFromSpec(const char *json, LwStatus *status) {
  return create<LwKernel>(status, [&]() -> Result<Kernel> {
    LW_TRY(require(json, "spec"));
    LW_ASSIGN(Spec spec, parseSpec(json));
    return buildKernel(spec);
  });
}

LwKernel *lwKernelFromMlir(const char *text, const LwKey *keys,
                           LwStatus *status) {
  return create<LwKernel>(status, [&]() -> Result<Kernel> {
    LW_TRY(require(text, "text"));
    LW_ASSIGN(KeyMap map, readKeys(keys));
    return readMlirKernel(text, "<text>", map);
  });
}

LwKernel *lwKernelBackwardWith(const LwKernel *kernel, const LwKey *keys,
                               LwStatus *status) {
  return create<LwKernel>(status, [&]() -> Result<Kernel> {
    LW_TRY(require(kernel, "kernel"));
    LW_ASSIGN(KeyMap map, readKeys(keys));
    KeyReader reader(map);
    GradientOptions options = readGradientKeys(reader);
    LW_TRY(reader.finish());
    return kernel->value.backward(options);
  });
}

void lwKernelDestroy(LwKernel *kernel) { delete kernel; }

const char *lwKernelName(const LwKernel *kernel) {
  return kernel ? kernel->value.signature().name.c_str() : nullptr;
}

const char *lwKernelIr(const LwKernel *kernel) {
  return kernel ? kernel->value.ir().c_str() : nullptr;
}

LwCompiled *lwCompile(const LwKernel *kernel, const char *target,
                      LwStatus *status) {
  return create<LwCompiled>(status, [&]() -> Result<CompiledKernel> {
    LW_TRY(require(kernel, "kernel"));
    LW_TRY(require(target, "target"));
    return compile(kernel->value, target);
  });
}

void lwCompiledDestroy(LwCompiled *compiled) { delete compiled; }

LwBytes *lwEmit(LwCompiled *compiled, const char *format, const LwKey *scalars,
                LwStatus *status) {
  return create<LwBytes>(status, [&]() -> Result<std::string> {
    LW_TRY(require(compiled, "compiled kernel"));
    LW_TRY(require(format, "format"));
    LW_ASSIGN(Format parsed, parseFormat(format));
    LW_ASSIGN(Settings settings, readKeys(scalars));
    return compiled->value.emit(parsed, settings);
  });
}

LwBytes *lwCompiledWarnings(const LwCompiled *compiled, LwStatus *status) {
  return create<LwBytes>(status, [&]() -> Result<std::string> {
    LW_TRY(require(compiled, "compiled kernel"));
    return joinLines(compiled->value.warnings());
  });
}

const char *lwBytesData(const LwBytes *bytes) {
  return bytes ? bytes->value.c_str() : nullptr;
}

size_t lwBytesSize(const LwBytes *bytes) {
  return bytes ? bytes->value.size() : 0;
}

void lwBytesDestroy(LwBytes *bytes) { delete bytes; }
