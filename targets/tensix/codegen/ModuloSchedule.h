// Orders a chain as a loop of two stages, and gives its webs registers.

#ifndef LANEWISE_TARGETS_TENSIX_CODEGEN_MODULOSCHEDULE_H
#define LANEWISE_TARGETS_TENSIX_CODEGEN_MODULOSCHEDULE_H

#include "targets/tensix/codegen/Webs.h"

namespace lanewise::tensix {

/// Longer chains have few waits to fill.
inline constexpr int kMaxTasks = 128;

struct ModuloSchedule {
  /// The tasks of a trip.
  std::vector<int> order;
  /// For each task, whether it works on the vector that the trip before began.
  std::vector<bool> isTail;
  /// For each web, which of the registers it has.
  std::vector<int> colours;
};

/// The one with the fewest waits that a short search finds, if any fits.
std::optional<ModuloSchedule> findModuloSchedule(const Chain &chain,
                                                 int registers);

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_CODEGEN_MODULOSCHEDULE_H
