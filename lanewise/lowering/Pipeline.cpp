#include "lanewise/lowering/Pipeline.h"

void lanewise::addRecipePasses(mlir::OpPassManager &) {}

void lanewise::registerRecipePasses() {}
