// Executes loads and stores, and the instructions that steer their addresses.

#include "targets/tensix/sim/Arithmetic.h"
#include "targets/tensix/sim/Execute.h"
#include "targets/tensix/sim/LaneOps.h"

#include <bit>

namespace lanewise::tensix {
namespace {

constexpr uint32_t kLowHalf = 0xffff;

int wrap(int address) { return address & (kDstAddresses - 1); }

int resolveFormat(int format, DstMode mode) {
  if (format != mod::kFormatDefault)
    return format;
  return mode == DstMode::BF16 ? mod::kFormatBf16 : mod::kFormatFp32;
}

/// The format, not the configured mode, decides how wide the cells are.
DstMode widthOf(int format) {
  bool narrow = format == mod::kFormatBf16 || format == mod::kFormatRaw16 ||
                format == mod::kFormatRawLow || format == mod::kFormatRawHigh;
  return narrow ? DstMode::BF16 : DstMode::FP32;
}

/// Blackhole leaves integers as they are, whatever the format says.
bool convertsIntegers(Chip chip, int format) {
  return chip == Chip::Wormhole && format == mod::kFormatSignMagnitude;
}

Lanes convertLoaded(Chip chip, int format, const Lanes &cells,
                    const Lanes &old) {
  if (format == mod::kFormatRaw16)
    return mapLanes([](uint32_t x) { return x >> 16; }, cells);
  if (format == mod::kFormatRawLow)
    return mapLanes(
        [](uint32_t x, uint32_t kept) { return (kept & ~kLowHalf) | x >> 16; },
        cells, old);
  if (format == mod::kFormatRawHigh)
    return mapLanes(
        [](uint32_t x, uint32_t kept) { return x | (kept & kLowHalf); }, cells,
        old);
  Lanes value = mapLanes(fromDstOrder, cells);
  if (!convertsIntegers(chip, format))
    return value;
  return mapLanes(
      [](uint32_t x) { return x == kSignBit ? 0 : swapIntegerForm(x); }, value);
}

Lanes convertStored(Chip chip, int format, const Lanes &value) {
  switch (format) {
  case mod::kFormatBf16:
  case mod::kFormatFp32:
    return mapLanes([](uint32_t x) { return toDstOrder(flushDenormal(x)); },
                    value);
  case mod::kFormatRaw16:
  case mod::kFormatRawLow:
  case mod::kFormatRaw32Rotated:
    return mapLanes([](uint32_t x) { return std::rotl(x, 16); }, value);
  case mod::kFormatRawHigh:
  case mod::kFormatRaw32:
    return value;
  default:
    return mapLanes(toDstOrder, convertsIntegers(chip, format)
                                    ? mapLanes(swapIntegerForm, value)
                                    : value);
  }
}

void stepCounters(State &state, const AddressSlot &slot) {
  if (slot.clear)
    state.counter = state.savedCounter = 0;
  else if (slot.toSaved)
    state.counter = state.savedCounter = wrap(state.counter + slot.increment);
  else if (slot.fromSaved)
    state.counter = state.savedCounter =
        wrap(state.savedCounter + slot.increment);
  else
    state.counter = wrap(state.counter + slot.increment);
}

Status transfer(Chip chip, const Instruction &instruction, State &state) {
  int address = state.dstAddress(instruction.imm);
  if (address % kVectorAddresses != 0)
    return unsupported("the counter and offset make the Dst address " +
                       std::to_string(address) + ", which is odd");
  int format = resolveFormat(instruction.mod, state.mode);
  Lanes cells = state.dst.read(widthOf(format), address);
  const Lanes &reg = state.lreg[instruction.vd];
  LaneMask active = state.flags.active();
  if (instruction.opcode == Opcode::SFPLOAD)
    writeLanes(state, instruction.vd, active,
               convertLoaded(chip, format, cells, reg));
  else
    state.dst.write(widthOf(format), address,
                    blend(active, convertStored(chip, format, reg), cells));
  int firstSlot = state.upperSlots ? kAddressSlotCount / 2 : 0;
  stepCounters(state, state.addressSlots[firstSlot + instruction.addrMode]);
  return {};
}

Status setConfiguration(Chip chip, int reg, int value, State &state) {
  if (reg == kDstOffsetRegister) {
    state.dstOffset = wrap(value);
    return {};
  }
  if (reg == kAddressSlotBaseRegister && chip == Chip::Wormhole) {
    state.upperSlots = (value & 1) != 0;
    return {};
  }
  for (int slot = 0; slot < kAddressSlotCount; ++slot) {
    if (reg == addressSlotRegister(chip, slot)) {
      state.addressSlots[slot] = AddressSlot::unpack(value);
      return {};
    }
    if (value == 0 && (reg == addressSlotSourceRegister(chip, slot) ||
                       reg == addressSlotBiasRegister(chip, slot)))
      return {};
  }
  return unsupported("this setting is not modelled; only the Dst offset and "
                     "the Dst part of the address slots are");
}

} // namespace

Status executeAddressing(Chip chip, const Instruction &instruction,
                         State &state) {
  bool fromSaved = instruction.mod == mod::kFromSavedCounter;
  switch (instruction.opcode) {
  case Opcode::INCRWC:
    stepCounters(state, {.increment = instruction.imm, .fromSaved = fromSaved});
    return {};
  case Opcode::SETRWC:
    if (instruction.index & kDstCounter)
      state.counter = state.savedCounter =
          wrap(instruction.imm + (fromSaved ? state.savedCounter : 0));
    return {};
  case Opcode::SETC16:
    return setConfiguration(chip, instruction.index, instruction.imm, state);
  default:
    return transfer(chip, instruction, state);
  }
}

} // namespace lanewise::tensix
