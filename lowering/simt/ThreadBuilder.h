// Writes a thread's code as C++ expressions. It also keeps the llvm dialect's
// heavy header out of the files that do so.

#ifndef LANEWISE_LOWERING_SIMT_THREADBUILDER_H
#define LANEWISE_LOWERING_SIMT_THREADBUILDER_H

#include "support/Formula.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace lanewise::simt {

class ThreadBuilder;

inline constexpr unsigned cpuLineBytes = 64;

/// An integer, or a vector of integers, in the code being written. Arithmetic
/// is unsigned and folds constants. A scalar operand is spread over a vector.
class Int {
public:
  Int() = default;
  Int(ThreadBuilder &builder, mlir::Value value)
      : builder(&builder), value(value) {}

  operator mlir::Value() const { return value; }
  explicit operator bool() const { return value != nullptr; }

  unsigned bits() const;
  /// A constant of the same type.
  Int like(uint64_t number) const;
  /// Cut, or extended with zeros, to `bits`.
  Int resize(unsigned bits) const;
  Int extendSigned(unsigned bits) const;

  template <typename Op, typename... Attributes>
  Int apply(Int other, Attributes... attributes) const;
  template <typename Op, typename... Attributes>
  Int apply(uint64_t number, Attributes... attributes) const {
    return apply<Op>(like(number), attributes...);
  }

  Int operator+(auto other) const { return apply<mlir::arith::AddIOp>(other); }
  Int operator-(auto other) const { return apply<mlir::arith::SubIOp>(other); }
  Int operator*(Int other) const { return apply<mlir::arith::MulIOp>(other); }
  /// These use shifts and masks for a power of two.
  Int operator*(uint64_t number) const;
  Int operator/(uint64_t number) const;
  Int operator%(uint64_t number) const;
  Int divideUp(uint64_t number) const {
    return (*this + (number - 1)) / number;
  }
  Int operator&(auto other) const { return apply<mlir::arith::AndIOp>(other); }
  Int operator|(auto other) const { return apply<mlir::arith::OrIOp>(other); }
  Int operator^(auto other) const { return apply<mlir::arith::XOrIOp>(other); }
  Int operator<<(auto other) const { return apply<mlir::arith::ShLIOp>(other); }
  Int operator>>(auto other) const {
    return apply<mlir::arith::ShRUIOp>(other);
  }
  /// Shifts left, and fills up from the top of `source`.
  Int shiftIn(Int source, unsigned bits) const;
  /// Shifts right, and fills up from the bottom of `source`.
  Int shiftOut(Int source, Int bits) const;
  Int rotateLeft(unsigned bits) const { return shiftIn(*this, bits); }
  Int min(auto other) const { return apply<mlir::arith::MinUIOp>(other); }
  Int max(auto other) const { return apply<mlir::arith::MaxUIOp>(other); }

  Int isBelow(auto other) const { return compare(Predicate::ult, other); }
  Int isSignedBelow(auto other) const { return compare(Predicate::slt, other); }
  Int signedMin(auto other) const { return apply<mlir::arith::MinSIOp>(other); }
  Int isPositive() const { return compare(Predicate::sgt, 0); }
  Int isZero() const { return compare(Predicate::eq, 0); }
  Int isNonZero() const { return compare(Predicate::ne, 0); }
  /// On a condition.
  Int select(mlir::Value ifTrue, mlir::Value ifFalse) const;

private:
  using Predicate = mlir::arith::CmpIPredicate;
  Int compare(Predicate predicate, auto other) const {
    return apply<mlir::arith::CmpIOp>(other, predicate);
  }

  ThreadBuilder *builder = nullptr;
  mlir::Value value;
};

