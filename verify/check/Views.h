// The checker's own reading of a view's clauses. It does not use the address
// map, so that a mistake in the map shows.

#ifndef LANEWISE_VERIFY_CHECK_VIEWS_H
#define LANEWISE_VERIFY_CHECK_VIEWS_H

#include "lanewise/ir/Signature.h"

namespace lanewise::check {

/// The tensors that a view stands for: its head groups, or else itself.
std::vector<std::string> tensorNames(const View &view);

/// How many positions each row of the kernel has.
int64_t positionAxisCount(const Signature &signature);

bool hasColumns(const View &view);

/// How many rows of `view`'s tensor a kernel of `rows` rows reads.
int64_t rowsOfView(const View &view, int64_t rows);

} // namespace lanewise::check

#endif // LANEWISE_VERIFY_CHECK_VIEWS_H
