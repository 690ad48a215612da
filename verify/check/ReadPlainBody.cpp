// Copies a kernel's unlowered body out of MLIR, op for op.

#include "builders/KernelModule.h"
#include "support/Text.h"
#include "verify/check/PlainBody.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::check;
using enum OpKind;

/// The ops that have nothing to them but their operands.
static std::optional<OpKind> plainKind(StringRef name) {
  static const std::map<StringRef, OpKind> kinds = {
      {"arith.addf", Add},
      {"arith.subf", Sub},
      {"arith.mulf", Mul},
      {"arith.divf", Div},
      {"arith.negf", Neg},
      {"arith.minimumf", Minimum},
      {"arith.maximumf", Maximum},
      {"arith.minnumf", MinNum},
      {"arith.maxnumf", MaxNum},
      {"arith.select", Select},
      {"arith.addi", AddInt},
      {"arith.subi", SubInt},
      {"arith.andi", And},
      {"arith.ori", Or},
      {"arith.xori", Xor},
      {"arith.shli", ShiftLeft},
      {"arith.shrui", ShiftRight},
      {"arith.shrsi", ShiftRightSigned},
      {"arith.sitofp", IntToFloat},
      {"arith.fptosi", FloatToInt},
      {"math.fma", Fma},
      {"math.absf", Abs},
      {"math.copysign", CopySign},
      {"math.powf", Pow},
      {"lw.column", ColumnIndex},
      {"lw.detach", Detach},
      {"lw.round", Round},
      {"lw.rcp", Rcp}};
  auto found = kinds.find(name);
  return found == kinds.end() ? std::nullopt : std::optional(found->second);
}

static PlainOp withImmediate(OpKind kind, double immediate) {
  return {.kind = kind, .immediate = immediate};
}

/// From a predicate's spelling: "oge", "ult", "sle", "ne", "ord", "true".
static PlainOp readComparison(StringRef predicate, bool onFloats) {
  static const std::map<StringRef, unsigned> orders = {
      {"eq", Equal},
      {"ne", Less | Greater},
      {"lt", Less},
      {"le", Less | Equal},
      {"gt", Greater},
      {"ge", Greater | Equal},
      {"rd", Less | Equal | Greater},
      {"ue", Less | Equal | Greater | Unordered},
      {"no", 0},
      {"se", 0}};
  unsigned holdsFor = orders.at(predicate.take_back(2));
  if (!predicate.starts_with("u"))
    return withImmediate(Compare, holdsFor);
  return onFloats ? withImmediate(Compare, holdsFor | Unordered)
                  : withImmediate(UnsignedCompare, holdsFor);
}

static PlainOp readConstant(arith::ConstantOp op) {
  if (auto number = dyn_cast<FloatAttr>(op.getValue()))
    return withImmediate(Constant, number.getValueAsDouble());
  APInt value = cast<IntegerAttr>(op.getValue()).getValue();
  return withImmediate(Constant, value.getBitWidth() == 1
                                     ? value.getBoolValue()
                                     : value.getSExtValue());
}

static std::optional<PlainOp> readOp(Operation *op, lw::KernelOp kernel) {
  auto cell = [&](auto access) {
    return cellOf(*kernel.findViewIndex(access.getViewName()),
                  access.getPart());
  };
  return llvm::TypeSwitch<Operation *, std::optional<PlainOp>>(op)
      .Case([&](lw::LoadOp load) { return withImmediate(Load, cell(load)); })
      .Case([&](lw::StoreOp store) {
        return withImmediate(store.getTruncate() ? TruncatingStore : Store,
                             cell(store));
      })
      .Case([&](lw::CoversOp covers) {
        return withImmediate(
            Covers, cellOf(*kernel.findViewIndex(covers.getViewName()), 0));
      })
      .Case([](lw::TolerateOp stated) {
        return withImmediate(Tolerate, stated.getError().convertToFloat());
      })
      .Case([](lw::ReduceOp reduce) {
        constexpr OpKind byCombiner[] = {ReduceAdd, ReduceMax, ReduceMin};
        return withImmediate(
            byCombiner[static_cast<size_t>(reduce.getCombiner())],
            reduce.getScope().columns);
      })
      .Case([](lw::ScalarOp scalar) {
        return PlainOp{.kind =
                           scalar.getType().isF32() ? FloatScalar : IntScalar,
                       .scalarName = scalar.getScalarName().str()};
      })
      .Case([](lw::RandomOp random) {
        constexpr OpKind byGenerator[] = {Threefry, Philox, HardwareRandom};
        return withImmediate(
            byGenerator[static_cast<size_t>(random.getGenerator())],
            random.getStream());
      })
      .Case([](arith::ConstantOp constant) { return readConstant(constant); })
      .Case<arith::CmpFOp, arith::CmpIOp>([&](auto compare) {
        return readComparison(arith::stringifyEnum(compare.getPredicate()),
                              isa<arith::CmpFOp>(op));
      })
      .Case([](arith::BitcastOp cast) {
        if (cast.getType() == cast.getIn().getType())
          return PlainOp{Identity};
        return PlainOp{cast.getType().isF32() ? BitsToFloat : FloatToBits};
      })
      .Default([](Operation *other) {
        if (auto *callee = findFunction(other->getName().stripDialect()))
          return std::optional(PlainOp{.kind = Call, .callee = callee});
        std::optional kind = plainKind(other->getName().getStringRef());
        return kind ? std::optional(PlainOp{*kind}) : std::nullopt;
      });
}

Result<PlainBody> check::readPlainBody(const Kernel &kernel) {
  LW_ASSIGN(KernelModule module, KernelModule::open(kernel));
  PlainBody body;
  DenseMap<Operation *, size_t> places;
  for (Operation &op : *module.kernel().getBody()) {
    std::optional<PlainOp> node = readOp(&op, module.kernel());
    if (!node)
      return internalError(
          formatText("no reference for {0}", op.getName().getStringRef()));
    for (mlir::Value operand : op.getOperands())
      node->operands.push_back(places.at(operand.getDefiningOp()));
    places[&op] = body.size();
    body.push_back(*std::move(node));
  }
  return body;
}
