// The checker's own reading of a view's clauses. It does not use the address
// map, so that a mistake in the map shows.

#ifndef LANEWISE_VERIFY_CHECK_VIEWS_H
#define LANEWISE_VERIFY_CHECK_VIEWS_H

#include "lanewise/ir/Signature.h"

namespace lanewise::check {

/// The tensor that a view stands for in a group of heads. It may be empty.
const std::string &tensorName(const View &view, size_t group);

/// Whether `column` is the first to have its element of `view`.
bool startsElement(const View &view, int64_t column);

/// How many elements a row of a view without heads has in its tensor.
int64_t rowLength(const View &view, int64_t width);

/// How many positions each row of the kernel has.
int64_t positionAxisCount(const Signature &signature);

bool hasColumns(const View &view);

/// How many rows of `view`'s tensor a kernel of `rows` rows reads.
int64_t rowsOfView(const View &view, int64_t rows);

} // namespace lanewise::check

#endif // LANEWISE_VERIFY_CHECK_VIEWS_H
