// The rotary position embedding of q and k, with the norm that may come before
// it and the cache write that may follow.

#include "builders/library/Kernels.h"
#include "builders/library/Quantizer.h"
#include "lanewise/builders/rope/RopeConfig.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"

using namespace lanewise;

namespace {
enum class Norm { None, Rms, RmsPlusOne };
enum class NormOver { Head, Heads };
enum class Cache { None, Paged, Split, Mla, Shuffled };
enum class CacheScales { Scalar, Token };
enum class CosSin { Table, Tensors };

/// The two channels that turn together.
using Pair = std::array<Value, 2>;

class RopeKernel {
public:
  RopeKernel(KeyReader &keys, bool backward);

  void build(Builder &b) const;
  int64_t width() const { return config.pairCount(); }
  Promise promise(bool backward) const;

private:
  void checkKeys(KeyReader &keys, bool backward) const;
  bool isStaged() const { return config.rounding == RopeRounding::Staged; }
  /// Whether more is done to a head than turning some of it in place.
  bool doesMore() const {
    return norm != Norm::None || !isInPlace || cache != Cache::None;
  }

  View pairsView(std::string name, Role role) const;
  View headsView(const std::string &suffix, Role role) const;
  View anglesView(std::string name) const;

  Value findMeanSquare(Builder &b, const ViewRef &heads, Pair x) const;
  Pair normalise(Builder &b, const ViewRef &heads, Pair x) const;
  Pair rotate(Builder &b, Pair x) const;
  void writeCaches(Builder &b, Pair k) const;
  View cacheView(HeadGroup tensor) const;
  Value findInverseScale(Builder &b, const char *name, Pair x) const;
  void writeCache(Builder &b, const View &view, const char *scale,
                  Pair x) const;

  ElementType type;
  RopeConfig config;
  Norm norm;
  NormOver normOver;
  double eps;
  Cache cache;
  ElementType cacheType, slotType;
  CacheScales cacheScales;
  int64_t vHeadDim;
  bool isInPlace;
  CosSin cosSin;
  bool isBatched;
};
} // namespace

RopeKernel::RopeKernel(KeyReader &keys, bool backward)
    : type(readDataType(keys)), config(readRopeConfig(keys)) {
  using enum ElementType;
  norm = keys.choice("qk_norm", Norm::None, {"none", "rms", "rms_plus_one"});
  normOver = keys.choice("qk_norm_over", NormOver::Head, {"head", "heads"});
  eps = keys.number("eps", 1e-6, 0, 1);
  cache = keys.choice("kv_cache", Cache::None,
                      {"none", "paged", "split", "mla", "shuffled"});
  cacheType = keys.optionalType("cache_dtype",
                                {BF16, F16, F32, F8E4M3FN, F8E4M3FNUZ, F8E5M2})
                  .value_or(type);
  cacheScales =
      keys.choice("cache_scales", CacheScales::Scalar, {"scalar", "token"});
  slotType = keys.type("slot_dtype", I64, {I32, I64});
  vHeadDim = keys.integer("v_head_dim", config.kHeadDim, 2, 65536);
  isInPlace = keys.flag("in_place", true);
  cosSin = keys.choice("cos_sin", CosSin::Table, {"table", "tensors"});
  isBatched = keys.flag("batched", false);
  checkKeys(keys, backward);
}

void RopeKernel::checkKeys(KeyReader &keys, bool backward) const {
  auto refuseIf = [&](bool isWrong, const char *message) {
    if (isWrong)
      keys.reject(message);
  };
  bool hasNorm = norm != Norm::None;
  refuseIf(isStaged() && backward, "rounding=staged has no backward kernel; "
                                   "valid choices with backward=true: once");
  refuseIf(isStaged() && hasNorm,
           "qk_norm rounds once; valid choices with it: rounding=once");
  refuseIf(keys.has("eps") && !hasNorm, "eps needs qk_norm");
  refuseIf(keys.has("qk_norm_over") && !hasNorm, "qk_norm_over needs qk_norm");
  refuseIf(normOver == NormOver::Heads && cacheScales == CacheScales::Token,
           "cache_scales=token reduces over each head, so it cannot go with "
           "qk_norm_over=heads");
  refuseIf(hasNorm && config.kHeadDim != config.headDim,
           "qk_norm needs k_head_dim to equal head_dim");
  refuseIf(hasNorm && backward && isInPlace,
           "the gradient of qk_norm needs q and k as they were, so "
           "backward=true needs in_place=false");
  refuseIf(cache != Cache::None && backward, "kv_cache has no backward kernel");
  refuseIf(keys.has("cache_dtype") && cache == Cache::None,
           "cache_dtype needs kv_cache");
  refuseIf(keys.has("slot_dtype") && cache == Cache::None,
           "slot_dtype needs kv_cache");
  refuseIf(keys.has("cache_scales") && !isFp8(cacheType),
           "cache_scales needs an fp8 cache_dtype");
  refuseIf(keys.has("v_head_dim") &&
               (cache == Cache::None || cache == Cache::Mla),
           "v_head_dim needs kv_cache=paged, split or shuffled");
}

