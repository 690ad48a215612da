// The shared SIMT lowering.

#ifndef LANEWISE_LOWERING_SIMT_PASSES_TD
#define LANEWISE_LOWERING_SIMT_PASSES_TD

include "mlir/Pass/PassBase.td"

def DistributePass : Pass<"lw-distribute", "::mlir::ModuleOp"> {
  let summary = "Turn each kernel into the function that one thread runs";
  let description = [{
    Picks a schedule, records it as `simt.schedule`, and builds a function with
    the arguments of `makeAbi`. The function finds its row and slot, loads whole
    vectors, runs the body on them and stores them. Columns after the last whole
    vector, and all columns of tensors that the chip cannot access in vectors,
    take a second copy of the body that works on single elements.
  }];
  let options = [
    Option<"blockThreads", "block-threads", "unsigned", "256",
           "Threads in a block, or 0 for a function that loops">,
    Option<"headsPerThread", "heads-per-thread", "unsigned", "2",
           "Heads that share one load of the table">,
    Option<"needsAlignment", "needs-alignment", "bool", "false",
           "Whether the chip faults on a misaligned vector">,
  ];
}

#endif // LANEWISE_LOWERING_SIMT_PASSES_TD
