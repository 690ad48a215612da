// Finds the functions that front ends have spelled out.

#ifndef LANEWISE_BUILDERS_LINALG_IDIOMS_H
#define LANEWISE_BUILDERS_LINALG_IDIOMS_H

#include "lanewise/ir/Dialect.h"

namespace lanewise::importer {

/// Replaces reciprocals, sigmoid, SiLU and both GELUs by their ops, whose
/// recipes are shorter and do not cancel. Identical ops must have been merged.
/// What is no longer used is left behind.
void raiseIdioms(lw::KernelOp kernel);

} // namespace lanewise::importer

#endif // LANEWISE_BUILDERS_LINALG_IDIOMS_H
