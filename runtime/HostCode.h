// Links an object file into this process.

#ifndef LANEWISE_RUNTIME_HOSTCODE_H
#define LANEWISE_RUNTIME_HOSTCODE_H

#include "lanewise/support/Status.h"

#include <cstdint>
#include <map>
#include <memory>

namespace lanewise {

/// A function that takes its arguments as an array of 64-bit words. Its memory
/// is freed with the last copy.
using HostCode = std::shared_ptr<void(uint64_t *words)>;

/// `imports` are functions that the object may call, beside the C library's.
Result<HostCode> linkHostCode(std::string_view object,
                              const std::string &symbol,
                              std::map<std::string, void *> imports = {});

} // namespace lanewise

#endif // LANEWISE_RUNTIME_HOSTCODE_H
