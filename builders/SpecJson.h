// Specs as JSON values, for the files that hold one among other things.

#ifndef LANEWISE_BUILDERS_SPECJSON_H
#define LANEWISE_BUILDERS_SPECJSON_H

#include "lanewise/builders/Spec.h"
#include "lanewise/support/Json.h"

namespace lanewise {

Result<Spec> specFromJson(const Json &object);
Json toJson(const Spec &spec);

/// Checks the "version" of a `what` ("spec", "manifest"), if it has one.
Status checkVersionKey(std::string_view what, const Json &object);

} // namespace lanewise

#endif // LANEWISE_BUILDERS_SPECJSON_H
