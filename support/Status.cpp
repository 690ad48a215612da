#include "lanewise/support/Status.h"

using namespace lanewise;

std::string Status::toString() const {
  if (sourceFile.empty())
    return text;
  return sourceFile + ":" + std::to_string(sourceLine) + ": " + text;
}

Status Status::in(std::string_view place) const {
  Status placed = *this;
  if (!ok())
    placed.text = std::string(place) + ": " + text;
  return placed;
}
