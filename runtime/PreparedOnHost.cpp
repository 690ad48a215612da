// Shares a launch's batches or rows out among threads.

#include "runtime/PreparedLaunch.h"
#include "runtime/TensorLayout.h"

#include <algorithm>
#include <cstring>
#include <thread>

using namespace lanewise;

/// Starting a thread costs about as much as computing this many elements.
static constexpr int64_t leastShare = 1 << 16;

namespace {
class PreparedOnHost : public PreparedLaunch {
public:
  PreparedOnHost(Executable &code, const Signature &signature, Launch launch,
                 std::vector<std::string> operands)
      : code(code), signature(signature), layouts(layoutsOf(this->signature)),
        planned(std::move(launch)), operands(std::move(operands)) {
    const Scalar *offset = signature.findScalar(offsetScalar);
    draws = offset && offset->type == ElementType::I64;
    sharesBatches =
        signature.findView(Indexing::Count) || (draws && planned.batches > 1);
  }

  Status start(std::span<void *const> addresses, void *,
               unsigned threads) const override;

private:
  Launch withAddresses(std::span<void *const> addresses) const;
  int64_t countShares(unsigned threads) const;
  Launch takeShare(Launch launch, int64_t share, int64_t shares) const;

  Executable &code;
  Signature signature;
  std::vector<TensorLayout> layouts;
  Launch planned;
  std::vector<std::string> operands;
  bool draws;
  /// Counts and random bits go by a row's place in its whole batch.
  bool sharesBatches;
};
} // namespace

Launch PreparedOnHost::withAddresses(std::span<void *const> addresses) const {
  Launch launch = planned;
  launch.scalarAddresses.clear();
  for (size_t index = 0; index < operands.size(); ++index) {
    const std::string &name = operands[index];
    if (const Scalar *scalar = signature.findScalar(name))
      std::memcpy(&launch.scalars[name], addresses[index],
                  byteSize(scalar->type));
    else if (launch.buffers.contains(name))
      launch.buffers[name].data = addresses[index];
  }
  return launch;
}

int64_t PreparedOnHost::countShares(unsigned threads) const {
  int64_t heads = 1;
  for (const TensorLayout &tensor : layouts) {
    if (!tensor.view->rowMap.empty())
      return 1;
    heads = std::max(heads, planned.buffers.at(tensor.name).heads);
  }
  int64_t elements = planned.batches * planned.rows * heads * planned.width;
  // With two or more in each share, the checks still see results that overlap.
  int64_t most = (sharesBatches ? planned.batches : planned.rows) / 2;
  return std::max<int64_t>(
      std::min({int64_t{threads}, most, elements / leastShare}), 1);
}

Launch PreparedOnHost::takeShare(Launch launch, int64_t share,
                                 int64_t shares) const {
  int64_t &count = sharesBatches ? launch.batches : launch.rows;
  int64_t first = count * share / shares;
  count = count * (share + 1) / shares - first;
  for (const TensorLayout &tensor : layouts) {
    Buffer &buffer = launch.buffers.at(tensor.name);
    const Dimension *shared =
        tensor.map.find(sharesBatches ? Coordinate::Batch : Coordinate::Row);
    if (!sharesBatches && tensor.map.has(Coordinate::Entry)) {
      shared = tensor.map.find(Coordinate::Entry);
      buffer.tableRows = std::max<int64_t>(buffer.tableRows - first, 0);
    }
    if (!shared || !buffer.data)
      continue;
    int64_t stride =
        shared->stride == Stride::One ? 1 : strideIn(buffer, shared->stride);
    buffer.data = static_cast<std::byte *>(buffer.data) +
                  first * stride * byteSize(tensor.view->type);
  }
  if (draws)
    launch.scalars.find(offsetScalar)->second +=
        sharesBatches ? first * launch.rows : first;
  return launch;
}

Status PreparedOnHost::start(std::span<void *const> addresses, void *,
                             unsigned threads) const {
  Launch launch = withAddresses(addresses);
  int64_t shares = countShares(threads);
  if (shares == 1)
    return code.run(launch);
  std::vector<Status> results(shares);
  auto run = [&](int64_t share) {
    results[share] = code.run(takeShare(launch, share, shares));
  };
  {
    std::vector<std::jthread> helpers;
    for (int64_t share = 1; share < shares; ++share)
      helpers.emplace_back(run, share);
    run(0);
  }
  for (const Status &result : results)
    LW_TRY(result);
  return {};
}

std::unique_ptr<PreparedLaunch>
lanewise::prepareOnHost(Executable &code, const Signature &signature,
                        Launch launch, std::vector<std::string> operands) {
  return std::make_unique<PreparedOnHost>(code, signature, std::move(launch),
                                          std::move(operands));
}
