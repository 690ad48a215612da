# Helpers that give every target of the project the same settings.

# What code that includes MLIR's headers needs.
add_library(LanewiseInternal INTERFACE)
target_include_directories(LanewiseInternal SYSTEM INTERFACE
  ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS} ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(LanewiseInternal INTERFACE
  MLIR LLVM nlohmann_json::nlohmann_json)

# Warnings and floating-point rules. Symbols keep default visibility: hiding
# MLIR's TypeIDResolver symbols silently breaks op traits under g++.
function(lanewise_configure target)
  target_compile_features(${target} PRIVATE cxx_std_20)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off
    $<$<BOOL:${LANEWISE_WERROR}>:-Werror>
    # LLVM's own setting need not agree: its layouts follow abi-breaking.h.
    $<$<BOOL:${LANEWISE_ASSERTIONS}>:-UNDEBUG>
    # Lets ccache reuse objects built with a precompiled header.
    "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
  set_target_properties(${target} PROPERTIES VISIBILITY_INLINES_HIDDEN ON)
endfunction()

# lanewise_tablegen(ir/Ops.td ir/Ops.cpp.inc -gen-op-defs) makes a file that is
# included as "ir/Ops.cpp.inc". Outputs under lanewise/ are installed.
function(lanewise_tablegen source output)
  set(generated ${PROJECT_BINARY_DIR}/generated/${output})
  cmake_path(GET generated PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  add_custom_command(OUTPUT ${generated}
    COMMAND mlir-tblgen ${ARGN} -I${PROJECT_SOURCE_DIR} ${includes}
      ${PROJECT_SOURCE_DIR}/${source} --write-if-changed
      -o ${generated} -d ${generated}.d
    DEPENDS ${PROJECT_SOURCE_DIR}/${source}
    DEPFILE ${generated}.d
    COMMENT "Generating ${output}")
  target_sources(Lanewise PRIVATE ${generated})
endfunction()

# lanewise_embed(folder/file.py) makes "folder/file.py.inc", a string literal
# with the file's text.
function(lanewise_embed source)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
    ${PROJECT_SOURCE_DIR}/${source})
  file(READ ${PROJECT_SOURCE_DIR}/${source} text)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${source}.inc
    CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
endfunction()
