# The shared library, made of every layer.

set(layers support ir builders lowering runtime targets emit verify)
list(TRANSFORM layers APPEND /*.cpp OUTPUT_VARIABLE patterns)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})

add_library(Lanewise SHARED ${sources})
add_library(Lanewise::lanewise ALIAS Lanewise)
lanewise_configure(Lanewise)
set_target_properties(Lanewise PROPERTIES
  OUTPUT_NAME lanewise EXPORT_NAME lanewise
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
target_compile_features(Lanewise PUBLIC cxx_std_20)
target_include_directories(Lanewise PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:include>)
target_link_libraries(Lanewise PRIVATE $<BUILD_INTERFACE:LanewiseInternal>)
set_property(SOURCE support/Version.cpp PROPERTY COMPILE_DEFINITIONS
  LANEWISE_VERSION="${PROJECT_VERSION}")
target_compile_definitions(Lanewise PRIVATE
  LANEWISE_LLVM_BIN_DIR="${LLVM_TOOLS_BINARY_DIR}")
target_precompile_headers(Lanewise PRIVATE
  <llvm/ADT/APFloat.h>
  <llvm/ADT/StringExtras.h>
  <llvm/ADT/TypeSwitch.h>
  <llvm/Support/FormatVariadic.h>
  <mlir/Dialect/Arith/IR/Arith.h>
  <mlir/Dialect/Math/IR/Math.h>
  <mlir/IR/BuiltinOps.h>
  <mlir/IR/DialectImplementation.h>
  <mlir/IR/IRMapping.h>
  <mlir/IR/Matchers.h>
  <mlir/IR/PatternMatch.h>
  <mlir/Pass/Pass.h>
  <mlir/Pass/PassManager.h>
  <nlohmann/json.hpp>
  <map> <source_location> <span> <variant>)

# Each folder with ODS files lists what is generated from them.
list(TRANSFORM layers APPEND /TableGen.cmake OUTPUT_VARIABLE patterns)
file(GLOB_RECURSE generators CONFIGURE_DEPENDS ${patterns})
foreach(generator ${generators})
  include(${generator})
endforeach()
