#include "lowering/simt/Addresses.h"

#include "lowering/simt/Dialect.h"
#include "runtime/LaunchShape.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::simt;

namespace {
/// The value of each source that a map may have, but for the head.
struct Sources {
  const Place &place;
  int64_t component = 0;
  Index channel;
  /// The number of the group of columns.
  Index group;
  Int held;
};
} // namespace

/// `value` is a row, an index that a tensor holds, or a channel.
static Int divide(const Thread &thread, Int value, const Formula &divisor) {
  if (std::optional<uint64_t> known = divisor.constant())
    return value / *known;
  std::vector<Formula> prepared = findRowDivisors(thread.layout);
  auto found = llvm::find(prepared, divisor);
  // A page size is 0 where there are no pages, and then nothing is stored.
  if (found == prepared.end() || thread.schedule.isSerial())
    return value.apply<arith::DivUIOp>(
        thread.get(divisor, value.bits()).max(1));
  std::string number = std::to_string(found - prepared.begin());
  Int row = value.resize(32).resize(64);
  Int scaled = row * thread.getDerived(reciprocalArgument + number).resize(64);
  return ((scaled >> 32) + row) >>
         thread.getDerived(shiftArgument + number).resize(64);
}

static Int applyDigits(const Thread &thread, const Dimension &dimension,
                       Int value) {
  Int place = value.like(0);
  for (const auto &[divisor, modulus] : dimension.digits) {
    Int digit = divide(thread, value, divisor);
    if (!modulus) {
      place = digit;
    } else if (std::optional<uint64_t> known = modulus->constant()) {
      place = place * *known + digit % *known;
    } else {
      Int radix = thread.get(*modulus, value.bits());
      place =
          (place - divide(thread, value, divisor * *modulus)) * radix + digit;
    }
  }
  return place;
}

/// The sum over a map's dimensions, other than its heads. Its terms are added
/// in three parts: what a block shares, what fits 32 bits, and the rest. A GPU
/// takes the first two as operands of the access itself.
static Value sumOverDimensions(const Thread &thread, const IndexMap &map,
                               const Sources &sources) {
  ThreadBuilder &emit = thread.emit;
  Int shared = emit.constant(64, 0), rest = shared;
  Int narrow = emit.constant(32, 0);
  for (const Dimension &dimension : map.dimensions) {
    Int stride = thread.get(dimension.stride) * byteSize(map.type);
    auto addWide = [&](Int place) { rest = rest + place.resize(64) * stride; };
    auto add = [&](Index place) {
      shared = shared + place.block * stride;
      if (matchPattern(Value(place.lane), m_Zero()))
        return;
      if (dimension.stride == 1)
        narrow = narrow + place.lane * byteSize(map.type);
      // The launch rule gives a block one row unless the stride fits 24 bits.
      else if (dimension.source == Source::Row &&
               !thread.teams.takesWholeRows())
        narrow = narrow + place.lane * (stride.resize(32) & 0xffffff);
      else
        rest = rest + emit.wrap(StepsOp::create(emit, place.lane, stride));
    };
    bool isWhole = dimension.digits.empty();
    switch (dimension.source) {
    case Source::Batch:
      add({sources.place.batch, narrow.like(0)});
      break;
    case Source::Component:
      add({shared.like(sources.component), narrow.like(0)});
      break;
    case Source::Row:
      isWhole
          ? add(sources.place.row)
          : addWide(applyDigits(thread, dimension, sources.place.row.whole()));
      break;
    case Source::Column:
      add(sources.group);
      break;
    case Source::Channel:
      add(isWhole ? sources.channel
                  : Index{shared.like(0), applyDigits(thread, dimension,
                                                      sources.channel.lane)});
      break;
    case Source::Held:
      addWide(isWhole
                  ? sources.held
                  : applyDigits(thread, dimension, sources.held.resize(32)));
      break;
    case Source::Head:
      break;
    }
  }
  Value data = thread.parameters[map.data.index()];
  return emit.advance(emit.advance(emit.advance(data, shared), narrow), rest);
}

std::set<int64_t> simt::getComponents(const IndexMap &map) {
  return map.lookup ? map.lookup->listComponents() : std::set<int64_t>{0};
}

