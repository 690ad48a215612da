// How the cores that share a row combine their partial results. They form a
// tree. Each adds its children's to its own and sends that to its parent, and
// the root's total goes back down, so that all end with the same bits.

constexpr uint32_t kMaxChildren = 8;
constexpr uint32_t kPartials = 28, kOutgoing = 29, kTotal = 30;

struct Relatives {
  // Its place among its parent's children, or kMaxChildren for the root.
  uint32_t place, childCount;
  // A core's NoC coordinates are x + 256 y.
  uint32_t parent, children[kMaxChildren];
};

inline const Relatives &relativesAt(Words words) {
  return *reinterpret_cast<const Relatives *>(words);
}

#ifdef COMPILE_FOR_TRISC
// A 32-bit store leaves the rows of its low halves marked as cleared, and the
// packer would read them as zeros. This marks them as written.
template <uint32_t kTiles>
inline void prepareExchanges() {
#ifdef TRISC_MATH
  enterTile(0);
  unroll<DST_ACCUM_MODE ? 0 : kTiles * 32>([](auto n) {
    transfer<true, p_sfpu::LCONST_0, kLowHalf,
             n / 2 * 4 + n % 2 * kHalfOfDst>();
  });
  leaveTile();
#endif
}

// Such tiles have no floats, so the matrix unit must not flush any cell.
template <uint32_t kTiles>
inline void loadBits(uint32_t buffer, uint32_t page, uint32_t tile) {
  MATH((math::_configure_preserve_zero_flag_state_()));
  for (uint32_t each = 0; each < kTiles; ++each)
    load<BroadcastType::NONE, DST_ACCUM_MODE>(buffer, page + each, tile + each);
}

// The partial results fill the first kTiles of the kKept tiles. `merge` adds to
// them those that follow the kept tiles.
template <uint32_t kTiles, uint32_t kKept, typename Merge>
inline void exchange(const Relatives &relatives, Merge merge) {
  formatInput(kPartials);
  formatOutput(kOutgoing);
  prepareLoads<BroadcastType::NONE, DST_ACCUM_MODE>(kPartials);
  cb_wait_front(kPartials, kMaxChildren * kTiles);
  for (uint32_t child = 0; child < relatives.childCount; ++child) {
    loadBits<kTiles>(kPartials, child * kTiles, kKept);
    merge();
  }
  cb_pop_front(kPartials, kMaxChildren * kTiles);

  cb_reserve_back(kOutgoing, kTiles);
  tile_regs_commit();
  tile_regs_wait();
  for (uint32_t tile = 0; tile < kTiles; ++tile)
    pack_tile<true>(tile, kOutgoing, tile);
  releaseWithoutClearing();
  cb_push_back(kOutgoing, kTiles);

  tile_regs_acquire();
  cb_wait_front(kTotal, kTiles);
  loadBits<kTiles>(kTotal, 0, 0);
  cb_pop_front(kTotal, kTiles);
}
#else
// The writer's side. Each buffer is filled whole, so it has the same address on
// all cores at all times. Nothing is overwritten early: a core sends only after
// it has taken the last total, and so after its parent has taken all it sent.
// The semaphores count what has come since the launch.
template <uint32_t kTiles, uint32_t kTileBytes>
NOINLINE void exchange(const Relatives &relatives, uint32_t count) {
  constexpr uint32_t kBytes = kTiles * kTileBytes;
  auto at = [](uint32_t core, uint32_t address) {
    return get_noc_addr(core % 256, core / 256, address);
  };
  auto await = [](uint32_t semaphore, uint32_t least) {
    noc_semaphore_wait_min(
        reinterpret_cast<volatile tt_l1_ptr uint32_t *>(semaphore), least);
  };
  const uint32_t fromChildren = get_semaphore(0), fromParent = get_semaphore(1);

  cb_reserve_back(kPartials, kMaxChildren * kTiles);
  await(fromChildren, count * relatives.childCount);
  cb_push_back(kPartials, kMaxChildren * kTiles);

  cb_reserve_back(kTotal, kTiles);
  cb_wait_front(kOutgoing, kTiles);
  const uint32_t own = get_read_ptr(kOutgoing), total = get_write_ptr(kTotal);
  const bool isRoot = relatives.place == kMaxChildren;
  writeBytes(own,
             isRoot ? get_noc_addr(total)
                    : at(relatives.parent,
                         get_write_ptr(kPartials) + relatives.place * kBytes),
             kBytes);
  noc_async_write_barrier();
  cb_pop_front(kOutgoing, kTiles);
  if (!isRoot) {
    noc_semaphore_inc(at(relatives.parent, fromChildren), 1);
    await(fromParent, count);
  }
  cb_push_back(kTotal, kTiles);

  for (uint32_t child = 0; child < relatives.childCount; ++child)
    writeBytes(total, at(relatives.children[child], total), kBytes);
  noc_async_write_barrier();
  for (uint32_t child = 0; child < relatives.childCount; ++child)
    noc_semaphore_inc(at(relatives.children[child], fromParent), 1);
  noc_async_atomic_barrier();
}
#endif
