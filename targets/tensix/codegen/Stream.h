// Instructions in the order of issue, with the gaps that the chip needs.

#ifndef LANEWISE_TARGETS_TENSIX_CODEGEN_STREAM_H
#define LANEWISE_TARGETS_TENSIX_CODEGEN_STREAM_H

#include "targets/tensix/codegen/Graph.h"
#include "llvm/ADT/DenseMap.h"

namespace lanewise::tensix {

/// A step whose comment is still a pattern, as in a variant.
struct Issued {
  Instruction instruction;
  std::optional<unsigned> immediate;
  llvm::StringRef comment;
  /// What the comment is about.
  NodeId node = 0;
};

/// One value's way into or out of a register.
using Transfer = llvm::SmallVector<Issued, 2>;

/// The SFPLOADIs of a splat.
Transfer fillOf(const Graph &graph, NodeId splat, int reg);

/// Puts `rename(n)` in the place of each register kRegisterCount + n.
inline void renameVirtualRegisters(Instruction &instruction,
                                   llvm::function_ref<int(int)> rename) {
  for (int *field :
       {&instruction.vd, &instruction.va, &instruction.vb, &instruction.vc})
    if (*field >= kRegisterCount)
      *field = rename(*field - kRegisterCount);
}

class Stream {
public:
  explicit Stream(Chip chip) : chip(chip) {}

  /// Puts SFPNOPs first where the instruction would otherwise come too early.
  void append(const Issued &next);
  /// Adds a gap at the end, if `next` could not come straight after.
  void leadInto(const Stream &next);
  /// Adds a gap at the start, if this could not come straight after one of
  /// them.
  void follow(llvm::ArrayRef<const Stream *> others);

  llvm::ArrayRef<Issued> instructions() const { return issued; }
  int cycles() const { return cycle; }

private:
  void wait(llvm::StringRef reason);
  bool needsGapBefore(const Stream &next) const;

  Chip chip;
  std::vector<Issued> issued;
  int cycle = 0;
  llvm::SmallDenseMap<int, int> storeCycles;
};

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_CODEGEN_STREAM_H
