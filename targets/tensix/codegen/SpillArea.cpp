// In bf16 mode a value is kept as two 16-bit cells. A 32-bit access would be
// cheaper, but it doubles the offset of the tile that the wrapper was given,
// and so would land on other tiles.

#include "targets/tensix/codegen/SpillArea.h"

namespace lanewise::tensix {

static llvm::ArrayRef<int> formatsOf(DstMode mode) {
  static constexpr int kHalves[] = {mod::kFormatRaw16, mod::kFormatRawHigh};
  static constexpr int kWhole[] = {mod::kFormatBits32};
  return mode == DstMode::BF16 ? llvm::ArrayRef<int>(kHalves) : kWhole;
}

static Transfer transfer(DstMode mode, Issued access) {
  Transfer accesses;
  for (int format : formatsOf(mode)) {
    access.instruction.mod = format;
    accesses.push_back(access);
    access.instruction.imm += kVectorAddresses;
  }
  return accesses;
}

Transfer SpillArea::store(NodeId value, int reg) {
  if (released.empty()) {
    released.push_back(start + size);
    size += formatsOf(mode).size() * kVectorAddresses;
  }
  int address = places[value] = released.pop_back_val();
  return transfer(mode,
                  {{.opcode = Opcode::SFPSTORE, .vd = reg, .imm = address},
                   {},
                   "spill @r",
                   value});
}

Transfer SpillArea::load(NodeId value, int reg) const {
  return transfer(
      mode, {{.opcode = Opcode::SFPLOAD, .vd = reg, .imm = places.at(value)},
             {},
             "reload @r",
             value});
}

void SpillArea::release(NodeId value) {
  if (auto place = places.find(value); place != places.end()) {
    released.push_back(place->second);
    places.erase(place);
  }
}

int SpillArea::tiles(int stride) const {
  int lastCounter = kTileAddresses - stride;
  return size == 0 ? 0
                   : llvm::divideCeilSigned(lastCounter + size, kTileAddresses);
}

} // namespace lanewise::tensix
