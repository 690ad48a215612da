// Turns the clauses of a signature's views into index maps.

#include "ir/layout/IndexMap.h"

#include <algorithm>
#include <map>
#include <ranges>

using namespace lanewise;
using Kind = LaunchParameter::Kind;

namespace {
class LayoutBuilder {
public:
  /// `known` are the parameters in their final order. If it is empty, they are
  /// listed in the order in which they are first needed.
  LayoutBuilder(const Signature &signature, std::vector<LaunchParameter> known)
      : signature(signature), layout{.parameters = std::move(known)} {}

  Layout build();

private:
  Formula parameter(Kind kind, const std::string &word,
                    const std::string &owner = "",
                    ElementType type = ElementType::I64);
  Formula size(const std::string &word, const std::string &owner = "") {
    return parameter(Kind::Size, word, owner);
  }
  Formula formulaOf(const Extent &extent);
  void addSizes();
  void addHeads();
  std::vector<Dimension> rowsOf(const View &view, const std::string &tensor,
                                const Formula &stride);
  std::vector<Dimension> dimensionsOf(const View &view, const IndexMap &map);
  void addTensor(size_t index, const HeadGroup &slice,
                 std::optional<size_t> group);
  void addLookup(IndexMap &map);

  const Signature &signature;
  Layout layout;
};
} // namespace

Formula LayoutBuilder::parameter(Kind kind, const std::string &word,
                                 const std::string &owner, ElementType type) {
  std::string name = owner.empty() ? word : word + "_" + owner;
  std::vector<LaunchParameter> &all = layout.parameters;
  size_t index =
      std::ranges::find(all, name, &LaunchParameter::name) - all.begin();
  if (index == all.size())
    all.push_back({kind, word, owner, name, type});
  return Formula::variable(name, index);
}

Formula LayoutBuilder::formulaOf(const Extent &extent) {
  Formula product = extent.factor;
  for (const std::string &name : extent.names) {
    auto inShapes = std::ranges::find(layout.shapeSizes, name,
                                      [](auto &each) { return each.print(); });
    product =
        product * (name == "width"                       ? layout.width
                   : inShapes != layout.shapeSizes.end() ? *inShapes
                                                         : size("size", name));
  }
  return product;
}

void LayoutBuilder::addSizes() {
  std::set<std::string> inMaps, inShapes;
  for (const View &view : signature.views) {
    for (const RowTerm &term : view.rowMap)
      for (const Extent *extent : {&term.divisor, &term.extent})
        inMaps.insert(extent->names.begin(), extent->names.end());
    for (const Extent &extent : view.dynamicShape)
      inShapes.insert(extent.names.begin(), extent.names.end());
  }
  inMaps.erase("width");
  inShapes.erase("width");
  // A name's number has one digit or two.
  for (size_t length : {2, 3})
    for (const std::string &name : inMaps)
      if (name.size() == length)
        layout.sizes.push_back(size("size", name));
  for (const std::string &name : inShapes)
    if (!inMaps.contains(name))
      layout.shapeSizes.push_back(Formula::variable(
          name, layout.parameters.size() + layout.shapeSizes.size()));
}

void LayoutBuilder::addHeads() {
  for (const View &view : signature.views) {
    layout.heads.resize(std::max(layout.heads.size(), view.heads.size()));
    for (size_t group = 0; group < view.heads.size(); ++group) {
      const HeadGroup &slice = view.heads[group];
      HeadSet &set = layout.heads[group];
      if (slice.name.empty())
        continue;
      if (set.leader.empty() && view.indexing == Indexing::Element)
        set = {slice.name, size("heads", slice.name), set.columns};
      set.columns =
          std::max(set.columns, slice.whole ? slice.headDim / view.parts()
                                            : signature.options.width);
    }
  }
}

std::vector<Dimension> LayoutBuilder::rowsOf(const View &view,
                                             const std::string &tensor,
                                             const Formula &stride) {
  Dimension all = {Source::Row, view.rowMap.empty() ? layout.rows : 1, stride};
  std::vector<Dimension> each;
  for (const RowTerm &term : view.rowMap) {
    Dimension::Digit digit = {formulaOf(term.divisor)};
    if (term.extent != 0)
      digit.modulus = formulaOf(term.extent);
    // The first digit counts only as far as the rows go. A run-time divisor is
    // 0 where there are no rows.
    Formula count = digit.modulus.value_or(0);
    if (all.digits.empty()) {
      count = ceilDiv(layout.rows, {Formula::Op::Max, {digit.divisor, 1}});
      if (digit.modulus)
        count = {Formula::Op::Min, {*digit.modulus, count}};
    }
    all.size = all.size * count;
    all.digits.push_back(digit);
    if (view.stridedRows) {
      std::string word = "digit" + std::to_string(each.size()) + "_stride";
      each.push_back(
          {Source::Row, count, parameter(Kind::Stride, word, tensor), {digit}});
    }
  }
  return view.stridedRows ? each : std::vector{all};
}

