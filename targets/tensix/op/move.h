// How the reader and the writer move tiles.

constexpr uint32_t kFaceSide = 16;

using Locate = uint64_t(uint32_t address, uint32_t pageBytes, uint32_t page);

NOINLINE void readBytes(uint64_t from, uint32_t to, uint32_t count) {
  noc_async_read(from, to, count);
}

NOINLINE void writeBytes(uint32_t from, uint64_t to, uint32_t count) {
  noc_async_write(from, to, count);
}

// A tensor whose pages are tiles, of which the first `usedBytes` matter.
struct Tiled {
  Locate *locate;
  uint32_t address, pageBytes, usedBytes;

  void read(uint32_t tile, uint32_t to) const {
    readBytes(locate(address, pageBytes, tile), to, usedBytes);
  }

  void write(uint32_t tile, uint32_t from) const {
    writeBytes(from, locate(address, pageBytes, tile), usedBytes);
  }

  // Puts what `sumTile` has left in a row of the workspace that sums.h
  // explains.
  NOINLINE void writeSum(uint32_t firstTile, uint32_t number,
                         uint32_t from) const {
    constexpr uint32_t kRow = 2 * kFaceSide, kFace = kRow * kFaceSide;
    uint64_t to = locate(address, pageBytes, firstTile + number / kFaceSide) +
                  number % kFaceSide * kRow;
    for (uint32_t face = 0; face < 4; ++face)
      writeBytes(from + face % 2 * kFace + face / 2 * 4 * kRow,
                 to + face * kFace, kRow);
  }
};

// A tensor whose pages are rows. Each 32 cells make the first row of a tile.
template <uint32_t kCellBytes>
struct RowMajor {
  Locate *locate;
  uint32_t address, pageBytes, tilesInPage;

  NOINLINE void read(uint32_t tile, uint32_t to) const {
    constexpr uint32_t kHalf = kFaceSide * kCellBytes;
    readBytes(locate(address, pageBytes, tile / tilesInPage) +
                  tile % tilesInPage * 2 * kHalf,
              to, 2 * kHalf);
    // Blackhole reads DRAM at multiples of 64 bytes, so the second face's half
    // cannot come straight from there.
    noc_async_read_barrier();
    readBytes(get_noc_addr(to + kHalf), to + kFaceSide * kHalf, kHalf);
  }
};
