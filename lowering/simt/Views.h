// Between a body's values and the vectors that are loaded and stored.

#ifndef LANEWISE_LOWERING_SIMT_VIEWS_H
#define LANEWISE_LOWERING_SIMT_VIEWS_H

#include "lowering/simt/Conversions.h"
#include "lowering/simt/Thread.h"

namespace lanewise::simt {

struct StoredPart {
  mlir::Value value;
  Rounding rounding = Rounding::Nearest;
};

/// How many accesses a piece of the view takes. One has all interleaved parts.
inline unsigned countAccesses(const AddressMap &map) {
  return map.channels.interleaved ? 1 : map.channels.parts;
}

/// What an access to `columns` columns moves. A view without columns gives a
/// single element.
mlir::VectorType getStoredType(const Thread &thread, const View &view,
                               unsigned columns);

/// In bytes, of an access to a piece of `batch`.
unsigned getAlignment(const Thread &thread, const View &view,
                      const Batch &batch);

/// `part` as the body sees it. `load` gives the access that holds it, at the
/// position of an axis.
mlir::Value decodePart(const Thread &thread, const View &view, unsigned part,
                       const Piece &piece,
                       llvm::function_ref<mlir::Value(int64_t axis)> load);

/// What one of a piece's accesses stores.
mlir::Value encodeAccess(const Thread &thread, const View &view,
                         llvm::ArrayRef<StoredPart> parts, unsigned access);

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_VIEWS_H
