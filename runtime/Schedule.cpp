#include "runtime/Schedule.h"

#include <algorithm>

using namespace lanewise;
using namespace lanewise::simt;

unsigned Schedule::accessBytes(const AddressMap &map, ElementType type) const {
  unsigned elements = map.has(Coordinate::Channel)
                          ? vectorColumns * map.channels.columnStep()
                          : 1;
  return std::min(elements * byteSize(type), vectorBytes);
}

std::vector<std::string> simt::findHeadGroups(const Signature &signature) {
  std::vector<std::string> groups;
  for (const View &view : signature.views)
    if (AddressMap map = addressMapOf(view, signature);
        map.has(Coordinate::Head))
      for (const TensorSlice &tensor : map.tensors)
        groups.push_back(tensor.name);
  return groups;
}
