# ./run links and runs the harnesses. Here they are only kept compiling.
add_library(LanewiseFuzzers OBJECT ExpressionFuzzer.cpp SafetensorsFuzzer.cpp)
lanewise_configure(LanewiseFuzzers)
target_link_libraries(LanewiseFuzzers PRIVATE Lanewise)
