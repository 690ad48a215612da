// What the SFPU does to whole tiles around a kernel's call. A vector is the
// even or the odd columns of four rows of a face, and addresses step by 2.

#ifdef TRISC_MATH
// Formats of SFPLOAD and SFPSTORE. The last four do not reorder a float's bits.
constexpr uint32_t kBfloat = 2, kWord = 4, kRawWord = 7, kRawTurned = 9,
                   kLowHalf = 14, kHighHalf = 15;
constexpr uint32_t kOdd = 2, kFace = 16, kTile = 64, kHalfOfDst = 512;

inline void enterTile(uint32_t tile) {
  pointAt(tile);
  TTI_STALLWAIT(p_stall::STALL_SFPU, p_stall::MATH);
}

inline void leaveTile() {
  TTI_STALLWAIT(p_stall::STALL_CFG, p_stall::WAIT_SFPU);
}

// The address of the first vector of rows 4n to 4n + 3.
constexpr uint32_t rowsAt(uint32_t n) { return n / 4 * 2 * kFace + n % 4 * 4; }

// From there, the address of each of those rows' four vectors.
constexpr uint32_t vectorAt(uint32_t n) { return n / 2 * kFace + n % 2 * kOdd; }

// Moves each row of a register this many lanes to the right, in a circle.
template <uint32_t kRegister, uint32_t kLanes>
ALWI void rotate() {
  unroll<kLanes>([](auto) {
    TTI_SFPSHFT2(0, kRegister, kRegister, 3);
#ifdef ARCH_WORMHOLE
    TTI_SFPNOP;
#endif
  });
}

// LReg4, 5 and 6 become each lane's bit of value 1, 2 and 4.
inline void findLaneBits() {
  unroll<3>([](auto bit) {
    TTI_SFPLOADI(4 + bit, 2, 2 << bit);
    TTI_SFPAND(0, p_sfpu::LTILEID, 4 + bit, 0);
  });
}

// Turns LReg1 and LReg3, and then swaps each with the register before it, in
// the lanes that have a bit set, or in those that have it clear.
template <uint32_t kLanes, uint32_t kBit, bool kIsSet>
ALWI void exchangeLanes() {
  rotate<1, kLanes>();
  rotate<3, kLanes>();
  TTI_SFPSETCC(0, 4 + kBit, 0, (kIsSet ? 2 : 6));
  TTI_SFPSWAP(0, 0, 1, 0);
  TTI_SFPSWAP(0, 2, 3, 0);
  TTI_SFPENCC(3, 0, 0, 10);
}

// Two registers hold 16 values of a row, the later eight in the first register.
// Afterwards that one has the odd values, and the second the even ones. Each
// exchange trades the choice of register for one bit of the lane's number.
inline void unzipLanes() {
  exchangeLanes<4, 2, false>();
  exchangeLanes<2, 1, false>();
  exchangeLanes<1, 0, false>();
  rotate<1, 1>();
  rotate<3, 1>();
}

// Two registers hold a row's even values and its odd ones. Afterwards they have
// its first eight and its last eight.
inline void zipLanes() {
  exchangeLanes<1, 0, true>();
  exchangeLanes<1, 1, true>();
  exchangeLanes<2, 2, true>();
  rotate<1, 4>();
  rotate<3, 4>();
}

template <bool kStores, uint32_t kRegister, uint32_t kFormat, uint32_t kAddress>
ALWI void transfer() {
  if constexpr (kStores)
    TTI_SFPSTORE(kRegister, kFormat, kStill, kAddress);
  else
    TTI_SFPLOAD(kRegister, kFormat, kStill, kAddress);
}

// Runs `body` on each four rows of a tile.
template <typename Body>
ALWI void forEachFourRows(uint32_t tile, Body body) {
  enterTile(tile);
  findLaneBits();
#pragma GCC unroll 1
  for (uint32_t n = 0; n < 8; ++n) {
    pointAtAddress(kTile * tile + rowsAt(n));
    body();
    leaveTile();
  }
}

// Moves four rows of two tiles, `kApart` addresses apart, between Dst and LReg0
// to 3. Side by side the tiles have the columns of a tensor (kMixed), or else
// one has its even columns and the other its odd ones. In bf16 a register holds
// a column of each kind. In fp32 it takes two turns, and between them the
// tiles' inner faces have changed places.
template <bool kStores, bool kMixed, int kApart, uint32_t kFlip, uint32_t kTurn>
ALWI void transferColumns() {
  unroll<(DST_ACCUM_MODE ? 4 : 8)>([](auto n) {
    constexpr uint32_t kRegister = n % 4, kSecond = kRegister % 2 ^ kFlip;
    constexpr uint32_t kKind = DST_ACCUM_MODE ? kRegister / 2 : n / 4;
    constexpr uint32_t kPair = DST_ACCUM_MODE ? kTurn : kRegister / 2;
    constexpr uint32_t kAddress =
        kMixed           ? kPair * kApart + kSecond * kFace + kKind * kOdd
        : DST_ACCUM_MODE ? kPair * kApart + kKind * kFace + kSecond * kOdd
                         : kKind * kApart + kPair * kFace + kSecond * kOdd;
    constexpr uint32_t kFormat = DST_ACCUM_MODE ? kWord
                                 : kKind        ? kHighHalf
                                                : kLowHalf;
    transfer<kStores, kRegister, kFormat, kAddress>();
  });
}

template <int kApart>
ALWI void swapInnerFaces() {
  if constexpr (DST_ACCUM_MODE)
    unroll<2>([](auto odd) {
      transfer<false, 0, kWord, kFace + odd * kOdd>();
      transfer<false, 1, kWord, kApart + odd * kOdd>();
      transfer<true, 1, kWord, kFace + odd * kOdd>();
      transfer<true, 0, kWord, kApart + odd * kOdd>();
    });
}
#endif

