// The shared SIMT lowering.

#ifndef LANEWISE_LOWERING_SIMT_PASSES_TD
#define LANEWISE_LOWERING_SIMT_PASSES_TD

include "mlir/Pass/PassBase.td"

def ChooseSchedulePass : Pass<"lw-choose-schedule", "::mlir::ModuleOp"> {
  let summary = "Decide how each kernel is shared out among threads";
  let description = [{
    Records the decision as the kernel's `simt.schedule`, and changes nothing
    else. A kernel that has a schedule keeps it. The options describe the chip.
  }];
  let dependentDialects = ["::lanewise::simt::SimtDialect"];
  let options = [
    Option<"blockThreads", "block-threads", "unsigned", "256",
           "Threads in a block, or 0 for a function that loops">,
    Option<"headsPerThread", "heads-per-thread", "unsigned", "2",
           "Heads that share one load of the table">,
    Option<"needsAlignment", "needs-alignment", "bool", "false",
           "Whether the chip faults on a misaligned vector">,
    Option<"longBodyOps", "long-body-ops", "unsigned", "0",
           "Ops from which a thread takes twice the vectors, or 0 for never">,
    Option<"smallBlockThreads", "small-block-threads", "unsigned", "0",
           "Threads in a block where each takes long, or 0 for no fewer">,
    Option<"multiprocessors", "multiprocessors", "unsigned", "128",
           "Multiprocessors that a launch with sums fills">,
    Option<"registerFile", "register-file", "unsigned", "65536",
           "Registers of one multiprocessor">,
    Option<"canPrefetch", "can-prefetch", "bool", "false",
           "Whether the chip has an instruction that prefetches">,
    Option<"packsRows", "packs-rows", "bool", "false",
           "Whether idle threads cost more than a multiplication in each">,
    Option<"streams", "streams", "bool", "false",
           "Whether non-temporal accesses are faster for tensors used once">,
    Option<"spreadsBlocks", "spreads-blocks", "bool", "false",
           "Whether blocks go to several dies in turn">,
    Option<"preloadsArguments", "preloads-arguments", "bool", "false",
           "Whether a wave starts with its first arguments in registers">,
  ];
}

def MarkRunningSumsPass : Pass<"lw-mark-running-sums", "::mlir::ModuleOp"> {
  let summary = "Mark the sums that can share a pass with an earlier reduction";
  let description = [{
    Sets `running` on each sum of `exp(v - max v)` or `(v - mean v)^2` over the
    row. It must run before the recipes.
  }];
}

def CheckThreadOpsPass : Pass<"lw-check-thread-ops", "::mlir::ModuleOp"> {
  let summary = "Refuse a kernel with an op that threads cannot run";
}

def BuildThreadsPass : Pass<"lw-build-threads", "::mlir::ModuleOp"> {
  let summary = "Turn each scheduled kernel into the function of one thread";
  let description = [{
    The function has the arguments of `makeAbi`. It finds its row and its team,
    takes its vectors with `simt.load`, runs the body on them, with a
    `simt.reduce` where threads combine values, and ends with `simt.store`. The
    kernel must have passed `lw-check-thread-ops`.
  }];
}

def LowerAccessesPass : Pass<"lw-lower-accesses", "::mlir::ModuleOp"> {
  let summary = "Lower simt.load, simt.store and simt.reduce for a chip";
  let description = [{
    Masks become branches, and a vector that a row's end cuts short goes column
    by column. If the function's schedule tests alignment, a vector that may be
    misaligned goes in the widest parts that its address allows. Reductions
    become exchanges, and go through shared memory between waves.
  }];
}

#endif // LANEWISE_LOWERING_SIMT_PASSES_TD
