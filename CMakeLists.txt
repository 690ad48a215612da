cmake_minimum_required(VERSION 3.25)
# LLVM's package config needs C as well.
project(Lanewise VERSION 0.3.0 LANGUAGES C CXX
  DESCRIPTION "Compiler for activation, RoPE and dropout kernels")

option(LANEWISE_BUILD_TESTS "Build the tests, examples and benchmarks"
  ${PROJECT_IS_TOP_LEVEL})
option(LANEWISE_BUILD_PYTHON "Build the Python package" OFF)
option(LANEWISE_ASSERTIONS "Keep assert() on in any build type" OFF)
option(LANEWISE_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

find_package(MLIR 22.1 CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
if(NOT MLIR_FOUND)
  message(FATAL_ERROR "Building Lanewise needs LLVM and MLIR 22. On Debian 12, "
    "`./dev setup` in a checkout installs them.")
endif()
find_package(nlohmann_json 3.11 REQUIRED)
find_package(CLI11 2.1 REQUIRED)

include(cmake/LanewiseTargets.cmake)
include(cmake/LanewiseLibrary.cmake)
add_subdirectory(tools)
include(cmake/LanewiseInstall.cmake)

if(LANEWISE_BUILD_PYTHON)
  add_subdirectory(python)
endif()

if(LANEWISE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
  add_subdirectory(benchmarks)
endif()
