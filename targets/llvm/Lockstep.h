// Lets the host run a block's threads in step. A thread returns at each
// exchange or barrier, and carries on from there when it is called again.

#ifndef LANEWISE_TARGETS_LLVM_LOCKSTEP_H
#define LANEWISE_TARGETS_LLVM_LOCKSTEP_H

#include "lanewise/support/Status.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <cstdint>

namespace llvm {
class Function;
class Instruction;
class Use;
} // namespace llvm

namespace lanewise {

/// A call at which a thread waits for others.
struct Meeting {
  llvm::Instruction *call;
  /// For an exchange: the value given, and the bits in which the number of the
  /// thread that it swaps with differs. Null and 0 for a barrier.
  llvm::Use *value = nullptr;
  unsigned partnerMask = 0;
};

/// Moves what lives across `meetings` into a frame, whose address is the word
/// `frameWord` of the function's argument. Gives the frame's size in words.
size_t makeResumable(llvm::Function &function, llvm::ArrayRef<Meeting> meetings,
                     unsigned frameWord);

/// Runs one block to its end. It is an error if only some of a wave's threads
/// reach an exchange, or only some of the block's a barrier.
Status
runInStep(unsigned threads, size_t frameWords,
          llvm::function_ref<void(unsigned thread, uint32_t *frame)> resume);

} // namespace lanewise

#endif // LANEWISE_TARGETS_LLVM_LOCKSTEP_H
