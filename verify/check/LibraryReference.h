// What each kernel of the library must give, from its name and keys alone.

#ifndef LANEWISE_VERIFY_CHECK_LIBRARYREFERENCE_H
#define LANEWISE_VERIFY_CHECK_LIBRARYREFERENCE_H

#include "lanewise/builders/Spec.h"
#include "verify/check/Reference.h"

namespace lanewise::check {

/// `signature` only says which cell each tensor has. Not for `expr`.
Result<Reference> libraryReference(const Spec &spec,
                                   const Signature &signature);

} // namespace lanewise::check

#endif // LANEWISE_VERIFY_CHECK_LIBRARYREFERENCE_H
