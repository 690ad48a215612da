// A team's loads and stores. No thread may leave its team, so each access has
// a condition of its own.

#ifndef LANEWISE_LOWERING_SIMT_TEAMACCESS_H
#define LANEWISE_LOWERING_SIMT_TEAMACCESS_H

#include "lowering/simt/Addresses.h"
#include "lowering/simt/Body.h"
#include "lowering/simt/Team.h"

namespace lanewise::simt {

/// The accesses of one batch, whose pieces go through the team's heads for each
/// vector in turn. They move whole vectors if these are aligned and not cut
/// short, and otherwise go through the columns in a loop.
class TeamAccess {
public:
  TeamAccess(const Thread &thread, const Team &team, const Addresses &addresses,
             const Batch &batch);

  /// Whether the piece has any of its span's columns, or of a view's.
  Int isPresent(unsigned piece) { return isBelow(piece, team.columns); }
  Int isCovered(unsigned piece, const View &view);
  /// Whether the piece has all of its columns or none.
  Int isWhole(unsigned piece) const { return whole[piece]; }

  void load(llvm::ArrayRef<lw::LoadOp> loads);
  /// One of those, as the body sees it.
  mlir::Value getLoaded(lw::LoadOp op, unsigned piece) const;
  void store(llvm::ArrayRef<PieceBody> bodies);

private:
  /// One access to one piece.
  struct Transfer {
    const View *view;
    unsigned access;
    unsigned piece;
    int64_t axis = 0;
    Int condition;
    llvm::SmallVector<StoredPart, 2> parts;
    /// Whether a piece that has columns can lack the view's.
    bool mayFallBack = false;
    /// Whether only a position outside its table makes it lack them.
    bool rarelyFallsBack = false;
    /// For a store, if it has been encoded already.
    mlir::Value encoded;
  };
  /// A view, an access, a piece and an axis.
  using Key = std::tuple<const View *, unsigned, unsigned, int64_t>;
  using Transfers = llvm::ArrayRef<Transfer>;
  using Values = ThreadBuilder::Values;

  Key keyOf(lw::LoadOp op, unsigned piece, int64_t axis) const;
  Int isBelow(unsigned piece, int64_t columns);
  Int both(Int first, Int second);
  Int startsGroup(unsigned piece, const View &view);
  Int canUseVectors() const;
  /// False where the access itself must make do with the row's last columns.
  Int takesVector(const Transfer &transfer) const;

  /// With an `element`, these work on that column of each piece alone.
  void
  forEachCondition(Transfers transfers, Int element,
                   llvm::function_ref<void(Int, llvm::ArrayRef<size_t>)> body);
  Values loadEach(Transfers transfers, Int element = {});
  void storeEach(Transfers transfers,
                 llvm::function_ref<mlir::Value(size_t)> getStored,
                 Int element = {});
  mlir::Value locate(const Transfer &transfer, Int element,
                     unsigned skipped = 0) const;
  unsigned getAlignment(const Transfer &transfer, Int element) const;
  mlir::Value getFallback(const Transfer &transfer, unsigned columns) const;

  mlir::Value loadByElement(const Transfer &transfer);
  void storeByElement(Transfer transfer);
  mlir::Value encode(const Transfer &transfer) const;
  mlir::Value findCopied(const View &view, unsigned access,
                         unsigned piece) const;

  const Thread &thread;
  const Team &team;
  const Addresses &addresses;
  const Batch &batch;
  ThreadBuilder &emit;
  llvm::SmallVector<Int> whole;
  std::map<Key, mlir::Value> loadedVectors;
  /// Equal conditions are one value, so that their accesses share a branch.
  std::map<std::pair<unsigned, int64_t>, Int> bounds;
  llvm::DenseMap<std::pair<mlir::Value, mlir::Value>, Int> conjunctions;
};

} // namespace lanewise::simt

#endif // LANEWISE_LOWERING_SIMT_TEAMACCESS_H
