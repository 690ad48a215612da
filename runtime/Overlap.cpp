// A byte's offset is a sum of bounded multiples of strides. So each question
// here is whether such a sum can equal a given number, which a search answers.
// Most launches need no search, because their tensors' spans lie apart.

#include "runtime/Overlap.h"

#include "support/Text.h"
#include "llvm/ADT/ArrayRef.h"

#include <algorithm>

using namespace lanewise;

/// The problem is NP-hard, though slices of one tensor take only a few tries.
static constexpr int64_t mostTries = 1 << 22;

namespace {
/// The multiples of `step`, from 0 to `last` times it.
struct Term {
  int64_t step, last;
};
using Terms = llvm::SmallVector<Term, 12>;

/// A tensor's bytes lie at `lowest`, plus any sum of its terms.
struct Span {
  /// An empty tensor's highest byte comes before its lowest.
  int64_t lowest = 0, highest = -1;
  /// Whether each stride steps over all of the dimensions after it.
  bool isNested = true;
};
} // namespace

/// Visits the signed terms from the innermost. The bytes of an element are one.
static void forEachTerm(const Footprint &tensor, auto visit) {
  visit(Term{1, tensor.elementBytes - 1});
  int64_t dense = 1;
  for (size_t axis = tensor.shape.size(); axis-- > 0;) {
    int64_t stride = tensor.strides.empty() ? dense : tensor.strides[axis];
    if (tensor.shape[axis] > 1)
      visit(Term{stride * tensor.elementBytes, tensor.shape[axis] - 1});
    dense *= tensor.shape[axis];
  }
}

static Span spanOf(const Footprint &tensor) {
  if (!tensor.data || std::ranges::count(tensor.shape, 0) > 0)
    return {};
  auto address = reinterpret_cast<intptr_t>(tensor.data);
  Span span = {address, address};
  forEachTerm(tensor, [&](Term term) {
    span.isNested &= std::abs(term.step) > span.highest - span.lowest;
    (term.step < 0 ? span.lowest : span.highest) += term.step * term.last;
  });
  return span;
}

static void addTerms(const Footprint &tensor, Terms &terms) {
  forEachTerm(tensor, [&](Term term) {
    if (term.last > 0)
      terms.push_back({std::abs(term.step), term.last});
  });
}

static int64_t greatestSum(llvm::ArrayRef<Term> terms) {
  int64_t sum = 0;
  for (const Term &term : terms)
    sum += term.step * term.last;
  return sum;
}

/// Gives terms with the same sums, by falling step. Those that continue each
/// other without a gap become one.
static Terms merge(Terms terms) {
  std::ranges::sort(terms, {}, &Term::step);
  Terms merged;
  for (const Term &term : terms) {
    if (term.step == 0 || term.last == 0)
      continue;
    auto *finer = std::ranges::find_if(merged, [&](const Term &other) {
      return term.step <= other.step * (other.last + 1) &&
             term.step % other.step == 0;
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
static bool canSumTo(llvm::ArrayRef<Term> terms, int64_t target,
                     int64_t &tries) {
  if (terms.empty() || target < 0)
    return target == 0;
  auto [step, last] = terms.front();
  llvm::ArrayRef<Term> rest = terms.drop_front();
  int64_t least = target - greatestSum(rest);
  for (int64_t count = std::min(last, target / step);
       count >= 0 && count * step >= least; --count) {
    --tries;
    if (tries < 0 || canSumTo(rest, target - count * step, tries))
      return true;
  }
  return false;
}

/// Two elements meet if the finer terms, forwards or backwards, can undo one or
/// more steps of the coarsest term in which they differ.
static bool overlapsItself(const Footprint &tensor, int64_t &tries) {
  Terms all;
  addTerms(tensor, all);
  std::ranges::sort(all, std::greater(), &Term::step);
  for (llvm::ArrayRef terms = all; !terms.empty();) {
    Term coarsest = terms.consume_front();
    Terms moves = {{coarsest.step, coarsest.last - 1}};
    for (const Term &finer : terms)
      moves.push_back({finer.step, 2 * finer.last});
    int64_t target = greatestSum(terms) - coarsest.step;
    if (target >= 0 && canSumTo(merge(std::move(moves)), target, tries))
      return true;
  }
  return false;
}

Status lanewise::checkOverlap(std::span<const Footprint> tensors) {
  llvm::SmallVector<Span, 12> spans;
  for (const Footprint &tensor : tensors)
    spans.push_back(spanOf(tensor));
  for (size_t first = 0; first < tensors.size(); ++first) {
    const Span &own = spans[first];
    if (!tensors[first].isWritten)
      continue;
    int64_t tries = mostTries;
    auto refuse = [&](const std::string &other) {
      return invalidArgument(
          formatText("tensor {0} is written, and {1} {2}; pass a copy",
                     quote(tensors[first].name),
                     tries < 0 ? "may overlap" : "overlaps", other));
    };
    if (!own.isNested && overlapsItself(tensors[first], tries))
      return refuse("itself");
    for (size_t second = 0; second < tensors.size(); ++second) {
      const Span &other = spans[second];
      if ((second <= first && tensors[second].isWritten) ||
          std::max(own.lowest, other.lowest) >
              std::min(own.highest, other.highest))
        continue;
      // The other's bytes are counted down from its highest, so all terms add.
      Terms terms;
      addTerms(tensors[first], terms);
      addTerms(tensors[second], terms);
      if (canSumTo(merge(std::move(terms)), other.highest - own.lowest, tries))
        return refuse(quote(tensors[second].name));
    }
  }
  return {};
}

Status lanewise::checkOverlap(const Layout &layout, const Operands &operands,
                              std::span<const uint64_t> scalars) {
  llvm::SmallVector<Footprint, 12> tensors;
  for (size_t index = 0; index < operands.size(); ++index)
    if (const std::optional<TensorRef> &tensor = operands[index])
      tensors.push_back({layout.tensors[index].name, tensor->data,
                         byteSize(tensor->type), tensor->shape, tensor->strides,
                         layout.tensors[index].isWritten()});
  for (size_t index = 0; index < scalars.size(); ++index)
    if (const auto &scalar = layout.parameters[layout.scalars[index].index()];
        scalar.isAddress())
      // NOLINTNEXTLINE(performance-no-int-to-ptr): arguments are plain words.
      tensors.push_back({scalar.owner, reinterpret_cast<void *>(scalars[index]),
                         byteSize(scalar.type)});
  return checkOverlap(tensors);
}