// Two tiles have 64 neighbouring columns. The first gets the even ones, and the
// second, which is kTiles further on, the odd ones.
template <int kTiles>
NOINLINE void separateColumns(uint32_t tile) {
#ifdef TRISC_MATH
  forEachFourRows(tile, [] {
    unroll<(DST_ACCUM_MODE ? 2 : 1)>([](auto turn) {
      transferColumns<false, true, kTiles * kTile, 1, turn>();
      unzipLanes();
      transferColumns<true, false, kTiles * kTile, 1, turn>();
    });
    swapInnerFaces<kTiles * kTile>();
  });
#endif
}

// The reverse.
template <int kTiles>
NOINLINE void interleaveColumns(uint32_t tile) {
#ifdef TRISC_MATH
  forEachFourRows(tile, [] {
    swapInnerFaces<kTiles * kTile>();
    unroll<(DST_ACCUM_MODE ? 2 : 1)>([](auto turn) {
      transferColumns<false, false, kTiles * kTile, 0, turn>();
      zipLanes();
      transferColumns<true, true, kTiles * kTile, 0, turn>();
    });
  });
#endif
}

// Fills a tile of 32-bit cells with its first column.
NOINLINE void repeatColumn(uint32_t tile) {
#ifdef TRISC_MATH
  enterTile(tile);
  TTI_SFPLOADI(2, 2, 14);
  TTI_SFPAND(0, p_sfpu::LTILEID, 2, 0); // each lane's column
  unroll<8>([](auto rows) {
    constexpr uint32_t kFirst = rowsAt(rows);
    transfer<false, 0, kWord, kFirst>();
    TTI_SFPSETCC(0, 2, 0, 2);
    TTI_SFPLOADI(0, 2, 0);
    TTI_SFPENCC(3, 0, 0, 10);
    unroll<3>([](auto doubling) {
      TTI_SFPMOV(0, 0, 1, 0);
      rotate<1, 1 << doubling>();
      TTI_SFPOR(0, 1, 0, 0);
    });
    unroll<4>([](auto n) { transfer<true, 0, kWord, kFirst + vectorAt(n)>(); });
  });
  leaveTile();
#endif
}

// The same with its first row. A transpose gives LReg0 the first row of each of
// four registers.
NOINLINE void repeatRow(uint32_t tile) {
#ifdef TRISC_MATH
  enterTile(tile);
  unroll<4>([](auto n) {
    using Vector = decltype(n);
    unroll<4>(
        [](auto copy) { transfer<false, copy, kWord, vectorAt(Vector())>(); });
    TTI_SFPTRANSP(0, 0, 0, 0);
    unroll<8>([](auto rows) {
      transfer<true, 0, kWord, vectorAt(Vector()) + rowsAt(rows)>();
    });
  });
  leaveTile();
#endif
}

// The packer turns a bf16 NaN into an infinity, so results leave as integers.
// Dst keeps a float's bits in another order, which this undoes.
template <uint32_t kRegister>
NOINLINE void makeRaw(uint32_t tile) {
#ifdef TRISC_MATH
  enterTile(tile);
  unroll<32>([](auto vector) {
    transfer<false, kRegister, kBfloat, 2 * vector>();
    transfer<true, kRegister, kHighHalf, 2 * vector>();
  });
  leaveTile();
#endif
}

// The same from fp32. Ties go away from zero, as they would in the packer.
NOINLINE void roundToRaw(uint32_t tile) {
#ifdef TRISC_MATH
  enterTile(tile);
  TTI_SFPLOADI(1, 0, 0x7f80);
  TTI_SFPLOADI(2, 2, 0x8000);
  unroll<32>([](auto vector) {
    transfer<false, 0, kWord, 2 * vector>();
    TTI_SFPSETSGN(0, 0, 3, 1);
    TTI_SFPIADD(0, 1, 3, 2); // infinity - |x| is negative for a NaN
    TTI_SFPLOADI(0, 0, 0x7fc0);
    TTI_SFPENCC(3, 0, 0, 10);
    TTI_SFPIADD(0, 2, 0, 4);
    transfer<true, 0, kRawWord, 2 * vector>();
  });
  leaveTile();
#endif
}

// Zeroes a tile's columns from `first` on.
NOINLINE void clearColumns(uint32_t tile, int32_t first) {
#ifdef TRISC_MATH
  if (first >= 32)
    return;
  enterTile(tile);
  TTI_SFPLOADI(0, 2, 14);
  TTI_SFPAND(0, p_sfpu::LTILEID, 0, 0); // each lane's column in an even vector
  unroll<4>([=](auto n) {
    constexpr uint32_t kColumn = n / 2 * kFace + n % 2;
    TT_SFPIADD((kColumn - first) & 0xfff, 0, 1,
               9); // flags the lanes from first
    unroll<8>([](auto rows) {
      transfer<true, p_sfpu::LCONST_0, (DST_ACCUM_MODE ? kWord : kBfloat),
               rowsAt(rows) + (kColumn & kFace) + kColumn % 2 * kOdd>();
    });
    TTI_SFPENCC(3, 0, 0, 10);
  });
  leaveTile();
#endif
}

// Copies a slot that stages keep to the other half of Dst.
template <uint32_t kRegister>
NOINLINE void shareSlot(uint32_t address) {
#ifdef TRISC_MATH
  pointAtAddress(address);
  unroll<8>([](auto n) {
    transfer<false, kRegister, kWord, rowsAt(n)>();
    transfer<true, kRegister, kWord, rowsAt(n) + kHalfOfDst>();
  });
  leaveTile();
#endif
}
