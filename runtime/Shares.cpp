// A share is a launch of its own, on a range of one axis. Its tensors start at
// the range's first element. A kernel with sums finds its own share instead.

#include "runtime/Shares.h"

#include "runtime/Call.h"

#include <algorithm>
#include <numeric>

using namespace lanewise;

/// Waking a thread costs about as much as computing this many elements.
static constexpr uint64_t leastShare = 1 << 15;
/// Several shares for each thread even out those that differ in size.
static constexpr uint64_t sharesPerThread = 4;
/// A share of the columns starts on a cache line.
static constexpr uint64_t columnGrain = 64;

namespace {
struct Share {
  Launch launch;
  /// The rows before its first, as random draws count them.
  uint64_t rowsBefore = 0;
};

struct Cut {
  Source axis;
  const Formula *size;
  /// A share must start at a multiple of this.
  uint64_t grain = 1;
};
} // namespace

static uint64_t countElements(const Layout &layout, const Launch &launch) {
  uint64_t heads = layout.heads.empty();
  for (const HeadSet &set : layout.heads)
    heads += set.count.evaluate(launch.arguments);
  for (const Formula *size : {&layout.batches, &layout.rows, &layout.width})
    heads *= size->evaluate(launch.arguments);
  return heads;
}

/// The digits of a row that starts at a multiple of this go on as from row 0.
static uint64_t findRowGrain(const Layout &layout, const Launch &launch) {
  uint64_t rows = layout.rows.evaluate(launch.arguments), grain = 1;
  auto keep = [&](uint64_t period) {
    if (period < rows && grain < rows)
      grain = std::lcm(grain, period);
  };
  for (const IndexMap &map : layout.tensors) {
    for (const Dimension &dimension : map.dimensions) {
      if (dimension.source != Source::Row)
        continue;
      for (const auto &[divisor, modulus] : dimension.digits) {
        uint64_t step = divisor.evaluate(launch.arguments);
        keep(step);
        if (modulus && step < rows)
          keep(step * std::min(modulus->evaluate(launch.arguments), rows));
      }
    }
  }
  return grain;
}

/// The outermost axis that can be cut in two.
static std::optional<Cut> chooseCut(const Layout &layout,
                                    const Launch &launch) {
  if (layout.batches.evaluate(launch.arguments) > 1)
    return Cut{Source::Batch, &layout.batches};
  if (layout.rowCounts)
    return std::nullopt;
  for (Cut cut : {Cut{Source::Row, &layout.rows, findRowGrain(layout, launch)},
                  Cut{Source::Channel, &layout.width, columnGrain}})
    if (cut.size->evaluate(launch.arguments) > cut.grain &&
        (cut.axis == Source::Row || layout.hasFreeAxes()))
      return cut;
  return std::nullopt;
}

/// Takes the second half off `share`.
static Share halve(const Layout &layout, Share &share, const Cut &cut) {
  Share rest = share;
  std::vector<uint64_t> &arguments = rest.launch.arguments;
  uint64_t size = cut.size->evaluate(arguments);
  uint64_t first = (size + cut.grain - 1) / cut.grain / 2 * cut.grain;
  Point start;
  start[cut.axis] = static_cast<int64_t>(first);
  for (const IndexMap &map : layout.tensors) {
    if (uint64_t &data = arguments[map.data.index()])
      data += map.offsetOf(start, share.launch.arguments) * byteSize(map.type);
    const Dimension *own = map.find(cut.axis);
    if (own && own->follows(Source::Row) && own->size != layout.rows) {
      uint64_t &length = arguments[own->size.index()];
      length -= std::min(length, first);
    }
  }
  rest.rowsBefore += cut.axis == Source::Batch
                         ? first * layout.rows.evaluate(arguments)
                         : first;
  arguments[cut.size->index()] = size - first;
  share.launch.arguments[cut.size->index()] = first;
  return rest;
}

static Status run(Executable &code, const Layout &layout, Share share) {
  if (!layout.drawOffset)
    return code.run(share.launch);
  size_t index = layout.scalars[*layout.drawOffset].index();
  uint64_t &argument = share.launch.arguments[index], offset = 0;
  if (layout.parameters[index].isAddress()) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): arguments are plain words.
    offset = *reinterpret_cast<const uint64_t *>(argument) + share.rowsBefore;
    argument = reinterpret_cast<uintptr_t>(&offset);
  } else {
    argument += share.rowsBefore;
  }
  return code.run(share.launch);
}

static Status runAll(size_t count, const Workers &workers,
                     llvm::function_ref<Status(size_t)> runOne) {
  std::vector<Status> results(count);
  workers.forEach(count, [&](size_t index) { results[index] = runOne(index); });
  for (const Status &result : results)
    LW_TRY(result);
  return {};
}

static Status runWithSums(Executable &code, const Layout &layout, Launch launch,
                          const Workers &workers) {
  auto workspace = simt::provideWorkspace(code, layout, launch);
  launch.share = launch.shares = workers.threads;
  LW_TRY(runAll(workers.threads, workers, [&](size_t share) {
    Launch own = launch;
    own.share = share;
    return code.run(own);
  }));
  return code.run(launch);
}

Status lanewise::runInShares(Executable &code, const Layout &layout,
                             const Launch &launch, Workers workers) {
  uint64_t elements = countElements(layout, launch);
  workers.threads = std::min<uint64_t>(workers.threads, elements / leastShare);
  if (workers.threads <= 1)
    return code.run(launch);
  if (!layout.sums.empty())
    return runWithSums(code, layout, launch, workers);
  uint64_t most = std::max(elements / (workers.threads * sharesPerThread),
                           2 * leastShare - 1);
  std::vector<Share> shares = {{launch}};
  for (size_t index = 0; index < shares.size(); ++index) {
    while (countElements(layout, shares[index].launch) > most) {
      std::optional<Cut> cut = chooseCut(layout, shares[index].launch);
      if (!cut)
        break;
      shares.push_back(halve(layout, shares[index], *cut));
    }
  }
  return runAll(shares.size(), workers,
                [&](size_t index) { return run(code, layout, shares[index]); });
}
