#include "verify/check/GuardedRun.h"

#include <algorithm>
#include <cstring>

using namespace lanewise;

namespace {
/// A tensor's rows, or its heads, with filler between them.
class SpreadTensor {
public:
  /// Points `buffer`, which described `dense`, at the new memory.
  SpreadTensor(Tensor &dense, Buffer &buffer, int64_t gap, std::byte filler);

  /// Copies the elements back, and counts the filler elements that changed.
  uint64_t gather();

private:
  template <typename Copy>
  void forEachRun(Copy copy);

  static constexpr int64_t margin = 1024;

  Tensor *dense;
  Tensor spread;
  int64_t runLength, runsPerRow, runStride, rowStride;
  std::byte filler;
};
} // namespace

SpreadTensor::SpreadTensor(Tensor &dense, Buffer &buffer, int64_t gap,
                           std::byte filler)
    : dense(&dense),
      runLength(buffer.heads > 0 ? buffer.headStride : buffer.rowStride),
      runsPerRow(std::max<int64_t>(buffer.heads, 1)),
      runStride(runLength + gap), rowStride(runsPerRow * runStride + gap),
      filler(filler) {
  int64_t rows = dense.size() / buffer.rowStride;
  spread = Tensor(dense.type(), {rows * rowStride + 2 * margin});
  std::ranges::fill(spread.bytes(), filler);
  forEachRun([](std::byte *inDense, std::byte *inSpread, size_t bytes) {
    std::memcpy(inSpread, inDense, bytes);
  });
  buffer.data = &spread.bytes()[margin * byteSize(dense.type())];
  buffer.rowStride = rowStride;
  buffer.headStride = runStride;
}

template <typename Copy>
void SpreadTensor::forEachRun(Copy copy) {
  int64_t size = byteSize(dense->type());
  int64_t runs = dense->size() / runLength;
  for (int64_t run = 0; run < runs; ++run) {
    int64_t start =
        margin + run / runsPerRow * rowStride + run % runsPerRow * runStride;
    copy(&dense->bytes()[run * runLength * size], &spread.bytes()[start * size],
         runLength * size);
  }
}

uint64_t SpreadTensor::gather() {
  forEachRun([&](std::byte *inDense, std::byte *inSpread, size_t bytes) {
    std::memcpy(inDense, inSpread, bytes);
    std::fill_n(inSpread, bytes, filler);
  });
  std::span<std::byte> bytes = spread.bytes();
  size_t size = byteSize(spread.type());
  uint64_t changed = 0;
  for (size_t at = 0; at < bytes.size(); ++at) {
    if (bytes[at] != filler) {
      ++changed;
      at |= size - 1;
    }
  }
  return changed;
}

Result<uint64_t> check::runGuarded(Executable &executable, Launch launch,
                                   TensorMap &tensors, int64_t gap,
                                   DeviceMath math) {
  std::vector<SpreadTensor> spread;
  spread.reserve(tensors.size());
  // The fillers differ, or a copy from one margin to another would not show.
  for (auto &[name, tensor] : tensors)
    if (tensor.size() > 0)
      spread.emplace_back(tensor, launch.buffers.at(name), gap,
                          static_cast<std::byte>(0x51 + spread.size()));
  LW_TRY(executable.run(launch, math));
  uint64_t changed = 0;
  for (SpreadTensor &tensor : spread)
    changed += tensor.gather();
  return changed;
}
