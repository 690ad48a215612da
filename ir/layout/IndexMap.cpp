#include "ir/layout/IndexMap.h"

#include <algorithm>
#include <ranges>

using namespace lanewise;

int64_t Channels::at(int64_t width, int64_t column, unsigned part) const {
  if (column < width)
    return first + column * columnStep() + part * partStep(width);
  int64_t other = (column - width) * columnStep() +
                  part * partStep(countColumns(width) - width);
  return other < first ? other : other + parts * width;
}

std::set<int64_t> Lookup::listComponents() const {
  if (components.empty())
    return {0};
  return {components.begin(), components.end()};
}

const Dimension *IndexMap::find(Source source) const {
  auto inward = dimensions | std::views::reverse;
  auto found = std::ranges::find(inward, source, &Dimension::source);
  return found == inward.end() ? nullptr : &*found;
}

const Dimension *IndexMap::inner() const {
  bool hasOne =
      holdsIndices ? dimensions.back().digits.empty() : has(Source::Channel);
  return hasOne ? &dimensions.back() : nullptr;
}

bool IndexMap::followsRows() const {
  const Dimension *row = find(Source::Row);
  return row && row->digits.empty();
}

bool lanewise::divides(const Formula &first, const Formula &second) {
  std::vector<size_t> own = first.variables(), other = second.variables();
  std::ranges::sort(own);
  std::ranges::sort(other);
  if (!std::ranges::includes(other, own))
    return false;
  std::vector<uint64_t> ones(other.empty() ? 0 : other.back() + 1, 1);
  return second.evaluate(ones) % first.evaluate(ones) == 0;
}

std::vector<RowRange> IndexMap::cutRows() const {
  std::vector<RowRange> kept, all;
  for (const Dimension &dimension : dimensions) {
    if (dimension.follows(Source::Row))
      return {{.isKept = true}};
    for (const auto &[divisor, modulus] : dimension.digits)
      if (dimension.source == Source::Row && modulus != 1)
        kept.push_back({divisor,
                        modulus ? std::optional(divisor * *modulus) : modulus,
                        true});
  }
  std::ranges::sort(kept, std::not_fn(divides), &RowRange::low);
  std::optional<Formula> next = 1;
  for (const RowRange &range : kept | std::views::reverse) {
    assert(next && divides(*next, range.low) && "the digits nest");
    if (!divides(range.low, *next))
      all.push_back({*next, range.low});
    all.push_back(range);
    next = range.high;
  }
  if (next)
    all.push_back({*next});
  return all;
}

int64_t IndexMap::sharingColumns() const {
  const Dimension *group = find(Source::Column);
  if (!group || group->digits.front().modulus)
    return has(Source::Channel);
  return static_cast<int64_t>(*group->digits.front().divisor.constant());
}

int64_t IndexMap::neighbouringChannels() const {
  const Dimension *inner = find(Source::Channel);
  if (!inner || inner->stride != 1)
    return 1;
  return inner->digits.empty() ? 0
                               : static_cast<int64_t>(*inner->size.constant());
}

int64_t IndexMap::offsetOf(const Point &point,
                           std::span<const uint64_t> arguments) const {
  uint64_t offset = 0;
  for (const Dimension &dimension : dimensions) {
    uint64_t source = point[dimension.source];
    uint64_t place = dimension.digits.empty() ? source : 0;
    for (const auto &[divisor, modulus] : dimension.digits) {
      uint64_t digit = source / divisor.evaluate(arguments);
      uint64_t radix = modulus ? modulus->evaluate(arguments) : 0;
      place = radix ? place * radix + digit % radix : digit;
    }
    offset += place * dimension.stride.evaluate(arguments);
  }
  return static_cast<int64_t>(offset);
}

const IndexMap *Layout::find(std::string_view view, size_t group) const {
  auto found = std::ranges::find_if(tensors, [&](const IndexMap &map) {
    return map.viewName == view && map.group.value_or(group) == group;
  });
  return found == tensors.end() ? nullptr : &*found;
}

const IndexMap &Layout::firstOf(std::string_view view) const {
  auto found = std::ranges::find(tensors, view, &IndexMap::viewName);
  assert(found != tensors.end() && "every view has a tensor");
  return *found;
}

bool Layout::isSum(const IndexMap &map) const {
  return std::ranges::count(sums, size_t(&map - tensors.data())) > 0;
}

int64_t Layout::countColumns(std::string_view view, size_t group) const {
  const IndexMap *map = find(view, group);
  auto fixed = static_cast<int64_t>(width.constant().value_or(0));
  return map ? map->channels.countColumns(fixed) : 0;
}

int64_t Layout::countComponents(const IndexMap &indices) {
  const Dimension *component = indices.find(Source::Component);
  return component ? static_cast<int64_t>(*component->size.constant()) : 1;
}
