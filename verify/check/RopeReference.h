// The definition of the library's RoPE, with its norm and its cache write.

#ifndef LANEWISE_VERIFY_CHECK_ROPEREFERENCE_H
#define LANEWISE_VERIFY_CHECK_ROPEREFERENCE_H

#include "lanewise/builders/KeyReader.h"
#include "verify/check/Reference.h"

namespace lanewise::check {

Reference ropeReference(KeyReader &keys, const Signature &signature);

} // namespace lanewise::check

#endif // LANEWISE_VERIFY_CHECK_ROPEREFERENCE_H
