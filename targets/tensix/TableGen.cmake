set(sfpu targets/tensix/dialect)
lanewise_tablegen(${sfpu}/Ops.td ${sfpu}/Dialect.h.inc -gen-dialect-decls)
lanewise_tablegen(${sfpu}/Ops.td ${sfpu}/Dialect.cpp.inc -gen-dialect-defs)
lanewise_tablegen(${sfpu}/Ops.td ${sfpu}/Enums.h.inc -gen-enum-decls)
lanewise_tablegen(${sfpu}/Ops.td ${sfpu}/Enums.cpp.inc -gen-enum-defs)
lanewise_tablegen(${sfpu}/Ops.td ${sfpu}/Ops.h.inc -gen-op-decls)
lanewise_tablegen(${sfpu}/Ops.td ${sfpu}/Ops.cpp.inc -gen-op-defs)
lanewise_tablegen(targets/tensix/select/Passes.td
  targets/tensix/select/Passes.h.inc -gen-pass-decls -name=Sfpu)
