// The scaling rules, as transformers defines them, in double precision.

#include "lanewise/builders/rope/RopeFrequencies.h"

#include "support/FloatEnvironment.h"

#include <algorithm>
#include <cmath>
#include <numbers>

using namespace lanewise;
using Kind = RopeScalingKind;

static constexpr double fullTurn = 2 * std::numbers::pi;

/// Dynamic NTK scaling raises theta once a sequence outgrows the context.
static double scaledTheta(const RopeConfig &config, int64_t sequenceLength) {
  const RopeScaling &scaling = config.scaling;
  if (scaling.kind != Kind::Dynamic ||
      sequenceLength <= scaling.originalMaxPositions)
    return config.theta;
  double growth =
      static_cast<double>(sequenceLength) / scaling.originalMaxPositions - 1;
  double width = config.rotaryDim;
  return config.theta *
         std::pow(1 + scaling.factor * growth, width / (width - 2));
}

/// Llama 3 slows a pair by how few turns it makes in the original context.
static double llama3SlowedShare(const RopeScaling &scaling, double frequency) {
  double turns = scaling.originalMaxPositions * frequency / fullTurn;
  if (turns >= scaling.highFreqFactor)
    return 0;
  if (turns <= scaling.lowFreqFactor)
    return 1;
  return (scaling.highFreqFactor - turns) /
         (scaling.highFreqFactor - scaling.lowFreqFactor);
}

/// YaRN ramps between the pairs that make beta_fast and beta_slow turns.
static double yarnSlowedShare(const RopeConfig &config, int64_t pair) {
  const RopeScaling &scaling = config.scaling;
  auto pairThatMakes = [&](double turns) {
    return config.pairCount() *
           std::log(scaling.originalMaxPositions / (turns * fullTurn)) /
           std::log(config.theta);
  };
  double first = pairThatMakes(scaling.betaFast);
  double last = pairThatMakes(scaling.betaSlow);
  if (scaling.truncate) {
    first = std::floor(first);
    last = std::ceil(last);
  }
  first = std::max(first, 0.0);
  last = std::min<double>(last, config.rotaryDim - 1);
  double length = last == first ? 0.001 : last - first;
  return std::clamp((pair - first) / length, 0.0, 1.0);
}

static double scaleFrequency(const RopeConfig &config, int64_t pair,
                             double frequency, int64_t sequenceLength) {
  const RopeScaling &scaling = config.scaling;
  double slowed = frequency / scaling.factor;
  switch (scaling.kind) {
  case Kind::None:
  case Kind::Dynamic:
    break;
  case Kind::Linear:
    return slowed;
  case Kind::Llama3:
    return std::lerp(frequency, slowed, llama3SlowedShare(scaling, frequency));
  case Kind::Yarn:
    return std::lerp(frequency, slowed, yarnSlowedShare(config, pair));
  case Kind::LongRope:
    return frequency / (sequenceLength > scaling.originalMaxPositions
                            ? scaling.longFactors[pair]
                            : scaling.shortFactors[pair]);
  case Kind::Proportional:
    return pair + 1 <= scaling.partialRotaryFactor * config.pairCount() ? slowed
                                                                        : 0;
  }
  return frequency;
}

/// How far `pair` is along the pairs that share a range of frequencies, from 0.
static double depthOf(const RopeConfig &config, int64_t pair) {
  if (config.restartsFrequencies)
    for (int64_t size : config.sections) {
      if (pair < size)
        return static_cast<double>(pair) / size;
      pair -= size;
    }
  return static_cast<double>(pair) / config.pairCount();
}

std::vector<double> lanewise::ropeFrequencies(const RopeConfig &config,
                                              int64_t sequenceLength) {
  StandardFloats standardFloats;
  if (config.scaling.sequenceLength != 0)
    sequenceLength = config.scaling.sequenceLength;
  double theta = scaledTheta(config, sequenceLength);
  std::vector<double> frequencies(config.pairCount());
  for (int64_t pair = 0; pair < config.pairCount(); ++pair) {
    double unscaled = std::pow(theta, -depthOf(config, pair));
    double scaled = scaleFrequency(config, pair, unscaled, sequenceLength);
    frequencies[pair] =
        config.angles == RopeAngles::F32 ? static_cast<float>(scaled) : scaled;
  }
  return frequencies;
}

double lanewise::ropeAmplitude(const RopeScaling &scaling) {
  StandardFloats standardFloats;
  if (scaling.attentionFactor)
    return *scaling.attentionFactor;
  if (scaling.factor <= 1)
    return 1;
  double stretch = std::log(scaling.factor);
  if (scaling.kind == Kind::LongRope)
    return std::sqrt(1 + stretch / std::log(scaling.originalMaxPositions));
  if (scaling.kind != Kind::Yarn)
    return 1;
  auto gain = [&](double mscale) { return 0.1 * mscale * stretch + 1; };
  if (scaling.mscale != 0 && scaling.mscaleAllDim != 0)
    return gain(scaling.mscale) / gain(scaling.mscaleAllDim);
  return gain(1);
}
