// Reads RoPE's keys, and refuses settings that do not fit together.

#include "lanewise/builders/rope/RopeConfig.h"

#include "support/Text.h"
#include "llvm/ADT/STLExtras.h"

#include <numeric>

using namespace lanewise;
using Kind = RopeScalingKind;

static constexpr int64_t maxHeadDim = 65536;
static constexpr int64_t maxContext = int64_t{1} << 53;
static constexpr size_t maxAxes = 4;

static constexpr std::string_view pairingNames[] = {"half", "adjacent"};
static constexpr std::string_view scalingNames[] = {
    "none", "linear", "dynamic", "llama3", "yarn", "longrope", "proportional"};

std::string_view lanewise::nameOf(RopeScalingKind kind) {
  return scalingNames[static_cast<size_t>(kind)];
}

std::string_view lanewise::nameOf(RopePairing pairing) {
  return pairingNames[static_cast<size_t>(pairing)];
}

std::vector<std::string_view> lanewise::scalingKeys(RopeScalingKind kind) {
  constexpr std::string_view original = "original_max_position_embeddings";
  switch (kind) {
  case Kind::None:
    break;
  case Kind::Linear:
    return {"factor"};
  case Kind::Dynamic:
    return {"factor", original, "sequence_length"};
  case Kind::Llama3:
    return {"factor", original, "low_freq_factor", "high_freq_factor"};
  case Kind::Yarn:
    return {"factor", original,         "beta_fast", "beta_slow",
            "mscale", "mscale_all_dim", "truncate"};
  case Kind::LongRope:
    return {"factor", original, "short_factor", "long_factor",
            "sequence_length"};
  case Kind::Proportional:
    return {"factor", "partial_rotary_factor"};
  }
  return {};
}

//===----------------------------------------------------------------------===//
// Validation
//===----------------------------------------------------------------------===//

static Status requireAbove(std::string_view key, double value, double bound) {
  if (value > bound)
    return {};
  return invalidArgument(formatText("{0} is {1}, but must be above {2}", key,
                                    formatNumber(value), formatNumber(bound)));
}

/// The range is far wider than any model's, and keeps every angle finite.
static Status requireScale(std::string_view key, double value) {
  if (value >= 1e-6 && value <= 1e18)
    return {};
  return invalidArgument(formatText("{0} is {1}, but must be from 1e-6 to 1e18",
                                    key, formatNumber(value)));
}

static Status validateSlice(std::string_view prefix, int64_t headDim,
                            int64_t offset, int64_t rotaryDim) {
  if (offset >= 0 && offset < headDim && rotaryDim <= headDim - offset)
    return {};
  return invalidArgument(formatText(
      "rotary_dim {0} at {1}rotary_offset {2} does not fit in {1}head_dim {3}",
      rotaryDim, prefix, offset, headDim));
}

static Status validateGeometry(const RopeConfig &config) {
  LW_TRY(
      validateSlice("", config.headDim, config.rotaryOffset, config.rotaryDim));
  if (config.rotaryDim <= 0 || config.rotaryDim % 2 != 0)
    return invalidArgument(formatText(
        "cannot rotate {0} channels of head_dim {1}: they turn in pairs, so "
        "rotary_dim must be even and above 0",
        config.rotaryDim, config.headDim));
  return validateSlice("k_", config.kHeadDim, config.kRotaryOffset,
                       config.rotaryDim);
}

static Status validatePairFactors(std::string_view key,
                                  const std::vector<double> &factors,
                                  const RopeConfig &config) {
  if (std::ssize(factors) != config.pairCount())
    return invalidArgument(
        formatText("{0} has {1} numbers, but rotary_dim {2} needs {3}", key,
                   factors.size(), config.rotaryDim, config.pairCount()));
  for (double factor : factors)
    LW_TRY(requireScale(formatText("a {0}", key), factor));
  return {};
}

static Status validateYarn(const RopeConfig &config) {
  const RopeScaling &scaling = config.scaling;
  LW_TRY(requireAbove("with scaling=yarn, theta", config.theta, 1));
  LW_TRY(requireScale("beta_fast", scaling.betaFast));
  LW_TRY(requireScale("beta_slow", scaling.betaSlow));
  if (scaling.mscale != 0)
    LW_TRY(requireScale("mscale", scaling.mscale));
  if (scaling.mscaleAllDim != 0)
    LW_TRY(requireScale("mscale_all_dim", scaling.mscaleAllDim));
  return {};
}

