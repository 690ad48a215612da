// Rewrites a kernel's LLVM IR so that the host can call it.

#ifndef LANEWISE_TARGETS_LLVM_HOSTMODEL_H
#define LANEWISE_TARGETS_LLVM_HOSTMODEL_H

#include <cstddef>
#include <cstdint>

namespace llvm {
class Function;
} // namespace llvm

namespace lanewise {

/// The rewritten function takes one array of 64-bit words: for a GPU these, and
/// then the kernel's arguments.
enum ModelWord {
  ThreadIdWord,
  BlockXWord,
  BlockYWord,
  BlockZWord,
  /// What to add to the bits of an inexact result that has been rounded toward
  /// zero, or `roundToNearest`. One word for exp2, and one for the others.
  Exp2ErrorWord,
  OtherErrorWord,
  /// Becomes non-zero if an address lacks the alignment that the code assumes.
  MisalignedWord,
  /// The address of the thread's frame, if threads run in step.
  FrameWord,
  FirstArgumentWord,
};

inline constexpr uint64_t roundToNearest = 0x80000000;

/// The rewritten function may call this one by that name. `format` is an
/// llvm::APFloat::Semantics.
uint32_t modelFp8(float value, int format, int saturates);
inline constexpr const char *fp8ModelSymbol = "__lanewise_model_fp8";

/// Replaces `kernel` by a function of the same name, which takes the words
/// above. If `isDevice`, it runs one thread, and models what only a GPU has.
/// Gives the size of a frame for `runInStep`, or 0 if threads never meet.
size_t makeCallableOnHost(llvm::Function &kernel, bool isDevice);

} // namespace lanewise

#endif // LANEWISE_TARGETS_LLVM_HOSTMODEL_H