Int simt::loadIndex(const Thread &thread, const Place &place,
                    const IndexMap &map, int64_t component) {
  ThreadBuilder &emit = thread.emit;
  auto load = [&] {
    unsigned size = byteSize(map.type);
    Value value =
        emit.load(emit.getIntegerType(8 * size),
                  sumOverDimensions(thread, map, {place, component}), size);
    if (map.type == ElementType::I32)
      value = arith::ExtSIOp::create(emit, emit.getI64Type(), value);
    return ThreadBuilder::Values{value};
  };
  // A row past a list that has a length of its own gets no index.
  const Dimension *rows = map.followsRows() ? map.find(Source::Row) : nullptr;
  Int isListed = rows && rows->size != thread.layout.rows
                     ? place.row.isBelow(thread.get(rows->size))
                     : emit.boolean(true);
  return emit.wrap(emit.choose(isListed, load, [&] {
    return ThreadBuilder::Values{emit.constant(64, -1)};
  })[0]);
}

void Addresses::loadIndices() {
  for (const View &view : thread.signature.views) {
    const IndexMap *map = find(view);
    if (!map || !map->lookup)
      continue;
    size_t holder = map->lookup->indices;
    for (int64_t component : getComponents(*map))
      if (Int &index = indices[{holder, component}]; !index)
        index =
            loadIndex(thread, team, thread.layout.tensors[holder], component);
  }
}

/// As an unsigned number, a negative index is too large as well.
Int Addresses::isInRange(const IndexMap &map) const {
  Int isInside = thread.emit.boolean(true);
  for (int64_t component : getComponents(map))
    isInside = isInside & indices.at({map.lookup->indices, component})
                              .isBelow(thread.get(map.lookup->limit));
  return isInside;
}

Int Addresses::isPadding(const IndexMap &map) const {
  Int signs = thread.emit.constant(64, 0);
  for (int64_t component : getComponents(map))
    signs = signs | indices.at({map.lookup->indices, component});
  return signs.isSignedBelow(0);
}

Int Addresses::isRowWritten() const {
  Int isWritten = team.hasRow;
  for (const IndexMap &map : thread.layout.tensors)
    if (map.lookup && map.lookup->skipsRow)
      isWritten = isWritten & (isPadding(map) ^ 1);
  return isWritten;
}

/// This is Channels::at, for a column that only the thread knows.
static Int findChannel(const Channels &channels, int64_t width, Int column,
                       unsigned part) {
  int64_t rest = channels.countColumns(width) - width;
  Int own = column * channels.columnStep() +
            (channels.first + part * channels.partStep(width));
  if (rest == 0)
    return own;
  Int other =
      (column - width) * channels.columnStep() + part * channels.partStep(rest);
  other = other.isBelow(channels.first)
              .select(other, other + channels.parts * width);
  return column.isBelow(width).select(own, other);
}

static Index findGroup(const Team &team, const IndexMap &map,
                       const Piece &piece) {
  int64_t columns = map.sharingColumns();
  if (columns == 0)
    return {piece.column.block.like(0), piece.column.lane.like(0)};
  if (columns == team.columns)
    return team.span;
  return {piece.column.block / columns, piece.column.lane / columns};
}

static const Dimension &getOuterChannels(const IndexMap &map) {
  return *std::ranges::find(map.dimensions, Source::Channel,
                            &Dimension::source);
}

/// How many steps of a map's outer dimension of channels the site skips, if
/// that is known, and whole. All of a piece's runs then share one address.
static std::optional<uint64_t> countSkippedSteps(const IndexMap &map,
                                                 const Site &site) {
  APInt skipped;
  if (!site.skipped ||
      !matchPattern(Value(site.skipped), m_ConstantInt(&skipped)))
    return std::nullopt;
  const Dimension &outer = getOuterChannels(map);
  std::optional<uint64_t> divisor =
      outer.digits.empty() ? 1 : outer.digits[0].divisor.constant();
  if (!divisor || skipped.urem(*divisor) != 0)
    return std::nullopt;
  return skipped.getZExtValue() / *divisor;
}

