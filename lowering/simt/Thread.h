// What all threads of a launch share: the kernel and its arguments.

#ifndef LANEWISE_LOWERING_SIMT_THREAD_H
#define LANEWISE_LOWERING_SIMT_THREAD_H

#include "lanewise/ir/Dialect.h"
#include "lowering/simt/PhasePlan.h"
#include "lowering/simt/ThreadBuilder.h"
#include "runtime/SumPlan.h"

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
  const PhasePlan &phases;
  const std::optional<SumPlan> &sums;
  /// Its count of a row's threads allows for merged rows.
  Teams teams;
  /// The value of each of the layout's parameters, and then of the definitions
  /// that the kernel has. A scalar in device memory has been loaded.
  llvm::SmallVector<mlir::Value> parameters;
  /// The kernel's arguments by name, for those that no formula reaches.
  llvm::StringMap<mlir::Value> derived;
  /// The body's values that the whole launch shares.
  mlir::IRMapping uniforms;
  /// The layout's own, unless rows are merged.
  Int rows, width;

  Int get(const Formula &formula, unsigned bits = 64) const {
    return emit.evaluate(formula, parameters, bits);
  }
  /// A GPU's launch with sums has fewer than 2^32 rows.
  unsigned rowBits() const { return schedule.isSerial() ? 64 : 32; }
  Int getDerived(llvm::StringRef name) const {
    return emit.wrap(derived.at(name));
  }
  mlir::Value getScalar(std::string_view name) const {
    size_t index = signature.findScalar(name) - signature.scalars.data();
    return parameters[layout.scalars[index].index()];
  }
};

/// The rows over which a thread forms partial sums.
struct Strip {
  /// A GPU's thread walks down the strip. The CPU calls for each step instead.
  enum Task { Walk, Clear, AddRow };

  Index first;
  /// How many rows the thread goes through, and which of them it has reached.
  Int steps;
  Int turn;
  Task task = Walk;
};

/// A thread's place in the launch.
struct Place {
  /// Whether the code being written is for launches that need only whole,
  /// aligned vectors. If so, whether it is for rows that are too long for a
  /// block's registers, or for narrow ones, or for the others.
  bool isRegular = false;
  bool isLong = false;
  bool isNarrow = false;
  Int batch;
  Index row;
  /// The first row that the thread must not take.
  Int end;
  /// Whether its row exists. Teams that exchange values stay together down
  /// their strips: one that runs out follows the first, and stores nothing.
  Int hasRow;
  /// Which of the row's threads it is.
  Index thread;
  /// Set in a kernel with sums.
  Strip strip;
};

/// Calls `body` with the thread's place. Without threads, it does so in a loop
/// over all places. `place` says only what kind of launch it is.
void forEachPlace(const Thread &thread, Place place,
                  llvm::function_ref<void(const Place &)> body);

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_THREAD_H
