// What all threads of a launch share: the kernel and its arguments.

#ifndef LANEWISE_LOWERING_SIMT_THREAD_H
#define LANEWISE_LOWERING_SIMT_THREAD_H

#include "lanewise/ir/Dialect.h"
#include "lowering/simt/ThreadBuilder.h"
#include "runtime/Teams.h"

#include "mlir/IR/IRMapping.h"

namespace lanewise::simt {

/// An index as a 64-bit part that a block shares and a 32-bit part for the
/// lane. Kept apart, the 64-bit arithmetic runs on a GPU's scalar unit.
struct Index {
  Int block;
  Int lane;

  Int whole() const { return block + lane.resize(64); }
  Int isBelow(Int count) const {
    return lane.resize(64).isSignedBelow(count - block);
  }
};

struct Thread {
  ThreadBuilder &emit;
  lw::KernelOp kernel;
  const Signature &signature;
  const Layout &layout;
  const Schedule &schedule;
  /// Its count of a row's threads allows for merged rows.
  Teams teams;
  /// The value of each of the layout's parameters. A scalar in device memory
  /// has been loaded.
  llvm::SmallVector<mlir::Value> parameters;
  /// The launch rule's definitions that the kernel takes, by name.
  llvm::StringMap<mlir::Value> derived;
  /// The body's values that the whole launch shares.
  mlir::IRMapping uniforms;
  /// The layout's own, unless rows are merged.
  Int rows, width;

  Int get(const Formula &formula, unsigned bits = 64) const {
    return emit.evaluate(formula, parameters, bits);
  }
  Int getDerived(llvm::StringRef name) const {
    return emit.wrap(derived.at(name));
  }
  mlir::Value getScalar(std::string_view name) const {
    size_t index = signature.findScalar(name) - signature.scalars.data();
    return parameters[layout.scalars[index].index()];
  }
};

/// A thread's place in the launch.
struct Place {
  /// Whether the code being written is for launches that need only whole,
  /// aligned vectors, and whose rows fit a block's registers.
  bool isRegular = false;
  Int batch;
  Index row;
  /// Whether that row exists. Where a block must stay together for its
  /// barriers, a thread without a row follows the first, and stores nothing.
  Int hasRow;
  /// Which of the row's threads it is.
  Index thread;
  /// How many threads wide the block is, as an exponent.
  Int widthLog2;
};

/// Calls `body` with the thread's place. Without threads, it does so in a loop
/// over all places.
void forEachPlace(const Thread &thread, bool isRegular,
                  llvm::function_ref<void(const Place &)> body);

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_THREAD_H
