// What each kernel of the library must give, from its name and keys alone.

#ifndef LANEWISE_EMIT_CHECK_LIBRARYREFERENCE_H
#define LANEWISE_EMIT_CHECK_LIBRARYREFERENCE_H

#include "lanewise/builders/Spec.h"
#include "lanewise/emit/check/Reference.h"

namespace lanewise::check {

/// `signature` only says which slot each tensor has. Not for `expr`.
Result<Reference> libraryReference(const Spec &spec,
                                   const Signature &signature);

} // namespace lanewise::check

#endif // LANEWISE_EMIT_CHECK_LIBRARYREFERENCE_H
