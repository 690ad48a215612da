#include "verify/check/Views.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace lanewise;

const std::string &check::tensorName(const View &view, size_t group) {
  return view.heads.empty() ? view.name : view.heads[group].name;
}

bool check::startsElement(const View &view, int64_t column) {
  return hasColumns(view) ||
         (view.groupSize > 0 ? column % view.groupSize : column) == 0;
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

int64_t check::rowsOfView(const View &view, int64_t rows) {
  if (view.indexing == Indexing::Column || view.indexing == Indexing::Single)
    return 1;
  if (view.rowMap.empty())
    return rows;
  // Where the batch size is dynamic, the first extent is only an upper bound.
  RowTerm first = view.rowMap.front();
  int64_t mapped = std::min(first.extent.factor,
                            llvm::divideCeilSigned(rows, first.divisor.factor));
  for (RowTerm term : llvm::drop_begin(view.rowMap))
    mapped *= term.extent.factor;
  return mapped;
}
