// A CPU's accesses to the first elements of a vector. They touch no other byte.

#ifndef LANEWISE_LOWERING_SIMT_MASKEDTAILS_H
#define LANEWISE_LOWERING_SIMT_MASKEDTAILS_H

#include "lowering/simt/ThreadBuilder.h"

namespace lanewise::simt {

/// `count` is an i32 of at least 1, and the vector is made of whole words.
mlir::Value loadFirstElements(ThreadBuilder &emit, mlir::VectorType type,
                              mlir::Value pointer, Int count);
void storeFirstElements(ThreadBuilder &emit, mlir::Value vector,
                        mlir::Value pointer, Int count);

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_MASKEDTAILS_H
