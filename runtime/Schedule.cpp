#include "runtime/Schedule.h"

#include <algorithm>

using namespace lanewise;
using namespace lanewise::simt;

unsigned Schedule::accessBytes(const AddressMap &map, ElementType type) const {
  unsigned elements = map.has(Coordinate::Channel)
                          ? vectorColumns * map.channels.columnStep()
                          : 1;
  if (map.chunk > 0)
    elements = std::min<int64_t>(elements, map.chunk);
  return std::clamp(elements * byteSize(type) / packingOf(type), 1u,
                    vectorBytes);
}
