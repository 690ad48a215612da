// One trip of a call's loop, as a problem apart from the search that solves it.
// The SFPU has one issue port, so a solution puts the tasks in a row.

#ifndef LANEWISE_TARGETS_TENSIX_CODEGEN_LOOPPROBLEM_H
#define LANEWISE_TARGETS_TENSIX_CODEGEN_LOOPPROBLEM_H

#include "targets/tensix/codegen/Stream.h"

namespace lanewise::tensix {

/// Instructions that stay together: one, or all that run under some flags. In
/// them, register kRegisterCount + n stands for web n.
struct Task {
  struct Access {
    int web = 0;
    bool writes = false;
  };

  /// Whether it reads all before it writes, so that its result may take the
  /// register of a web that ends here.
  bool readsFirst() const;

  llvm::SmallVector<Issued, 1> code;
  llvm::SmallVector<Access, 4> accesses;
};

/// A value, and all that replace it in its register.
struct Web {
  /// The lookup instructions have no say in their registers.
  int fixed = kNoRegister;
  /// The first of them writes it.
  llvm::SmallVector<int, 4> users;
};

/// Task `to` follows task `from` of the vector `distance` before its own. It
/// waits if it comes fewer than `latency` places later.
struct Dependence {
  int from = 0;
  int to = 0;
  int latency = 1;
  int distance = 0;
};

/// The tasks are in an order that is a solution, if a slow one.
struct LoopProblem {
  /// Finds the webs' users and the dependences, from the tasks.
  void analyse();
  /// The cycles of a trip in which nothing waits.
  int leastCycles() const;
  /// Copies the longest web halfway through its life, if that life is so long
  /// that it keeps two vectors apart.
  bool splitLongWeb();

  Chip chip = Chip::Wormhole;
  /// Those that are no splat's home.
  RegisterSet registers;
  /// Whether the order in which the generator advances matters.
  bool draws = false;
  int spillTiles = 0;
  std::vector<Task> tasks;
  std::vector<Web> webs;
  std::vector<Dependence> dependences;
};

struct LoopSolution {
  /// For each task, its place in the trip. A pipelined loop adds the length of
  /// the trip for its *tail*: the tasks that finish the vector before.
  std::vector<int> times;
  /// For each web.
  std::vector<int> registers;
};

/// From a web's first write to its last use, in halves of a place: one while a
/// task reads, and one when it has written.
std::pair<int, int> lifetimeOf(const LoopProblem &problem, const Web &web,
                               llvm::ArrayRef<int> times);

/// Fails unless the solution keeps every dependence, and no two webs meet in a
/// register.
Status verify(const LoopProblem &problem, const LoopSolution &solution);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_CODEGEN_LOOPPROBLEM_H
