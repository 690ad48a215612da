// Decides which of a host's 16-bit roundings a kernel keeps.
//
// Front ends round after every 16-bit op, which would double a kernel's cost
// and only lose accuracy. But a program may be about a rounding: it splits a
// number, measures an error, or compensates a sum. So the importer first builds
// these roundings as loose ones, and decides once it has the whole body.

#ifndef LANEWISE_BUILDERS_LINALG_ROUNDINGS_H
#define LANEWISE_BUILDERS_LINALG_ROUNDINGS_H

#include "lanewise/ir/Dialect.h"

namespace lanewise::importer {

enum class LooseRounding {
  /// It is dropped only if it merely perturbs results that are rounded to the
  /// same type later.
  Cast,
  /// That of a 16-bit addition or subtraction. It is kept only if one of the
  /// terms is taken away again, as in (s + y) - s.
  Sum,
};

/// `rounded` is the result of a rounding, or a constant, which needs no mark.
void markLoose(mlir::Value rounded, LooseRounding kind);

/// Keeps or drops each loose rounding of a body in canonical order, and leaves
/// it in that order.
void settleRoundings(lw::KernelOp kernel);

} // namespace lanewise::importer

#endif // LANEWISE_BUILDERS_LINALG_ROUNDINGS_H
