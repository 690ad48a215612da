// What each chip does when one instruction issues straight after another. The
// scheduler and the simulator ask the same question here.

#ifndef LANEWISE_TARGETS_TENSIX_ISA_HAZARDS_H
#define LANEWISE_TARGETS_TENSIX_ISA_HAZARDS_H

#include "targets/tensix/isa/Instruction.h"

namespace lanewise::tensix {

struct Hazard {
  enum Kind : uint8_t {
    None,
    /// The chip waits one cycle, and the result is right.
    Stall,
    /// The result is wrong unless another instruction comes between the two.
    NeedsGap,
  };
  Kind kind = None;
  /// The rule that applies, as a clause for an error message.
  const char *reason = "";
};

/// The hazard of issuing `next` in the cycle after `first`. No hazard reaches
/// further than that, and any instruction but REPLAY fills the gap. Register
/// numbers from 16 up may stand for virtual registers.
Hazard hazardBetween(Chip chip, const Instruction &first,
                     const Instruction &next);

/// Cycles to leave between a store and a load of the same Dst cells. Nothing
/// is documented to stall an earlier load.
inline constexpr int kStoreToLoadGap = 4;

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_ISA_HAZARDS_H
