#include "support/FloatEnvironment.h"

using namespace lanewise;

StandardFloats::StandardFloats() {
  std::fegetenv(&ofHost);
  std::fesetenv(FE_DFL_ENV);
}

StandardFloats::~StandardFloats() { std::fesetenv(&ofHost); }
