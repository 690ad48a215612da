// Writes the `simt.load` and `simt.store` ops of the pieces that a thread holds
// at once. No thread may leave its team, so each access has a mask.

#ifndef LANEWISE_LOWERING_SIMT_ACCESSES_H
#define LANEWISE_LOWERING_SIMT_ACCESSES_H

#include "lowering/simt/Addresses.h"
#include "lowering/simt/Body.h"

#include "llvm/ADT/MapVector.h"

namespace lanewise::simt {

/// Which of a kernel's tensors to ask the cache for.
struct Streams {
  bool reads = true, writes = true;
};

class Accesses {
public:
  Accesses(const Thread &thread, const Team &team, const Addresses &addresses,
           llvm::ArrayRef<Piece> pieces, bool isOnlyVisit = false)
      : thread(thread), team(team), addresses(addresses), pieces(pieces),
        isOnlyVisit(isOnlyVisit), emit(thread.emit) {}

  /// Whether the view has any of the piece's columns.
  Int isCovered(unsigned piece, const View &view);

  void load(llvm::ArrayRef<lw::LoadOp> loads);
  /// One of those, as the body sees it.
  mlir::Value getLoaded(lw::LoadOp op, unsigned piece, unsigned head) const;
  /// Asks the cache for the same columns of the row that comes next to this
  /// multiprocessor, so that memory is busy while the team computes.
  void prefetch(llvm::ArrayRef<lw::LoadOp> loads);
  /// The CPU's way to do so, for outputs too. It asks for what lies a row
  /// further on, or a little further where rows are short.
  void prefetchOnward(Streams streams);

  void store(llvm::ArrayRef<PieceBody> bodies,
             llvm::ArrayRef<mlir::Operation *> stores, Int isRowWritten);
  /// For code that runs only if the body's piece is present, in a written row.
  /// The addresses go to the end of `ahead`, where the pieces can share them.
  void storePresent(const PieceBody &body,
                    llvm::ArrayRef<mlir::Operation *> stores,
                    mlir::Block *ahead);
  /// Stores to the only piece.
  void store(const IndexMap &map, llvm::ArrayRef<StoredPart> parts, Int mask);

private:
  /// One access to one piece of one head. All interleaved parts come in one
  /// access, and other parts in one each.
  struct Transfer {
    const IndexMap *map;
    unsigned part, piece, head;
    int64_t component = 0;

    auto operator<=>(const Transfer &) const = default;
  };
  /// The accesses that share a mask and a count, and so become one op.
  struct Bundle {
    llvm::SmallVector<mlir::Value> pointers;
    /// What is stored, or what a load gives where the mask is false.
    llvm::SmallVector<mlir::Value> values;
    llvm::SmallVector<Transfer> transfers;
    mlir::Value isWhole;
    bool isRarelyMasked = false;
    llvm::SmallVector<bool> streams;
  };
  using Bundles = llvm::MapVector<std::pair<mlir::Value, mlir::Value>, Bundle>;

  bool isShared(const IndexMap &map) const;
  Transfer transferOf(const IndexMap &map, unsigned part, unsigned piece,
                      unsigned head, int64_t component) const;
  Int both(Int first, Int second);
  bool isAligned() const;
  Bundle &add(Bundles &bundles, const Transfer &transfer, Int mask,
              mlir::Value value);
  mlir::DenseBoolArrayAttr listStreams(const Bundle &bundle) const;
  void emitStores(const Bundles &bundles);
  mlir::Value getFallback(const View &view, const Transfer &transfer);
  mlir::Value findCopied(const View &view, const Transfer &transfer) const;

  const Thread &thread;
  const Team &team;
  const Addresses &addresses;
  llvm::ArrayRef<Piece> pieces;
  bool isOnlyVisit;
  mlir::Block *addressBlock = nullptr;
  ThreadBuilder &emit;
  std::map<Transfer, mlir::Value> loaded;
  /// Equal masks are one value, so that their accesses share an op.
  std::map<std::pair<unsigned, int64_t>, Int> bounds;
  llvm::DenseMap<std::pair<mlir::Value, mlir::Value>, Int> conjunctions;
};

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_ACCESSES_H
