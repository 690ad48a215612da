#include "verify/check/GuardedRun.h"

#include "ir/layout/IndexMap.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "llvm/ADT/STLExtras.h"

using namespace lanewise;

namespace {
/// A tensor with filler after each step of each of its strides.
class SpreadTensor {
public:
  /// Changes the arguments that described `dense` to describe the new memory.
  SpreadTensor(Tensor &dense, uint64_t &data,
               llvm::ArrayRef<uint64_t *> members, int64_t gap,
               std::byte filler);

  /// Copies the elements back, and counts the filler elements that changed.
  uint64_t gather();

private:
  int64_t spreadIndex(int64_t index) const;
  template <typename Copy>
  void forEachRun(Copy copy);

  static constexpr int64_t margin = 1024;

  Tensor *dense;
  Tensor spread;
  /// Each of the dense strides, and what it has become.
  std::map<int64_t, int64_t, std::greater<>> strides;
  std::byte filler;
};
} // namespace

SpreadTensor::SpreadTensor(Tensor &dense, uint64_t &data,
                           llvm::ArrayRef<uint64_t *> members, int64_t gap,
                           std::byte filler)
    : dense(&dense), filler(filler) {
  for (uint64_t *stride : members)
    if (*stride > 0)
      strides[*stride] = 0;
  std::pair<int64_t, int64_t> inner = {1, 1};
  for (auto &[stride, widened] : llvm::reverse(strides)) {
    widened = stride / inner.first * inner.second + gap;
    inner = {stride, widened};
  }
  spread = Tensor(dense.type(), {spreadIndex(dense.size()) + 2 * margin});
  std::ranges::fill(spread.bytes(), filler);
  forEachRun([](std::byte *inDense, std::byte *inSpread, size_t bytes) {
    std::memcpy(inSpread, inDense, bytes);
  });
  data = reinterpret_cast<uintptr_t>(
      &spread.bytes()[margin * byteSize(dense.type())]);
  for (uint64_t *stride : members)
    if (*stride > 0)
      *stride = strides.at(*stride);
}

int64_t SpreadTensor::spreadIndex(int64_t index) const {
  int64_t start = 0;
  for (auto [stride, widened] : strides) {
    start += index / stride * widened;
    index %= stride;
  }
  return start + index;
}

template <typename Copy>
void SpreadTensor::forEachRun(Copy copy) {
  int64_t size = byteSize(dense->type());
  int64_t end = dense->size();
  int64_t run = strides.empty() ? end : strides.rbegin()->first;
  for (int64_t start = 0; start < end; start += run)
    copy(&dense->bytes()[start * size],
         &spread.bytes()[(margin + spreadIndex(start)) * size], run * size);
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

Result<uint64_t> check::runGuarded(Executable &executable,
                                   const Signature &signature, Launch launch,
                                   TensorMap &tensors, int64_t gap,
                                   DeviceMath math) {
  std::vector<SpreadTensor> spread;
  spread.reserve(tensors.size());
  // The fillers differ, or a copy from one margin to another would not show.
  std::vector<LaunchParameter> parameters = layoutOf(signature).parameters;
  for (auto &[name, tensor] : tensors) {
    uint64_t *data = nullptr;
    std::vector<uint64_t *> strides;
    for (auto [parameter, value] :
         llvm::zip_equal(parameters, launch.arguments)) {
      if (parameter.owner == name && parameter.kind == LaunchParameter::Data)
        data = &value;
      if (parameter.owner == name && parameter.kind == LaunchParameter::Stride)
        strides.push_back(&value);
    }
    if (tensor.size() > 0)
      spread.emplace_back(tensor, *data, strides, gap,
                          static_cast<std::byte>(0x51 + spread.size()));
  }
  LW_TRY(executable.run(launch, math));
  uint64_t changed = 0;
  for (SpreadTensor &tensor : spread)
    changed += tensor.gather();
  return changed;
}
