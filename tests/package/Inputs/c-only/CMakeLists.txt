cmake_minimum_required(VERSION 3.25)
project(Host LANGUAGES C)

find_package(Lanewise REQUIRED)
add_executable(host ../../../../examples/c/star_relu.c)
target_link_libraries(host PRIVATE Lanewise::lanewise)
