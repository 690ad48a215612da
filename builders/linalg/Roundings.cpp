#include "builders/linalg/Roundings.h"

#include "ir/Idioms.h"
#include "lanewise/ir/Passes.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::importer;

void importer::markLoose(Value rounded, LooseRounding kind) {
  Operation *op = rounded.getDefiningOp();
  if (isa<lw::RoundOp, lw::RoundToF16Op>(op))
    op->setAttr(lw::looseAttrName,
                BoolAttr::get(op->getContext(), kind == LooseRounding::Cast));
}

namespace {
/// A term of a sum, without its negations and loose roundings.
struct Term {
  Term(Value operand, bool isSubtracted)
      : value(lw::skipLooseRoundings(operand)), isNegated(isSubtracted) {
    while (auto negation = value.getDefiningOp<arith::NegFOp>()) {
      value = lw::skipLooseRoundings(negation.getOperand());
      isNegated = !isNegated;
    }
  }

  /// Whether the two add up to zero.
  bool cancels(const Term &other) const {
    APFloat a(0.0F), b(0.0F);
    if (isNegated != other.isNegated)
      return value == other.value;
    return matchPattern(value, m_ConstantFloat(&a)) &&
           matchPattern(other.value, m_ConstantFloat(&b)) && a == -b;
  }

  Value value;
  bool isNegated;
};
} // namespace

static bool isSum(Operation *op) {
  return isa<arith::AddFOp, arith::SubFOp>(op);
}

static std::array<Term, 2> termsOf(Operation *sum, bool isNegated = false) {
  assert(isSum(sum) && "only a sum has terms");
  return {Term(sum->getOperand(0), isNegated),
          Term(sum->getOperand(1), isNegated != isa<arith::SubFOp>(sum))};
}

/// The sums from which a later sum takes one of their terms away.
static DenseSet<Value> findUndoneSums(lw::KernelOp kernel) {
  DenseSet<Value> undone;
  for (Operation &op : kernel.getOps()) {
    if (!isSum(&op))
      continue;
    auto [a, b] = termsOf(&op);
    for (auto [inner, other] : {std::pair(a, b), std::pair(b, a)})
      if (Operation *sum = inner.value.getDefiningOp(); isSum(sum))
        for (const Term &term : termsOf(sum, inner.isNegated))
          if (term.cancels(other))
            undone.insert(inner.value);
  }
  return undone;
}

namespace {
/// For each value, the types whose rounding of it the program can observe.
class Observations {
public:
  explicit Observations(lw::KernelOp kernel);

  bool sees(Operation *rounding) const {
    return seen.lookup(rounding->getResult(0)) &
           (isa<lw::RoundOp>(rounding) ? Bf16 : F16);
  }

private:
  enum Types : unsigned { None = 0, Bf16 = 1, F16 = 2, Both = 3 };

  static Types seenBy(lw::StoreOp store);
  bool isRotation(Operation *sum) const;
  bool staysSmall(Operation *op) const;

  /// The loads that a value comes from, short of any reduction. Loads share a
  /// bit if there are many, which only keeps more roundings.
  DenseMap<Value, uint64_t> sources;
  DenseMap<Value, unsigned> seen;
};
} // namespace

Observations::Types Observations::seenBy(lw::StoreOp store) {
  ElementType type = store.getView().type;
  if (type == ElementType::BF16)
    return F16;
  if (type == ElementType::F16)
    return Bf16;
  return isQuantized(type) ? None : Both;
}

/// Whether `sum` has the form a * c + b * s, where the two products come from
/// different inputs. Neither can then reveal what the other lost.
bool Observations::isRotation(Operation *sum) const {
  auto sourcesOf = [&](const Term &term) {
    return term.value.getDefiningOp<arith::MulFOp>()
               ? sources.lookup(term.value)
               : 0;
  };
  auto [a, b] = termsOf(sum);
  return sourcesOf(a) && sourcesOf(b) && !(sourcesOf(a) & sourcesOf(b));
}

/// Whether an error in the last place of an operand stays that small.
bool Observations::staysSmall(Operation *op) const {
  using namespace arith;
  using namespace math;
  if (isSum(op))
    return isRotation(op);
  return isa<MulFOp, DivFOp, NegFOp, AbsFOp, CopySignOp, SelectOp, MinimumFOp,
             MaximumFOp, MinNumFOp, MaxNumFOp, lw::ReduceOp, lw::RoundOp,
             lw::RoundToF16Op, lw::RcpOp, SqrtOp, RsqrtOp, TanhOp, ErfOp,
             lw::SigmoidOp, lw::SiluOp, lw::GeluOp, lw::GeluTanhOp,
             lw::SoftplusOp>(op);
}

Observations::Observations(lw::KernelOp kernel) {
  unsigned loads = 0;
  for (Operation &op : kernel.getOps()) {
    if (isa<lw::StoreOp, lw::ReduceOp>(op))
      continue;
    uint64_t own = isa<lw::LoadOp>(op) ? uint64_t{1} << loads++ % 64 : 0;
    for (Value operand : op.getOperands())
      own |= sources.lookup(operand);
    sources[op.getResult(0)] = own;
  }
  for (Operation &op : llvm::reverse(*kernel.getBody())) {
    auto store = dyn_cast<lw::StoreOp>(op);
    unsigned types = store             ? seenBy(store)
                     : staysSmall(&op) ? seen.lookup(op.getResult(0))
                                       : Both;
    for (Value operand : op.getOperands())
      seen[operand] |= types;
  }
}

void importer::settleRoundings(lw::KernelOp kernel) {
  Observations observations(kernel);
  DenseSet<Value> undone = findUndoneSums(kernel);
  for (Operation &op : kernel.getOps()) {
    auto isCast = cast_or_null<BoolAttr>(op.removeAttr(lw::looseAttrName));
    if (isCast && !(isCast.getValue() ? observations.sees(&op)
                                      : undone.contains(op.getOperand(0))))
      op.getResult(0).replaceAllUsesWith(op.getOperand(0));
  }
  lw::canonicalizeOrder(kernel);
}
