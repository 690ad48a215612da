// How the compute kernel brings tiles to Dst, under either spelling of
// tt-metal.

#if __has_include("api/compute/common.h")
#include "api/compute/common.h"
#include "api/compute/compute_kernel_hw_startup.h"
#include "api/compute/tile_move_copy.h"

#define startUnits compute_kernel_hw_startup
#define startWideLoads copy_init
#else
#include "compute_kernel_api/common.h"
#include "compute_kernel_api/eltwise_unary/eltwise_unary.h"
#include "compute_kernel_api/tile_move_copy.h"

#define startUnits init_sfpu
#define startWideLoads copy_tile_init

void kernel_main();
namespace NAMESPACE {
void MAIN { kernel_main(); }
} // namespace NAMESPACE
#endif

using namespace ckernel;

#ifdef TRISC_MATH
// The address mode that leaves all counters alone.
constexpr uint32_t kStill = ADDR_MOD_3;

// Addresses in Dst count from this one from now on.
inline void pointAtAddress(uint32_t address) {
  TT_SETC16(DEST_TARGET_REG_CFG_MATH_Offset_ADDR32,
            address + get_dest_buffer_base());
}

inline void pointAt(uint32_t tile) { pointAtAddress(64 * tile); }

// Calls body(N()) for constants from 0 on, which an instruction can hold.
template <uint32_t kCount, uint32_t kNext = 0, typename Body>
ALWI void unroll(Body body) {
  if constexpr (kNext < kCount) {
    body(std::integral_constant<uint32_t, kNext>());
    unroll<kCount, kNext + 1>(body);
  }
}

// Copies what the unpacker has brought. The LLK's own copies add zero where
// they repeat a column or fill a 32-bit Dst, and that loses a NaN.
template <BroadcastType kKind>
NOINLINE void moveToDst(uint32_t tile) {
  pointAt(tile);
  if constexpr (DST_ACCUM_MODE) {
    // Only a TF32 fills all of a 32-bit cell.
#ifdef ARCH_BLACKHOLE
    TTI_SETC16(DISABLE_IMPLIED_SRCA_FMT_Base_ADDR32, 1);
#endif
    // The unpacker's set-up undoes the override, so its tile must come first.
    TTI_STALLWAIT(p_stall::STALL_CFG, p_stall::MATH | p_stall::SRCB_VLD);
    cfg_reg_rmw_tensix<ALU_FORMAT_SPEC_REG_SrcA_val_RMW>(
        uint32_t(DataFormat::Tf32));
    cfg_reg_rmw_tensix<ALU_FORMAT_SPEC_REG_SrcA_override_RMW>(1);
  }
  unroll<8>([](auto eighth) {
    constexpr uint32_t kRow = 8 * eighth, kInFace = kRow % 16;
    if constexpr (kKind == BroadcastType::NONE) {
      TTI_MOVA2D(0, kInFace, kStill, p_mova2d::MOV_8_ROWS, kRow);
    } else if constexpr (kKind == BroadcastType::ROW) {
      TTI_MOVB2D(0, 0, kStill, p_movb2d::MOV_8_ROW_BRCST, kRow);
    } else if constexpr (kKind == BroadcastType::SCALAR) {
      TTI_MOVB2D(0, 0, kStill, p_movb2d::MOV_8_ROW_BRCST_D0_BRCST, kRow);
    } else {
      TTI_MOVB2D(0, kInFace, kStill, p_movb2d::MOV_4_ROWS_D0_BRCST, kRow);
      TTI_MOVB2D(0, kInFace + 4, kStill, p_movb2d::MOV_4_ROWS_D0_BRCST,
                 kRow + 4);
    }
    // SrcB gets a face for every 16, 32 or 64 rows. SrcA gets one with each of
    // those in a plain copy, none for a repeated row, and otherwise one in all.
    constexpr uint32_t kRows = kKind == BroadcastType::SCALAR ? 64
                               : kKind == BroadcastType::COL  ? 32
                                                              : 16;
    constexpr bool kFreesBoth = kKind == BroadcastType::NONE ||
                                (kKind != BroadcastType::ROW && eighth == 7);
    if constexpr ((kRow + 8) % kRows == 0)
      TTI_SETRWC((kFreesBoth ? p_setrwc::CLR_AB : p_setrwc::CLR_B), 0, 0, 0, 0,
                 0);
  });
  if constexpr (DST_ACCUM_MODE) {
    TTI_STALLWAIT(p_stall::STALL_CFG, p_stall::MATH);
    cfg_reg_rmw_tensix<ALU_FORMAT_SPEC_REG_SrcA_override_RMW>(0);
#ifdef ARCH_BLACKHOLE
    TTI_SETC16(DISABLE_IMPLIED_SRCA_FMT_Base_ADDR32, 0);
#endif
  }
}
#endif

