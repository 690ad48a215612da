add_executable(lanewise-capi-test CApiTest.c)
set_target_properties(lanewise-capi-test PROPERTIES
  C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(lanewise-capi-test PRIVATE -Wall -Wextra -pedantic
  $<$<BOOL:${LANEWISE_WERROR}>:-Werror>)
target_link_libraries(lanewise-capi-test PRIVATE Lanewise)
add_test(NAME c-api COMMAND lanewise-capi-test)
