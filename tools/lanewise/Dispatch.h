// The whole `lanewise` command, for the executable and the Python package.

#ifndef LANEWISE_TOOLS_LANEWISE_DISPATCH_H
#define LANEWISE_TOOLS_LANEWISE_DISPATCH_H

namespace lanewise::tool {

/// Takes the arguments of `main`, and gives the exit status.
int runCommandLine(int argc, const char *const *argv);

} // namespace lanewise::tool

#endif // LANEWISE_TOOLS_LANEWISE_DISPATCH_H
