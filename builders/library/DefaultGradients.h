// Which gradients a library kernel's backward kernel gives unasked.

#ifndef LANEWISE_BUILDERS_LIBRARY_DEFAULTGRADIENTS_H
#define LANEWISE_BUILDERS_LIBRARY_DEFAULTGRADIENTS_H

#include "lanewise/ir/Signature.h"

namespace lanewise {

/// Adds a norm's weight and bias to `options.summed`, unless a list has them.
GradientOptions withDefaultGradients(std::string_view libraryKernel,
                                     const Signature &forward,
                                     GradientOptions options);

} // namespace lanewise

#endif // LANEWISE_BUILDERS_LIBRARY_DEFAULTGRADIENTS_H
