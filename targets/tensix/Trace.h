// What the RISC-V core does with a sequence, worked out on the host.

#ifndef LANEWISE_TARGETS_TENSIX_TRACE_H
#define LANEWISE_TARGETS_TENSIX_TRACE_H

#include "lanewise/runtime/Launch.h"
#include "targets/tensix/TileProgram.h"
#include "llvm/ADT/DenseMap.h"

namespace lanewise::tensix {

/// The instructions that a sequence issues, in order. Scalars change only a few
/// immediates, so one trace serves every call.
class Trace {
public:
  /// `program` must outlive the trace.
  Trace(const TileProgram &program, const Sequence &sequence);

  /// Fills in the run-time immediates. A scalar that is not given counts as 0.
  void bind(const ScalarValues &scalars);

  llvm::ArrayRef<Instruction> instructions() const { return issued; }
  /// The result lasts until the next call of this.
  Result<llvm::ArrayRef<uint32_t>> words();

private:
  using LoopIndices = llvm::SmallVector<uint32_t, 4>;

  struct RunTimeImmediate {
    size_t position;
    unsigned uniform;
    LoopIndices loops;
  };

  void unroll(const Sequence &sequence, LoopIndices &loops);
  Status encodeAt(size_t position);

  const TileProgram &program;
  std::vector<Instruction> issued;
  /// Where each step is first issued, so that a loop's body is encoded once.
  llvm::DenseMap<const Step *, size_t> firstPositions;
  std::vector<size_t> originals;
  std::vector<RunTimeImmediate> immediates;
  std::vector<uint32_t> encoded;
};

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_TRACE_H
