set(sfpu targets/tensix/dialect)
lanewise_tablegen(${sfpu}/Ops.td ${sfpu}/Dialect.h.inc -gen-dialect-decls)
lanewise_tablegen(${sfpu}/Ops.td ${sfpu}/Dialect.cpp.inc -gen-dialect-defs)
lanewise_tablegen(${sfpu}/Ops.td ${sfpu}/Enums.h.inc -gen-enum-decls)
lanewise_tablegen(${sfpu}/Ops.td ${sfpu}/Enums.cpp.inc -gen-enum-defs)
lanewise_tablegen(${sfpu}/Ops.td ${sfpu}/Attributes.h.inc -gen-attrdef-decls)
lanewise_tablegen(${sfpu}/Ops.td ${sfpu}/Attributes.cpp.inc -gen-attrdef-defs)
lanewise_tablegen(${sfpu}/Ops.td ${sfpu}/Ops.h.inc -gen-op-decls)
lanewise_tablegen(${sfpu}/Ops.td ${sfpu}/Ops.cpp.inc -gen-op-defs)
lanewise_tablegen(targets/tensix/select/Passes.td
  targets/tensix/select/Passes.h.inc -gen-pass-decls -name=Sfpu)

lanewise_embed(targets/tensix/output/tile_calls.h)
file(GLOB parts_of_ops CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
  ${CMAKE_CURRENT_LIST_DIR}/op/*.py ${CMAKE_CURRENT_LIST_DIR}/op/[a-z]*.h)
foreach(file ${parts_of_ops})
  lanewise_embed(${file})
endforeach()
