# The targets that hosts link, and the package that installs them.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(DIRECTORY include/lanewise ${PROJECT_BINARY_DIR}/generated/lanewise
  DESTINATION include PATTERN *.d EXCLUDE)

if(NOT TARGET GTest::gmock)
  find_package(GTest CONFIG QUIET)
endif()
add_library(LanewiseTesting INTERFACE)
add_library(Lanewise::testing ALIAS LanewiseTesting)
target_link_libraries(LanewiseTesting INTERFACE Lanewise GTest::gmock)

add_library(LanewiseMlir INTERFACE)
add_library(Lanewise::mlir ALIAS LanewiseMlir)
target_link_libraries(LanewiseMlir INTERFACE
  Lanewise $<BUILD_INTERFACE:LanewiseInternal>)

add_executable(Lanewise::tool ALIAS lanewise)
add_library(Lanewise::plugin ALIAS LanewisePlugin)
set_target_properties(LanewiseTesting PROPERTIES EXPORT_NAME testing)
set_target_properties(LanewiseMlir PROPERTIES EXPORT_NAME mlir)
set_target_properties(lanewise PROPERTIES EXPORT_NAME tool)
set_target_properties(LanewisePlugin PROPERTIES EXPORT_NAME plugin)

# Lanewise's own files are found relative to each other, so the tree can move.
# Debian keeps libMLIR outside the loader's path.
file(RELATIVE_PATH bin_to_lib
  ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(lanewise lanewise-opt PROPERTIES
  INSTALL_RPATH "$ORIGIN/${bin_to_lib};${LLVM_LIBRARY_DIR}")
set_target_properties(Lanewise LanewisePlugin PROPERTIES
  INSTALL_RPATH "$ORIGIN;${LLVM_LIBRARY_DIR}")

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Lanewise)
install(TARGETS Lanewise LanewiseTesting LanewiseMlir LanewisePlugin lanewise
  EXPORT Lanewise LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(TARGETS lanewise-opt)
install(EXPORT Lanewise NAMESPACE Lanewise:: FILE LanewiseExports.cmake
  DESTINATION ${package_dir})
configure_package_config_file(cmake/LanewiseConfig.cmake.in
  package/LanewiseConfig.cmake INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(package/LanewiseConfigVersion.cmake
  COMPATIBILITY SameMajorVersion)
file(APPEND ${PROJECT_BINARY_DIR}/package/LanewiseConfigVersion.cmake [[
# The headers have had their present paths since 0.2.
if(PACKAGE_FIND_VERSION MATCHES "^0\\.1(\\.|$)" AND NOT PACKAGE_FIND_VERSION_RANGE)
  set(PACKAGE_VERSION_COMPATIBLE FALSE)
endif()
]])
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_dir})
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/lanewise)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_NAME lanewise)
  set(CPACK_PACKAGE_CONTACT "The Lanewise project")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Emits AMDGPU code objects, PTX and Tenstorrent SFPU microcode.")
  set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "libc6, libstdc++6 (>= 12), libllvm22, libmlir-22, lld-22")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "libgmock-dev, libmlir-22-dev, llvm-22-dev, mlir-22-tools")
  include(CPack)
endif()