std::vector<Dimension> LayoutBuilder::dimensionsOf(const View &view,
                                                   const IndexMap &map) {
  using enum Source;
  std::vector<Dimension> all;
  auto stride = [&](const char *word) {
    return parameter(Kind::Stride, word, map.name);
  };
  auto inner = [&] { return view.strided ? stride("inner_stride") : 1; };
  auto addBatch = [&] {
    if (view.batched)
      all.push_back({Batch, layout.batches, stride("batch_stride")});
  };
  auto addRows = [&](auto getStride) {
    std::ranges::copy(
        rowsOf(view, map.name, view.stridedRows ? 1 : Formula(getStride())),
        std::back_inserter(all));
  };
  auto rowStride = [&] { return stride("row_stride"); };
  auto addHead = [&] {
    if (map.group)
      all.push_back(
          {Head, layout.heads[*map.group].count, stride("head_stride")});
  };
  auto addChannels = [&] {
    all.push_back(
        {Channel,
         map.group ? map.channels.total
                   : ceilDiv(view.parts() * layout.width, packingOf(view.type)),
         inner()});
  };

  if (view.indexing == Indexing::Position) {
    int64_t components = 1;
    for (const View &table : signature.views)
      for (int64_t axis : table.axes)
        components = std::max(components, axis + 1);
    all.push_back({Component, components, rowStride()});
  }
  addBatch();
  if (!view.scatter.empty()) {
    Formula pageSize = size("page_size");
    Dimension place = {Held, pageSize, rowStride(), {{1, pageSize}}};
    all.push_back({Held, size("pages"), stride("page_stride"), {{pageSize}}});
    if (view.chunk == 0 && view.indexing == Indexing::Element) {
      all.push_back(place);
      addHead();
      addChannels();
      return all;
    }
    addHead();
    if (view.indexing == Indexing::Row) {
      all.push_back(place);
      return all;
    }
    if (view.chunksSlots) {
      Formula chunks = ceilDiv(pageSize, view.chunk);
      all.push_back({Held, chunks, rowStride(), {{view.chunk, chunks}}});
      all.push_back({Channel, map.channels.total, stride("group_stride")});
      all.push_back({Held, view.chunk, inner(), {{1, view.chunk}}});
      return all;
    }
    all.push_back({Channel,
                   map.channels.total / view.chunk,
                   stride("group_stride"),
                   {{view.chunk}}});
    all.push_back(place);
    all.push_back({Channel, view.chunk, inner(), {{1, view.chunk}}});
    return all;
  }
  switch (view.indexing) {
  case Indexing::Element:
    // Attention holds a batch as [heads, tokens, head_dim].
    view.batched ? addHead() : addRows(rowStride);
    view.batched ? addRows(rowStride) : addHead();
    addChannels();
    break;
  case Indexing::Table:
    all.push_back({Held, size("table_rows", map.name), rowStride()});
    [[fallthrough]];
  case Indexing::Column:
    if (view.perHead)
      addHead();
    addChannels();
    break;
  case Indexing::Row:
    addRows(rowStride);
    break;
  case Indexing::Group:
    addRows(rowStride);
    all.push_back({Column, 1, stride("group_stride"), {{1, 1}}});
    if (view.groupSize > 0) {
      all.back().size = ceilDiv(layout.width, view.groupSize);
      all.back().digits = {{view.groupSize}};
    }
    break;
  case Indexing::Position:
  case Indexing::Slot:
    addRows(inner);
    if (view.indexing == Indexing::Slot && !view.stridedRows)
      all.back().size = size("length", map.name);
    break;
  case Indexing::Count:
    all.push_back({Batch, layout.batches, inner()});
    break;
  case Indexing::Single:
    break;
  }
  return all;
}

void LayoutBuilder::addTensor(size_t index, const HeadGroup &slice,
                              std::optional<size_t> group) {
  const View &view = signature.views[index];
  IndexMap map = {.name = slice.name,
                  .viewName = view.name,
                  .view = index,
                  .group = group,
                  .type = view.type,
                  .role = view.role,
                  .holdsIndices = view.holdsIndices(),
                  .isSummed = view.summed,
                  .data = parameter(Kind::Data, "data", slice.name, view.type),
                  .channels = {view.parts(), view.access == Access::Adjacent,
                               slice.offset, slice.headDim, slice.whole},
                  .callersShape = {view.shape.begin(), view.shape.end()}};
  map.dimensions = dimensionsOf(view, map);
  for (const Extent &extent : view.dynamicShape)
    map.callersShape.push_back(formulaOf(extent));
  if (view.indexing == Indexing::Count)
    layout.rowCounts = layout.tensors.size();
  layout.tensors.push_back(std::move(map));
}

