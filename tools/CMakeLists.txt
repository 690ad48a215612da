file(GLOB commands CONFIGURE_DEPENDS lanewise/*.cpp)
add_executable(lanewise ${commands})
lanewise_configure(lanewise)
target_link_libraries(lanewise PRIVATE Lanewise LanewiseInternal CLI11::CLI11)
target_precompile_headers(lanewise PRIVATE
  <CLI/CLI.hpp> <llvm/Support/FormatVariadic.h> <llvm/Support/raw_ostream.h>
  <nlohmann/json.hpp>)
# The commands only pass options on, and optimizing CLI11 is slow.
target_compile_options(lanewise PRIVATE -O0)
# The Python package links these objects too.
target_compile_options(lanewise PRIVATE -fPIC)

add_executable(lanewise-opt lanewise-opt/Main.cpp)
lanewise_configure(lanewise-opt)
target_link_libraries(lanewise-opt PRIVATE Lanewise LanewiseInternal)

add_subdirectory(plugin)