/// `check` has a formula for the gradient of the plain kernel alone.
Promise RopeKernel::promise(bool backward) const {
  if (backward && (doesMore() || cosSin == CosSin::Tensors))
    return Promise::PerOp;
  return isStaged() ? Promise::Model : Promise::Formula;
}

View RopeKernel::pairsView(std::string name, Role role) const {
  return {.name = std::move(name),
          .type = type,
          .role = role,
          .access = config.pairing == RopePairing::Half ? Access::Halves
                                                        : Access::Adjacent,
          .batched = isBatched};
}

View RopeKernel::headsView(const std::string &suffix, Role role) const {
  View view = pairsView("qk" + suffix, role);
  view.heads = {
      {"q" + suffix, config.headDim, config.rotaryOffset,
       norm != Norm::None || !isInPlace},
      {"k" + suffix, config.kHeadDim, config.kRotaryOffset, doesMore()}};
  return view;
}

View RopeKernel::anglesView(std::string name) const {
  View view = pairsView(std::move(name), Role::Input);
  view.type = config.tableType.value_or(ElementType::F32);
  view.typeFollowsTarget = !config.tableType;
  if (cosSin == CosSin::Tensors)
    return view;
  view.access = Access::Halves;
  view.indexing = Indexing::Table;
  view.batched = false;
  if (positionAxisCount(config) > 1)
    llvm::append_range(view.axes, positionAxes(config));
  // A position outside the table must not stop the kernel's other work.
  if (doesMore())
    view.fallback = {1, 0};
  return view;
}

static Pair loadPair(Builder &b, const ViewRef &view) {
  return {b.load(view, 0), b.load(view, 1)};
}

static void storePair(Builder &b, ViewRef view, Pair x) {
  b.store(view, x[0], 0);
  b.store(view, x[1], 1);
}

Value RopeKernel::findMeanSquare(Builder &b, const ViewRef &heads,
                                 Pair x) const {
  Value squares = b.add(b.mul(x[0], x[0]), b.mul(x[1], x[1]));
  if (normOver == NormOver::Head)
    return b.mul(b.sum(squares, Scope::head()), 1.0 / config.headDim);
  // A longer head of v makes columns that k lacks.
  Value pairs = vHeadDim > config.headDim
                    ? b.sum(b.select(b.covers(heads), 1, 0), Scope::heads())
                    : b.sum(1, Scope::heads());
  return b.div(b.sum(squares, Scope::heads()), b.mul(pairs, 2));
}

Pair RopeKernel::normalise(Builder &b, const ViewRef &heads, Pair x) const {
  View view = headsView("_weight", Role::Input);
  view.indexing = Indexing::Column;
  view.perHead = normOver == NormOver::Heads;
  view.batched = false;
  Pair weights = loadPair(b, b.declare(view));
  Value scale = b.rsqrt(b.add(findMeanSquare(b, heads, x), eps));
  for (auto [value, weight] : llvm::zip_equal(x, weights))
    value = b.mul(b.mul(value, scale),
                  norm == Norm::RmsPlusOne ? b.add(weight, 1) : weight);
  return x;
}

Pair RopeKernel::rotate(Builder &b, Pair x) const {
  ViewRef angles =
      b.declare(anglesView(cosSin == CosSin::Table ? "table" : "cos"));
  Pair cos = loadPair(b, angles), sin;
  if (cosSin == CosSin::Tensors) {
    sin = loadPair(b, b.declare(anglesView("sin")));
  } else {
    sin = {cos[1], cos[1]};
    cos = {cos[0], cos[0]};
    b.declare({.name = "positions",
               .type = config.positionType,
               .indexing = Indexing::Position,
               .batched = isBatched});
  }
  auto stage = [&](Value value) {
    return isStaged() ? b.roundToBf16(value) : value;
  };
  auto product = [&](Value first, Value second) {
    return stage(b.mul(first, second));
  };
  Pair turned = {stage(b.sub(product(x[0], cos[0]), product(x[1], sin[0]))),
                 stage(b.add(product(x[0], sin[1]), product(x[1], cos[1])))};
  if (doesMore() &&
      std::max({config.headDim, config.kHeadDim, vHeadDim}) > config.rotaryDim)
    for (auto [value, original] : llvm::zip_equal(turned, x))
      value = b.select(b.covers(angles), value, original);
  return turned;
}

