#include "tools/lanewise/Dispatch.h"

int main(int argc, char **argv) {
  return lanewise::tool::runCommandLine(argc, argv);
}