static Status validateScaling(const RopeConfig &config) {
  const RopeScaling &scaling = config.scaling;
  LW_TRY(requireScale("theta", config.theta));
  LW_TRY(requireScale("factor", scaling.factor));
  LW_TRY(requireScale("attention_factor", scaling.attentionFactor.value_or(1)));
  constexpr std::string_view original = "original_max_position_embeddings";
  if (llvm::is_contained(scalingKeys(scaling.kind), original))
    LW_TRY(requireAbove(original, scaling.originalMaxPositions, 1));

  switch (scaling.kind) {
  case Kind::None:
  case Kind::Linear:
    break;
  case Kind::Dynamic:
    return requireAbove("with scaling=dynamic, rotary_dim", config.rotaryDim,
                        2);
  case Kind::Llama3:
    LW_TRY(requireScale("low_freq_factor", scaling.lowFreqFactor));
    if (scaling.highFreqFactor < scaling.lowFreqFactor)
      return invalidArgument(
          formatText("high_freq_factor {0} is below low_freq_factor {1}",
                     formatNumber(scaling.highFreqFactor),
                     formatNumber(scaling.lowFreqFactor)));
    break;
  case Kind::Yarn:
    return validateYarn(config);
  case Kind::LongRope:
    LW_TRY(validatePairFactors("short_factor", scaling.shortFactors, config));
    return validatePairFactors("long_factor", scaling.longFactors, config);
  case Kind::Proportional:
    if (scaling.partialRotaryFactor < 0 || scaling.partialRotaryFactor > 1)
      return invalidArgument(
          formatText("partial_rotary_factor is {0}, but must be from 0 to 1",
                     formatNumber(scaling.partialRotaryFactor)));
    break;
  }
  return {};
}

static Status validateSections(const RopeConfig &config) {
  const std::vector<int64_t> &sections = config.sections;
  if (sections.empty())
    return config.interleavedSections
               ? invalidArgument("mrope_interleaved needs mrope_section")
               : Status();
  if (config.restartsFrequencies &&
      (config.interleavedSections || config.scaling.kind != Kind::None))
    return invalidArgument(
        "axes_dims cannot go with mrope_interleaved or scaling");
  if (sections.size() > maxAxes)
    return invalidArgument(
        formatText("mrope_section has {0} axes, but the limit is {1}",
                   sections.size(), maxAxes));
  int64_t pairs = std::accumulate(sections.begin(), sections.end(), int64_t{0});
  if (pairs != config.pairCount() || *llvm::min_element(sections) < 0)
    return invalidArgument(formatText(
        "mrope_section {0:$[,]} must share out the {1} pairs of rotary_dim {2}",
        llvm::iterator_range(sections), config.pairCount(), config.rotaryDim));
  return {};
}

Status lanewise::validateRopeConfig(const RopeConfig &config) {
  LW_TRY(validateGeometry(config));
  LW_TRY(validateScaling(config));
  LW_TRY(validateSections(config));
  if (config.rounding == RopeRounding::Staged &&
      config.tableType.value_or(ElementType::BF16) != ElementType::BF16)
    return invalidArgument(
        formatText("table_dtype is {0}, but rounding=staged needs bf16",
                   nameOf(*config.tableType)));
  return {};
}

//===----------------------------------------------------------------------===//
// Keys
//===----------------------------------------------------------------------===//

/// A key of another kind of scaling would have no effect, and a stretch without
/// its size is none: both are mistakes.
static void checkScalingKeys(KeyReader &keys, RopeScalingKind kind) {
  std::vector<std::string_view> taken = scalingKeys(kind);
  for (size_t other = 0; other < std::size(scalingNames); ++other)
    for (std::string_view key : scalingKeys(static_cast<Kind>(other)))
      if (keys.has(key) && !llvm::is_contained(taken, key))
        keys.reject(formatText("{0} does not apply to scaling={1}, but does to "
                               "scaling={2}",
                               key, nameOf(kind), scalingNames[other]));

  bool factorIsOptional =
      kind == Kind::Proportional ||
      (kind == Kind::LongRope && keys.has("attention_factor"));
  for (std::string_view key : taken)
    if (!keys.has(key) && (key == "original_max_position_embeddings" ||
                           (key == "factor" && !factorIsOptional)))
      keys.reject(formatText("scaling={0} needs {1}", nameOf(kind), key));
}

static RopeScaling readScaling(KeyReader &keys) {
  RopeScaling scaling;
  scaling.kind =
      keys.choice("scaling", scaling.kind,
                  {std::begin(scalingNames), std::end(scalingNames)});
  scaling.factor = keys.optionalNumber("factor").value_or(scaling.factor);
  scaling.originalMaxPositions =
      keys.integer("original_max_position_embeddings", 0, 0, maxContext);
  scaling.sequenceLength = keys.integer("sequence_length", 0, 0, maxContext);
  scaling.attentionFactor = keys.optionalNumber("attention_factor");
  scaling.lowFreqFactor = keys.number("low_freq_factor", scaling.lowFreqFactor);
  scaling.highFreqFactor =
      keys.number("high_freq_factor", scaling.highFreqFactor);
  scaling.betaFast = keys.number("beta_fast", scaling.betaFast);
  scaling.betaSlow = keys.number("beta_slow", scaling.betaSlow);
  scaling.mscale = keys.number("mscale", scaling.mscale);
  scaling.mscaleAllDim = keys.number("mscale_all_dim", scaling.mscaleAllDim);
  scaling.truncate = keys.flag("truncate", scaling.truncate);
  scaling.shortFactors = keys.numbers("short_factor");
  scaling.longFactors = keys.numbers("long_factor");
  scaling.partialRotaryFactor =
      keys.number("partial_rotary_factor", scaling.partialRotaryFactor);
  checkScalingKeys(keys, scaling.kind);
  return scaling;
}

