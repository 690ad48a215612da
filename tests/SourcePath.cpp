#include "tests/SourcePath.h"

std::string lanewise::sourcePath(const std::string &relative) {
  return LANEWISE_SOURCE_DIR "/" + relative;
}
