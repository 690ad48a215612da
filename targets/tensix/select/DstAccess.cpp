#include "targets/tensix/select/DstAccess.h"

#include "support/Text.h"

namespace lanewise::tensix {

static sfpu::CellFormat formatOf(DstMode mode, ElementType type) {
  if (mode == DstMode::BF16)
    return sfpu::CellFormat::Bfloat;
  return isFloat(type) || type == ElementType::Bool ? sfpu::CellFormat::Float
                                                    : sfpu::CellFormat::Bits;
}

DstAccess::DstAccess(SfpuBuilder &emit, DstMode mode, const View &view,
                     const Placement &placement, ColumnGroup group)
    : emit(emit),
      label(view.parts() == 1
                ? view.name
                : formatText("{0}[{1}]", view.name, placement.part)),
      format(formatOf(mode, view.type)), negated(placement.negated),
      column(placement.column + placement.step * group.first),
      beginLane(column % kDstColumns / 2), endLane(beginLane + group.lanes) {}

/// `face` counts from the one that holds the first lane.
int DstAccess::addressOf(int face) const {
  int at = column + face * kDstColumns;
  return at / kTileSide * kTileAddresses +
         at % kTileSide / kDstColumns * kDstColumns + at % 2 * kVectorAddresses;
}

Value DstAccess::load() {
  auto loadFace = [&](int face) {
    return emit.make<sfpu::LoadOp>(negated ? "-" + label : label, format,
                                   addressOf(face));
  };
  Value x = loadFace(0);
  if (endLane > kRowLanes)
    x = emit.select(emit.isFromLane(beginLane), x, loadFace(1));
  x = emit.rotate(x, (kRowLanes - beginLane) % kRowLanes);
  return negated ? emit.negate(x) : x;
}

/// A select between a new value and what the cell holds is a store under flags.
void DstAccess::skipUnchangedLanes(Value &value, int address,
                                   llvm::SmallVectorImpl<Value> &tests) {
  auto select = value.getDefiningOp<sfpu::SelectOp>();
  auto isThere = [&](Value arm) {
    auto load = arm.getDefiningOp<sfpu::LoadOp>();
    return load && int(load.getAddress()) == address &&
           load.getFormat() == format;
  };
  if (!select)
    return;
  Condition changes{select.getConditions()};
  if (isThere(select.getFalseValue())) {
    value = select.getTrueValue();
    tests.append(changes.tests);
  } else if (isThere(select.getTrueValue()) && changes.tests.size() == 1) {
    value = select.getFalseValue();
    tests.append(emit.invert(changes).tests);
  }
}

void DstAccess::storeLanes(Value value, int face, int begin, int end) {
  llvm::SmallVector<Value> tests;
  if (begin > 0)
    tests.append(emit.isFromLane(begin).tests);
  if (end < kRowLanes)
    tests.append(emit.invert(emit.isFromLane(end)).tests);
  if (tests.empty())
    skipUnchangedLanes(value, addressOf(face), tests);
  sfpu::StoreOp::create(emit, value, tests, label, format, addressOf(face));
}

void DstAccess::store(Value value) {
  value = emit.rotate(value, beginLane);
  storeLanes(value, 0, beginLane, endLane);
  if (endLane > kRowLanes)
    storeLanes(value, 1, 0, endLane - kRowLanes);
}

} // namespace lanewise::tensix
