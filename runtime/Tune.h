#pragma once
#include <cstdlib>
inline unsigned tune(const char *name, unsigned otherwise) {
  const char *text = std::getenv(name);
  return text ? std::atoi(text) : otherwise;
}
