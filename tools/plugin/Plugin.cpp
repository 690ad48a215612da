// The entry points for mlir-opt's --load-dialect-plugin and --load-pass-plugin.

#include "lanewise/emit/Pipeline.h"
#include "lanewise/support/Version.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

/// The version is a whole string literal, so it ends in a null character.
static const char *version() { return lanewise::lanewiseVersion().data(); }

extern "C" mlir::DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Lanewise", version(),
          [](mlir::DialectRegistry *registry) {
            lanewise::registerLanewise(*registry);
          }};
}

/// Enough for input without lw ops: each pass loads the dialects it makes.
extern "C" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Lanewise", version(), [] {
            mlir::DialectRegistry unused;
            lanewise::registerLanewise(unused);
          }};
}