View RopeKernel::cacheView(HeadGroup tensor) const {
  View view = pairsView(tensor.name, Role::Output);
  view.type = cacheType;
  view.heads = {{}, std::move(tensor)};
  view.batched = false;
  view.scatter = "slots";
  return view;
}

/// A scale for each token and head is declared and stored here.
Value RopeKernel::findInverseScale(Builder &b, const char *name, Pair x) const {
  if (cacheScales == CacheScales::Scalar)
    return invertScalar(b, name);
  // As in AITER, it keeps a head of zeros from dividing by zero.
  constexpr double leastAmax = 1e-8;
  Value amax =
      b.reduce(Combiner::Max, b.max(b.abs(x[0]), b.abs(x[1])), Scope::head());
  Value scale = b.div(b.max(amax, leastAmax), largestOf(cacheType));
  View view = cacheView({name, 1});
  view.type = ElementType::F32;
  view.access = Access::Plain;
  view.indexing = Indexing::Row;
  b.store(b.declare(view), scale);
  return b.rcp(scale);
}

void RopeKernel::writeCache(Builder &b, const View &view, const char *scale,
                            Pair x) const {
  ViewRef declared = b.declare(view);
  if (isFp8(cacheType)) {
    Value inverse = findInverseScale(b, scale, x);
    x = {b.mul(x[0], inverse), b.mul(x[1], inverse)};
  }
  storePair(b, declared, x);
}

/// The threads that turn a head of k also copy that head of v.
void RopeKernel::writeCaches(Builder &b, Pair k) const {
  Pair v;
  if (cache != Cache::Mla) {
    View view = pairsView("v", Role::Input);
    view.heads = {{}, {"v", vHeadDim, 0, /*whole=*/true}};
    v = loadPair(b, b.declare(view));
  }
  View keys = cacheView(
      {"key_cache", config.kHeadDim, config.kRotaryOffset, /*whole=*/true});
  View values = cacheView({"value_cache", vHeadDim, 0, /*whole=*/true});
  if (cache == Cache::Split || cache == Cache::Shuffled) {
    constexpr unsigned chunkBytes = 16;
    keys.chunk = chunkBytes / byteSize(cacheType);
    values.chunksSlots = cache == Cache::Shuffled;
    values.chunk = values.chunksSlots ? keys.chunk : 1;
  }
  writeCache(b, keys, "k_scale", k);
  if (cache != Cache::Mla)
    writeCache(b, values, "v_scale", v);
  b.declare({.name = "slots",
             .type = slotType,
             .indexing = Indexing::Slot,
             .batched = isBatched});
}

void RopeKernel::build(Builder &b) const {
  ViewRef heads =
      b.declare(headsView("", isInPlace ? Role::InPlace : Role::Input));
  Pair x = loadPair(b, heads);
  x = rotate(b, norm == Norm::None ? x : normalise(b, heads, x));
  storePair(b, isInPlace ? heads : b.declare(headsView("_out", Role::Output)),
            x);
  if (cache != Cache::None)
    writeCaches(b, x);
}

std::string_view lanewise::findRopeTypeKey(const View &view, const KeyMap &) {
  if (!view.scatter.empty())
    return view.indexing == Indexing::Element ? "cache_dtype" : "";
  if (view.holdsIndices())
    return view.indexing == Indexing::Position ? "position_dtype"
                                               : "slot_dtype";
  return view.heads.empty() ? "table_dtype" : view.isRead() ? "dtype" : "";
}

Result<Kernel> lanewise::buildRope(KeyReader &keys, const CommonKeys &common) {
  RopeKernel rope(keys, common.backward);
  LW_TRY(keys.finish());
  KernelOptions options = common.options;
  options.width = rope.width();
  Builder b(common.name, options);
  rope.build(b);
  return withPromise(b.finish(), rope.promise(common.backward));
}
