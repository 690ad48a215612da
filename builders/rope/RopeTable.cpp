#include "lanewise/builders/rope/RopeTable.h"

#include "lanewise/builders/rope/RopeFrequencies.h"
#include "support/FloatEnvironment.h"
#include "support/Text.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <cmath>

using namespace lanewise;

static constexpr int64_t tileRows = 32;

int64_t RopePositions::sequenceLength() const {
  if (values.empty())
    return rowCount;
  return std::min(std::ranges::max(values), INT64_MAX - 1) + 1;
}

/// `copies` is how often the layout holds each cosine and sine.
static Status checkRequest(const RopeConfig &config, ElementType type,
                           const RopePositions &positions, int copies) {
  LW_TRY(validateRopeConfig(config));
  if (!isFloat(type))
    return invalidArgument(
        formatText("a RoPE table cannot hold {0}", nameOf(type)));
  // Axes that no pair follows may be left off the end.
  if (positions.axes() != 1 &&
      (positions.axes() > positionAxisCount(config) ||
       positions.axes() <= std::ranges::max(positionAxes(config))))
    return invalidArgument(
        formatText("the positions have {0} axes, but this RoPE has {1}",
                   positions.axes(), positionAxisCount(config)));
  int64_t maxRows =
      maxRopeTableBytes / (copies * config.rotaryDim * byteSize(type));
  if (positions.rows() < 0 || positions.rows() > maxRows)
    return invalidArgument(formatText(
        "cannot build a RoPE table of {0} positions: {1} fit in the limit of "
        "{2} MiB",
        positions.rows(), maxRows, maxRopeTableBytes >> 20));
  return {};
}

Result<Tensor> lanewise::buildRopeTable(const RopeConfig &config,
                                        ElementType type,
                                        const RopePositions &positions) {
  StandardFloats standardFloats;
  LW_TRY(checkRequest(config, type, positions, 1));
  std::vector<double> frequencies =
      ropeFrequencies(config, positions.sequenceLength());
  std::vector<int> axes = positionAxes(config);
  double amplitude = ropeAmplitude(config.scaling);
  auto rounded = [&](double value) {
    return config.angles == RopeAngles::F32 ? static_cast<float>(value) : value;
  };

  Tensor table(type, {positions.rows(), config.rotaryDim});
  for (int64_t row = 0; row < positions.rows(); ++row) {
    for (int64_t pair = 0; pair < config.pairCount(); ++pair) {
      double position = rounded(positions.at(axes[pair], row));
      double angle = rounded(position * frequencies[pair]);
      size_t cosine = row * config.rotaryDim + pair;
      table.set(cosine, amplitude * std::cos(angle));
      table.set(cosine + config.pairCount(), amplitude * std::sin(angle));
    }
  }
  return table;
}

Result<TensixRopeTables>
lanewise::buildTensixRopeTables(const RopeConfig &config, ElementType type,
                                const RopePositions &positions) {
  LW_TRY(checkRequest(config, type, positions, 2));
  LW_ASSIGN(Tensor byPair, buildRopeTable(config, type, positions));
  int64_t width = config.rotaryDim, pairs = config.pairCount();
  Shape shape = {llvm::divideCeilSigned(positions.rows(), tileRows), tileRows,
                 width};
  TensixRopeTables tables{Tensor(type, shape), Tensor(type, shape)};
  uint64_t signBit = uint64_t{1} << (8 * byteSize(type) - 1);
  bool adjacent = config.pairing == RopePairing::Adjacent;

  for (size_t start = 0; start < byPair.size(); start += width) {
    for (int64_t column = 0; column < width; ++column) {
      size_t cosine = start + (adjacent ? column / 2 : column % pairs);
      bool isFirst = adjacent ? column % 2 == 0 : column < pairs;
      tables.cos.setBits(start + column, byPair.getBits(cosine));
      tables.sin.setBits(start + column, byPair.getBits(cosine + pairs) ^
                                             (isFirst ? signBit : 0));
    }
  }
  for (size_t index = byPair.size(); index < tables.cos.size(); ++index)
    tables.cos.set(index, 1);
  return tables;
}
