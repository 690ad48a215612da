// The text form of a view: role string `:` type clause*. docs/ir.md lists the
// clauses.

#ifndef LANEWISE_IR_VIEWSYNTAX_H
#define LANEWISE_IR_VIEWSYNTAX_H

#include "lanewise/ir/Signature.h"
#include "mlir/IR/OpImplementation.h"

namespace lanewise::lw {

mlir::ParseResult parseView(mlir::AsmParser &parser, View &view);
void printView(mlir::AsmPrinter &printer, const View &view);

/// Sets `shape`, or `dynamicShape` if there is a run-time size in it.
void setShape(View &view, const std::vector<Extent> &shape);

/// A view that stands alone.
Result<View> parseView(std::string_view text);

} // namespace lanewise::lw

#endif // LANEWISE_IR_VIEWSYNTAX_H
