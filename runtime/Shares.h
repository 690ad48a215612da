// Shares a launch on the CPU out among threads.

#ifndef LANEWISE_RUNTIME_SHARES_H
#define LANEWISE_RUNTIME_SHARES_H

#include "ir/layout/IndexMap.h"
#include "lanewise/runtime/Launch.h"
#include "runtime/Workers.h"

namespace lanewise {

/// The results have the same bits for any number of threads.
Status runInShares(Executable &code, const Layout &layout, const Launch &launch,
                   Workers workers);

} // namespace lanewise

#endif // LANEWISE_RUNTIME_SHARES_H
