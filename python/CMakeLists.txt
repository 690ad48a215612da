# The extension module. It holds the library, the command, LLVM, MLIR and lld,
# and exports none of them, so it loads beside any other copy of LLVM.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module
  OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE
  COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind REQUIRED CONFIG)

set(package ${CMAKE_CURRENT_BINARY_DIR}/lanewise)
file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(_core STABLE_ABI NB_STATIC NB_SUPPRESS_WARNINGS NOMINSIZE
  ${sources})
lanewise_configure(_core)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
target_include_directories(_core PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_include_directories(_core SYSTEM PRIVATE
  $<TARGET_PROPERTY:LanewiseInternal,INTERFACE_INCLUDE_DIRECTORIES>)

# native/Lld.cpp takes the place of the library's, which runs ld.lld.
add_dependencies(_core Lanewise lanewise)
target_sources(_core PRIVATE
  $<FILTER:$<TARGET_OBJECTS:Lanewise>,EXCLUDE,amdgpu/Lld\\.cpp>
  $<FILTER:$<TARGET_OBJECTS:lanewise>,EXCLUDE,/Main\\.cpp>)

# Debian's CMake targets would bring in the shared libLLVM.
find_library(LANEWISE_LLD_ELF liblldELF.a HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
file(GLOB archives 
  ${LLVM_LIBRARY_DIR}/libMLIR*.a ${LLVM_LIBRARY_DIR}/libLLVM*.a
  ${LLVM_LIBRARY_DIR}/liblld*.a)
target_link_libraries(_core PRIVATE ${archives} libz.a libzstd.a)
target_link_options(_core PRIVATE
  -B${LLVM_TOOLS_BINARY_DIR} -fuse-ld=lld -s
  LINKER:--gc-sections,--as-needed
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/native/Exports.map)

# lld refers to Polly and to every back end, for link-time optimization, which
# Lanewise never asks of it. They would double the size.
set(unused_targets ${LLVM_TARGETS_TO_BUILD})
list(REMOVE_ITEM unused_targets AMDGPU NVPTX X86)
set(unused_symbols _Z18getPollyPluginInfov)
foreach(part Target TargetInfo TargetMC AsmPrinter AsmParser)
  list(TRANSFORM unused_targets REPLACE .+ LLVMInitialize\\0${part}
    OUTPUT_VARIABLE symbols)
  list(APPEND unused_symbols ${symbols})
endforeach()
list(TRANSFORM unused_symbols REPLACE .+ LINKER:--defsym=\\0=lanewiseUnused)
target_link_options(_core PRIVATE ${unused_symbols})

nanobind_add_stub(LanewiseStub MODULE _core OUTPUT ${package}/_core.pyi
  PYTHON_PATH ${package} DEPENDS _core)
add_custom_target(LanewisePython ALL DEPENDS _core LanewiseStub)

# With the sources linked in, this folder can be put on PYTHONPATH.
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/lanewise
  lanewise/*.py lanewise/py.typed lanewise/torch)
foreach(entry ${entries})
  file(MAKE_DIRECTORY ${package})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/lanewise/${entry}
    ${package}/${entry} SYMBOLIC)
endforeach()

# torch.compile and vLLM find Lanewise by entry points, which pyproject.toml has.
set(pyproject ${PROJECT_SOURCE_DIR}/pyproject.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pyproject})
file(READ ${pyproject} text)
string(REGEX MATCHALL "project.entry-points[^[]*" points "${text}")
string(REPLACE "project.entry-points." "[" points "${points}")
string(REGEX REPLACE "[\";]" "" points "${points}")
file(WRITE ${package}.dist-info/METADATA
  "Name: lanewise\nVersion: ${PROJECT_VERSION}\n")
file(WRITE ${package}.dist-info/entry_points.txt "${points}")

if(SKBUILD)
  install(TARGETS _core DESTINATION lanewise COMPONENT python)
  install(FILES ${package}/_core.pyi DESTINATION lanewise COMPONENT python)
  include(Notices.cmake)
endif()