/// C++ leaves the order of an expression's operands open, and with it the order
/// in which their ops are made. So every pass that uses a builder ends with
/// `orderByDataflow`.
class ThreadBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using Body = llvm::function_ref<void()>;
  using Values = llvm::SmallVector<mlir::Value>;
  using Arm = llvm::function_ref<Values()>;

  /// Writes before `op`.
  explicit ThreadBuilder(mlir::Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op) {}

  Int wrap(mlir::Value value) { return {*this, value}; }
  Int constant(unsigned bits, uint64_t number);
  Int boolean(bool truth);
  /// The vector of i32 that counts from 0.
  Int countUp(unsigned length);
  /// Computes `formula` in integers of `bits`. An address among `variables`
  /// counts as a number.
  Int evaluate(const Formula &formula, llvm::ArrayRef<mlir::Value> variables,
               unsigned bits = 64);
  mlir::Value anything(mlir::Type type);
  /// An f32, or a vector of them.
  mlir::Value floatLike(mlir::Value shape, float number);

  /// `length` copies of a scalar or of a vector's only element. Any other
  /// vector is left as it is.
  mlir::Value spread(mlir::Value value, unsigned length);
  /// `index` gives each element's place in `first` followed by `second`.
  mlir::Value shuffle(mlir::Value first, mlir::Value second, unsigned length,
                      llvm::function_ref<int(int)> index);
  mlir::Value interleave(mlir::Value even, mlir::Value odd);
  mlir::Value extract(mlir::Value vector, unsigned index);
  mlir::Value assemble(llvm::ArrayRef<mlir::Value> elements);
  /// The same bits as a vector of `element`.
  Int reinterpret(mlir::Value vector, mlir::Type element);

  /// A call of an LLVM intrinsic.
  mlir::Value call(llvm::StringRef name, mlir::Type result,
                   mlir::ValueRange arguments = {});
  /// A call that gives nothing, and is kept for its effect.
  void perform(llvm::StringRef name, mlir::ValueRange arguments = {});
  /// Runs `barrier` between fences for the block's memory.
  void betweenFences(Body barrier);

  mlir::Type getPointerType(unsigned addressSpace);
  /// New memory that the block's threads share.
  mlir::Value allocateShared(unsigned words);
  /// New memory of the thread's own, which lasts until its function returns.
  mlir::Value allocateOnStack(unsigned words);
  mlir::Value advance(mlir::Value pointer, Int bytes);
  /// The same address, with its last constant and 32-bit offsets added again
  /// here. LLVM folds those into an access only within one block.
  mlir::Value repeatOffsets(mlir::Value pointer);
  Int getAddress(mlir::Value pointer);
  mlir::Value load(mlir::Type type, mlir::Value pointer, unsigned alignment,
                   bool isNontemporal = false);
  void store(mlir::Value value, mlir::Value pointer, unsigned alignment,
             bool isNontemporal = false);

  /// Returns the function.
  mlir::Operation *function(llvm::StringRef name,
                            llvm::ArrayRef<mlir::Type> types,
                            llvm::function_ref<void(mlir::ValueRange)> body);
  void when(Int condition, Body body);
  /// `rarely` is marked as off the main path.
  void usually(Int condition, Body body, Body rarely);
  /// For each index from 0 to `count`, which may be 0.
  void loop(Int count, llvm::function_ref<void(Int)> body);

  /// The values of the arm that runs.
  Values choose(Int condition, Arm ifTrue, Arm ifFalse,
                bool isUsuallyTrue = false);
  /// A loop that hands values from each trip to the next, and gives the last.
  Values loop(Int count, mlir::ValueRange start,
              llvm::function_ref<Values(Int, mlir::ValueRange)> body);

private:
  /// Gives a new block, which holds what followed the insertion point.
  mlir::Block *splitBlock();
  mlir::Block *addBlockBefore(mlir::Block *next);
  void fill(mlir::Block *block, Arm body, mlir::Block *next);
};

/// The number of elements; 1 for a scalar.
unsigned lengthOf(mlir::Value value);
/// `element`, or a vector of it if `type` is one.
mlir::Type withElement(mlir::Type type, mlir::Type element);

template <typename Op, typename... Attributes>
Int Int::apply(Int other, Attributes... attributes) const {
  mlir::Value lhs = value, rhs = other;
  if (lhs.getType() != rhs.getType()) {
    unsigned length = std::max(lengthOf(lhs), lengthOf(rhs));
    lhs = builder->spread(lhs, length);
    rhs = builder->spread(rhs, length);
  }
  return {*builder, builder->createOrFold<Op>(attributes..., lhs, rhs)};
}

/// The dialects that a ThreadBuilder writes.
void registerEmittedDialects(mlir::DialectRegistry &registry);

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_THREADBUILDER_H
