// Everything that an SFPU instruction can read or change.

#ifndef LANEWISE_TARGETS_TENSIX_SIM_STATE_H
#define LANEWISE_TARGETS_TENSIX_SIM_STATE_H

#include "targets/tensix/sim/Dst.h"

#include "llvm/ADT/SmallVector.h"

namespace lanewise::tensix {

/// One bit for each lane.
using LaneMask = uint32_t;
inline constexpr LaneMask kAllLanes = 0xffffffff;

struct Flags {
  /// Whether the flags mask lanes. If not, all lanes run.
  bool enabled = true;
  LaneMask lanes = kAllLanes;

  LaneMask active() const { return enabled ? lanes : kAllLanes; }
  bool operator==(const Flags &) const = default;
};

struct State {
  /// The state after boot: constants in place, and all lanes enabled.
  explicit State(DstMode mode);

  /// Seeds every lane as the vendor's one configuration write does in ttsim
  /// 1.10: lane n starts 96 - 2n steps after the seed.
  void seedPrng(uint32_t seed);

  /// Where a load or store with this address field goes.
  int dstAddress(int field) const {
    return (field + counter + dstOffset) & (kDstAddresses - 1);
  }

  DstMode mode;
  std::array<Lanes, kRegisterCount> lreg = {};
  Dst dst;
  Flags flags;
  llvm::SmallVector<Flags, kFlagStackDepth> flagStack;
  /// What each lane's next draw returns.
  Lanes prng = {};

  int counter = 0;
  int savedCounter = 0;
  int dstOffset = 0;
  std::array<AddressSlot, kAddressSlotCount> addressSlots = {};
  /// Wormhole only: whether address modes select slots 4 to 7.
  bool upperSlots = false;
};

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_SIM_STATE_H
