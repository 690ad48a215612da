# Keeps every header that a release installed working at the path it had then.

set(moved_headers
  # Released as                 Now
  emit/MlirInput.h              builders/MlirInput.h
  emit/check/Check.h            verify/check/Check.h
  emit/run/Run.h                verify/run/Run.h
  emit/testing/Compare.h        verify/testing/Compare.h
  emit/testing/Fill.h           verify/testing/Fill.h
  emit/testing/Golden.h         verify/testing/Golden.h
  emit/testing/Matchers.h       verify/testing/Matchers.h
  emit/testing/MatrixLayout.h   verify/testing/MatrixLayout.h
  emit/testing/Snapshot.h       verify/testing/Snapshot.h
  lowering/linalg/Import.h      builders/linalg/Import.h
  lowering/linalg/Passes.h.inc  builders/linalg/Passes.h.inc
  targets/Launch.h              runtime/Launch.h)

set(forwarding ${PROJECT_BINARY_DIR}/forwarding)
while(moved_headers)
  list(POP_FRONT moved_headers old new)
  file(CONFIGURE OUTPUT ${forwarding}/lanewise/${old}
    CONTENT "// This header has moved.\n#include \"lanewise/${new}\"\n")
endwhile()

# Release 0.1 gave the headers that need MLIR an include folder of their own.
file(MAKE_DIRECTORY ${forwarding}/lanewise-mlir)
file(CREATE_LINK ../lanewise ${forwarding}/lanewise-mlir/lanewise SYMBOLIC)
