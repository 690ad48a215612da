// How fast each pair of channels turns, after scaling.

#ifndef LANEWISE_BUILDERS_ROPE_ROPEFREQUENCIES_H
#define LANEWISE_BUILDERS_ROPE_ROPEFREQUENCIES_H

#include "lanewise/builders/rope/RopeConfig.h"

namespace lanewise {

/// Radians per position, one for each pair. `config` must be valid.
/// `sequenceLength` stands in for `config.scaling.sequenceLength` if that is 0.
std::vector<double> ropeFrequencies(const RopeConfig &config,
                                    int64_t sequenceLength = 0);

/// The factor on every cosine and sine.
double ropeAmplitude(const RopeScaling &scaling);

} // namespace lanewise

#endif // LANEWISE_BUILDERS_ROPE_ROPEFREQUENCIES_H
