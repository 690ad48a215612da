set(simt lowering/simt)
lanewise_tablegen(${simt}/Ops.td ${simt}/Dialect.h.inc -gen-dialect-decls)
lanewise_tablegen(${simt}/Ops.td ${simt}/Dialect.cpp.inc -gen-dialect-defs)
lanewise_tablegen(${simt}/Dialect.td ${simt}/Attributes.h.inc
  -gen-attrdef-decls)
lanewise_tablegen(${simt}/Dialect.td ${simt}/Attributes.cpp.inc
  -gen-attrdef-defs)
lanewise_tablegen(${simt}/Ops.td ${simt}/Enums.h.inc -gen-enum-decls)
lanewise_tablegen(${simt}/Ops.td ${simt}/Enums.cpp.inc -gen-enum-defs)
lanewise_tablegen(${simt}/Ops.td ${simt}/Ops.h.inc -gen-op-decls)
lanewise_tablegen(${simt}/Ops.td ${simt}/Ops.cpp.inc -gen-op-defs)
lanewise_tablegen(${simt}/Passes.td ${simt}/Passes.h.inc
  -gen-pass-decls -name=Simt)
