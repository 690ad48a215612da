// Shares a launch on the CPU out among threads.

#ifndef LANEWISE_RUNTIME_SHARES_H
#define LANEWISE_RUNTIME_SHARES_H

#include "ir/layout/IndexMap.h"
#include "lanewise/runtime/Launch.h"

namespace lanewise {

/// Uses up to `threads` threads, and waits for them. The results have the same
/// bits for any number.
Status runInShares(Executable &code, const Layout &layout, const Launch &launch,
                   unsigned threads);

} // namespace lanewise

#endif // LANEWISE_RUNTIME_SHARES_H
