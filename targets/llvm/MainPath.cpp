#include "targets/llvm/MainPath.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"

using namespace llvm;

void lanewise::markMainPath(Module &module) {
  for (Function &function : module.getFunctionDefs()) {
    for (BasicBlock &block : function)
      block.setName("usual");
    DominatorTree dominators(function);
    for (BasicBlock &block : function) {
      SmallVector<BasicBlock *> rare;
      if (block.back().hasMetadata(LLVMContext::MD_prof))
        dominators.getDescendants(block.back().getSuccessor(1), rare);
      for (BasicBlock *each : rare)
        each->setName("rare");
    }
  }
}

/// A block that LLVM added goes with the one above it.
std::string lanewise::keepMainPath(StringRef assembly) {
  std::string kept;
  bool isUsual = true;
  for (StringRef line : split(assembly, '\n')) {
    isUsual = line.contains("%usual") || (isUsual && !line.contains("%rare"));
    if (isUsual)
      kept.append(line).push_back('\n');
  }
  return kept;
}
