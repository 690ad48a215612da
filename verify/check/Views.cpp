#include "verify/check/Views.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace lanewise;

const std::string &check::tensorName(const View &view, size_t group) {
  return view.heads.empty() ? view.name : view.heads[group].name;
}

std::vector<check::ViewTensor> check::listTensors(const Signature &signature) {
  std::vector<ViewTensor> tensors;
  for (const View &view : signature.views)
    for (size_t group = 0; group < std::max<size_t>(view.heads.size(), 1);
         ++group)
      if (const std::string &name = tensorName(view, group); !name.empty())
        tensors.push_back({name, view, group});
  return tensors;
}

bool check::startsElement(const View &view, int64_t column) {
  return hasColumns(view) || view.summed ||
         (view.groupSize > 0 ? column % view.groupSize : column) == 0;
}

bool check::sumsEveryElement(const View &view) {
  return view.summed && view.heads.empty() && view.rowMap.empty();
}

int64_t check::rowLength(const View &view, int64_t width) {
  if (hasColumns(view))
    return view.type == ElementType::F4E2M1 ? (width + 1) / 2
                                            : view.parts() * width;
  return view.groupSize > 0 ? llvm::divideCeilSigned(width, view.groupSize) : 1;
}

int64_t check::positionAxisCount(const Signature &signature) {
  int64_t count = 1;
  for (const View &view : signature.views)
    for (int64_t axis : view.axes)
      count = std::max(count, axis + 1);
  return count;
}

bool check::hasColumns(const View &view) {
  using enum Indexing;
  return llvm::is_contained({Element, Column, Table}, view.indexing);
}

bool check::countsHeads(const View &view) {
  return !view.heads.empty() &&
         (view.indexing != Indexing::Column || view.perHead);
}

static int64_t times(int64_t a, int64_t b) {
  return static_cast<int64_t>(
      std::min(llvm::SaturatingMultiply<uint64_t>(a, b), uint64_t{1} << 62));
}

int64_t check::Sizes::get(const Extent &extent) const {
  int64_t product = extent.factor;
  for (const std::string &name : extent.names)
    product = times(product, name == "width" ? width : named.at(name));
  return product;
}

/// The first digit counts only as far as the rows go.
static int64_t countValues(const View &view, size_t digit,
                           const check::Sizes &sizes) {
  const RowTerm &term = view.rowMap[digit];
  int64_t reached = llvm::divideCeilSigned(sizes.rows, sizes.get(term.divisor));
  int64_t extent = sizes.get(term.extent);
  return extent == 0 || (digit == 0 && reached < extent) ? reached : extent;
}

int64_t check::rowsOfView(const View &view, const Sizes &sizes) {
  if (view.indexing == Indexing::Column || view.indexing == Indexing::Single)
    return 1;
  int64_t rows = view.rowMap.empty() ? sizes.rows : 1;
  for (size_t digit = 0; digit < view.rowMap.size(); ++digit)
    rows = times(rows, countValues(view, digit, sizes));
  return rows;
}

int64_t check::mapRow(const View &view, const Sizes &sizes, int64_t row) {
  int64_t mapped = view.rowMap.empty() ? row : 0;
  for (const RowTerm &term : view.rowMap) {
    int64_t digit = row / sizes.get(term.divisor);
    int64_t extent = sizes.get(term.extent);
    mapped = extent > 0 ? mapped * extent + digit % extent : digit;
  }
  return mapped;
}

std::vector<check::Axis> check::axesOf(const View &view, size_t group,
                                       const Sizes &sizes) {
  using enum Indexing;
  std::string inner = view.strided ? "inner_stride" : "";
  bool hasHeads = !view.heads.empty();
  Axis heads = {sizes.heads[group], "head_stride"};
  Axis channels = {hasHeads ? view.heads[group].headDim
                            : rowLength(view, sizes.width),
                   view.indexing == Group ? "group_stride" : inner};
  if (view.indexing == Count)
    return {{sizes.batches, inner}};
  if (view.indexing == Table)
    return {{sizes.named.at("table_rows"), "row_stride"}, channels};
  if (!view.scatter.empty()) {
    Axis pages = {sizes.named.at("pages"), "page_stride"};
    Axis places = {sizes.named.at("page_size"), "row_stride"};
    if (view.indexing == Row)
      return {pages, heads, places};
    if (view.chunksSlots)
      return {pages,
              heads,
              {places.size / view.chunk, "row_stride"},
              {channels.size, "group_stride"},
              {view.chunk, inner}};
    if (view.chunk > 0)
      return {pages,
              heads,
              {channels.size / view.chunk, "group_stride"},
              places,
              {view.chunk, inner}};
    return hasHeads ? std::vector{pages, places, heads, channels}
                    : std::vector{pages, places, channels};
  }

  std::vector<Axis> axes;
  if (view.indexing == Position)
    axes.push_back({sizes.named.at("axes"), "row_stride"});
  if (view.batched)
    axes.push_back({sizes.batches, "batch_stride"});
  hasHeads = countsHeads(view);
  if (hasHeads && view.batched)
    axes.push_back(heads);
  if (view.stridedRows)
    for (size_t digit = 0; digit < view.rowMap.size(); ++digit)
      axes.push_back({countValues(view, digit, sizes),
                      "digit" + std::to_string(digit) + "_stride"});
  else if (view.indexing == Slot)
    axes.push_back({sizes.named.at("length"), inner});
  else if (view.indexing != Column && view.indexing != Single)
    axes.push_back({rowsOfView(view, sizes),
                    view.indexing == Position ? inner : "row_stride"});
  if (hasHeads && !view.batched)
    axes.push_back(heads);
  if (hasColumns(view) || view.indexing == Group)
    axes.push_back(channels);
  return axes;
}
