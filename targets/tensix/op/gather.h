// How the SFPU makes a tile that is none of a tensor's own, from the pages that
// have its columns, and how it puts such a tile's columns back into pages.

#ifdef TRISC_MATH
constexpr uint32_t kCell = DST_ACCUM_MODE ? kWord : kBfloat;

// Columns that go from one vector to another, and turn by as many lanes.
struct Move {
  uint32_t from, to, turns;
  // Bit 2n is set if lane n is written.
  uint32_t lanes;

  // LReg4 has each lane's own bit. LReg0 to 3 take the rows of a face.
  NOINLINE void run(bool negates) const {
    TT_SFPLOADI(5, 2, lanes);
    TTI_SFPAND(0, 4, 5, 0);
    for (uint32_t face = 0; face < kTile; face += 2 * kFace) {
      pointAtAddress(from + face);
      unroll<4>([](auto n) { transfer<false, n, kCell, rowsAt(n)>(); });
#pragma GCC unroll 1
      for (uint32_t turn = 0; turn < turns; ++turn)
        unroll<4>([](auto n) { rotate<n, 1>(); });
      if (negates)
        unroll<4>([](auto n) { TTI_SFPMOV(0, n, n, 1); });
      leaveTile();
      pointAtAddress(to + face);
      TTI_SFPSETCC(0, 5, 0, 2);
      unroll<4>([](auto n) { transfer<true, n, kCell, rowsAt(n)>(); });
      TTI_SFPENCC(3, 0, 0, 10);
      leaveTile();
    }
  }
};

// The address of the first vector that has a column. These columns are those of
// all of Dst, with its tiles side by side.
constexpr uint32_t vectorOf(uint32_t column) {
  return column / 32 * kTile + (column & kFace) + column % 2 * kOdd;
}
#endif

// What a tile has in common with one page of a row, which lies in the tile
// `spare`. An offset stands for the tensor's column (first + offset) / divisor,
// unless that is `end` or more.
struct Overlap {
  uint32_t tile, spare, page, first, divisor, end;
  bool scatters, negates;

  // Copies `count` evenly spaced columns of the tile, whose offsets are evenly
  // spaced too.
  NOINLINE void copy(uint32_t own, uint32_t ownStep, uint32_t offset,
                     uint32_t offsetStep, uint32_t count) const {
#ifdef TRISC_MATH
    enterTile(0);
    TTI_SFPLOADI(2, 2, 14);
    TTI_SFPAND(0, p_sfpu::LTILEID, 2, 0);
    TTI_SFPLOADI(4, 2, 1);
    TTI_SFPSHFT(0, 2, 4, 0);
    leaveTile();
    // Even columns come apart from odd ones, as they do in vectors.
    const uint32_t stride = 1 + ownStep % 2;
    const bool keepsSpacing =
        ownStep * stride == 2 && offsetStep == ownStep && divisor == 1;
    Move move{};
    for (uint32_t start = 0; start < stride; ++start) {
      for (uint32_t n = start, lanes; n < count; n += lanes * stride) {
        uint32_t column = (first + offset + n * offsetStep) / divisor;
        uint32_t inTile = 32 * tile + own + n * ownStep;
        uint32_t inPage = 32 * spare + column % 32;
        lanes = 1;
        if (column >= end)
          continue;
        // Such columns go together until either vector ends, or they do.
        uint32_t inVectors = lesser(15 - inTile % 16, 15 - inPage % 16);
        uint32_t inRun = lesser((count - 1 - n) * ownStep, end - 1 - column);
        if (keepsSpacing)
          lanes += lesser(inVectors, inRun) / 2;
        if (column / 32 != page)
          continue;
        uint32_t from = scatters ? inTile : inPage;
        uint32_t to = scatters ? inPage : inTile;
        Move next{vectorOf(from), vectorOf(to), (to / 2 - from / 2) % 8,
                  ((1U << 2 * lanes) - 1) << (to & 14)};
        if (next.from == move.from && next.to == move.to &&
            next.turns == move.turns)
          next.lanes |= move.lanes;
        else if (move.lanes)
          move.run(negates);
        move = next;
      }
    }
    if (move.lanes)
      move.run(negates);
#endif
  }
};

// Gives every cell of a tile the f32 that has these bits.
NOINLINE void fillTile(uint32_t tile, uint32_t bits) {
#ifdef TRISC_MATH
  enterTile(tile);
  TT_SFPLOADI(0, 8, bits >> 16);
  TT_SFPLOADI(0, 10, bits & 0xffff);
  unroll<32>([](auto vector) { transfer<true, 0, kCell, 2 * vector>(); });
  leaveTile();
#endif
}
