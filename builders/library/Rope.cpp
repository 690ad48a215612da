// The rotary position embedding, in place on q and k.

#include "builders/library/Kernels.h"
#include "lanewise/builders/rope/RopeConfig.h"
#include "llvm/ADT/STLExtras.h"

using namespace lanewise;

static View pairsView(const RopeConfig &config, ElementType type) {
  bool isHalfSplit = config.pairing == RopePairing::Half;
  return {.name = "qk",
          .type = type,
          .role = Role::InPlace,
          .access = isHalfSplit ? Access::Halves : Access::Adjacent,
          .heads = {{"q", config.headDim, config.rotaryOffset},
                    {"k", config.kHeadDim, config.kRotaryOffset}}};
}

static View tableView(const RopeConfig &config) {
  View table = {.name = "table",
                .type = config.tableType.value_or(ElementType::F32),
                .access = Access::Halves,
                .indexing = Indexing::Table,
                .typeFollowsTarget = !config.tableType};
  if (positionAxisCount(config) > 1)
    llvm::append_range(table.axes, positionAxes(config));
  return table;
}

Result<Kernel> lanewise::buildRope(KeyReader &keys, const CommonKeys &common) {
  ElementType type = readDataType(keys);
  RopeConfig config = readRopeConfig(keys);
  bool isStaged = config.rounding == RopeRounding::Staged;
  if (isStaged && common.backward)
    keys.reject("rounding=staged has no backward kernel; valid choices with "
                "backward=true: once");
  LW_TRY(keys.finish());

  KernelOptions options = common.options;
  options.width = config.pairCount();
  Builder b(common.name, options);
  ViewRef pairs = b.declare(pairsView(config, type));
  ViewRef table = b.declare(tableView(config));
  b.declare({.name = "positions",
             .type = config.positionType,
             .indexing = Indexing::Position});

  Value lo = b.load(pairs, 0), hi = b.load(pairs, 1);
  Value cos = b.load(table, 0), sin = b.load(table, 1);
  auto stage = [&](Value x) { return isStaged ? b.roundToBf16(x) : x; };
  auto product = [&](Value x, Value y) { return stage(b.mul(x, y)); };
  b.store(pairs, stage(b.sub(product(lo, cos), product(hi, sin))), 0);
  b.store(pairs, stage(b.add(product(lo, sin), product(hi, cos))), 1);
  return withPromise(b.finish(), isStaged ? Promise::Model : Promise::Formula);
}
