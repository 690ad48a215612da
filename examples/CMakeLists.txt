# Built with Lanewise's tests, and on its own against an installed Lanewise:
#   cmake -S examples -B build -DCMAKE_PREFIX_PATH=<prefix>
cmake_minimum_required(VERSION 3.25)
project(LanewiseExamples LANGUAGES C CXX)

if(NOT TARGET Lanewise::lanewise)
  find_package(Lanewise 0.3 REQUIRED COMPONENTS testing mlir)
endif()
find_package(GTest REQUIRED CONFIG)

add_executable(example-cpp cpp/StarRelu.cpp)
target_link_libraries(example-cpp PRIVATE Lanewise::lanewise)

add_executable(example-c c/star_relu.c)
target_link_libraries(example-c PRIVATE Lanewise::lanewise)

add_executable(example-expand-math mlir/ExpandMath.cpp)
target_link_libraries(example-expand-math PRIVATE Lanewise::mlir)

add_executable(example-snapshot snapshot/SnapshotTest.cpp)
target_link_libraries(example-snapshot PRIVATE
  Lanewise::testing GTest::gtest_main)

enable_testing()
add_test(NAME example-snapshot COMMAND example-snapshot
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/snapshot)
