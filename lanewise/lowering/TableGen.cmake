lanewise_tablegen(lowering/Passes.td lowering/Passes.h.inc
  -gen-pass-decls -name=Lowering)
