// How the reader and the writer move tiles.

constexpr uint32_t kSide = 32, kFaceSide = 16, kNone = ~0U;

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

// A tile is four faces of 16 by 16.
constexpr uint32_t cellOf(uint32_t row, uint32_t column) {
  return (row / kFaceSide * 2 + column / kFaceSide) * kFaceSide * kFaceSide +
         row % kFaceSide * kFaceSide + column % kFaceSide;
}

template <typename Bits>
struct PlainCells {
  using Cell = Bits;

  static Cell get(uint32_t page, uint32_t cell) {
    return reinterpret_cast<volatile Cell *>(page)[cell];
  }
};

// A block float has an exponent for each 16 cells. They make bf16, exactly.
template <uint32_t kBits>
struct BlockCells {
  using Cell = uint16_t;
  static constexpr uint32_t kExponents = 64;

  static Cell get(uint32_t page, uint32_t cell) {
    auto *bytes = reinterpret_cast<volatile uint8_t *>(page);
    uint32_t byte = bytes[kExponents + cell * kBits / 8] >> cell * kBits % 8
                                                                << (8 - kBits);
    uint32_t digits = byte << 1 & 0xff;
    int exponent = bytes[cell / kFaceSide];
    for (; digits != 0 && digits < 0x80; digits <<= 1)
      --exponent;
    return digits == 0 || exponent <= 0
               ? 0
               : (byte & 0x80) << 8 | exponent << 7 | (digits & 0x7f);
  }
};

// A tile that is none of the tensor's own. The RISC-V core copies its cells one
// by one, from or to pages that it holds in `scratch`.
template <typename Cells, typename Tensor>
struct Pieces {
  using Cell = typename Cells::Cell;
  static constexpr uint32_t kBits = 8 * sizeof(Cell);

  Tensor tensor;
  volatile Cell *tile;
  uint32_t scratch, rowPage, firstColumn, endColumn, divisor, rows;
  bool negates;

  Pieces(Cells, Tensor tensor, uint32_t tile, uint32_t scratch,
         uint32_t rowPage, uint32_t firstColumn, uint32_t endColumn,
         uint32_t divisor, uint32_t rows, bool negates)
      : tensor(tensor), tile(reinterpret_cast<volatile Cell *>(tile)),
        scratch(scratch), rowPage(rowPage), firstColumn(firstColumn),
        endColumn(endColumn), divisor(divisor), rows(rows), negates(negates) {}

  NOINLINE void fill(uint32_t bits) const {
    auto *words = reinterpret_cast<volatile uint32_t *>(tile);
    uint32_t word = kBits == 32 ? bits : (bits >> 16) * 0x10001;
    uint32_t count = (cellOf(rows - 1, kSide - 1) + 1) * kBits / 32;
#pragma GCC unroll 8
    for (uint32_t each = 0; each < count; ++each)
      words[each] = word;
  }

  // Calls copy(column of the tile, column of the page) with each page that has
  // some of them in `scratch`.
  template <bool kWrites, typename Copy>
  void forEachColumn(uint32_t own, uint32_t ownStep, uint32_t offset,
                     uint32_t offsetStep, uint32_t count, Copy copy) const {
    uint32_t held = kNone;
    auto hold = [&](uint32_t page) {
      if constexpr (kWrites) {
        if (held != kNone)
          tensor.write(held, scratch);
        noc_async_write_barrier();
      }
      if ((held = page) != kNone) {
        tensor.read(held, scratch);
        noc_async_read_barrier();
      }
    };
    for (; count-- > 0; own += ownStep, offset += offsetStep) {
      uint32_t column = (firstColumn + offset) / divisor;
      if (column >= endColumn)
        continue;
      if (rowPage + column / kSide != held)
        hold(rowPage + column / kSide);
      copy(own, column % kSide);
    }
    hold(kNone);
  }

  NOINLINE void read(uint32_t own, uint32_t ownStep, uint32_t offset,
                     uint32_t offsetStep, uint32_t count) const {
    uint32_t flip = uint32_t(negates) << (kBits - 1);
    forEachColumn<false>(own, ownStep, offset, offsetStep, count,
                         [&](uint32_t to, uint32_t from) {
                           for (uint32_t row = 0; row < rows; ++row)
                             tile[cellOf(row, to)] =
                                 Cells::get(scratch, cellOf(row, from)) ^ flip;
                         });
  }

  // No other core has a share in these rows, so none changes their pages.
  NOINLINE void write(uint32_t own, uint32_t ownStep, uint32_t offset,
                      uint32_t offsetStep, uint32_t count) const {
    auto *page = reinterpret_cast<volatile Cell *>(scratch);
    forEachColumn<true>(own, ownStep, offset, offsetStep, count,
                        [&](uint32_t from, uint32_t to) {
                          for (uint32_t row = 0; row < kSide; ++row)
                            page[cellOf(row, to)] = tile[cellOf(row, from)];
                        });
  }
};
