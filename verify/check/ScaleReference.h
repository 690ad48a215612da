// Dynamic scales, from their definitions.

#ifndef LANEWISE_VERIFY_CHECK_SCALEREFERENCE_H
#define LANEWISE_VERIFY_CHECK_SCALEREFERENCE_H

#include "lanewise/builders/Spec.h"
#include "verify/check/PlainBody.h"
#include "verify/check/Reference.h"

namespace lanewise::check {

/// Whether the spec asks for quant=row, group or mx.
bool hasDynamicScale(const Spec &spec);

/// Makes such a kernel's body store its result as it is before the scale, so
/// that none of the steps which find the scale is trusted.
void bypassScale(PlainBody &body, const Signature &signature);

/// Adds the scale to `unscaled`, which expects the result without one.
Reference withDynamicScale(Reference unscaled, const Spec &spec,
                           const Signature &signature);

} // namespace lanewise::check

#endif // LANEWISE_VERIFY_CHECK_SCALEREFERENCE_H
