// A backward kernel's true results, from the forward body alone.

#ifndef LANEWISE_VERIFY_CHECK_GRADIENTS_H
#define LANEWISE_VERIFY_CHECK_GRADIENTS_H

#include "verify/check/BodyReference.h"

namespace lanewise::check {

/// `body` and `forward` are the forward kernel's. `steps` bounds the rounding
/// errors of the kernel `backward`, but excuses nothing where it disagrees with
/// the true gradient.
Reference gradientReference(PlainBody body, const Signature &forward,
                            const Signature &backward, Reference steps,
                            TargetFamily family);

/// What `backward` needs of the outputs that the forward `body` saves.
Saved findSaved(PlainBody body, const Signature &forward,
                const Signature &backward, TargetFamily family);

/// Makes the steps of a backward kernel allow for the rounding of those.
void allowForSaving(PlainBody &body, const Signature &backward,
                    const Saved &saved);

} // namespace lanewise::check

#endif // LANEWISE_VERIFY_CHECK_GRADIENTS_H
