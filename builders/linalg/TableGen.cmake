lanewise_tablegen(builders/linalg/Passes.td
  lanewise/builders/linalg/Passes.h.inc -gen-pass-decls -name=Import)
