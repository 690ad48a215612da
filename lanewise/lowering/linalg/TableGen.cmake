lanewise_tablegen(lowering/linalg/Passes.td lowering/linalg/Passes.h.inc
  -gen-pass-decls -name=Import)
