// Which key of a library kernel sets the type of each of its tensors.

#ifndef LANEWISE_BUILDERS_LIBRARY_TYPEKEYS_H
#define LANEWISE_BUILDERS_LIBRARY_TYPEKEYS_H

#include "lanewise/builders/Spec.h"
#include "lanewise/ir/Signature.h"

namespace lanewise {

/// One for each view. It is empty if no key sets the type of what a caller
/// gives for that view, as in any kernel without a spec.
std::vector<std::string_view> typeKeysOf(const std::optional<Spec> &spec,
                                         const Signature &signature);

} // namespace lanewise

#endif // LANEWISE_BUILDERS_LIBRARY_TYPEKEYS_H
