// One step's instructions with their registers taken away again, so that they
// can be reordered and given others.

#ifndef LANEWISE_TARGETS_TENSIX_CODEGEN_WEBS_H
#define LANEWISE_TARGETS_TENSIX_CODEGEN_WEBS_H

#include "targets/tensix/codegen/Stream.h"

namespace lanewise::tensix {

/// Instructions that stay together: one, or all that run under some flags.
using Task = llvm::SmallVector<Issued, 1>;

/// A value, and all that replace it in its register. It is first written in one
/// task, and last used in another.
struct Web {
  int first = 0;
  int last = 0;
};

/// In the tasks, register kRegisterCount + n stands for web n.
struct Chain {
  std::vector<Task> tasks;
  std::vector<Web> webs;
};

/// Only `working` registers become webs. SFPNOPs are dropped.
Chain findWebs(const Stream &stream, RegisterSet working);

/// Copies the longest web halfway through its life, which makes two short ones.
Chain splitLongestWeb(Chain chain);

/// Whether `next` cannot issue in the cycle after `task`, because of its
/// result.
bool mustWait(const Task &task, const Task &next);

/// Calls `visit` on each register field that the instruction reads or writes.
void forEachRegister(
    Instruction &instruction,
    llvm::function_ref<void(int &reg, bool isRead, bool isWritten)> visit);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_CODEGEN_WEBS_H