void LayoutBuilder::addLookup(IndexMap &map) {
  const View &view = signature.views[map.view];
  bool isTable = view.indexing == Indexing::Table;
  const std::string &indices =
      isTable ? signature.findView(Indexing::Position)->name : view.scatter;
  map.lookup = {size_t(&layout.firstOf(indices) - layout.tensors.data()), 1,
                view.axes, isTable && view.fallback.empty()};
  for (const Dimension &dimension : map.dimensions)
    if (dimension.source == Source::Held)
      map.lookup->limit = map.lookup->limit * dimension.size;
}

static bool isElementwise(const IndexMap &map) {
  return map.channels.parts == 1 && packingOf(map.type) == 1 && !map.group &&
         (!map.isWritten() || map.isSummed || map.isDense()) &&
         std::ranges::all_of(map.dimensions, [](const Dimension &dimension) {
           return dimension.follows(Source::Row) ||
                  dimension.follows(Source::Channel);
         });
}

static bool lacksAxis(const IndexMap &map, const Layout &layout) {
  return !map.has(Source::Channel) ||
         map.has(Source::Batch) != layout.batches.isVariable() ||
         map.has(Source::Head) == layout.heads.empty() ||
         !std::ranges::all_of(map.cutRows(), &RowRange::isKept);
}

Layout LayoutBuilder::build() {
  if (signature.isBatched())
    layout.batches = size("batches");
  layout.rows = size("rows");
  layout.width =
      signature.options.width > 0 ? signature.options.width : size("width");
  addHeads();
  addSizes();
  for (size_t index = 0; index < signature.views.size(); ++index) {
    const View &view = signature.views[index];
    if (view.heads.empty())
      addTensor(index, {view.name}, std::nullopt);
    for (size_t group = 0; group < view.heads.size(); ++group)
      if (!view.heads[group].name.empty())
        addTensor(index, view.heads[group], group);
  }
  for (IndexMap &map : layout.tensors)
    if (map.has(Source::Held))
      addLookup(map);
  for (const IndexMap &map : layout.tensors)
    if (map.isSummed && lacksAxis(map, layout))
      layout.sums.push_back(&map - layout.tensors.data());
  if (!layout.sums.empty())
    layout.workspace =
        parameter(Kind::Workspace, "workspace", "", ElementType::F32);
  for (const Scalar &scalar : signature.scalars) {
    if (signature.draws() && scalar.name == offsetScalar)
      layout.drawOffset = layout.scalars.size();
    layout.scalars.push_back(
        scalar.isOnDevice
            ? parameter(Kind::ScalarAddress, "address", scalar.name,
                        scalar.type)
            : parameter(Kind::Scalar, "scalar", scalar.name, scalar.type));
  }
  layout.isElementwise = !signature.reduces && !signature.readsColumn &&
                         std::ranges::all_of(layout.tensors, isElementwise);
  layout.joinsHeads = signature.joinsHeads;
  return std::move(layout);
}

Layout lanewise::layoutOf(const Signature &signature) {
  // Formulas hold their parameters' places, so a first pass finds the order:
  // each tensor's own parameters, then the kernel's sizes, then the scalars.
  static constexpr std::string_view words[] = {
      "data",         "batch_stride", "page_stride", "row_stride", "digit",
      "group_stride", "inner_stride", "table_rows",  "length",     "heads",
      "head_stride",  "batches",      "rows",        "width",      "pages",
      "page_size",    "size",         "workspace"};
  Layout draft = LayoutBuilder(signature, {}).build();
  std::multimap<std::pair<size_t, size_t>, LaunchParameter> ordered;
  for (const LaunchParameter &parameter : draft.parameters) {
    auto word = std::ranges::find_if(words, [&](std::string_view start) {
      return parameter.word.starts_with(start);
    });
    auto tensor = parameter.word == "size"
                      ? draft.tensors.end()
                      : std::ranges::find(draft.tensors, parameter.owner,
                                          &IndexMap::name);
    ordered.emplace(std::pair(tensor - draft.tensors.begin(), word - words),
                    parameter);
  }
  auto inOrder = ordered | std::views::values;
  return LayoutBuilder(signature, {inOrder.begin(), inOrder.end()}).build();
}
