// How constants and scalars get into registers, and which of them stay there.

#ifndef LANEWISE_TARGETS_TENSIX_CODEGEN_SPLATS_H
#define LANEWISE_TARGETS_TENSIX_CODEGEN_SPLATS_H

#include "targets/tensix/codegen/Graph.h"

namespace lanewise::tensix {

/// The one SFPLOADI that gives these bits, if there is one.
std::optional<Instruction> loadInOne(uint32_t bits);

Splat constantSplat(uint32_t bits, bool isFloat);
/// `high` and `low` are the uniforms that give its halves.
Splat scalarSplat(std::string name, unsigned high, unsigned low);

/// For each node, the register that holds it throughout, or kNoRegister.
using Homes = std::vector<int>;

/// The first choice has only constant registers as homes. Each later one gives
/// one more general register to the splat that saves the most there.
std::vector<Homes> proposeHomes(const Graph &graph);

inline bool isGeneral(int reg) {
  return reg >= 0 && reg < kGeneralRegisterCount;
}

/// The general registers that are no home.
RegisterSet workingRegisters(const Homes &homes);

/// Whether `port` can name a splat's home as it is, without a copy.
bool canServe(int home, const Port &port);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_CODEGEN_SPLATS_H
