// A host that runs Lanewise's recipes on its own math ops, and prints the IR.

#include <lanewise/lowering/Passes.h>

#include <mlir/InitAllDialects.h>
#include <mlir/Parser/Parser.h>
#include <mlir/Transforms/WalkPatternRewriteDriver.h>

int main(int argc, char **argv) {
  if (argc != 2) {
    llvm::errs() << "usage: " << argv[0] << " FILE.mlir\n";
    return 2;
  }
  mlir::MLIRContext context;
  mlir::registerAllDialects(context);
  context.loadDialect<mlir::arith::ArithDialect>();
  auto module = mlir::parseSourceFile<mlir::ModuleOp>(argv[1], &context);
  if (!module)
    return 1;

  mlir::RewritePatternSet patterns(&context);
  lanewise::populateExpandMathPatterns(patterns);
  mlir::walkAndApplyPatterns(*module, std::move(patterns));
  module->print(llvm::outs());
  return 0;
}
