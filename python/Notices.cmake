# Puts the notices of what the extension module bundles into the wheel.

set(LANEWISE_NOTICES_DIR /usr/share/doc CACHE PATH
  "Has a folder with a copyright file for each bundled package")

function(lanewise_add_notice name file)
  file(REAL_PATH ${file} file)
  install(FILES ${file} DESTINATION ${SKBUILD_METADATA_DIR}/licenses
    RENAME ${name}.txt COMPONENT python)
endfunction()

lanewise_add_notice(llvm-mlir-lld ${LANEWISE_NOTICES_DIR}/llvm-22-dev/copyright)
lanewise_add_notice(cli11 ${LANEWISE_NOTICES_DIR}/libcli11-dev/copyright)
lanewise_add_notice(json ${LANEWISE_NOTICES_DIR}/nlohmann-json3-dev/copyright)
lanewise_add_notice(zlib ${LANEWISE_NOTICES_DIR}/zlib1g-dev/copyright)
lanewise_add_notice(zstd ${LANEWISE_NOTICES_DIR}/libzstd-dev/copyright)
# Debian's notices only refer to this text.
lanewise_add_notice(Apache-2.0
  ${LANEWISE_NOTICES_DIR}/../common-licenses/Apache-2.0)

file(GLOB_RECURSE nanobind_license ${nanobind_ROOT}/../../nanobind-*/LICENSE)
lanewise_add_notice(nanobind ${nanobind_license})
# nanobind bundles this map, whose only notice is at the top of its header.
lanewise_add_notice(robin-map
  ${nanobind_ROOT}/../ext/robin_map/include/tsl/robin_map.h)
