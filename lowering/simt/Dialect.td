// The simt dialect and its schedule.

#ifndef LANEWISE_LOWERING_SIMT_DIALECT_TD
#define LANEWISE_LOWERING_SIMT_DIALECT_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def Simt_Dialect : Dialect {
  let name = "simt";
  let cppNamespace = "::lanewise::simt";
  let summary = "The parts of a thread's code that differ between chips";
  let description = [{
    Everything else in a distributed kernel is `arith`, `math` and `llvm`.
    Upstream's `gpu` dialect is not used, since its lowerings call the vendors'
    device libraries and it costs milliseconds to load.
  }];
  let useDefaultAttributePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let extraClassDeclaration = "void registerAttributes();";
}

def Simt_ScheduleAttr : AttrDef<Simt_Dialect, "Schedule"> {
  let mnemonic = "schedule";
  let summary = "How a kernel's elements are shared out among threads";
  let description = [{
    A kernel carries it as `simt.schedule`, and so does the function made from
    that kernel. On a kernel, the verifier checks that the schedule covers every
    element once. `lanewise/runtime/Schedule.h` explains the numbers.

    ```mlir
    #simt.schedule<threads = 256, columns = 8, tail = true>
    ```
  }];
  let parameters = (ins
    "unsigned":$threads,
    "unsigned":$columns,
    DefaultValuedParameter<"unsigned", "1">:$vectors,
    DefaultValuedParameter<"unsigned", "1">:$spacing,
    DefaultValuedParameter<"unsigned", "1">:$heads,
    DefaultValuedParameter<"bool", "false">:$tail,
    DefaultValuedParameter<"bool", "false">:$tests_alignment,
    DefaultValuedParameter<"unsigned", "0">:$team,
    DefaultValuedParameter<"unsigned", "0">:$span,
    DefaultValuedParameter<"unsigned", "0">:$registers,
    DefaultValuedParameter<"bool", "false">:$merges_rows,
    DefaultValuedParameter<"bool", "false">:$one_path,
    DefaultValuedParameter<"unsigned", "0">:$resident,
    DefaultValuedParameter<"unsigned", "0">:$multiprocessors,
    DefaultValuedParameter<"bool", "false">:$prefetches,
    DefaultValuedParameter<"bool", "false">:$streams,
    DefaultValuedParameter<"bool", "false">:$spreads_blocks,
    DefaultValuedParameter<"bool", "false">:$packs_rows,
    DefaultValuedParameter<"unsigned", "0">:$row_totals,
    DefaultValuedParameter<"bool", "false">:$preloads);
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    static ScheduleAttr get(::mlir::MLIRContext *context,
                            const Schedule &schedule);
    Schedule getValue() const;
  }];
}

#endif // LANEWISE_LOWERING_SIMT_DIALECT_TD
