// The norms, softmax and cross-entropy, from their definitions.

#ifndef LANEWISE_VERIFY_CHECK_ROWREFERENCE_H
#define LANEWISE_VERIFY_CHECK_ROWREFERENCE_H

#include "lanewise/builders/KeyReader.h"
#include "verify/check/Reference.h"

namespace lanewise::check {

/// For a forward kernel, which drops elements if it has an `rng`. Empty if
/// `kernel` is none of these.
Reference rowReference(std::string_view kernel, KeyReader &keys,
                       std::optional<Rng> rng, const Signature &signature);

} // namespace lanewise::check

#endif // LANEWISE_VERIFY_CHECK_ROWREFERENCE_H
