// A byte's offset is a sum of bounded multiples of strides. So each question
// here is whether such a sum can equal a given number, which a search answers.

#include "runtime/Overlap.h"

#include "support/Text.h"

#include <algorithm>
#include <cassert>
#include <cstdlib>

using namespace lanewise;
using Term = OverlapCheck::Term;

/// The problem is NP-hard, though slices of one tensor take only a few tries.
static constexpr int64_t mostTries = 1 << 22;

static int64_t greatestSum(std::span<const Term> terms) {
  int64_t sum = 0;
  for (const Term &term : terms)
    sum += term.step * term.last;
  return sum;
}

/// Gives terms with the same sums, by falling step. Those that continue each
/// other without a gap become one.
static std::vector<Term> merge(std::vector<Term> terms) {
  std::ranges::sort(terms, {}, &Term::step);
  std::vector<Term> merged;
  for (const Term &term : terms) {
    if (term.step == 0 || term.last == 0)
      continue;
    auto finer = std::ranges::find_if(merged, [&](const Term &other) {
      return term.step % other.step == 0 &&
             term.step / other.step <= other.last + 1;
    });
    if (finer == merged.end())
      merged.push_back(term);
    else
      finer->last += term.step / finer->step * term.last;
  }
  std::ranges::reverse(merged);
  return merged;
}

/// Whether merged terms can sum to `target`. When `tries` runs out it says yes.
static bool canSumTo(std::span<const Term> terms, int64_t target,
                     int64_t &tries) {
  if (terms.empty())
    return target == 0;
  auto [step, last] = terms.front();
  std::span<const Term> rest = terms.subspan(1);
  int64_t least = target - greatestSum(rest);
  for (int64_t count = std::min(last, target / step);
       count >= 0 && count * step >= least; --count) {
    --tries;
    if (tries < 0 || canSumTo(rest, target - count * step, tries))
      return true;
  }
  return false;
}

namespace {
/// A tensor's bytes lie at `lowest`, plus any sum of the terms.
struct Bytes {
  int64_t lowest = 0;
  /// By falling step. The bytes of one element are a term too.
  std::vector<Term> terms;
};
} // namespace

/// An empty tensor has none.
static std::optional<Bytes> bytesOf(const Footprint &tensor) {
  Bytes bytes = {.terms = {{1, tensor.elementBytes - 1}}};
  int64_t dense = 1;
  for (size_t axis = tensor.shape.size(); axis-- > 0;) {
    int64_t last = tensor.shape[axis] - 1;
    if (last < 0)
      return std::nullopt;
    int64_t step = tensor.elementBytes *
                   (tensor.strides.empty() ? dense : tensor.strides[axis]);
    bytes.lowest += std::min<int64_t>(step * last, 0);
    bytes.terms.push_back({std::abs(step), last});
    dense *= last + 1;
  }
  std::erase_if(bytes.terms, [](const Term &term) { return term.last == 0; });
  std::ranges::sort(bytes.terms, std::greater(), &Term::step);
  return bytes;
}

void OverlapCheck::addHazard(size_t first, size_t second, int64_t bias,
                             std::vector<Term> terms) {
  int64_t most = greatestSum(terms);
  hazards.push_back({first, second, bias, merge(std::move(terms)), most});
}

OverlapCheck::OverlapCheck(std::span<const Footprint> footprints) {
  std::vector<std::optional<Bytes>> all;
  for (const Footprint &footprint : footprints) {
    names.push_back(footprint.name);
    all.push_back(bytesOf(footprint));
  }
  for (size_t first = 0; first < all.size(); ++first) {
    const std::optional<Bytes> &own = all[first];
    if (!own || !footprints[first].isWritten)
      continue;
    // Two elements meet if the finer terms, forwards or backwards, can undo
    // one or more steps of the coarsest term in which they differ.
    for (std::span terms = own->terms; !terms.empty();
         terms = terms.subspan(1)) {
      int64_t bias = greatestSum(terms.subspan(1)) - terms.front().step;
      if (bias < 0)
        continue;
      std::vector<Term> moves = {{terms.front().step, terms.front().last - 1}};
      for (const Term &finer : terms.subspan(1))
        moves.push_back({finer.step, 2 * finer.last});
      addHazard(first, first, bias, std::move(moves));
    }
    // The second tensor's bytes are counted down from its highest, so that
    // all terms add.
    for (size_t second = 0; second < all.size(); ++second) {
      const std::optional<Bytes> &other = all[second];
      if (!other || (second <= first && footprints[second].isWritten))
        continue;
      std::vector<Term> terms = own->terms;
      terms.insert(terms.end(), other->terms.begin(), other->terms.end());
      addHazard(first, second,
                other->lowest + greatestSum(other->terms) - own->lowest,
                std::move(terms));
    }
  }
}

Status OverlapCheck::run(std::span<void *const> addresses) const {
  assert(addresses.size() >= names.size() && "each tensor needs an address");
  for (const Hazard &hazard : hazards) {
    auto first = reinterpret_cast<intptr_t>(addresses[hazard.first]);
    auto second = reinterpret_cast<intptr_t>(addresses[hazard.second]);
    int64_t target = second - first + hazard.bias, tries = mostTries;
    if (target < 0 || target > hazard.most || first == 0 || second == 0 ||
        !canSumTo(hazard.terms, target, tries))
      continue;
    return invalidArgument(formatText(
        "tensor {0} is written, and {1} {2}; pass a copy",
        quote(names[hazard.first]), tries < 0 ? "may overlap" : "overlaps",
        hazard.first == hazard.second ? "itself"
                                      : quote(names[hazard.second])));
  }
  return {};
}

Status lanewise::checkOverlap(const Layout &layout, const Operands &operands) {
  std::vector<Footprint> footprints;
  std::vector<void *> addresses;
  for (size_t index = 0; index < operands.size(); ++index) {
    if (const std::optional<TensorRef> &tensor = operands[index]) {
      const IndexMap &map = layout.tensors[index];
      footprints.push_back({map.name, byteSize(tensor->type), tensor->shape,
                            tensor->strides, map.isWritten()});
      addresses.push_back(tensor->data);
    }
  }
  return OverlapCheck(footprints).run(addresses);
}
