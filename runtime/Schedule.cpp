#include "runtime/Schedule.h"

#include <algorithm>

using namespace lanewise;
using namespace lanewise::simt;

bool simt::hasColumns(const View &view) {
  using enum Indexing;
  return view.indexing == Element || view.indexing == Column ||
         view.indexing == Table;
}

unsigned Schedule::accessBytes(const View &view) const {
  unsigned elements = !hasColumns(view)                 ? 1
                      : view.access == Access::Adjacent ? 2 * vectorColumns
                                                        : vectorColumns;
  return std::min(elements * byteSize(view.type), vectorBytes);
}
