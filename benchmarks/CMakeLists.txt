find_package(benchmark REQUIRED)

add_executable(lanewise-benchmarks CompileTime.cpp)
lanewise_configure(lanewise-benchmarks)
target_link_libraries(lanewise-benchmarks PRIVATE
  Lanewise LanewiseInternal benchmark::benchmark_main)
target_compile_definitions(lanewise-benchmarks PRIVATE
  LANEWISE_COMMAND="$<TARGET_FILE:lanewise>"
  CLANG_COMMAND="${LLVM_TOOLS_BINARY_DIR}/clang"
  HIP_KERNEL="${CMAKE_CURRENT_SOURCE_DIR}/Inputs/silu_and_mul.hip")
add_dependencies(lanewise-benchmarks lanewise)
