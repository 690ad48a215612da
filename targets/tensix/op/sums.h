// Sums across rows. The kernel's own program adds up the 32 rows of each tile,
// and leaves that in a workspace. A second program adds up those sums. Both add
// every fourth term in turn, and then the four results in pairs.
//
// The workspace has a row of tiles for each tile of the result. A tile there
// has 16 sums: their high halves in its upper faces, and their low halves
// below.

#ifdef TRISC_MATH
// LReg0 to 3 hold the sums so far, of the four vectors of a row.
inline void clearSums() {
  unroll<4>([](auto n) { TTI_SFPLOADI(n, 0, 0); });
}

// Adds each of kSteps times four rows, as far as they are below `rows`.
// `fetch` loads a vector into LReg4.
template <uint32_t kSteps, typename Fetch>
ALWI void addRows(int32_t rows, Fetch fetch) {
  rows = rows < 32 ? rows : 32;
  TTI_SFPMOV(0, p_sfpu::LTILEID, 6, 0);
  TTI_SFPSHFT(-4 & 0xfff, 0, 6, 1); // each lane's row
  unroll<kSteps>([=](auto step) {
    TT_SFPIADD((4 * step - rows) & 0xfff, 6, 4, 1);
    unroll<4>([=](auto n) {
      fetch(std::integral_constant<uint32_t, rowsAt(step) + vectorAt(n)>());
      TTI_SFPADD(p_sfpu::LCONST_1, 4, n, n, 0);
    });
    TTI_SFPENCC(3, 0, 0, 10);
  });
}

// Adds the four rows of each register into its first.
inline void foldSums() {
  TTI_SFPTRANSP(0, 0, 0, 0);
  TTI_SFPADD(p_sfpu::LCONST_1, 0, 1, 0, 0);
  TTI_SFPADD(p_sfpu::LCONST_1, 2, 3, 2, 0);
  TTI_SFPNOP;
  TTI_SFPADD(p_sfpu::LCONST_1, 0, 2, 0, 0);
  TTI_SFPNOP;
  TTI_SFPTRANSP(0, 0, 0, 0);
}
#endif

// Leaves the sum of a tile's first rows for the packer, as integers: the high
// halves in row 0, and the low halves in row 4.
NOINLINE void sumTile(uint32_t tile, int32_t rows) {
#ifdef TRISC_MATH
  enterTile(tile);
  clearSums();
  addRows<8>(rows, [](auto address) { transfer<false, 4, kWord, address>(); });
  foldSums();
  unroll<4>([](auto n) {
    transfer<true, n, kRawWord, vectorAt(n)>();
    transfer<true, n, kRawTurned, vectorAt(n) + 4>();
  });
  leaveTile();
#endif
}

// The second program's two steps, in the form of a kernel's headers.
namespace ckernel::sfpu {
struct lanewise_add_sums_scalars {
  uint32_t count;
  mutable int32_t left = 0;
};
using lanewise_store_sums_scalars = lanewise_add_sums_scalars;
} // namespace ckernel::sfpu

inline void lanewise_add_sums_tile_init() {
  // A low half is no float, so the matrix unit must not flush it. Under
  // tt-metal 0.59 the unpacker's start clears this bit, and may come later.
#ifndef TRISC_PACK
  cfg_reg_rmw_tensix<ALU_ACC_CTRL_Zero_Flag_disabled_src_RMW>(1);
#endif
}

inline void
lanewise_add_sums_tile(uint32_t tile,
                       const sfpu::lanewise_add_sums_scalars &sums) {
#ifdef TRISC_MATH
  enterTile(tile);
  if (sums.left <= 0) {
    sums.left = sums.count;
    clearSums();
  }
  addRows<4>(sums.left, [](auto address) {
    transfer<false, 5, kWord, address + 2 * kFace>();
    transfer<false, 4, kWord, address>();
    TTI_SFPSHFT(-16 & 0xfff, 0, 5, 1);
    TTI_SFPOR(0, 5, 4, 0);
  });
  sums.left -= 16;
  leaveTile();
#endif
}

inline void lanewise_store_sums_tile_init() {}

inline void lanewise_store_sums_tile(uint32_t tile,
                                     const sfpu::lanewise_add_sums_scalars &) {
#ifdef TRISC_MATH
  enterTile(tile);
  foldSums();
  unroll<4>([](auto n) { transfer<true, n, kWord, vectorAt(n)>(); });
  leaveTile();
  cfg_reg_rmw_tensix<ALU_ACC_CTRL_Zero_Flag_disabled_src_RMW>(0);
#endif
}
