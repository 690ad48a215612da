find_package(GTest REQUIRED CONFIG)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
# Inputs/ holds files that lit tests compile themselves; fuzz/ has its own main.
list(FILTER sources EXCLUDE REGEX "/(Inputs|fuzz)/")
add_executable(lanewise-tests ${sources})
lanewise_configure(lanewise-tests)
target_link_libraries(lanewise-tests PRIVATE
  Lanewise LanewiseInternal GTest::gmock GTest::gtest_main)
set_source_files_properties(SourcePath.cpp PROPERTIES
  COMPILE_DEFINITIONS LANEWISE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_precompile_headers(lanewise-tests PRIVATE
  <gmock/gmock.h> <gtest/gtest.h> <nlohmann/json.hpp>)
# The work under test happens in the library; optimizing assertions is slow.
target_compile_options(lanewise-tests PRIVATE -O0)

add_subdirectory(emit/capi)
add_subdirectory(fuzz)

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

# Two shards keep both cores busy.
foreach(shard 0 1)
  add_test(NAME unit-${shard} COMMAND lanewise-tests --gtest_brief=1)
  set_tests_properties(unit-${shard} PROPERTIES
    ENVIRONMENT "GTEST_TOTAL_SHARDS=2;GTEST_SHARD_INDEX=${shard}")
endforeach()
add_test(NAME lit COMMAND ${LLVM_TOOLS_BINARY_DIR}/lit -sv --no-progress-bar
  --show-unsupported ${CMAKE_CURRENT_BINARY_DIR})
