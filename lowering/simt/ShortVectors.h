// The vector that the end of a row cuts short.

#ifndef LANEWISE_LOWERING_SIMT_SHORTVECTORS_H
#define LANEWISE_LOWERING_SIMT_SHORTVECTORS_H

#include "lowering/simt/Thread.h"

namespace lanewise::simt {

/// `vector`, with `filler` in the columns past the end of the piece's span.
mlir::Value fillPastEnd(ThreadBuilder &emit, const Piece &piece,
                        mlir::Value vector, mlir::Value filler);

/// A vector as one integer. Its elements then stay packed in their registers.
Int asInteger(ThreadBuilder &emit, mlir::Value vector);
mlir::Value asVector(ThreadBuilder &emit, mlir::Value integer, mlir::Type like);

/// These move only the columns that follow the row's last whole vector. A
/// pointer is to the first of those.
ThreadBuilder::Values loadTail(const Thread &thread,
                               llvm::ArrayRef<mlir::VectorType> types,
                               mlir::ValueRange pointers);
void storeTail(const Thread &thread, ElementType type, mlir::Value vector,
               mlir::Value pointer);

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_SHORTVECTORS_H