inline void start(uint32_t input, uint32_t output) {
  startUnits(input, output);
#ifdef TRISC_MATH
  addr_mod_t{}.set(kStill);
  TTI_SETC16(CLR_DVALID_SrcA_Disable_ADDR32, 0);
  TTI_SETRWC(p_setrwc::CLR_NONE, 0, 0, 0, 0, p_setrwc::SET_ABD_F);
  TTI_SFPCONFIG(0, 15, 1); // the lanes' configuration
#endif
}

inline void formatInput(uint32_t buffer) {
  reconfig_data_format(buffer, buffer);
}

inline void formatOutput(uint32_t buffer) { pack_reconfig_data_format(buffer); }

// A wide tile has 32-bit cells, which the unpacker writes straight to Dst.
template <BroadcastType kKind, bool kIsWide>
ALWI void prepareLoads(uint32_t buffer) {
  if constexpr (kIsWide) {
    startWideLoads(buffer);
  } else {
    UNPACK((llk_unpack_A_init<kKind>(false, false, buffer)));
  }
}

template <BroadcastType kKind, bool kIsWide>
ALWI void load(uint32_t buffer, uint32_t page, uint32_t tile) {
  if constexpr (kIsWide) {
    copy_tile(buffer, page, tile);
  } else {
    UNPACK((llk_unpack_A<kKind>(buffer, page)));
    MATH((moveToDst<kKind>(tile)));
  }
}

// These two lay a buffer on a page of a shard. Its pointers count 16 bytes.
ALWI void aimInput(uint32_t buffer, uint32_t pageBytes, uint32_t shard,
                   uint32_t page) {
  UNPACK((get_local_cb_interface(buffer).fifo_rd_ptr =
              (shard + page * pageBytes) / 16));
}

ALWI void aimOutput(uint32_t buffer, uint32_t pageBytes, uint32_t shard,
                    uint32_t page) {
  PACK((get_local_cb_interface(buffer).fifo_wr_ptr =
            (shard + page * pageBytes) / 16));
}

// As tile_regs_release, but Dst keeps what it holds.
inline void releaseWithoutClearing() {
#ifdef TRISC_PACK
  _llk_packer_set_math_semaphore_<p_stall::PACK>();
  if constexpr (DST_SYNC_MODE == DstSync::SyncHalf) {
    flip_packer_dest_offset_id();
    select_packer_dest_registers<DST_SYNC_MODE>();
  }
#endif
}

// Sends off one tile, and takes Dst back as it is. Dst must not be halved.
inline void packAndGoOn(uint32_t tile, uint32_t buffer) {
  cb_reserve_back(buffer, 1);
  tile_regs_commit();
  tile_regs_wait();
  pack_tile<true>(tile, buffer, 0);
  releaseWithoutClearing();
  cb_push_back(buffer, 1);
  tile_regs_acquire();
}

// The next kernel may add to what it finds in either half.
inline void clearDst() {
  for (int half = 0; half < 2; ++half) {
    tile_regs_acquire();
    tile_regs_commit();
    tile_regs_wait();
    tile_regs_release();
  }
}

// The generator is a shift register, in which like seeds give like draws. So
// its seed is a hash of the kernel's, and of the place of the core's first
// tile.
inline void seedGenerator(uint32_t seedLow, uint32_t seedHigh, uint32_t rowLow,
                          uint32_t rowHigh, uint32_t column) {
  const uint32_t words[] = {seedLow, seedHigh, rowLow, rowHigh, column};
  uint32_t hash = 0x9e3779b9;
  for (uint32_t word : words) {
    // This is MurmurHash3's last step.
    hash ^= word;
    hash = (hash ^ hash >> 16) * 0x85ebca6b;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35;
    hash ^= hash >> 16;
  }
  // A register of all ones would never change.
  MATH((init_prng_seed(hash == ~0U ? 0 : hash)));
}
