// The settings of a rotary position embedding: what its kernel and its table
// are built from.

#ifndef LANEWISE_BUILDERS_ROPE_ROPECONFIG_H
#define LANEWISE_BUILDERS_ROPE_ROPECONFIG_H

#include "lanewise/builders/KeyReader.h"

namespace lanewise {

/// Half pairs channel j with j + R/2; Adjacent pairs 2j with 2j + 1.
enum class RopePairing { Half, Adjacent };
/// Staged rounds each product to bf16, and then their sum.
enum class RopeRounding { Once, Staged };
/// The type that frequencies and angles are rounded to.
enum class RopeAngles { F64, F32 };

enum class RopeScalingKind {
  None,
  Linear,
  Dynamic,
  Llama3,
  Yarn,
  LongRope,
  Proportional,
};

/// How the frequencies are stretched. The names follow transformers.
struct RopeScaling {
  RopeScalingKind kind = RopeScalingKind::None;
  double factor = 1;
  /// The context that the model was first trained on.
  int64_t originalMaxPositions = 0;
  /// Dynamic and LongRope depend on it. 0 leaves it to the table builder.
  int64_t sequenceLength = 0;
  /// Replaces the amplitude that the scaling implies.
  std::optional<double> attentionFactor;

  // Llama3.
  double lowFreqFactor = 1;
  double highFreqFactor = 4;

  // Yarn.
  double betaFast = 32;
  double betaSlow = 1;
  double mscale = 0;
  double mscaleAllDim = 0;
  bool truncate = true;

  // LongRope: a divisor for each pair.
  std::vector<double> shortFactors;
  std::vector<double> longFactors;

  /// Proportional: the share of the pairs that turn at all.
  double partialRotaryFactor = 1;
};

struct RopeConfig {
  int64_t headDim = 128;
  /// R: channels [rotaryOffset, rotaryOffset + R) of a head of q rotate.
  int64_t rotaryDim = 128;
  int64_t rotaryOffset = 0;
  int64_t kHeadDim = 128;
  int64_t kRotaryOffset = 0;
  double theta = 10000;
  RopePairing pairing = RopePairing::Half;
  RopeRounding rounding = RopeRounding::Once;
  RopeAngles angles = RopeAngles::F64;
  ElementType positionType = ElementType::I64;
  /// If absent, the target chooses.
  std::optional<ElementType> tableType;
  RopeScaling scaling;
  /// Multimodal RoPE: how many pairs each position axis turns.
  std::vector<int64_t> sections;
  /// The axes take turns pair by pair, instead of one section after another.
  bool interleavedSections = false;
  /// Each section starts its frequencies again from 1, as in Flux and Wan.
  bool restartsFrequencies = false;

  int64_t pairCount() const { return rotaryDim / 2; }
};

/// Asks `keys` for all of RoPE's keys. An error is left in `keys`, and the
/// default configuration is returned in place of an invalid one.
RopeConfig readRopeConfig(KeyReader &keys);

bool isRopeKey(std::string_view key);
/// Reads RoPE's own keys among a spec's, and passes over the others.
Result<RopeConfig> ropeConfigOf(KeyMap specKeys);

Status validateRopeConfig(const RopeConfig &config);

/// The keys that a kind of scaling takes, beside `attention_factor`.
std::vector<std::string_view> scalingKeys(RopeScalingKind kind);
std::string_view nameOf(RopeScalingKind kind);
std::string_view nameOf(RopePairing pairing);

/// How many positions a token has: 1 unless the RoPE is multimodal.
int positionAxisCount(const RopeConfig &config);
/// For each pair, the axis whose position turns it.
std::vector<int> positionAxes(const RopeConfig &config);

} // namespace lanewise

#endif // LANEWISE_BUILDERS_ROPE_ROPECONFIG_H
