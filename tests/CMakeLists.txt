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
  <gmock/gmock.h> <gtest/gtest.h> <llvm/Support/FormatVariadic.h>
  <nlohmann/json.hpp> <filesystem> <random> <span>)
# The work under test happens in the library; optimizing assertions is slow.
target_compile_options(lanewise-tests PRIVATE -O0)

add_subdirectory(emit/capi)
add_subdirectory(fuzz)

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

# .ci/check_skips.py reads these reports.
set(reports ${PROJECT_BINARY_DIR}/test-reports)
file(MAKE_DIRECTORY ${reports})

# lit takes longest, so it starts first. Several shards keep both cores busy
# until the end.
add_test(NAME lit COMMAND ${LLVM_TOOLS_BINARY_DIR}/lit -sv --no-progress-bar
  --show-unsupported --xunit-xml-output ${reports}/lit.xml
  ${CMAKE_CURRENT_BINARY_DIR})
set_tests_properties(lit PROPERTIES COST 1)
if(LANEWISE_BUILD_PYTHON)
  add_test(NAME python COMMAND ${Python_EXECUTABLE} -m pytest -q -rs
    -p no:cacheprovider --junitxml ${reports}/python.xml
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(python PROPERTIES COST 1
    ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endif()
foreach(shard RANGE 3)
  add_test(NAME unit-${shard} COMMAND lanewise-tests --gtest_brief=1
    --gtest_output=xml:${reports}/unit-${shard}.xml)
  set_tests_properties(unit-${shard} PROPERTIES
    ENVIRONMENT "GTEST_TOTAL_SHARDS=4;GTEST_SHARD_INDEX=${shard}")
endforeach()
