// The reader and the writer. Each Dst tile has a circular buffer of two pages.

#if __has_include("api/dataflow/dataflow_api.h")
#include "api/dataflow/dataflow_api.h"
#endif

constexpr uint32_t kSide = 32, kFaceSide = 16, kNone = ~0U;

// What each page of a buffer was last given. A bias or a table repeats, and is
// then not read again.
struct Contents {
  uint32_t page[2] = {kNone, kNone}, column[2] = {}, turn = 0;

  bool change(uint32_t newPage, uint32_t newColumn) {
    turn ^= 1;
    bool differs = page[turn] != newPage || column[turn] != newColumn;
    page[turn] = newPage;
    column[turn] = newColumn;
    return differs;
  }
};

// A Dst tile that is one of the tensor's own.
template <typename Tensor>
struct WholeTile {
  uint32_t buffer, pageBytes;
  Tensor tensor;
  Affine page;
  Contents contents = {};

  void read(const Walk &walk) {
    if (uint32_t at = page.at(walk); contents.change(at, 0))
      noc_async_read(tensor.get_noc_addr(at), get_write_ptr(buffer), pageBytes);
  }

  void write(const Walk &walk) {
    noc_async_write(get_read_ptr(buffer), tensor.get_noc_addr(page.at(walk)),
                    pageBytes);
  }
};

template <typename Tensor>
WholeTile(uint32_t, uint32_t, Tensor, Affine) -> WholeTile<Tensor>;

// A tile is four faces of 16 by 16.
constexpr uint32_t cellOf(uint32_t row, uint32_t column) {
  return (row / kFaceSide * 2 + column / kFaceSide) * kFaceSide * kFaceSide +
         row % kFaceSide * kFaceSide + column % kFaceSide;
}

template <typename Bits>
struct PlainCells {
  using Cell = Bits;
  static constexpr uint32_t kPageBytes = kSide * kSide * sizeof(Cell);

  static Cell get(uint32_t page, uint32_t cell) {
    return reinterpret_cast<volatile Cell *>(page)[cell];
  }
};

// Bfp8_b has an exponent for each 16 cells. They are read as bf16, exactly.
struct Bfp8Cells {
  using Cell = uint16_t;
  static constexpr uint32_t kExponents = 64, kPageBytes = 1024 + kExponents;

  static Cell get(uint32_t page, uint32_t cell) {
    auto *bytes = reinterpret_cast<volatile uint8_t *>(page);
    uint32_t byte = bytes[kExponents + cell], digits = byte << 1 & 0xff;
    int exponent = bytes[cell / kFaceSide];
    for (; digits != 0 && digits < 0x80; digits <<= 1)
      --exponent;
    return digits == 0 || exponent <= 0
               ? 0
               : (byte & 0x80) << 8 | exponent << 7 | (digits & 0x7f);
  }
};

// Which of a tensor's columns each of a Dst tile's is, from the call's first.
struct Columns {
  uint32_t offsets[kSide];
  uint32_t divisor;
  bool repeatsRow, fills, negates;
  uint32_t fillBits;
};

// Any other Dst tile. The RISC-V core copies its cells one by one.
template <typename Cells, typename Tensor>
struct GatheredTile {
  using Cell = typename Cells::Cell;

  uint32_t buffer;
  Cells cells;
  const Columns &columns;
  Tensor tensor;
  Affine rowPage, firstColumn;
  uint32_t endColumn, scratch;
  Contents contents = {};

  // Calls copy(column of the Dst tile, column of the page) with each page that
  // holds some of them in `scratch`.
  template <typename Copy>
  void forEachColumn(const Walk &walk, bool writes, Copy copy) {
    uint32_t row = rowPage.at(walk), first = firstColumn.at(walk), held = kNone;
    auto hold = [&](uint32_t page) {
      if (writes && held != kNone) {
        noc_async_write(scratch, tensor.get_noc_addr(held), Cells::kPageBytes);
        noc_async_write_barrier();
      }
      if ((held = page) != kNone) {
        noc_async_read(tensor.get_noc_addr(held), scratch, Cells::kPageBytes);
        noc_async_read_barrier();
      }
    };
    for (uint32_t own = 0; own < kSide; ++own) {
      uint32_t column = (first + columns.offsets[own]) / columns.divisor;
      if (columns.offsets[own] == kNone || column >= endColumn)
        continue;
      if (row + column / kSide != held)
        hold(row + column / kSide);
      copy(own, column % kSide);
    }
    hold(kNone);
  }

  static void repeatFirstRow(volatile Cell *tile) {
    constexpr uint32_t kWords = kFaceSide * sizeof(Cell) / sizeof(uint32_t);
    for (uint32_t column = 0; column < kSide; column += kFaceSide) {
      auto wordsOf = [&](uint32_t row) {
        return reinterpret_cast<volatile uint32_t *>(tile +
                                                     cellOf(row, column));
      };
      for (uint32_t word = 0; word < kWords; ++word)
        for (uint32_t row = 1, bits = wordsOf(0)[word]; row < kSide; ++row)
          wordsOf(row)[word] = bits;
    }
  }

  __attribute__((noinline)) void read(const Walk &walk) {
    if (!contents.change(rowPage.at(walk), firstColumn.at(walk)))
      return;
    auto *tile = reinterpret_cast<volatile Cell *>(get_write_ptr(buffer));
    constexpr uint32_t kBits = 8 * sizeof(Cell);
    uint32_t rows = columns.repeatsRow ? 1 : kSide;
    uint32_t flip = uint32_t(columns.negates) << (kBits - 1);
    for (uint32_t cell = 0; columns.fills && cell < rows * kSide; ++cell)
      tile[cellOf(cell / kSide, cell % kSide)] =
          columns.fillBits >> (32 - kBits);
    forEachColumn(walk, false, [&](uint32_t own, uint32_t other) {
      for (uint32_t row = 0; row < rows; ++row)
        tile[cellOf(row, own)] = Cells::get(scratch, cellOf(row, other)) ^ flip;
    });
    if (columns.repeatsRow)
      repeatFirstRow(tile);
  }

  // No other core has a share in these rows, so none changes their pages.
  __attribute__((noinline)) void write(const Walk &walk) {
    noc_async_write_barrier();
    auto *page = reinterpret_cast<volatile Cell *>(scratch);
    uint32_t tile = get_read_ptr(buffer);
    forEachColumn(walk, true, [&](uint32_t own, uint32_t other) {
      for (uint32_t row = 0; row < kSide; ++row)
        page[cellOf(row, other)] = Cells::get(tile, cellOf(row, own));
    });
  }
};

template <typename Cells, typename Tensor>
GatheredTile(uint32_t, Cells, const Columns &, Tensor, Affine, Affine, uint32_t,
             uint32_t) -> GatheredTile<Cells, Tensor>;

template <typename... Tiles>
void readAll(Walk &walk, Tiles &...tiles) {
  for (; walk.left > 0; walk.step()) {
    ((cb_reserve_back(tiles.buffer, 1), tiles.read(walk)), ...);
    noc_async_read_barrier();
    (cb_push_back(tiles.buffer, 1), ...);
  }
}

template <typename... Tiles>
void writeAll(Walk &walk, Tiles &...tiles) {
  for (; walk.left > 0; walk.step()) {
    ((cb_wait_front(tiles.buffer, 1), tiles.write(walk)), ...);
    noc_async_writes_flushed();
    (cb_pop_front(tiles.buffer, 1), ...);
  }
  noc_async_write_barrier();
}
