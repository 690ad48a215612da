// How addresses, rows and tiles map to Dst's storage.

#include "targets/tensix/sim/Dst.h"

namespace lanewise::tensix {
namespace {

constexpr int kFaceSide = 16;
/// Eight rows of high halves alternate with eight of low halves.
constexpr int kLowHalvesDistance = 8 / kVectorAddresses;

/// The vector that holds the 16-bit cells, or the high halves, at an address.
int storageIndex(DstMode mode, int address) {
  if (mode == DstMode::FP32)
    address = (address & 0x1f8) << 1 | (address & 0x207);
  return address / kVectorAddresses;
}

int addressOf(int row, int column) {
  return row - row % kVectorRows + column % 2 * kVectorAddresses;
}

int laneOf(int row, int column) {
  return row % kVectorRows * kRowLanes + column / 2;
}

/// The row-major position of a lane. A tile is four faces, one after another.
int positionInTile(int address, int lane) {
  int face = address / kFaceSide;
  int row = address % kFaceSide - address % kVectorRows + lane / kRowLanes;
  int column = lane % kRowLanes * 2 + address / kVectorAddresses % 2;
  return (face / 2 * kFaceSide + row) * kTileSide + face % 2 * kFaceSide +
         column;
}

uint32_t toCell(DstMode mode, uint32_t lane) {
  return fromDstOrder(lane) >> (mode == DstMode::BF16 ? 16 : 0);
}

uint32_t toLane(DstMode mode, uint32_t cell) {
  return toDstOrder(cell << (mode == DstMode::BF16 ? 16 : 0));
}

} // namespace

Lanes Dst::read(DstMode mode, int address) const {
  int index = storageIndex(mode, address);
  Lanes lanes;
  for (int lane = 0; lane < kLaneCount; ++lane)
    lanes[lane] = uint32_t{vectors[index][lane]} << 16;
  if (mode == DstMode::FP32)
    for (int lane = 0; lane < kLaneCount; ++lane)
      lanes[lane] |= vectors[index + kLowHalvesDistance][lane];
  return lanes;
}

void Dst::write(DstMode mode, int address, const Lanes &lanes) {
  int index = storageIndex(mode, address);
  for (int lane = 0; lane < kLaneCount; ++lane)
    vectors[index][lane] = lanes[lane] >> 16;
  if (mode == DstMode::FP32)
    for (int lane = 0; lane < kLaneCount; ++lane)
      vectors[index + kLowHalvesDistance][lane] = lanes[lane] & 0xffff;
}

Row Dst::readRow(DstMode mode, int row) const {
  Row cells;
  for (int parity : {0, 1}) {
    Lanes lanes = read(mode, addressOf(row, parity));
    for (int column = parity; column < kDstColumns; column += 2)
      cells[column] = toCell(mode, lanes[laneOf(row, column)]);
  }
  return cells;
}

void Dst::writeRow(DstMode mode, int row, const Row &cells) {
  for (int parity : {0, 1}) {
    Lanes lanes = read(mode, addressOf(row, parity));
    for (int column = parity; column < kDstColumns; column += 2)
      lanes[laneOf(row, column)] = toLane(mode, cells[column]);
    write(mode, addressOf(row, parity), lanes);
  }
}

Tile Dst::readTile(DstMode mode, int index) const {
  Tile tile;
  for (int address = 0; address < kTileAddresses; address += kVectorAddresses) {
    Lanes lanes = read(mode, index * kTileAddresses + address);
    for (int lane = 0; lane < kLaneCount; ++lane)
      tile[positionInTile(address, lane)] = toCell(mode, lanes[lane]);
  }
  return tile;
}

void Dst::writeTile(DstMode mode, int index, const Tile &tile) {
  for (int address = 0; address < kTileAddresses; address += kVectorAddresses) {
    Lanes lanes;
    for (int lane = 0; lane < kLaneCount; ++lane)
      lanes[lane] = toLane(mode, tile[positionInTile(address, lane)]);
    write(mode, index * kTileAddresses + address, lanes);
  }
}

} // namespace lanewise::tensix
