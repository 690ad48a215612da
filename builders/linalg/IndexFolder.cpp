#include "builders/linalg/IndexFolder.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace mlir::arith;
using namespace lanewise;
using namespace lanewise::importer;

using Folded = std::optional<IndexSum>;

static Folded multiply(const IndexSum &a, const IndexSum &b) {
  if (std::optional<int64_t> factor = b.toConstant())
    return IndexSum().plus(a, *factor);
  return a.toConstant() ? multiply(b, a) : std::nullopt;
}

static Folded divide(const IndexSum &a, int64_t divisor, bool givesRemainder) {
  auto both = a.divide(divisor);
  if (!both)
    return std::nullopt;
  return givesRemainder ? both->second : both->first;
}

/// `a & mask`, for a mask of one run of ones.
static Folded keepBits(const IndexSum &a, int64_t mask) {
  if (mask <= 0 || mask > INT32_MAX || !llvm::isShiftedMask_64(mask))
    return std::nullopt;
  int64_t lowest = mask & -mask;
  Folded below = divide(a, mask + lowest, /*givesRemainder=*/true);
  Folded run = below ? divide(*below, lowest, false) : std::nullopt;
  return run ? multiply(*run, lowest) : std::nullopt;
}

/// The answer, if it is the same for all values of the digits.
static Folded compare(CmpIPredicate predicate, const IndexSum &difference) {
  auto holdsFor = [&](double number) {
    int sign = (number > 0) - (number < 0);
    return applyCmpPredicate(predicate, APInt(8, 1 + sign), APInt(8, 1));
  };
  double min = difference.min(), max = difference.max();
  if (holdsFor(min) != holdsFor(max) ||
      holdsFor(min) != holdsFor(std::clamp(0.0, min, max)))
    return std::nullopt;
  return IndexSum(holdsFor(min));
}

static Folded foldBinary(Operation *op, const IndexSum &a, const IndexSum &b) {
  if (isa<AddIOp, SubIOp>(op))
    return a.plus(b, isa<AddIOp>(op) ? 1 : -1);
  if (isa<MulIOp>(op))
    return multiply(a, b);
  // From here on, signed and unsigned ops agree.
  if (a.min() < 0 || b.min() < 0)
    return std::nullopt;
  if (auto comparison = dyn_cast<CmpIOp>(op)) {
    Folded difference = a.plus(b, -1);
    return difference ? compare(comparison.getPredicate(), *difference)
                      : std::nullopt;
  }
  std::optional<int64_t> number = b.toConstant();
  if (!number)
    return std::nullopt;
  if (isa<DivUIOp, DivSIOp, FloorDivSIOp, RemUIOp, RemSIOp>(op))
    return divide(a, *number, isa<RemUIOp, RemSIOp>(op));
  Folded shared = *number == 0 ? IndexSum() : keepBits(a, *number);
  if (isa<AndIOp>(op))
    return shared;
  Folded sum = a.plus(b);
  if (isa<OrIOp, XOrIOp>(op) && shared && sum)
    return sum->plus(*shared, isa<OrIOp>(op) ? -1 : -2);
  return std::nullopt;
}

static Folded foldAffine(AffineExpr expr, ArrayRef<IndexSum> operands,
                         unsigned dims) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return IndexSum().plus(constant.getValue());
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return operands[dim.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return operands[dims + symbol.getPosition()];
  auto binary = cast<AffineBinaryOpExpr>(expr);
  Folded a = foldAffine(binary.getLHS(), operands, dims);
  Folded b = foldAffine(binary.getRHS(), operands, dims);
  AffineExprKind kind = expr.getKind();
  if (!a || !b || kind == AffineExprKind::CeilDiv)
    return std::nullopt;
  if (kind == AffineExprKind::Add)
    return a->plus(*b);
  if (kind == AffineExprKind::Mul)
    return multiply(*a, *b);
  return divide(*a, b->toConstant().value_or(0), kind == AffineExprKind::Mod);
}

/// A sum that its type would wrap around is not that type's value.
static bool fitsType(const IndexSum &sum, Type type) {
  if (type.isIndex() || type.isInteger(64))
    return true;
  return type.isInteger(1) ? sum.min() >= 0 && sum.max() <= 1
                           : type.isInteger(32) && sum.min() >= INT32_MIN &&
                                 sum.max() <= INT32_MAX;
}

namespace {
class IndexFolder {
public:
  explicit IndexFolder(const Position &loops) : loops(loops) {}

  Folded fold(Value value) {
    if (--opsLeft < 0)
      return std::nullopt;
    Folded sum = foldDefinition(value);
    return sum && fitsType(*sum, value.getType()) ? sum : std::nullopt;
  }

private:
  Folded foldDefinition(Value value);

  const Position &loops;
  /// Bounds the recursion. Real index arithmetic is a few ops.
  int opsLeft = 256;
};
} // namespace

Folded IndexFolder::foldDefinition(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op || !value.getType().isIntOrIndex())
    return std::nullopt;
  if (std::optional<int64_t> number = getConstantIntValue(value))
    return IndexSum().plus(value.getType().isInteger(1) ? *number != 0
                                                        : *number);
  if (auto index = dyn_cast<linalg::IndexOp>(op)) {
    auto owner = cast<linalg::LinalgOp>(op->getParentOp());
    return !isFlat(loops, owner.getNumLoops())
               ? IndexSum::of(loops[index.getDim()])
               : std::nullopt;
  }
  SmallVector<IndexSum, 3> x;
  for (Value operand : op->getOperands()) {
    Folded folded = fold(operand);
    if (!folded)
      return std::nullopt;
    x.push_back(*folded);
  }
  if (auto apply = dyn_cast<affine::AffineApplyOp>(op))
    return foldAffine(apply.getMap().getResult(0), x,
                      apply.getMap().getNumDims());
  if (isa<SelectOp>(op) && x[0].toConstant())
    return x[0].toConstant() != 0 ? x[1] : x[2];
  // An i1 is held as 0 or 1, but signed ops take its 1 for -1.
  if (x.empty() || (op->getOperand(0).getType().isInteger(1) &&
                    !isa<AndIOp, OrIOp, XOrIOp>(op)))
    return std::nullopt;
  if (isa<IndexCastOp, IndexCastUIOp, ExtSIOp, TruncIOp>(op))
    return x[0].min() >= 0 ? Folded(x[0]) : std::nullopt;
  return x.size() == 2 ? foldBinary(op, x[0], x[1]) : std::nullopt;
}

Folded importer::foldIndex(Value value, const Position &loops) {
  return IndexFolder(loops).fold(value);
}

std::optional<int64_t> importer::foldToConstant(Value value,
                                                const Position &loops) {
  Folded sum = foldIndex(value, loops);
  return sum ? sum->toConstant() : std::nullopt;
}
