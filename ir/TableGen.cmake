lanewise_tablegen(ir/Ops.td lanewise/ir/Dialect.h.inc
  -gen-dialect-decls -dialect=lw)
lanewise_tablegen(ir/Ops.td ir/Dialect.cpp.inc -gen-dialect-defs -dialect=lw)
lanewise_tablegen(ir/Ops.td lanewise/ir/Enums.h.inc -gen-enum-decls)
lanewise_tablegen(ir/Ops.td ir/Enums.cpp.inc -gen-enum-defs)
lanewise_tablegen(ir/Ops.td lanewise/ir/Attributes.h.inc -gen-attrdef-decls)
lanewise_tablegen(ir/Ops.td ir/Attributes.cpp.inc -gen-attrdef-defs)
lanewise_tablegen(ir/Ops.td lanewise/ir/Ops.h.inc -gen-op-decls)
lanewise_tablegen(ir/Ops.td ir/Ops.cpp.inc -gen-op-defs)
lanewise_tablegen(ir/Passes.td lanewise/ir/Passes.h.inc
  -gen-pass-decls -name=Ir)
