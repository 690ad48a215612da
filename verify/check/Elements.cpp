#include "verify/check/Elements.h"

#include "verify/check/Reference.h"
#include "verify/check/Views.h"

using namespace lanewise;
using namespace lanewise::check;

Elements::Elements(const Signature &signature, size_t viewIndex, unsigned part,
                   size_t group, const Launch &launch, const TensorMap &tensors)
    : view(signature.views[viewIndex]), part(part),
      slot(slotOf(viewIndex, part)),
      name(view.heads.empty() ? view.name : view.heads[group].name),
      tensor(tensors.at(name)), launch(launch),
      buffer(launch.buffers.at(name)) {
  if (view.indexing == Indexing::Table)
    positions = &tensors.at(signature.findView(Indexing::Position)->name);
  if (!hasColumns(view))
    return;
  bool isAdjacent = view.access == Access::Adjacent;
  firstColumn = (view.heads.empty() ? 0 : view.heads[group].offset) +
                part * (isAdjacent ? 1 : launch.width);
  columnStep = isAdjacent ? 2 : 1;
}

std::optional<int64_t> Elements::rowOf(int64_t row, int64_t column) const {
  if (view.indexing == Indexing::Column || view.indexing == Indexing::Single)
    return 0;
  if (positions) {
    for (size_t index = row; index < positions->size(); index += launch.rows)
      if (positions->getInteger(index) < 0 ||
          positions->getInteger(index) >= buffer.tableRows)
        return std::nullopt;
    int64_t axis = view.axes.empty() ? 0 : view.axes[column];
    return positions->getInteger(axis * launch.rows + row);
  }
  int64_t mapped = view.rowMap.empty() ? row : 0;
  for (RowTerm term : view.rowMap)
    mapped = mapped * term.extent + row / term.divisor % term.extent;
  return mapped;
}

std::optional<size_t> Elements::indexOf(int64_t row, int64_t head,
                                        int64_t column) const {
  std::optional<int64_t> ownRow = rowOf(row, column);
  if (!ownRow)
    return std::nullopt;
  return *ownRow * buffer.rowStride + head * buffer.headStride + firstColumn +
         column * columnStep;
}

std::string Elements::label() const {
  return view.parts() == 1 ? name : name + "[" + std::to_string(part) + "]";
}
