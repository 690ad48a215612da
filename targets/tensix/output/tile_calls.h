// What all of Lanewise's headers share: the steps of the LLK's wrapper.
#ifndef LANEWISE_TILE_CALLS_1
#define LANEWISE_TILE_CALLS_1
namespace ckernel::sfpu::lanewise {

// A kernel that changes Dst's mode as it runs defines LANEWISE_UNCHECKED_DST.
template <bool FP32, int TILES>
inline void require_dst() {
#if (defined(TRISC_MATH) || defined(TRISC_PACK)) && defined(DST_SYNC_MODE) &&  \
    !defined(LANEWISE_UNCHECKED_DST)
  static_assert(!FP32 || DST_ACCUM_MODE,
                "this header needs Dst in fp32 mode: set fp32_dest_acc_en");
  static_assert(FP32 || !DST_ACCUM_MODE,
                "this header needs Dst in bf16 mode: clear fp32_dest_acc_en, "
                "or emit it with dst_mode=fp32");
  static_assert(TILES <= (FP32 ? 4 : 8) || DST_SYNC_MODE == DstSync::SyncFull,
                "this header needs over half of Dst: set dst_full_sync_en");
#endif
}

#if defined(TRISC_MATH) || defined(TRISC_PACK)
inline void reset() {
  TTI_SFPCONFIG(0, 15, 1); // the lanes' configuration
  TTI_SETRWC(p_setrwc::CLR_NONE, 0, 0, 0, 0, p_setrwc::SET_ABD_F);
}

inline void enter(std::uint32_t tile) {
#ifdef TRISC_PACK
  TTI_SEMWAIT(p_stall::STALL_TDMA | p_stall::STALL_CFG,
              semaphore::t6_sem(semaphore::MATH_PACK), p_stall::STALL_ON_ZERO);
#endif
  TT_SETC16(DEST_TARGET_REG_CFG_MATH_Offset_ADDR32,
            64 * tile + get_dest_buffer_base());
#ifdef ARCH_WORMHOLE
  TTI_SETC16(ADDR_MOD_SET_Base_ADDR32, 1);
#endif
  TTI_STALLWAIT(p_stall::STALL_SFPU, p_stall::MATH);
}

inline void leave() {
  TTI_SETRWC(p_setrwc::CLR_NONE, 0, 0, 0, 0, p_setrwc::SET_D);
#ifdef ARCH_WORMHOLE
  TTI_STALLWAIT(p_stall::STALL_CFG, p_stall::WAIT_SFPU);
  TTI_SETC16(ADDR_MOD_SET_Base_ADDR32, 0);
#endif
#ifdef TRISC_PACK
  TTI_STALLWAIT(p_stall::STALL_PACK, p_stall::WAIT_SFPU);
#endif
}
#endif

} // namespace ckernel::sfpu::lanewise
#endif
