lanewise_tablegen(lowering/Passes.td lanewise/lowering/Passes.h.inc
  -gen-pass-decls -name=Lowering)
