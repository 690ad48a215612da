// Overlaps the end of one vector with the start of the next.

#ifndef LANEWISE_TARGETS_TENSIX_CODEGEN_PIPELINE_H
#define LANEWISE_TARGETS_TENSIX_CODEGEN_PIPELINE_H

#include "targets/tensix/codegen/Allocate.h"
#include "targets/tensix/codegen/Webs.h"

namespace lanewise::tensix {

/// Whether the body's steps are alike, and may run out of order.
bool canPipeline(const Body &body);

struct Candidate {
  Chain chain;
  RegisterSet working;
  /// Those of a trip in which nothing waits.
  int leastCycles = 0;
};

/// `step` is one step that does not spill.
std::vector<Candidate> listCandidates(const Stream &step, const Homes &homes);

/// Nothing if the registers do not suffice.
std::optional<Trip> pipeline(const Body &body, const Candidate &candidate);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_CODEGEN_PIPELINE_H
