// Rearranges the sums of products that the chain rule makes in a kernel with
// reductions. A factor that all columns share moves out of a sum over them:
//
//   sum(dy * w * r')  ->  r' * sum(dy * w)
//
// So the sums of a gradient do not wait for each other, the work for a row is
// done once, and terms that cancel go. The gradient of the maximum that keeps a
// softmax in range is such a pair of terms.

#ifndef LANEWISE_IR_FACTORING_H
#define LANEWISE_IR_FACTORING_H

#include "ir/Levels.h"
#include "ir/SameComputation.h"

#include <map>

namespace lanewise::lw {

class Factoring {
public:
  /// `builder` appends to the body of `kernel`. Of the values that vary from
  /// column to column, only those in `chained` are taken apart. So a difference
  /// that the kernel's author wrote, such as x - mean, stays as accurate.
  Factoring(KernelOp kernel, mlir::ImplicitLocOpBuilder &builder,
            const llvm::DenseSet<mlir::Value> &chained);

  /// The sum of `value` over `scope`, or null if that is zero.
  mlir::Value sum(mlir::Value value, Scope scope);
  /// `value`, with fewer steps for each column.
  mlir::Value regroup(mlir::Value value);

private:
  /// The power of each factor, by its place in `values`. A factor of type i1 is
  /// a mask: where it is false the term is +0, whatever the other factors are.
  using Monomial = std::map<unsigned, int>;
  /// The number that multiplies each monomial.
  using Polynomial = std::map<Monomial, double>;

  mlir::Value originalOf(mlir::Value value);
  unsigned placeOf(mlir::Value value);
  bool isShared(mlir::Value value) const;
  bool isMask(unsigned place) const;
  Monomial sharedPart(Monomial monomial) const;

  Polynomial atom(mlir::Value value) { return {{{{placeOf(value), 1}}, 1}}; }
  Polynomial expand(mlir::Value value);
  std::optional<Polynomial>
  expandOp(mlir::Operation *op,
           llvm::function_ref<Polynomial(unsigned operand)> expanded);
  std::optional<Polynomial> multiply(const Polynomial &a,
                                     const Polynomial &b) const;
  std::optional<Polynomial> invert(const Polynomial &divisor) const;
  Polynomial splitScale(Monomial monomial, double number);

  Polynomial sumOf(mlir::Value operand, Scope scope);
  bool isCentred(mlir::Value value, Scope scope);

  mlir::Value build(const Polynomial &polynomial);
  mlir::Value buildAround(unsigned factor, const Polynomial &polynomial);
  mlir::Value buildProduct(const Monomial &monomial, double number);
  mlir::Value constant(double number);
  mlir::Value times(mlir::Value a, mlir::Value b);
  mlir::Value plus(mlir::Value a, mlir::Value b);

  KernelOp kernel;
  mlir::ImplicitLocOpBuilder &builder;
  const llvm::DenseSet<mlir::Value> &chained;
  Levels levels;
  /// A value is shared if it stays the same over this many columns. If it is
  /// empty, any number above one will do.
  std::optional<int64_t> sharedLevel;

  llvm::DenseSet<mlir::Operation *, SameComputation> distinct;
  llvm::DenseMap<mlir::Value, mlir::Value> originals;
  llvm::DenseSet<mlir::Value> chainedOriginals;
  mlir::Operation *lastSeen = nullptr;

  /// Originals in order, and the place of each among them.
  llvm::SmallVector<mlir::Value> values;
  llvm::DenseMap<mlir::Value, unsigned> places;
};

} // namespace lanewise::lw

#endif // LANEWISE_IR_FACTORING_H