Value Addresses::locate(const IndexMap &map, const Site &site) const {
  ThreadBuilder &emit = thread.emit;
  const Piece &piece = *site.piece;
  const Channels &channels = map.channels;
  Sources sources = {team};
  if (map.lookup)
    sources.held = indices.at({map.lookup->indices, site.component});
  if (map.has(Source::Column))
    sources.group = findGroup(team, map, piece);

  // What is added last becomes the instruction's own offset, if it is constant.
  Int last = emit.constant(64, 0);
  const Dimension *inner = map.find(Source::Channel);
  int64_t width = thread.signature.options.width;
  bool isEven =
      inner && inner->digits.empty() && channels.countColumns(width) == width;
  if (isEven) {
    unsigned step = channels.columnStep(), packing = packingOf(map.type);
    Int partStart = thread.width * (channels.interleaved ? 0 : site.part);
    sources.channel = {piece.start.block * step / packing,
                       piece.start.lane * step / packing};
    // Each group's tensor has an inner stride of its own.
    Int &near = inner->stride == 1 ? last : sources.channel.block;
    Int &target = width > 0 ? near : sources.channel.block;
    target = target + partStart;
    near = near + piece.passed * step / packing;
  } else if (inner) {
    sources.channel = {
        last, findChannel(channels, width, piece.column.lane, site.part)};
  }
  std::optional<uint64_t> steps = countSkippedSteps(map, site);
  if (site.skipped && !steps)
    sources.channel.lane = sources.channel.lane + site.skipped;

  SmallVector<Value, 2> pointers, headStrides, skips;
  for (size_t group : ArrayRef(team.groups).take_front(map.group ? 2 : 1)) {
    const IndexMap &own = *thread.layout.find(map.viewName, group);
    Sources shifted = sources;
    if (isEven)
      shifted.channel.block = sources.channel.block + own.channels.first;
    else if (inner)
      shifted.channel.lane =
          sources.channel.lane + (own.channels.first - channels.first);
    pointers.push_back(sumOverDimensions(thread, own, shifted));
    if (const Dimension *heads = own.find(Source::Head))
      headStrides.push_back(thread.get(heads->stride) * byteSize(map.type));
    if (steps)
      skips.push_back(thread.get(getOuterChannels(own).stride) *
                      (*steps * byteSize(map.type)));
  }
  auto pick = [&](ArrayRef<Value> values) -> Value {
    return values.size() == 1 ? values[0]
                              : team.inFirstGroup.select(values[0], values[1]);
  };
  Value pointer = pick(pointers);
  if (!headStrides.empty())
    pointer = emit.advance(
        pointer,
        emit.wrap(StepsOp::create(emit, piece.head ? piece.head : site.head,
                                  pick(headStrides))));
  if (steps)
    pointer = emit.advance(pointer, emit.wrap(pick(skips)));
  return emit.advance(pointer, last * byteSize(map.type));
}

Int simt::measureLag(const Thread &thread, const Team &team,
                     const IndexMap &map) {
  ThreadBuilder &emit = thread.emit;
  Value start = sumOverDimensions(
      thread, map, {team, 0, {emit.constant(64, 0), emit.constant(32, 0)}});
  unsigned bytes = accessBytes(map, thread.schedule.vectorColumns);
  Int lag = emit.getAddress(start).resize(32) % bytes /
            (byteSize(map.type) * map.channels.columnStep());
  if (!thread.sums)
    return lag;
  // A thread's partial sums need the same columns all the way down its strip.
  Int drift =
      thread.get(thread.sums->step * map.find(Source::Row)->stride, 32) *
      byteSize(map.type);
  return (drift % bytes).isZero().select(lag, lag.like(0));
}

Int simt::areVectorsAligned(const Thread &thread) {
  ThreadBuilder &emit = thread.emit;
  // For each alignment, all that must be a multiple of it.
  std::map<unsigned, Int> combined;
  for (const IndexMap &map : thread.layout.tensors) {
    if (map.neighbouringChannels() == 1)
      continue;
    Int &all = combined[accessBytes(map, thread.schedule.vectorColumns)];
    auto require = [&](Int value, unsigned scale) {
      Int bytes = value.resize(32) * scale;
      all = all ? all | bytes : bytes;
    };
    unsigned size = byteSize(map.type);
    require(emit.getAddress(thread.parameters[map.data.index()]), 1);
    for (const Dimension &dimension : map.dimensions)
      if (dimension.stride.isVariable())
        require(thread.get(dimension.stride), size);
    if (map.channels.parts > 1 && !map.channels.interleaved)
      require(thread.width, size);
  }
  Int excess = emit.constant(32, 0);
  for (auto [alignment, all] : combined)
    excess = excess | (all & (alignment - 1));
  return excess.isZero();
}
