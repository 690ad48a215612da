// Dropout's portable random bits, from additions, shifts and xors.

#ifndef LANEWISE_TARGETS_TENSIX_SELECT_THREEFRY_H
#define LANEWISE_TARGETS_TENSIX_SELECT_THREEFRY_H

#include "targets/tensix/Tiling.h"
#include "targets/tensix/select/SfpuBuilder.h"

#include <map>

namespace lanewise::tensix {

/// The four groups of a row share one Threefry call for each stream.
class ThreefryDraws {
public:
  /// The 16 bits of each element of `group`.
  Value bitsOf(SfpuBuilder &emit, uint32_t stream, ColumnGroup group);

private:
  std::map<uint32_t, std::array<Value, 2>> calls;
};

} // namespace lanewise::tensix

#endif // LANEWISE_TARGETS_TENSIX_SELECT_THREEFRY_H
