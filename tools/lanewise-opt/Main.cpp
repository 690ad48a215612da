// `lanewise-opt`: runs single passes, as mlir-opt does.

#include "lanewise/emit/Pipeline.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/InitAllDialects.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  // The importer reads what a host compiler writes.
  mlir::registerAllDialects(registry);
  lanewise::registerLanewise(registry);
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "Lanewise's pass driver\n", registry));
}
