// Works out what a linalg body computes from its loops' indices.

#ifndef LANEWISE_BUILDERS_LINALG_INDEXFOLDER_H
#define LANEWISE_BUILDERS_LINALG_INDEXFOLDER_H

#include "builders/linalg/IndexSum.h"
#include "mlir/IR/Value.h"

namespace lanewise::importer {

/// The integer or i1 `value` in the iteration `loops`. Empty if it depends on
/// anything else, or is no sum of digits.
std::optional<IndexSum> foldIndex(mlir::Value value, const Position &loops);

/// The same, if it is one number.
std::optional<int64_t> foldToConstant(mlir::Value value, const Position &loops);

} // namespace lanewise::importer

#endif // LANEWISE_BUILDERS_LINALG_INDEXFOLDER_H
