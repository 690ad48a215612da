cmake_minimum_required(VERSION 3.25)
project(Host LANGUAGES CXX)

if(LANEWISE_URL)
  include(FetchContent)
  FetchContent_Declare(Lanewise GIT_REPOSITORY ${LANEWISE_URL} GIT_TAG main)
  FetchContent_MakeAvailable(Lanewise)
else()
  add_subdirectory(${LANEWISE_FOLDER} lanewise)
endif()

configure_file(../../../../examples/cpp/StarRelu.cpp . COPYONLY)
add_executable(host ${PROJECT_BINARY_DIR}/StarRelu.cpp)
target_link_libraries(host PRIVATE Lanewise::lanewise)

if(TARGET lanewise-tests OR CMAKE_BUILD_TYPE)
  message(FATAL_ERROR "Lanewise has changed its host's build")
endif()
