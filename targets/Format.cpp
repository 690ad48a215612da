#include "lanewise/targets/Format.h"

#include "support/Text.h"

using namespace lanewise;

const std::vector<std::string> &lanewise::namesOf(Format) {
  static const std::vector<std::string> names = {
      "ir",  "lowered", "llvm",  "asm",      "object", "hsaco",
      "ptx", "header",  "words", "manifest", "ttnn",   "source"};
  return names;
}

const std::string &lanewise::nameOf(Format format) {
  return namesOf(format)[static_cast<size_t>(format)];
}

Result<Format> lanewise::parseFormat(std::string_view name) {
  const std::vector<std::string> &names = namesOf(Format());
  for (auto [index, known] : llvm::enumerate(names))
    if (llvm::StringRef(name).equals_insensitive(known))
      return static_cast<Format>(index);
  return unknownChoice("format", name, names);
}
