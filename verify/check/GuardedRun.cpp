#include "verify/check/GuardedRun.h"

#include "ir/layout/IndexMap.h"

#include "llvm/ADT/STLExtras.h"

#include <cstring>

using namespace lanewise;
using namespace lanewise::check;

namespace {
/// A tensor with filler after each step of each of its strides.
class SpreadTensor {
public:
  SpreadTensor(Tensor &dense, std::vector<Axis> axes, int64_t gap,
               std::byte filler);

  /// Copies the elements back, and counts the filler elements that changed.
  uint64_t gather();

  /// Its address and strides, by the launcher's words for them.
  std::map<std::string, uint64_t> arguments;

private:
  template <typename Copy>
  void forEachRun(Copy copy);

  static constexpr int64_t margin = 1024;

  Tensor *dense;
  Tensor spread;
  /// The sizes and strides of the axes that have strides, innermost first.
  std::vector<std::pair<int64_t, int64_t>> steps;
  /// How many elements are neighbours.
  int64_t run = 1;
  std::byte filler;
};
} // namespace

SpreadTensor::SpreadTensor(Tensor &dense, std::vector<Axis> axes, int64_t gap,
                           std::byte filler)
    : dense(&dense), filler(filler) {
  if (!axes.empty() && axes.back().stride.empty()) {
    run = axes.back().size;
    axes.pop_back();
  }
  int64_t length = run;
  for (const Axis &axis : llvm::reverse(axes)) {
    int64_t stride = length + (axis.stride == "inner_stride" ? 1 : gap);
    steps.emplace_back(axis.size, arguments[axis.stride] = stride);
    length = axis.size * stride;
  }
  spread = Tensor(dense.type(), {length + 2 * margin});
  std::ranges::fill(spread.bytes(), filler);
  forEachRun([](std::byte *inDense, std::byte *inSpread, size_t bytes) {
    std::memcpy(inSpread, inDense, bytes);
  });
  arguments["data"] = reinterpret_cast<uintptr_t>(
      &spread.bytes()[margin * byteSize(dense.type())]);
}

template <typename Copy>
void SpreadTensor::forEachRun(Copy copy) {
  int64_t bytes = byteSize(dense->type());
  for (int64_t start = 0; start < std::ssize(*dense); start += run) {
    int64_t rest = start / run, place = margin;
    for (auto [size, stride] : steps) {
      place += rest % size * stride;
      rest /= size;
    }
    copy(&dense->bytes()[start * bytes], &spread.bytes()[place * bytes],
         run * bytes);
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

Result<uint64_t>
check::runGuarded(Executable &executable, const Signature &signature,
                  const Sizes &sizes, const ScalarValues &scalars,
                  TensorMap &tensors, int64_t gap, DeviceMath math) {
  std::map<std::string, SpreadTensor> spread;
  std::map<std::string, uint64_t> named = {{"batches", sizes.batches},
                                           {"rows", sizes.rows},
                                           {"width", sizes.width},
                                           {"workspace", 0}};
  named.insert(sizes.named.begin(), sizes.named.end());
  for (const auto &[name, view, group] : listTensors(signature)) {
    // The fillers differ, or a copy between two margins would not show.
    auto filler = static_cast<std::byte>(0x51 + spread.size());
    spread
        .try_emplace(name, tensors.at(name), axesOf(view, group, sizes), gap,
                     filler)
        .first->second.arguments["heads"] = sizes.heads[group];
  }

  // Only the order of the parameters is taken from the layout.
  Launch launch;
  Layout layout = layoutOf(signature);
  for (const auto &[kind, word, owner, name, type] : layout.parameters)
    launch.arguments.push_back(
        word == "scalar"       ? scalars.at(owner)
        : word == "address"    ? reinterpret_cast<uintptr_t>(&scalars.at(owner))
        : word == "size"       ? named.at(owner)
        : named.contains(word) ? named.at(word)
                               : spread.at(owner).arguments.at(word));
  // A partial sum that is never written stays a NaN.
  constexpr int64_t margin = 256;
  constexpr uint32_t unwritten = UINT32_MAX;
  std::vector<uint32_t> workspace(
      executable.workspaceBytes(launch) / 4 + 2 * margin, unwritten);
  if (!layout.sums.empty())
    launch.arguments[layout.workspace.index()] =
        reinterpret_cast<uintptr_t>(&workspace[margin]);
  LW_TRY(executable.run(launch, math));
  uint64_t changed = 0;
  for (int64_t index = 0; index < margin; ++index)
    changed += (workspace[index] & workspace[workspace.size() - 1 - index]) !=
               unwritten;
  for (SpreadTensor &tensor : llvm::make_second_range(spread))
    changed += tensor.gather();
  return changed;
}