static void readAxisDims(KeyReader &keys, RopeConfig &config) {
  std::vector<int64_t> dims = keys.integers("axes_dims", 2, maxHeadDim);
  if (dims.empty())
    return;
  int64_t total = std::accumulate(dims.begin(), dims.end(), int64_t{0});
  if (!keys.has("rotary_dim"))
    config.rotaryDim = total;
  if (keys.has("mrope_section"))
    keys.reject("give axes_dims or mrope_section, not both");
  if (total != config.rotaryDim || dims.size() > maxAxes ||
      llvm::any_of(dims, [](int64_t dim) { return dim % 2; }))
    keys.reject(formatText("axes_dims must be up to {0} even numbers that add "
                           "up to rotary_dim {1}",
                           maxAxes, config.rotaryDim));
  config.restartsFrequencies = true;
  config.sections.clear();
  for (int64_t dim : dims)
    config.sections.push_back(dim / 2);
}

RopeConfig lanewise::readRopeConfig(KeyReader &keys) {
  using enum ElementType;
  RopeConfig config;
  config.headDim = keys.integer("head_dim", config.headDim, 1, maxHeadDim);
  config.rotaryDim = keys.integer("rotary_dim", 0, 0, maxHeadDim);
  config.rotaryOffset = keys.integer("rotary_offset", 0, 0, maxHeadDim);
  if (config.rotaryDim == 0)
    config.rotaryDim =
        std::max<int64_t>(config.headDim - config.rotaryOffset, 0);
  config.kHeadDim = keys.integer("k_head_dim", config.headDim, 1, maxHeadDim);
  config.kRotaryOffset =
      keys.integer("k_rotary_offset", config.rotaryOffset, 0, maxHeadDim);
  config.theta = keys.number("theta", config.theta);
  config.pairing =
      keys.choice("pairing", config.pairing,
                  {std::begin(pairingNames), std::end(pairingNames)});
  config.rounding =
      keys.choice("rounding", config.rounding, {"once", "staged"});
  config.angles = keys.choice("angles", config.angles, {"f64", "f32"});
  config.positionType = keys.type("position_dtype", I64, {I32, I64});
  config.tableType = keys.optionalType("table_dtype", {BF16, F16, F32});
  if (config.rounding == RopeRounding::Staged && !config.tableType)
    config.tableType = BF16;
  config.scaling = readScaling(keys);
  config.sections = keys.integers("mrope_section", 0, maxHeadDim);
  config.interleavedSections = keys.flag("mrope_interleaved", false);

  readAxisDims(keys, config);
  Status status = validateRopeConfig(config);
  if (status.ok())
    return config;
  keys.reject(status.message());
  return {};
}

bool lanewise::isRopeKey(std::string_view key) {
  KeyReader keys({});
  readRopeConfig(keys);
  return llvm::any_of(keys.knownKeys(),
                      [&](const KeyInfo &known) { return known.name == key; });
}

Result<RopeConfig> lanewise::ropeConfigOf(KeyMap specKeys) {
  std::erase_if(specKeys,
                [](const auto &entry) { return !isRopeKey(entry.first); });
  KeyReader keys(std::move(specKeys));
  RopeConfig config = readRopeConfig(keys);
  LW_TRY(keys.finish());
  return config;
}

//===----------------------------------------------------------------------===//
// Position axes
//===----------------------------------------------------------------------===//

int lanewise::positionAxisCount(const RopeConfig &config) {
  return std::max<int>(config.sections.size(), 1);
}

std::vector<int> lanewise::positionAxes(const RopeConfig &config) {
  std::vector<int> axes(config.pairCount(), 0);
  int64_t start = 0;
  for (auto [axis, size] : llvm::enumerate(config.sections)) {
    // Interleaved, an axis takes every n-th pair and leaves the rest to axis 0.
    int64_t step = config.interleavedSections ? config.sections.size() : 1;
    int64_t pair = config.interleavedSections ? axis : start;
    for (int64_t n = 0; n < size && pair < config.pairCount();
         ++n, pair += step)
      axes[pair] = axis;
    start += size;
  }
  return axes;
}
