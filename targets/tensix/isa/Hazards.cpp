// Each chip's rules for the cycle after a two-cycle instruction.

#include "targets/tensix/isa/Hazards.h"

#include "targets/tensix/isa/InstructionTable.h"

namespace lanewise::tensix {

constexpr Hazard kEarlyRead = {
    Hazard::NeedsGap,
    "it reads a two-cycle result too early, and Wormhole has no interlock"};

static Hazard afterMultiplyAdd(Chip chip, int result, const Instruction &next,
                               const Form &form) {
  if (chip == Chip::Wormhole)
    return contains(next, form.reads, result) ? kEarlyRead : Hazard{};
  if (contains(next, form.missedReads, result))
    return {Hazard::NeedsGap, "it reads a two-cycle result too early, in a way "
                              "that Blackhole's interlock misses"};
  if (contains(next, form.reads | form.assumedReads, result))
    return {Hazard::Stall, "the interlock waits for a two-cycle result"};
  return {};
}

static Hazard afterSwap(Chip chip, const Instruction &swap,
                        const Instruction &next, const Form &form) {
  if (chip == Chip::Wormhole && form.has(kMergesHalf) &&
      writesRegister(swap, next.vd))
    return {Hazard::NeedsGap, "on Wormhole, a half-word load into a register "
                              "just swapped zeroes its other half"};
  return {Hazard::Stall, "only SFPNOP issues in the cycle after a swap"};
}

static Hazard afterShuffle(Chip chip, int result, const Instruction &next,
                           const Form &form) {
  if (chip == Chip::Blackhole)
    return {Hazard::Stall, "only SFPNOP issues in the cycle after a shuffle"};
  if (contains(next, form.reads, result))
    return kEarlyRead;
  if (form.timing == Timing::Simple)
    return {Hazard::NeedsGap,
            "Wormhole forbids it in the cycle after a lane shuffle"};
  return {};
}

Hazard hazardBetween(Chip chip, const Instruction &first,
                     const Instruction &next) {
  const Form &form = formOf(next);
  if (form.timing == Timing::Control || form.timing == Timing::Idle)
    return {};
  switch (formOf(first).timing) {
  case Timing::MultiplyAdd:
    return afterMultiplyAdd(chip, first.vd, next, form);
  case Timing::Swap:
    return afterSwap(chip, first, next, form);
  case Timing::Shuffle:
    return afterShuffle(chip, first.vd, next, form);
  default:
    return {};
  }
}

} // namespace lanewise::tensix
