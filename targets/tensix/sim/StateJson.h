// The SFPU's state in the JSON form that simulator cases use.

#ifndef LANEWISE_TARGETS_TENSIX_SIM_STATEJSON_H
#define LANEWISE_TARGETS_TENSIX_SIM_STATEJSON_H

#include "lanewise/support/Json.h"
#include "targets/tensix/sim/State.h"

#include <vector>

namespace lanewise::tensix {

/// Reads a string of hex numbers, each of at most `bits` bits.
Result<std::vector<uint32_t>> readHexList(const Json &list, int bits = 32);

/// Fails unless `object` is an object with no keys but these.
Status checkKeys(const Json &object, llvm::ArrayRef<std::string> keys);

/// Overwrites the parts of `state` that a case's `init` or `final` gives.
Status readInitialState(const Json &init, Chip chip, State &state);
Status readFinalState(const Json &final, State &state);

/// What differs in `after`, as a case's `final` would give it.
Json describeChanges(const State &before, const State &after);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_SIM_STATEJSON_H
